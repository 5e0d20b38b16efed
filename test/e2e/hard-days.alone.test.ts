// The pass itself on a dead node, and in a mesh. Only the CronJob's own ticks do the work: `wait` starts no pass.
import { expect } from 'vitest';
import { condition, extendedScenario, SYSTEM_NAMESPACE } from '../cluster/scenario.ts';
import { startDoomedNode } from './doomed-node.ts';
import { stopwatch, untilDoctorSays } from './hard-day.ts';
import { addSidecar, mutatePods } from './mutating-webhook.ts';

const isTick = ({ metadata }) => /^kopiur-controller-\d+$/.test(metadata.labels?.['job-name']);

async function prepare(s) {
  // With the chart's own budget, a backup takes one tick.
  await s.upgrade({ 'pass.budgetSeconds': 50 });
  await Promise.all([s.repository(), s.claim('data', { file: 'one' }), s.policy('app', { adoption: 'Ignore' })]);
}

async function backUpOnTicks(s) {
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  await s.wait('the backup', async () => (await s.get('Snapshot', 'first')).status?.phase === 'Succeeded');
}

extendedScenario('a node dies under a pass that holds the Lease, and the next tick backs up', async (s) => {
  const system = s.in(SYSTEM_NAMESPACE);
  await prepare(s);
  const node = await startDoomedNode(s, SYSTEM_NAMESPACE, isTick);
  const { metadata } = await node.run(s.wait);
  const job = metadata.labels['job-name'];
  await s.wait('the Lease', async () => {
    const { spec, metadata: seen } = await system.get('Lease', 'kopiur-controller');
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    const held = { holderIdentity: metadata.name, renewTime, leaseDurationSeconds: 30 };
    return !spec.holderIdentity && system.patch('Lease', seen.name, { metadata: seen, spec: held });
  });
  await node.die();
  const print = stopwatch();
  await untilDoctorSays(s, new RegExp(`${metadata.name} sits on node ${node.name}, which is not ready`));
  // The deadline would strike after five minutes.
  await system.patch('Job', job, { spec: { activeDeadlineSeconds: 1 } });

  await backUpOnTicks(s);
  print("From the node's death under a pass to the next backup");
  expect(await s.manifests()).toHaveLength(1);
  await s.wait('a later pass to remove the Job', async () => !(await system.get('Job', job)));
  expect(await node.pods()).toMatchObject([{ status: { phase: 'Running' } }]);
});

extendedScenario(
  'passes with a container that never exits back up, and do not pile up or count as failed',
  async (s) => {
    const system = s.in(SYSTEM_NAMESPACE);
    await prepare(s);
    const jobs = [];
    const stopInjecting = await mutatePods(s, [SYSTEM_NAMESPACE], (pod) => {
      if (!isTick(pod)) return undefined;
      jobs.push(pod.metadata.labels['job-name']);
      return [addSidecar()];
    });
    await s.wait('a tick', () => jobs[0]);
    await untilDoctorSays(s, /has ended, but container proxy runs on/);
    const print = stopwatch();
    await backUpOnTicks(s);
    print('From a pass that cannot end to the next backup');
    expect(await s.manifests()).toHaveLength(1);

    await stopInjecting();
    const doomed = new Set();
    await s.wait('later passes to remove their Jobs', async () => {
      const left = (await Promise.all(jobs.map((name) => system.get('Job', name)))).filter(Boolean);
      for (const job of left) if (condition(job, 'FailureTarget')) doomed.add(job.metadata.name);
      return left.length === 0;
    });
    expect([...doomed]).toEqual([]);
  },
);
