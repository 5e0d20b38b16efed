import { labels } from '@kopiur/shared/names';
import { retireJob } from '../../jobs/run/follow.ts';
import { addressOf, describe } from '../../kube/api.ts';
import { isRetired } from '../../kube/jobs.ts';
import { type Planner, task } from '../../pass/planner.ts';
import { snapshotIndex } from '../../pass/records.ts';
import { HOOK_OP } from './job.ts';
import { awaitedHookJobs } from './lists.ts';

/** Lets go of each hook Job that no Snapshot waits for. Most have no owner, so nothing else would remove them. */
export const planHookJobs: Planner = (round) =>
  round.view.jobs().flatMap((job) => {
    const { [labels.op]: op, [labels.snapshotUid]: uid } = job.metadata.labels ?? {};
    if (op !== HOOK_OP || !uid || isRetired(job)) return [];
    return task(describe(addressOf(job)), round, (plan) => {
      const records = round.view.records('everywhere');
      if (records.unreadable.some(({ object }) => object.metadata.uid === uid)) return;
      const [snapshot] = byUid(records, uid);
      if (!snapshot && !plan.requireHistory(records)) return;
      if (!snapshot || !awaitedHookJobs(snapshot, round).includes(job.metadata.name)) retireJob(plan, job);
    });
  });

const byUid = snapshotIndex(({ metadata }) => metadata.uid);
