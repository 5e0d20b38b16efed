// Deletions gather for a moment, and then one Job in the repository's home namespace erases them all.
import type { AnyRepository, Snapshot } from '@kopiur/shared/api';
import { cap, h8 } from '@kopiur/shared/hash';
import type { DeleteMember } from '@kopiur/shared/mover/delete';
import { MAX_ORDER_BYTES } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { type Access, openRepository } from '../jobs/access.ts';
import { launchJob } from '../jobs/launch.ts';
import { type Mover, prepareMover } from '../jobs/mover.ts';
import { observeJob, retireJob } from '../jobs/observe.ts';
import { poolOf } from '../jobs/slots.ts';
import { homeNamespace } from '../jobs/tenancy.ts';
import { addressOf, describe } from '../kube/api.ts';
import type { Job } from '../kube/objects.ts';
import type { Outcome } from '../pass/conditions.ts';
import { recall } from '../pass/draft.ts';
import { Plan } from '../pass/plan.ts';
import { type Planner, task } from '../pass/planner.ts';
import { groupBy, perRound, type Round } from '../pass/round.ts';
import { isOutcome } from '../pass/steps.ts';
import { obstacleTo } from './obstacles.ts';
import { type Deletion, deletions, erasuresOf, owners } from './pending.ts';
import { BATCH_OP, batchWith, erasure, isBatchOf, membersOf, openBatches } from './progress.ts';

/** Long enough for a bulk deletion to arrive and trip the breaker. The operator's own prunes arrive together. */
const GATHER_MS = { external: 10_000, prune: 1000 };
const MAX_MEMBERS = 1000;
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
  const { name, namespace = '', uid } = job.metadata;
  const { stage } = await observeJob(plan, { op: 'delete', name, namespace });
  if (stage !== 'ended') return;
  const pending = await deletions(plan.round);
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
  const prepared = await prepare(round, repository);
  // The breaker and the list of owners are only as good as the history behind them.
  if (isOutcome(prepared) || !plan.requireFreshHistory()) return;

  const { mover, access } = prepared;
  const { members, keep, attempts } = cutBatch(
    round,
    due,
    MAX_ORDER_BYTES - 2 * JSON.stringify(access.connection).length - 1024,
  );
  const uids = members
    .map(({ key }) => key)
    .sort()
    .join(',');
  const name = cap(`snapdel-${repository.metadata.name}-${h8(`${uids}#${attempts}`)}`);
  const namespace = homeNamespace(round, repository);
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
    order: { op: 'delete', repository: access.connection, members, keep },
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
    if (!verdict || !progress || batchWith(round, snapshot.metadata.uid ?? '', repository)) continue;
    if ((progress.failed?.retryAt ?? 0) > round.now || (await obstacleTo(round, deletion, repository))) continue;
    due.push(deletion);
  }
  return due;
}

type Prepared = { mover: Mover; access: Access } | Outcome;
const preparations = perRound(() => new Map<AnyRepository, Promise<Prepared>>());

function prepare(round: Round, repository: AnyRepository): Promise<Prepared> {
  const open = async (): Promise<Prepared> => {
    const request = { repository, namespace: homeNamespace(round, repository) };
    const mover = await prepareMover(new Plan(round), request);
    if (isOutcome(mover)) return mover;
    const access = await openRepository(new Plan(round), { ...request, mover });
    return isOutcome(access) ? access : { mover, access };
  };
  const prepared = preparations(round).get(repository) ?? open();
  preparations(round).set(repository, prepared);
  return prepared;
}

/** Why no delete Job can start for this repository, for its members to show. */
export async function batchObstacle(round: Round, repository: AnyRepository): Promise<Outcome | undefined> {
  const prepared = await prepare(round, repository);
  return isOutcome(prepared) ? { ...prepared, blocks: undefined } : undefined;
}

/** A stale id is looked up by its start time, which must not lead to a snapshot that another object owns. */
const ownedByStart = perRound((round) =>
  groupBy([...owners(round).values()].flat(), ({ status }) => status?.timing?.startTime?.slice(0, 19)),
);

function cutBatch(
  round: Round,
  due: readonly Deletion[],
  room: number,
): { members: DeleteMember[]; keep: string[]; attempts: number } {
  const batch = { members: [] as DeleteMember[], keep: new Set<string>(), attempts: 0 };
  let bytes = 0;
  for (const { snapshot } of due.slice(0, MAX_MEMBERS)) {
    const member = toMember(snapshot);
    if (!member) continue;
    const sameStart = ownedByStart(round).get(member.startTime?.slice(0, 19) ?? '') ?? [];
    const others = sameStart.flatMap(({ status }) =>
      status?.snapshot?.identity.sourcePath === member.identity.sourcePath
        ? (status?.snapshot?.kopiaSnapshotID ?? [])
        : [],
    );
    bytes += Buffer.byteLength(JSON.stringify([member, others]).replaceAll('$', '\\u0024'));
    if (bytes > room && batch.members.length > 0) break;
    batch.members.push(member);
    for (const id of others) batch.keep.add(id);
    if (member.id && owners(round).has(member.id)) batch.keep.add(member.id);
    batch.attempts += recall(snapshot, erasure)?.failed?.count ?? 0;
  }
  return { ...batch, keep: [...batch.keep] };
}

function toMember({ metadata, status }: Snapshot): DeleteMember | undefined {
  if (!status?.snapshot) return undefined;
  const { kopiaSnapshotID: id, identity } = status.snapshot;
  return { key: metadata.uid ?? '', id, identity, startTime: status.timing?.startTime };
}
