// Keeps kopia's pins in step with `spec.pin` and `spec.deletionPolicy`. Each change gives the kopia snapshot a new id.

import { believable } from '@kopiur/shared/future';
import { cap } from '@kopiur/shared/hash';
import { annotations, labels } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { isTerminating } from '../../flows/erase/pending.ts';
import { prunedBy } from '../../flows/erase/prune.ts';
import { openRepository } from '../../jobs/gate/access.ts';
import { prepareMover } from '../../jobs/gate/mover.ts';
import { requireReady } from '../../jobs/gate/ready.ts';
import { requireAdmitted } from '../../jobs/gate/tenancy.ts';
import { launchJob } from '../../jobs/run/launch.ts';
import { type EndedJob, observeJob, retireJob } from '../../jobs/run/observe.ts';
import { hasFinished, isRetired } from '../../kube/jobs.ts';
import type { Job, Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { addressKey } from '../../model/catalog/holdings.ts';
import { hasKeepPin, keepsData, lacksKeepPin, pinningNote, takeOnPins } from '../../model/history/pins.ts';
import { conditionOf, type Outcome, waiting } from '../../pass/conditions.ts';
import { type Draft, recall } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';

const PINNED = 'Pinned';
const RETRY_AFTER_MS = 15 * 60_000;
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
  const { object, namespace } = draft;
  const ordered = draft.recall(pinningNote) ?? false;
  const old = pinJobOf(draft.round, object);
  if (!ordered && old && !isRetired(old)) {
    retireJob(draft, old);
    return false;
  }
  const changes = changesFor(draft.round, object);
  const deleted = object.metadata.deletionTimestamp !== undefined;
  if (!ordered && (!changes || failedLately(draft))) return false;
  if (!ordered && old) {
    draft.delete(old);
    draft.lingerFor(old.metadata.deletionTimestamp);
    return true;
  }
  const seen = await observeJob(draft, { op: 'pin', name: pinJobName(object), namespace, owner: object });
  switch (seen.stage) {
    case 'busy':
      return false;
    case 'running':
      return true;
    case 'ended':
      recordPin(draft, seen);
      return true;
    case 'absent': {
      // The finalizer finds a snapshot with a stale id by its start time.
      if (deleted && (!changes || (await isTerminating(draft.round, namespace)))) return false;
      const hold = await launchPin(draft, changes ?? { pin: object.spec.pin ?? false });
      if (!hold) return true;
      draft.setCondition(PINNED, 'Unknown', hold.reason, hold.message);
      if (hold.reason === 'WaitingForPinJobs') return true;
      if (deleted)
        draft.event(
          'Warning',
          'SnapshotNotPinned',
          `Its data is kept, but a policy that adopts it may prune it. ${hold.message}`,
        );
      return false;
    }
  }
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
    pin = (pin && (keepsData(snapshot) || prunedBy(snapshot) !== undefined)) || undefined;
    keep ||= undefined;
  }
  return pin === undefined && keep === undefined ? undefined : { pin, keep };
}

const policies = perRound(
  ({ view }) => new Map(view.all('SnapshotPolicy').map((each) => [addressKey(each.metadata), each])),
);

function policyOf(round: Round, { metadata }: Snapshot): SnapshotPolicy | undefined {
  return policies(round).get(addressKey({ ...metadata, name: metadata.labels?.[labels.config] ?? '' }));
}

const pinJobs = perRound(({ view }) => ({
  running: view.jobs().filter((job) => job.metadata.labels?.[labels.op] === 'pin' && !hasFinished(job)).length,
}));

/** A Job's result was lost, so only another can tell what kopia holds. */
function isUnsettled({ status }: Snapshot): boolean {
  return conditionOf({ status }, PINNED)?.reason === 'PinResultLost';
}

function failedLately(draft: Draft<Snapshot>): boolean {
  const shown = draft.condition(PINNED);
  const failedAt = shown?.reason === 'PinJobFailed' ? believable(shown.lastTransitionTime, draft.round.now) : undefined;
  return draft.round.now < Date.parse(failedAt ?? '') + RETRY_AFTER_MS;
}

function pinJobName({ metadata }: Snapshot): string {
  return cap(`${metadata.name}-pin`);
}

function pinJobOf({ view }: Round, snapshot: Snapshot): Job | undefined {
  const job = view.job(pinJobName(snapshot), snapshot.metadata.namespace);
  return job && isOwnedBy(job, snapshot) ? job : undefined;
}

/** It records what the Job did, and not what the spec says by now. */
function recordPin(draft: Draft<Snapshot>, { order, result, failure }: EndedJob<'pin'>): void {
  const { status } = draft;
  if (result?.ok) takeOnPins(draft, draft.object, result.snapshot.pins, order);
  draft.remember(pinningNote, undefined);
  if (failure) {
    draft.setCondition(PINNED, false, 'PinJobFailed', `${failure.message} It is tried again after 15m.`, 'Warning');
  } else if (result?.ok && status.snapshot) {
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
  } else {
    draft.setCondition(PINNED, 'Unknown', 'PinResultLost', "The pin Job's result is gone, so it runs again.");
  }
}

async function launchPin(draft: Draft<Snapshot>, changes: Changes): Promise<Outcome | undefined> {
  const { object, namespace, round } = draft;
  const { snapshot, resolved, timing } = draft.status;
  const repository = resolved?.repository && round.view.repository(resolved.repository, namespace);
  if (!repository || !snapshot)
    return waiting('MissingDependency', 'The repository in status.resolved does not exist.');
  if (repository.spec.mode === 'ReadOnly')
    return waiting('RepositoryReadOnly', 'A ReadOnly repository takes no change of pins.');
  const hold = requireReady(repository) ?? (await requireAdmitted(round, repository, namespace));
  const mover = hold ?? (await prepareMover(draft, { repository, namespace }));
  if (isOutcome(mover)) return mover;
  const projection = resolved.credentialProjection?.enabled
    ? { owner: object, prefix: `${object.metadata.name}-pin` }
    : undefined;
  const access = await openRepository(draft, { repository, namespace, mover, projection });
  if (isOutcome(access)) return access;
  if (changes.pin === undefined && pinJobs(round).running >= MAX_JOBS)
    return waiting('WaitingForPinJobs', 'Its deletionPolicy is stored as a kopia pin once other pin Jobs have ended.');
  pinJobs(round).running += 1;
  const name = pinJobName(object);
  draft.remember(pinningNote, true);
  draft.setCondition(PINNED, 'Unknown', 'PinJobRunning', `Job ${name} is changing the pin.`);
  launchJob(draft, {
    name,
    namespace,
    owner: object,
    labels: { [labels.op]: 'pin' },
    order: {
      op: 'pin',
      repository: access.connection,
      snapshot: { id: snapshot.kopiaSnapshotID, identity: snapshot.identity, startTime: timing?.startTime },
      ...changes,
    },
    mover,
    access: [access],
    failurePolicy: { activeDeadlineSeconds: DEADLINE_SECONDS },
  });
  return undefined;
}
