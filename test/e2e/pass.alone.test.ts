import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { untilWebhookAnswers } from '../cluster/chart.ts';
import { extendedScenario, SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { backUpAndErase } from './first-slot.ts';

const CONTROLLER = { labelSelector: 'app.kubernetes.io/component=controller' };
// A null would not replace the test cluster's own stay, so it is given as the chart works it out.
const TIMING = { ...parse(await readFile('deploy/chart/values.yaml', 'utf8')).pass, staySeconds: 90 };

async function stopWebhook(s) {
  const system = s.in(SYSTEM_NAMESPACE);
  const scale = (replicas) => system.patch('Deployment', 'kopiur-webhook', { spec: { replicas } });
  s.cleanup(() => scale(1).then(() => untilWebhookAnswers(s)));
  await scale(0);
  const labelSelector = 'app.kubernetes.io/component=webhook';
  await s.wait('the webhook to stop', async () => (await system.list('Pod', { labelSelector })).length === 0);
}

scenario('with the webhook down, a schedule fires and finalizers clear', async (s) => {
  await s.withoutPasses(async () => {
    await Promise.all([s.repository('main', {}, { wait: false }), s.policy()]);
    const schedule = { cron: '0 0 29 2 *', runOnCreate: true };
    await s.object('SnapshotSchedule', 'rare', { policyRef: { name: 'app' }, schedule });
    await Promise.all([stopWebhook(s), s.claim('data', { 'a.txt': 'one' })]);
  });
  await expect(s.policy('another')).rejects.toThrow('failed calling webhook');

  await backUpAndErase(s);
  await s.delete('SnapshotPolicy', 'app');
  await s.untilGone('SnapshotPolicy', 'app');
});

scenario('reconcile --wait says whether its own pass did the work', (s) =>
  s.withoutPasses(async () => {
    const lease = (spec) => s.in(SYSTEM_NAMESPACE).patch('Lease', 'kopiur-controller', { spec });
    const reconcile = async () => {
      const { exitCode, stdout, stderr } = await s.kopiur(['reconcile', '--wait']);
      expect(exitCode, stderr).toBe(0);
      return [stdout, (await s.get('SnapshotPolicy', 'app')).status];
    };
    await s.policy();

    const renewTime = new Date().toISOString().replace('Z', '000Z');
    await lease({ holderIdentity: 'another', renewTime, leaseDurationSeconds: 600 });
    const whileHeld = await reconcile().finally(() => lease({ holderIdentity: null }));
    expect(whileHeld).toEqual([
      expect.stringMatching(/left the work to another.*\n {2}\| .*holds the Lease/),
      { observedGeneration: -1 },
    ]);
    expect(await reconcile()).toEqual([
      expect.stringMatching(/pass completed.*\n {2}\| .*pass finished/),
      expect.objectContaining({ conditions: expect.any(Array) }),
    ]);
  }),
);

scenario("with the chart's own timing, the CronJob alone takes a scheduled backup and restores it", async (s) => {
  const passes = () => s.in(SYSTEM_NAMESPACE).list('Job', CONTROLLER);
  await s.upgrade({ pass: TIMING });
  const earlier = (await passes()).map(({ metadata }) => metadata.name);

  // Unlike `until`, `wait` starts no pass.
  await Promise.all([s.repository('main', {}, { wait: false }), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
  await s.object('SnapshotSchedule', 'often', { policyRef: { name: 'app' }, schedule: { cron: '* * * * *' } });
  const { name } = await s.wait('a slot', async () => (await s.list('Snapshot'))[0]?.metadata);
  await s.object('Restore', 'back', {
    source: { snapshotRef: { name } },
    policy: { waitTimeout: '15m' },
    target: { pvc: { name: 'copy', capacity: '1Gi' } },
  });
  await s.wait('the restore', async () => (await s.get('Restore', 'back')).status?.phase === 'Completed');
  expect(await s.files('copy')).toEqual({ 'a.txt': 'one' });
  const later = (await passes()).filter(({ metadata }) => !earlier.includes(metadata.name));
  expect(later.filter(({ metadata }) => metadata.ownerReferences?.[0].kind !== 'CronJob')).toEqual([]);
  expect(later).not.toEqual([]);
});

/** Waits for the Lease to pass from one of the CronJob's passes to the next. The first must have stayed until then. */
async function expectHandOver(s) {
  const system = s.in(SYSTEM_NAMESPACE);
  const holderOtherThan = (other) =>
    s.wait('a tick to take the Lease', async () => {
      const [name] = (await system.get('Lease', 'kopiur-controller')).spec.holderIdentity?.split('_') ?? [];
      return /^kopiur-controller-\d+-/.test(name) && name !== other && name;
    });
  const stateOf = async (name) => (await system.get('Pod', name)).status.containerStatuses[0].state;
  const first = await holderOtherThan();
  const second = await holderOtherThan(first);
  const ended = await s.wait('the first to end', async () => (await stateOf(first)).terminated);
  expect(ended.exitCode).toBe(0);
  expect(Date.parse(ended.finishedAt)).toBeGreaterThanOrEqual(Date.parse((await stateOf(second)).running.startedAt));
}

extendedScenario('on standby, each pass stays until the next one runs', async (s) => {
  await s.upgrade({ pass: { ...TIMING, warmSeconds: 0, standby: true } });
  await expectHandOver(s);
});

extendedScenario('while a thaw is owed, each pass stays until the next one runs', async (s) => {
  const exec = (script) => ({
    workloadExec: { podSelector: { matchLabels: { app: 'db' } }, command: ['sh', '-c', script], timeout: '10m' },
  });
  const hooks = {
    beforeSnapshot: [exec('touch /data/frozen; until [ -e /data/go ]; do sleep 1; done')],
    afterSnapshot: [exec('rm /data/frozen')],
  };
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy('app', { hooks })]);
  await s.pod('db', { claim: 'data', metadata: { labels: { app: 'db' } } });
  await s.object('Snapshot', 'slow', { policyRef: { name: 'app' } });
  await s.until('the freeze', async () => 'frozen' in (await s.files('data')));
  await s.upgrade({ pass: { ...TIMING, warmSeconds: 0 } });
  await expectHandOver(s);

  await s.write('data', { go: '' });
  await s.wait('the backup', async () => (await s.get('Snapshot', 'slow')).status.phase === 'Succeeded');
  expect(await s.files('data')).toEqual({ 'a.txt': 'one', go: '' });
});
