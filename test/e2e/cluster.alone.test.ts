import { expect } from 'vitest';
import { SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';

scenario('an upgrade takes effect, and no pass runs while the CronJob is suspended', async (s) => {
  await s.upgrade({ 'logging.format': 'json' });
  await s.withoutPasses(async () => {
    expect((await s.in(SYSTEM_NAMESPACE).get('CronJob', 'kopiur-controller')).spec.suspend).toBe(true);
    await s.policy();
    expect((await s.get('SnapshotPolicy', 'app')).status.conditions).toBeUndefined();
    expect(await s.pass()).toMatch(/^\{.*pass finished/m);
    expect((await s.get('SnapshotPolicy', 'app')).status.conditions).toBeDefined();
  });
});
