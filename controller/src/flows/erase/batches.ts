// Deletions gather for a moment, and then one Job in the repository's home namespace erases them all.

import { believable } from '@kopiur/shared/future';
import { cap, h8 } from '@kopiur/shared/hash';
import { annotations, labels } from '@kopiur/shared/names';
import { prepareHomeJob } from '../../jobs/gate/home.ts';
import { poolOf } from '../../jobs/gate/slots.ts';
import { launchJob } from '../../jobs/run/launch.ts';
import { observeJob, retireJob, stopJob } from '../../jobs/run/observe.ts';
import { addressOf, describe } from '../../kube/api.ts';
import type { AnyRepository, Job } from '../../kube/objects.ts';
import { recall } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';
import { type Planner, task } from '../../pass/planner.ts';
import { perRound } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { obstacleTo } from './obstacles.ts';
import { deleteOrder } from './order.ts';
import { type Deletion, deletions, erasuresOf } from './pending.ts';
import { BATCH_OP, batchWith, erasure, isBatchOf, LONGEST_PAUSE_MS, membersOf, openBatches } from './progress.ts';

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
  const { name, namespace, uid } = job.metadata;
  const { stage } = await observeJob(plan, { op: 'delete', name, namespace });
  const pending = await deletions(plan.round);
  const reprieved = membersOf(job).some((member) => (pending.get(member)?.verdict?.outcome ?? 'erase') !== 'erase');
  if (stage === 'running' && reprieved)
    stopJob(plan, job, 'DeadlineExceeded', 'Its Job was stopped, because another Snapshot in it is to be kept.');
  if (stage !== 'ended') return;
  const unrecorded = membersOf(job).some((member) => {
    const deletion = pending.get(member);
    return deletion?.repository && recall(deletion.snapshot, erasure)?.failed?.jobUid !== uid;
  });
  if (!unrecorded) retireJob(plan, job);
}

const launched = perRound(() => ({ count: 0 }));

async function openBatch(plan: Plan, repository: AnyRepository): Promise<void> {
  const { round } = plan;
  const due = await dueErasures(plan, repository);
  if (due.length === 0) return;
  const gatherMs = due.some(({ verdict }) => verdict?.outcome === 'erase' && verdict.external)
    ? GATHER_MS.external
    : GATHER_MS.prune;
  const launchAt =
    due.reduce((first, { snapshot }) => Math.min(first, recall(snapshot, erasure)?.since ?? first), round.now) +
    gatherMs;
  if (round.now < launchAt) return plan.recheckAt(launchAt);
  const running = openBatches(round).filter((job) => isBatchOf(round, job, repository));
  if (running.length >= (repository.spec.concurrency?.maxConcurrentDeleteJobs ?? 1)) return;
  const prepared = await prepareHomeJob(round, repository, 'write');
  // The breaker and the list of owners are only as good as the history behind them.
  if (isOutcome(prepared) || !plan.requireFreshHistory()) return;

  const { namespace, mover, access } = prepared;
  const order = await deleteOrder(round, repository, due, access);
  const attempts = due.reduce((sum, { snapshot }) => sum + (recall(snapshot, erasure)?.failed?.count ?? 0), 0);
  const uids = order.members
    .map(({ key }) => key)
    .sort()
    .join(',');
  const name = cap(`snapdel-${repository.metadata.name}-${h8(`${uids}#${attempts}`)}`);
  const stage = await observeJob(plan, { op: 'delete', name, namespace });
  if (stage.stage === 'ended') plan.delete(stage.job);
  const globalCap = round.settings.maxConcurrentDeleteJobs;
  if (stage.stage !== 'absent' || (globalCap > 0 && openBatches(round).length + launched(round).count >= globalCap))
    return;
  launched(round).count += 1;
  launchJob(plan, {
    name,
    namespace,
    owner: repository,
    labels: { [labels.op]: BATCH_OP, [labels.deleteRepo]: poolOf(repository) },
    annotations: { [annotations.deleteMembers]: uids },
    order,
    mover,
    access: [access],
    failurePolicy: { activeDeadlineSeconds: DEADLINE_SECONDS },
  });
}

async function dueErasures(plan: Plan, repository: AnyRepository): Promise<Deletion[]> {
  const { round } = plan;
  const due: Deletion[] = [];
  for (const deletion of await erasuresOf(round, repository)) {
    const { snapshot, verdict } = deletion;
    const progress = recall(snapshot, erasure);
    if (!verdict || !progress || batchWith(round, snapshot.metadata.uid, repository)) continue;
    const retryAt = believable(progress.failed?.retryAt, round.now + LONGEST_PAUSE_MS) ?? 0;
    if (retryAt > round.now || (await obstacleTo(round, deletion, repository))) continue;
    due.push(deletion);
  }
  return due;
}
