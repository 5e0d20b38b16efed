import { expect } from 'vitest';
import { untilWebhookAnswers } from '../cluster/chart.ts';
import { SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';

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

  const { name } = await s.until('the schedule to fire', async () => (await s.list('Snapshot'))[0]?.metadata);
  await s.untilPhase('Snapshot', name, 'Succeeded');
  expect(await s.manifests()).toHaveLength(1);

  await s.delete('Snapshot', name);
  await s.untilGone('Snapshot', name);
  expect(await s.manifests()).toEqual([]);
  await s.delete('SnapshotPolicy', 'app');
  await s.untilGone('SnapshotPolicy', 'app');
});
