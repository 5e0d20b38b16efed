// Keeps kopia's pin in step with `spec.pin`. Each change gives the kopia snapshot a new id.
import type { Snapshot } from '@kopiur/shared/api';
import { cap } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import * as v from 'valibot';
import { openRepository } from '../jobs/access.ts';
import { launchJob } from '../jobs/launch.ts';
import { prepareMover } from '../jobs/mover.ts';
import { type EndedJob, observeJob, retireJob } from '../jobs/observe.ts';
import { isRetired } from '../jobs/state.ts';
import { requireAdmitted } from '../jobs/tenancy.ts';
import type { Job } from '../kube/objects.ts';
import { type Outcome, waiting } from '../pass/conditions.ts';
import { type Draft, note, recall } from '../pass/draft.ts';
import { isOwnedBy } from '../pass/plan.ts';
import type { Round } from '../pass/round.ts';
import { isOutcome } from '../pass/steps.ts';
import { requireReady } from '../repository/ready.ts';

/** A Job was ordered and its result is not recorded, so the id on record may be stale. */
const pinningNote = note('pinning', v.boolean());

const PINNED = 'Pinned';
const RETRY_AFTER_MS = 15 * 60_000;
const DEADLINE_SECONDS = 1800;

export function needsPinWork(snapshot: Snapshot, round: Round): boolean {
  if (isOutOfStep(snapshot) || recall(snapshot, pinningNote)) return true;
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
  if (!ordered && (!isOutOfStep(object) || failedLately(draft))) return false;
  if (!ordered && old) {
    draft.delete(old);
    draft.lingerFor(old.metadata.deletionTimestamp);
    return false;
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
      if (object.metadata.deletionTimestamp) return false;
      const hold = await launchPin(draft);
      if (hold) draft.setCondition(PINNED, 'Unknown', hold.reason, hold.message);
      return !hold;
    }
  }
}

function isOutOfStep(snapshot: Snapshot): boolean {
  const { metadata, spec, status } = snapshot;
  if ((spec.pin ?? false) === (status?.pinned ?? false) && !isUnsettled(snapshot)) return false;
  if (status?.phase !== 'Succeeded' || !status.snapshot || metadata.deletionTimestamp) return false;
  const origin = originOf(snapshot);
  return origin === 'manual' || origin === 'scheduled';
}

/** A Job's result was lost, so only another can tell what kopia holds. */
function isUnsettled({ status }: Snapshot): boolean {
  return status?.conditions?.some(({ type, reason }) => type === PINNED && reason === 'PinResultLost') ?? false;
}

function failedLately(draft: Draft<Snapshot>): boolean {
  const shown = draft.condition(PINNED);
  return shown?.reason === 'PinJobFailed' && draft.round.now < Date.parse(shown.lastTransitionTime) + RETRY_AFTER_MS;
}

function pinJobName({ metadata }: Snapshot): string {
  return cap(`${metadata.name}-pin`);
}

function pinJobOf({ view }: Round, snapshot: Snapshot): Job | undefined {
  const job = view.job(pinJobName(snapshot), snapshot.metadata.namespace ?? '');
  return job && isOwnedBy(job, snapshot) ? job : undefined;
}

/** It records what the Job did, and not what the spec says by now. */
function recordPin(draft: Draft<Snapshot>, { result, failure }: EndedJob<'pin'>): void {
  const { status } = draft;
  draft.remember(pinningNote, undefined);
  if (failure) {
    draft.setCondition(PINNED, false, 'PinJobFailed', `${failure.message} It is tried again after 15m.`, 'Warning');
  } else if (result?.ok && status.snapshot) {
    const { id, pinned } = result.snapshot;
    status.snapshot.kopiaSnapshotID = id;
    status.pinned = pinned;
    draft.setCondition(
      PINNED,
      pinned,
      pinned ? 'Pinned' : 'Unpinned',
      `The kopia snapshot carries ${pinned ? 'the' : 'no'} pin.`,
    );
  } else {
    draft.setCondition(PINNED, 'Unknown', 'PinResultLost', "The pin Job's result is gone, so it runs again.");
  }
}

async function launchPin(draft: Draft<Snapshot>): Promise<Outcome | undefined> {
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
      pin: object.spec.pin ?? false,
    },
    mover,
    access: [access],
    failurePolicy: { activeDeadlineSeconds: DEADLINE_SECONDS },
  });
  return undefined;
}
