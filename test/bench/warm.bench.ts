// A person applies a Snapshot while passes are warm. Nothing but the CronJob starts one.
import { openKit } from '../cluster/kit.ts';
import { bareJobs, seconds } from './bare-jobs.ts';
import { medians } from './timing.ts';

export const needs = 'cluster';

export async function measure() {
  const s = await openKit('warm');
  await Promise.all([s.repository(), s.claim('data'), s.policy()]);
  let count = 0;
  async function backUp() {
    const name = `by-hand-${++count}`;
    await s.write('data', { [name]: name });
    const hasSucceeded = async () => (await s.get('Snapshot', name)).status?.phase === 'Succeeded';
    return seconds(async () => {
      await s.object('Snapshot', name, { policyRef: { name: 'app' } });
      await s.wait('the backup', hasSucceeded, { everyMs: 100 });
    });
  }
  const [bare, value] = await medians(5, () => bareJobs(s), backUp);
  const baseline = { name: 'a bare Job', value: bare };
  return [{ name: 'a new Snapshot applied while warm, to Succeeded', unit: 's', value, baseline, ratioAtMost: 2.5 }];
}
