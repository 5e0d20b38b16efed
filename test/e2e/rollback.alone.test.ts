import { expect } from 'vitest';
import { extendedScenario, SYSTEM_NAMESPACE } from '../cluster/scenario.ts';
import { killPass } from './kill-pass.ts';
import { BROKEN, migrateBadly, SOUND, startShop } from './sqlite-app.ts';

extendedScenario('a rollback of a StatefulSet survives a killed pass, and the fence holds without one', async (s) => {
  const [reports] = await Promise.all([
    startShop(s, 'StatefulSet'),
    s.repository(),
    s.policy('app', { copyMethod: 'Snapshot' }),
  ]);
  await s.backup('good');
  await migrateBadly(s, reports);
  const spec = { source: { snapshotRef: { name: 'good' } }, target: { pvcRef: { name: 'data' } }, rollback: {} };
  await s.object('Restore', 'back', spec);
  const stage = async () => (await s.get('Restore', 'back')).status?.rollback?.stage;
  await s.until('a pass to kill', async () => (await s.get('Job', 'back')) && killPass(s.in(SYSTEM_NAMESPACE)));

  await s.withoutPasses(async () => {
    expect(await stage()).toBe('Writing');
    await s.patch('StatefulSet', 'shop', { spec: { replicas: 1 } });
    const isRefusal = ({ note }) => note?.includes('is being rolled back');
    await s.wait('its pod to be refused', async () => (await s.list('Event')).some(isRefusal));
    await expect(s.pod('peek', { claim: 'data' })).rejects.toThrow('claim data is being rolled back');
    // A claim of the same name elsewhere is not fenced.
    const other = await s.otherNamespace('other');
    await other.claim('data', {});
    await other.pod('app', { claim: 'data' });
    expect(reports).toEqual([SOUND, BROKEN]);
  });
  await s.untilPhase('Restore', 'back', 'Completed');
  await s.wait('the shop to start again', () => reports.length > 2);
  expect(reports).toEqual([SOUND, BROKEN, SOUND]);
  expect(await s.manifests()).toHaveLength(2);
});
