// Movers on a cluster that loses a node, injects containers or sets quotas.
import { labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { condition, extendedScenario, SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { startDoomedNode } from './doomed-node.ts';
import { hooks, journal, startApp } from './frozen-app.ts';
import { stopwatch, untilDoctorSays } from './hard-day.ts';
import { addSidecar, mutatePods } from './mutating-webhook.ts';
import { sharedRepository } from './shared-repository.ts';

const ofApp = { policyRef: { name: 'app' } };
const isMover = ({ spec }) => spec.containers[0].name === 'mover';

extendedScenario('a node dies under a mover: the app is thawed, and the next backup gets its slot', async (s) => {
  await Promise.all([
    s.repository('main', { concurrency: { maxConcurrentJobs: 1 } }),
    startApp(s),
    s.policy('app', { hooks, adoption: 'Ignore' }),
    s.claim('other', { file: 'one' }),
    s.policy('other', { sources: [{ pvc: { name: 'other' } }], adoption: 'Ignore' }),
  ]);
  const node = await startDoomedNode(s, s.namespace, ({ metadata }) => metadata.labels?.['job-name'] === 'lost');
  await s.object('Snapshot', 'lost', { ...ofApp, failurePolicy: { podStartupDeadlineSeconds: 20 } });
  await node.run();
  await s.object('Snapshot', 'next', { policyRef: { name: 'other' } });
  await s.untilCondition('Snapshot', 'next', 'Ready', { status: 'False', reason: 'WaitingForSlot' });
  expect(await journal(s)).toEqual(['freeze']);

  await node.die();
  const print = stopwatch();
  await s.untilCondition('Snapshot', 'lost', 'MoverRunning', { status: 'False' });
  await untilDoctorSays(s, new RegExp(`lost.*Node ${node.name} has stopped reporting.*since`));
  await s.until('the thaw', async () => (await journal(s)).includes('thaw'));
  print("From the node's NotReady to the thaw, with podStartupDeadlineSeconds 20");
  await s.untilPhase('Snapshot', 'next', 'Succeeded');
  print("From the node's NotReady to the next backup");

  expect(condition(await s.untilPhase('Snapshot', 'lost', 'Failed'), 'Ready').reason).toBe('MoverNodeLost');
  expect(await journal(s)).toEqual(['freeze', 'thaw']);
  // Kubernetes still waits for the pod.
  expect([condition(await s.get('Job', 'lost'), 'Failed'), await node.pods()]).toMatchObject([
    undefined,
    [{ metadata: { deletionTimestamp: expect.any(String) }, status: { phase: 'Running' } }],
  ]);
});

extendedScenario('a node dies under a populator and stays dead: the claim is filled elsewhere', async (s) => {
  await Promise.all([s.repository(), s.claim('data', { file: 'one' }), s.policy('app', { adoption: 'Ignore' })]);
  await s.backup('first');
  const node = await startDoomedNode(s, s.namespace, (pod) => pod.metadata.labels[labels.op] === 'restore-populate');
  await s.object('Restore', 'back', {
    source: { snapshotRef: { name: 'first' } },
    target: { populator: {} },
    failurePolicy: { podStartupDeadlineSeconds: 20 },
  });
  await s.claim('copy', undefined, { dataSourceRef: { apiGroup: GROUP, kind: 'Restore', name: 'back' } });
  await node.run();
  await node.die();
  const print = stopwatch();
  await s.untilCondition('Restore', 'back', 'MoverRunning', { status: 'False' });
  await untilDoctorSays(s, new RegExp(`back.*Node ${node.name} has stopped reporting.*since`));
  await s.untilPhase('Restore', 'back', 'Completed');
  print("From the node's NotReady to the restored claim, with podStartupDeadlineSeconds 20");
  expect(await s.files('copy')).toEqual({ file: 'one' });
});

scenario('a mesh injects a container that never exits, and a backup ends all the same', async (s) => {
  const injected = [];
  await mutatePods(s, [s.namespace], (pod) => {
    injected.push(pod.metadata.labels['job-name']);
    return [addSidecar()];
  });
  await Promise.all([s.repository(), s.claim('data', { file: 'one' }), s.policy('app', { adoption: 'Ignore' })]);
  const { status } = await s.backup('first');
  const seconds = Math.round((Date.now() - Date.parse(status.timing.endTime)) / 1000);
  console.log(`From the end of kopia's work to Succeeded: ${seconds} s`);

  expect(injected).toContain('first');
  expect((await s.manifests()).map(({ id }) => id)).toEqual([status.snapshot.kopiaSnapshotID]);
  await s.until('the injected containers to go', async () => (await s.list('Pod')).length === 0);
});

extendedScenario('injected containers hide no failure, cut no result and keep no app frozen', async (s) => {
  await Promise.all([s.repository(), startApp(s, { file: 'one' })]);
  // Containers share 12 KiB of termination messages, so the mover's is cut at 1.2 KiB.
  const crowd = [...'abcdefghi'].map(addSidecar);
  await mutatePods(s, [s.namespace, SYSTEM_NAMESPACE], (pod) => {
    if (!isMover(pod) || !JSON.stringify(pod).includes(s.namespace)) return undefined;
    return pod.metadata.labels['job-name'] === 'first' ? crowd : [addSidecar()];
  });
  await s.policy('app', { hooks, adoption: 'Ignore' });
  const description = 'x'.repeat(1000);
  await s.object('Snapshot', 'first', { ...ofApp, description });
  await s.until('the freeze', async () => (await journal(s)).includes('freeze'));
  const print = stopwatch();
  await s.until('the thaw', async () => (await journal(s)).includes('thaw'));
  print('From the freeze to the thaw, with a container injected into both hooks and nine into the mover');
  expect((await s.untilPhase('Snapshot', 'first', 'Succeeded')).status.snapshot.description).toBe(description);
  expect(await journal(s)).toEqual(['freeze', 'thaw']);

  await s.keys('wrong', { KOPIA_PASSWORD: 'not the password' });
  await s.repository('locked', s.repositorySpec({ secret: 'wrong' }), { wait: false });
  await s.untilPhase('Repository', 'locked', 'Failed');
  await untilDoctorSays(s, /locked.*password/);
});

extendedScenario("one namespace's quota holds up no other, and its backup goes on once that is lifted", async (s) => {
  const tenants = await Promise.all(['jobs', 'pods', 'free'].map((name) => s.otherNamespace(name)));
  const [noJobs, noPods, free] = tenants;
  const repository = await sharedRepository(s, {
    allowedNamespaces: { list: tenants.map(({ namespace }) => namespace) },
    concurrency: { maxConcurrentJobs: 1 },
  });
  for (const tenant of tenants) {
    await Promise.all([tenant.keys(), tenant.claim('data', { file: 'one' })]);
    await tenant.policy('app', { repository, adoption: 'Ignore' });
  }
  await noJobs.object('ResourceQuota', 'none', { hard: { 'count/jobs.batch': '0' } });
  await noPods.object('ResourceQuota', 'none', { hard: { pods: '0' } });
  for (const tenant of [noJobs, noPods])
    await s.wait('the quota to count', async () => (await tenant.get('ResourceQuota', 'none')).status?.used);

  await noJobs.object('Snapshot', 'held', ofApp);
  await noJobs.untilCondition('Snapshot', 'held', 'Reconciled', { status: 'False' });
  await noPods.object('Snapshot', 'held', ofApp);
  await s.until('the Job that gets no pod', () => noPods.get('Job', 'held'));
  const printFree = stopwatch();
  await free.backup('first');
  printFree('A backup of another namespace, with one slot and two refused runs ahead of it');

  await untilDoctorSays(noJobs, /held.*exceeded quota.*since/);
  await noPods.untilCondition('Snapshot', 'held', 'MoverRunning', { status: 'False' });
  await untilDoctorSays(noPods, /held.*no pod was created.*quota.*since/);
  const print = stopwatch();
  await Promise.all(
    [noJobs, noPods].map(async (tenant) => {
      await tenant.delete('ResourceQuota', 'none');
      await tenant.untilPhase('Snapshot', 'held', 'Succeeded');
      print(`From lifting the quota on ${tenant === noJobs ? 'Jobs' : 'pods'} to the backup`);
    }),
  );
  expect(await s.manifests()).toHaveLength(3);
});
