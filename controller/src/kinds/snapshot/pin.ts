// Keeps kopia's pins in step with `spec.pin` and `spec.deletionPolicy`. Each change gives the kopia snapshot a new id.

import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { isScheduleGone, isTerminating } from '../../flows/erase/pending.ts';
import { prunedBy } from '../../flows/erase/prune.ts';
import { type Clearance, clear } from '../../jobs/gate/clear.ts';
import { requireReady } from '../../jobs/gate/ready.ts';
import { takeTurn } from '../../jobs/gate/turns.ts';
import { type EndedJob, ownJob } from '../../jobs/run/follow.ts';
import { type Launch, run } from '../../jobs/run/launch.ts';
import { type JobName, nameJob } from '../../jobs/run/names.ts';
import { pausesAfter } from '../../jobs/run/retry.ts';
import { hasFinished, isRetired } from '../../kube/jobs.ts';
import type { Job, Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { hasKeepPin, keepsData, lacksKeepPin, pinningNote, takeOnPins } from '../../model/history/pins.ts';
import { conditionOf, type Outcome, waiting } from '../../pass/conditions.ts';
import { type Draft, recall } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';

const PINNED = 'Pinned';
const DEADLINE_SECONDS = 1800;
/** An upgrade, or a change of a policy's default, can make a whole history need a pin at once. */
const MAX_JOBS = 4;

export function needsPinWork(snapshot: Snapshot, round: Round): boolean {
  if (changesFor(round, snapshot) || recall(snapshot, pinningNote)) return true;
  const job = snapshot.status?.conditions?.some(({ type }) => type === PINNED) && pinJobOf(round, snapshot);
  return !!job && !isRetired(job);
}

/** Whether the id may be about to change. */
export async function keepPin(draft: Draft<Snapshot>): Promise<boolean> {
  const { object, round } = draft;
  const ordered = draft.recall(pinningNote) ?? false;
  const changes = changesFor(round, object);
  const progress = await run(draft, {
    ...ownJob(draft, 'pin', pinJobName(draft.round, object)),
    ifLost: ordered ? { again: 2 } : 'trust',
    due: async () => ((await isDue(draft, ordered, changes)) ? clearPin(draft) : undefined),
    job: (cleared) => pinJob(draft, cleared, changes ?? { pin: object.spec.pin ?? false }),
    record: (ended) => ordered && recordPin(draft, ended),
  });
  if (progress.stage === 'idle' && changes && failedLately(draft)) warnIfGoing(draft, 'Its pin Job has failed.');
  if (progress.stage !== 'held') return progress.stage !== 'idle' && progress.stage !== 'busy';
  const { reason, message } = progress.hold;
  draft.setCondition(PINNED, 'Unknown', reason, message);
  if (reason === 'WaitingForPinJobs') return true;
  warnIfGoing(draft, message);
  return false;
}

function warnIfGoing(draft: Draft<Snapshot>, why: string): void {
  if (draft.object.metadata.deletionTimestamp)
    draft.event('Warning', 'SnapshotNotPinned', `Its data is kept, but a policy that adopts it may prune it. ${why}`);
}

/** If a Job that was ordered is gone unread, only another can tell what kopia holds. */
async function isDue(draft: Draft<Snapshot>, ordered: boolean, changes: Changes | undefined): Promise<boolean> {
  if (!ordered && (!changes || failedLately(draft))) return false;
  if (!draft.object.metadata.deletionTimestamp) return true;
  // The finalizer finds a snapshot with a stale id by its start time.
  return changes !== undefined && !(await isTerminating(draft.round, draft.namespace));
}

interface Changes {
  pin?: boolean | undefined;
  keep?: boolean | undefined;
}

/** Only what differs is ordered, so that a record which is out of date cannot remove a pin that it does not know. */
function changesFor(round: Round, snapshot: Snapshot): Changes | undefined {
  const { metadata, spec, status } = snapshot;
  const unsettled = isUnsettled(snapshot);
  const pinDiffers = (spec.pin ?? false) !== (status?.pinned ?? false) || unsettled;
  const keepDiffers = keepsData(snapshot) !== hasKeepPin(snapshot) || (unsettled && keepsData(snapshot));
  if ((!pinDiffers && !keepDiffers) || !status?.snapshot || isLost(snapshot)) return undefined;
  const origin = originOf(snapshot);
  // A discovered row only mirrors the repository, so all that it can ask for is a pin.
  if (origin === 'discovered') return spec.pin && pinDiffers && !metadata.deletionTimestamp ? { pin: true } : undefined;
  if (origin === undefined || status.phase !== 'Succeeded') return undefined;

  const addsKeep = keepsData(snapshot) && (hasKeepPin(snapshot) || lacksKeepPin(snapshot, policyOf(round, snapshot)));
  const isInherited = origin === 'replicated' && spec.pin === undefined;
  let pin = pinDiffers && !isInherited ? (spec.pin ?? false) : undefined;
  let keep = keepDiffers && (addsKeep || !keepsData(snapshot)) ? addsKeep : undefined;
  if (metadata.deletionTimestamp) {
    // Its protection is stored before the object goes. Foreground deletion would remove the Job as it is made.
    const inAHurry =
      annotations.skipSnapshotCleanup in (metadata.annotations ?? {}) ||
      metadata.finalizers?.includes('foregroundDeletion');
    if (inAHurry) return undefined;
    pin = (pin && leavesData(round, snapshot)) || undefined;
    keep ||= undefined;
  }
  return pin === undefined && keep === undefined ? undefined : { pin, keep };
}

/** Whether a pinned Snapshot's backup outlives its deletion. */
function leavesData(round: Round, snapshot: Snapshot): boolean {
  if (keepsData(snapshot) || prunedBy(snapshot) !== undefined) return true;
  return snapshot.spec.onScheduleDelete !== 'Delete' && isScheduleGone(round, snapshot);
}

function policyOf({ view }: Round, { metadata }: Snapshot): SnapshotPolicy | undefined {
  return view.readable('SnapshotPolicy', metadata.labels?.[labels.config] ?? '', metadata.namespace);
}

const runningPinJobs = perRound(
  ({ view }) => view.jobs().filter((job) => job.metadata.labels?.[labels.op] === 'pin' && !hasFinished(job)).length,
);

/** A Job's result was lost, so only another can tell what kopia holds. */
function isUnsettled({ status }: Snapshot): boolean {
  return conditionOf({ status }, PINNED)?.reason === 'PinResultLost';
}

function failedLately(draft: Draft<Snapshot>): boolean {
  const shown = draft.condition(PINNED);
  const failed = shown?.status === 'False' && (shown.reason === 'PinJobFailed' || shown.reason === 'PinResultLost');
  return failed && pausesAfter('pin', draft.round.now, shown.lastTransitionTime);
}

function pinJobName({ view }: Round, { metadata }: Snapshot): JobName {
  return nameJob(view, `${metadata.name}-pin`, metadata.namespace);
}

function pinJobOf(round: Round, snapshot: Snapshot): Job | undefined {
  const job = round.view.job(pinJobName(round, snapshot).name, snapshot.metadata.namespace);
  return job && isOwnedBy(job, snapshot) ? job : undefined;
}

/** It records what the Job did, and not what the spec says by now. */
function recordPin(draft: Draft<Snapshot>, { order, result, failure, cause }: EndedJob<'pin'>): void {
  const { status } = draft;
  if (result) takeOnPins(draft, draft.object, result.snapshot.pins, order);
  draft.remember(pinningNote, undefined);
  if (failure) {
    const reason = cause === 'MoverResultLost' ? 'PinResultLost' : 'PinJobFailed';
    draft.setCondition(PINNED, false, reason, `${failure.message} It is tried again after 15m.`, 'Warning');
  } else if (result && status.snapshot) {
    const { id, pinned, pins } = result.snapshot;
    status.snapshot.pins = pins;
    status.snapshot.kopiaSnapshotID = id;
    status.pinned = pinned;
    const other = hasKeepPin(draft) ? 'only the pin of its deletionPolicy' : 'no pin';
    draft.setCondition(
      PINNED,
      pinned,
      pinned ? 'Pinned' : 'Unpinned',
      `The kopia snapshot carries ${pinned ? 'the pin' : other}.`,
    );
  }
}

interface Cleared {
  clearance: Clearance;
  snapshot: OrderOf<'pin'>['snapshot'];
}

async function clearPin(draft: Draft<Snapshot>): Promise<Cleared | Outcome> {
  const { snapshot, resolved, timing } = draft.status;
  const repository = resolved?.repository && draft.round.view.repository(resolved.repository, draft.namespace);
  if (!repository || !snapshot)
    return waiting('MissingDependency', 'The repository in status.resolved does not exist.');
  if (repository.spec.mode === 'ReadOnly')
    return waiting('RepositoryReadOnly', 'A ReadOnly repository takes no change of pins.');
  const projection = { ...resolved.credentialProjection, suffix: '-pin' };
  const clearance = requireReady(repository) ?? (await clear(draft, { where: 'own', repository, projection }));
  if (isOutcome(clearance)) return clearance;
  return {
    clearance,
    snapshot: { id: snapshot.kopiaSnapshotID, identity: snapshot.identity, startTime: timing?.startTime },
  };
}

function pinJob(draft: Draft<Snapshot>, { clearance, snapshot }: Cleared, changes: Changes): Launch | Outcome {
  const max = changes.pin === undefined ? MAX_JOBS : Infinity;
  if (!takeTurn(draft.round, { key: 'pin', held: runningPinJobs(draft.round), max }))
    return waiting('WaitingForPinJobs', 'Its deletionPolicy is stored as a kopia pin once other pin Jobs have ended.');
  draft.remember(pinningNote, true);
  draft.setCondition(
    PINNED,
    'Unknown',
    'PinJobRunning',
    `Job ${pinJobName(draft.round, draft.object).name} is changing the pin.`,
  );
  return {
    clearance,
    labels: { [labels.op]: 'pin' },
    order: { op: 'pin', repository: clearance.first.connection, snapshot, ...changes },
    failurePolicy: { activeDeadlineSeconds: DEADLINE_SECONDS },
  };
}
