// Deletions gather for a moment, and then one Job in the repository's home namespace erases them all.

import { capJob, h8 } from '@kopiur/shared/hash';
import { annotations, labels } from '@kopiur/shared/names';
import { clearBatch } from '../../jobs/gate/clear.ts';
import { poolOf } from '../../jobs/gate/slots.ts';
import { takeTurn } from '../../jobs/gate/turns.ts';
import { followBatch } from '../../jobs/run/batch.ts';
import { retireJob } from '../../jobs/run/follow.ts';
import { start } from '../../jobs/run/launch.ts';
import { stopJob } from '../../jobs/run/limits.ts';
import { pausesUntil } from '../../jobs/run/retry.ts';
import { addressOf, describe } from '../../kube/api.ts';
import type { AnyRepository, Job } from '../../kube/objects.ts';
import { recall } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';
import { type Planner, task } from '../../pass/planner.ts';
import { isOutcome } from '../../pass/steps.ts';
import { obstacleTo } from './obstacles.ts';
import { deleteOrder } from './order.ts';
import { type Deletion, deletions, erasuresOf } from './pending.ts';
import { BATCH_OP, batchWith, erasure, isBatchOf, membersOf, openBatches } from './progress.ts';

/** Long enough for a bulk deletion to arrive and trip the breaker. The operator's own prunes arrive together. */
const GATHER_MS = { external: 10_000, prune: 1000 };
const DEADLINE_SECONDS = 30 * 60;

export const planDeleteBatches: Planner = (round) => [
  ...openBatches(round).map((job) => task(describe(addressOf(job)), round, (plan) => closeBatch(plan, job))),
  ...round.view
    .repositories()
    .map((repository) =>
      task(`deletions of ${describe(addressOf(repository))}`, round, (plan) => openBatch(plan, repository)),
    ),
];

/** The Job is kept until each member has been released, or has noted that this Job failed it. */
async function closeBatch(plan: Plan, job: Job): Promise<void> {
  const { uid } = job.metadata;
  const { stage } = await followBatch(plan, job, 'delete');
  const pending = await deletions(plan.round);
  const reprieved = membersOf(job).some((member) => (pending.get(member)?.decision?.outcome ?? 'erase') !== 'erase');
  if (stage === 'running' && reprieved)
    stopJob(plan, job, 'DeadlineExceeded', 'Its Job was stopped, because another Snapshot in it is to be kept.');
  if (stage !== 'ended') return;
  const unrecorded = membersOf(job).some((member) => {
    const deletion = pending.get(member);
    return deletion?.repository && recall(deletion.snapshot, erasure)?.failed?.jobUid !== uid;
  });
  if (unrecorded || job.metadata.deletionTimestamp) return;
  retireJob(plan, job);
  plan.count('snapshot_delete_batch_jobs_total', { outcome: job.status?.succeeded ? 'succeeded' : 'failed' });
}

async function openBatch(plan: Plan, repository: AnyRepository): Promise<void> {
  const { round } = plan;
  const due = await dueErasures(plan, repository);
  if (due.length === 0) return;
  const gatherMs = due.some(({ decision }) => decision?.outcome === 'erase' && decision.external)
    ? GATHER_MS.external
    : GATHER_MS.prune;
  const launchAt =
    due.reduce((first, { snapshot }) => Math.min(first, recall(snapshot, erasure)?.since ?? first), round.now) +
    gatherMs;
  if (round.now < launchAt) return plan.recheckAt(launchAt);
  const running = openBatches(round).filter((job) => isBatchOf(round, job, repository));
  if (running.length >= (repository.spec.concurrency?.maxConcurrentDeleteJobs ?? 1)) return;
  const clearance = await clearBatch(round, repository, 'write');
  const history = round.view.records('everywhere');
  // The breaker and the list of owners are only as good as the history behind them.
  if (isOutcome(clearance) || !plan.requireHistory(history)) return;

  const order = await deleteOrder(round, history, repository, due, clearance.first);
  const attempts = due.reduce((sum, { snapshot }) => sum + (recall(snapshot, erasure)?.failed?.count ?? 0), 0);
  const uids = order.members
    .map(({ key }) => key)
    .sort()
    .join(',');
  const name = capJob(`snapdel-${repository.metadata.name}-${h8(`${uids}#${attempts}`)}`);
  const turn = {
    key: BATCH_OP,
    held: openBatches(round).length,
    max: round.settings.maxConcurrentDeleteJobs || Infinity,
  };
  const job = {
    clearance,
    order,
    labels: { [labels.op]: BATCH_OP, [labels.deleteRepo]: poolOf(repository) },
    annotations: { [annotations.deleteMembers]: uids },
    failurePolicy: { activeDeadlineSeconds: DEADLINE_SECONDS },
  };
  await start(plan, { ...clearance.site, op: 'delete', name }, () => (takeTurn(round, turn) ? job : undefined));
}

async function dueErasures(plan: Plan, repository: AnyRepository): Promise<Deletion[]> {
  const { round } = plan;
  const due: Deletion[] = [];
  for (const deletion of await erasuresOf(round, repository)) {
    const { snapshot, decision } = deletion;
    const progress = recall(snapshot, erasure);
    if (!decision || !progress || batchWith(round, snapshot.metadata.uid, repository)) continue;
    if (pausesUntil('erase', round.now, progress.failed?.retryAt)) continue;
    if (await obstacleTo(round, deletion, repository)) continue;
    due.push(deletion);
  }
  return due;
}
