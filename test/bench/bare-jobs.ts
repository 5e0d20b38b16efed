// The baseline of the benchmarks on the cluster: the time that Kubernetes takes to run Jobs that do nothing.
import { randomUUID } from 'node:crypto';
import { BUSYBOX } from '../cluster/images.ts';
import { isTrue } from '../cluster/kube.ts';
import { medians, timed } from './timing.ts';

const template = {
  spec: { restartPolicy: 'Never', containers: [{ name: 'bare', image: BUSYBOX, command: ['true'] }] },
};

export const names = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

export const seconds = async (work) => (await timed(work)) / 1000;

/** Seconds from the creation of `count` Jobs at once until all are complete. */
export function bareJobs(s, count = 1) {
  const bare = `bare-${randomUUID().slice(0, 8)}`;
  const areComplete = async () =>
    (await s.list('Job', { labelSelector: `bare=${bare}` })).every((job) => isTrue(job, 'Complete'));
  return seconds(async () => {
    await Promise.all(names(bare, count).map((name) => s.object('Job', name, { template }, { labels: { bare } })));
    await s.wait('the bare Jobs', areComplete, { everyMs: count > 1 ? 500 : 100 });
  });
}

export async function bareJob(s) {
  const [value] = await medians(5, () => bareJobs(s));
  return { name: 'a bare Job', value };
}
