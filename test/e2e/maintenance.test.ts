import { annotations } from '@kopiur/shared/names';
import { expect } from 'vitest';
import { condition, scenario } from '../cluster/scenario.ts';

scenario("respects another cluster's maintenance lease, takes it when told to, and runs on request", async (s) => {
  const info = async () => JSON.parse(await s.kopia(['maintenance', 'info', '--json']));
  await s.repository('main', { identityDefaults: { cluster: 'east' } });
  const ours = `kopiur@kopiur.east.${s.namespace}.main`;
  expect((await info()).owner).toBe(ours);

  // With so few logs allowed, a full run has something to free.
  await s.kopia(['maintenance', 'set', '--owner=kopiur@kopiur.west.shop.main', '--max-retained-log-count=1']);
  const never = { cron: '0 0 1 1 *' };
  await s.patch('Repository', 'main', {
    spec: { maintenance: { enabled: true, schedule: { quick: never, full: never } } },
  });
  const yielding = await s.untilCondition('Maintenance', 'main', 'Stalled', { reason: 'MaintenanceYielding' });
  expect(condition(yielding, 'LeaseOwned')).toMatchObject({ status: 'False', reason: 'LeaseHeldByOther' });
  expect(yielding.status.ownership.owner).toBe('kopiur@kopiur.west.shop.main');
  const untouched = await info();
  expect([untouched.owner, untouched.schedule.runs ?? {}]).toEqual(['kopiur@kopiur.west.shop.main', {}]);

  await s.patch('Repository', 'main', { spec: { maintenance: { takeoverPolicy: 'Force' } } });
  const { status } = await s.untilCondition('Maintenance', 'main', 'Ready');
  expect(status.full.lastContentReclaimedBytes).toBeGreaterThan(0);
  expect(await info()).toMatchObject({ owner: ours, schedule: { runs: { 'snapshot-gc': [{ success: true }] } } });

  const requestedAt = new Date().toISOString();
  await s.patch('Maintenance', 'main', { metadata: { annotations: { [annotations.runRequested]: requestedAt } } });
  await s.until('the manual run', async () => {
    expect((await s.get('Maintenance', 'main')).status.manualRun).toMatchObject({
      requestedAt,
      mode: 'quick',
      phase: 'Succeeded',
    });
    return true;
  });
  const { runs } = (await info()).schedule;
  expect([runs['snapshot-gc'].length, runs['advance-epoch'].length]).toEqual([1, 2]);
});
