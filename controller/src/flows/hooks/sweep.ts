import { labels } from '@kopiur/shared/names';
import { retireJob } from '../../jobs/run/follow.ts';
import { addressOf, describe } from '../../kube/api.ts';
import { isRetired } from '../../kube/jobs.ts';
import { type Planner, task } from '../../pass/planner.ts';
import { perRound } from '../../pass/round.ts';
import { HOOK_OP } from './job.ts';
import { awaitedHookJobs } from './lists.ts';

/** Lets go of each hook Job that no Snapshot waits for. Most have no owner, so nothing else would remove them. */
export const planHookJobs: Planner = (round) =>
  round.view.jobs().flatMap((job) => {
    const { [labels.op]: op, [labels.snapshotUid]: uid } = job.metadata.labels ?? {};
    if (op !== HOOK_OP || !uid || isRetired(job)) return [];
    return task(describe(addressOf(job)), round, (plan) => {
      if (round.view.unreadable('Snapshot').some(({ object }) => object.metadata.uid === uid)) return;
      const snapshot = snapshotsByUid(round).get(uid);
      if (!snapshot || !awaitedHookJobs(snapshot, round.settings.namespace).includes(job.metadata.name))
        retireJob(plan, job);
    });
  });

const snapshotsByUid = perRound(({ view }) => new Map(view.all('Snapshot').map((each) => [each.metadata.uid, each])));
