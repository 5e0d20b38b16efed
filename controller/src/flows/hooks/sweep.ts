import { labels } from '@kopiur/shared/names';
import { retireJob } from '../../jobs/run/follow.ts';
import { addressOf, describe } from '../../kube/api.ts';
import { isRetired } from '../../kube/jobs.ts';
import type { Plan } from '../../pass/plan.ts';
import { type Planner, task } from '../../pass/planner.ts';
import { indexOf } from '../../pass/round.ts';
import { HOOK_OP } from './job.ts';
import type { Hooked } from './kinds.ts';
import { awaitedHookJobs } from './lists.ts';

/** Lets go of each hook Job that no run waits for. Most have no owner, so nothing else would remove them. */
export const planHookJobs: Planner = (round) =>
  round.view.jobs().flatMap((job) => {
    const {
      [labels.op]: op,
      [labels.snapshotUid]: snapshotUid,
      [labels.restoreUid]: restoreUid,
    } = job.metadata.labels ?? {};
    const uid = snapshotUid ?? restoreUid;
    if (op !== HOOK_OP || !uid || isRetired(job)) return [];
    return task(describe(addressOf(job)), round, (plan) => {
      const run = snapshotUid ? snapshotOf(plan, uid) : restoreOf(plan, uid);
      if (run === 'unknown') return;
      if (!run || !awaitedHookJobs(run, round).includes(job.metadata.name)) retireJob(plan, job);
    });
  });

function snapshotOf(plan: Plan, uid: string): Hooked | 'unknown' | undefined {
  const { view } = plan.round;
  const seen = seenByUid(plan.round, uid)[0];
  if (seen) return seen;
  const records = view.records('everywhere');
  if (records.unreadable.some(({ object }) => object.metadata.uid === uid)) return 'unknown';
  return plan.requireHistory(records) ? undefined : 'unknown';
}

function restoreOf({ round: { view } }: Plan, uid: string): Hooked | 'unknown' | undefined {
  if (view.unreadable('Restore').some(({ object }) => object.metadata.uid === uid)) return 'unknown';
  return view.all('Restore').find(({ metadata }) => metadata.uid === uid);
}

const seenByUid = indexOf(
  ({ view }) => view.lastSeen('Snapshot'),
  ({ metadata }) => metadata.uid,
);
