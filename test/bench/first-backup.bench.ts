// From applying a Repository and a first small backup to Succeeded, with the CronJob alone driving.
import { setTimeout as sleep } from 'node:timers/promises';
import { openKit } from '../cluster/kit.ts';

export const needs = 'cluster';
export const values = { 'pass.warmSeconds': 0 };

export async function measure() {
  const s = await openKit('first backup');
  await s.claim('data', { 'a.txt': 'one' });
  // The worst moment to apply: just after a tick's idle pass has ended.
  await sleep((66_000 - (Date.now() % 60_000)) % 60_000);

  const applied = Date.now();
  await s.repository('main', {}, { wait: false });
  await s.policy();
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  await s.wait('the backup', async () => (await s.get('Snapshot', 'first')).status?.phase === 'Succeeded');
  const value = (Date.now() - applied) / 1000;
  const baseline = { name: 'the wait for the tick', value: 60 - (applied % 60_000) / 1000 };
  return [{ name: 'new Repository to first backup, CronJob alone', unit: 's', value, baseline, atMost: 90 }];
}
