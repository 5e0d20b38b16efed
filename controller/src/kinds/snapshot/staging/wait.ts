import type { KubeObject } from '@kopiur/shared/reader';
import type { PersistentVolumeClaim, Snapshot } from '../../../kube/objects.ts';
import { type Outcome, waiting } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { isOwnedBy } from '../../../pass/plan.ts';
import { bindingOf } from '../../../volumes/binding.ts';
import { inTheWay, strangersFor } from '../../../volumes/strangers.ts';
import { backupJobOf } from '../backup-job.ts';
import { captureStatus, STAGED, stagingFailed } from './csi.ts';

const CAPTURES = {
  VolumeSnapshot: { waits: 'WaitingForVolumeSnapshot', failed: 'VolumeSnapshotFailed', late: 'StagingTimedOut' },
  VolumeGroupSnapshot: {
    waits: 'WaitingForVolumeGroupSnapshot',
    failed: 'VolumeGroupSnapshotFailed',
    late: 'GroupStagingTimedOut',
  },
} as const;
export type CaptureKind = keyof typeof CAPTURES;

export function waitingForCapture(kind: CaptureKind, name: string): Outcome {
  return waiting(CAPTURES[kind].waits, `Waiting for ${kind} ${name} to be ready.`, { blocks: STAGED });
}

/** Waits for a capture that is not usable yet. The snapshot controller retries, so an error counts only at the deadline. */
export function awaitCapture(draft: Draft<Snapshot>, kind: CaptureKind, capture: KubeObject): Outcome {
  const { name } = capture.metadata;
  const error = captureStatus(capture).error?.message;
  if (!isOverdue(draft, capture)) {
    const hold = waitingForCapture(kind, name);
    return error ? { ...hold, message: `${hold.message} Its last attempt failed: ${error}` } : hold;
  }
  const late = `${kind} ${name} was not ready within ${limitOf(draft)}`;
  if (error) return stagingFailed(CAPTURES[kind].failed, `${late}: ${error}`);
  return stagingFailed(CAPTURES[kind].late, `${late}. Check that the snapshot controller runs, or raise the limit.`);
}

export function waitingForBind(name: string): Outcome {
  return waiting('WaitingForStagedPvcBind', `Waiting for the staged claim ${name} to be bound.`, { blocks: STAGED });
}

/** Nothing once the staged claim is bound to a volume that was provisioned for it. */
export async function awaitBind(draft: Draft<Snapshot>, claim: PersistentVolumeClaim): Promise<Outcome | undefined> {
  const { name } = claim.metadata;
  const binding = await bindingOf(draft.round, claim);
  if (binding.state === 'foreign') return notOurs(draft, name, binding.volume.metadata.name);
  const [stranger] = binding.state === 'unbound' ? await strangersFor(draft.round, claim) : [];
  if (stranger) {
    const { reason, message } = inTheWay(stranger, claim);
    return stagingFailed(reason, message);
  }
  if (binding.state === 'own' && claim.status?.phase === 'Bound') {
    draft.status.staged = { ...draft.status.staged, ready: true };
    draft.setCondition(STAGED, true, 'SourceStaged', `The backup reads the staged claim ${name}.`);
    return undefined;
  }
  if (!isOverdue(draft, claim)) return waitingForBind(name);
  const message = `The staged claim ${name} was not bound within ${limitOf(draft)}. See its Events for the provisioner's reason, or raise the limit.`;
  return stagingFailed('StagedPvcBindTimeout', message);
}

/** A claim that binds only for a pod has its Job by then. */
function notOurs({ round, object }: Draft<Snapshot>, claim: string, volume: string): Outcome {
  const found = `Kubernetes bound the staged claim ${claim} to PersistentVolume ${volume}, which is no copy of the source.`;
  const stored = backupJobOf(round.view, object)
    ? ' The mover may have stored its files: if "kopiur snapshots list" comes to show a backup of this time, delete it.'
    : '';
  return stagingFailed(
    'StagedVolumeNotOurs',
    `${found} That volume becomes Available again. Start a new backup.${stored}`,
  );
}

/** An object of the stage's name that is not this run's holds other data, so it is neither read nor removed. */
export function requireOwn(draft: Draft<Snapshot>, object: KubeObject): Outcome | undefined {
  const { name, deletionTimestamp } = object.metadata;
  if (!deletionTimestamp && isOwnedBy(object, draft.object)) return undefined;
  if (deletionTimestamp && !isOverdue(draft, { metadata: { name, creationTimestamp: deletionTimestamp } })) {
    return waiting('WaitingForOldStage', `Waiting for the old ${object.kind} ${name} to go.`, { blocks: STAGED });
  }
  const message = `${object.kind} ${name} is in the way of this backup's stage. Remove it, or give the Snapshot another name.`;
  return stagingFailed('StagedNameTaken', message);
}

/** Until then, it keeps the pass looking. */
function isOverdue(
  draft: Draft<Snapshot>,
  { metadata: { creationTimestamp = '' } }: Pick<KubeObject, 'metadata'>,
): boolean {
  const seconds = draft.status.staged?.stagingTimeoutSeconds ?? 0;
  if (seconds > 0 && draft.round.now > Date.parse(creationTimestamp) + seconds * 1000) return true;
  draft.lingerFor(creationTimestamp);
  return false;
}

function limitOf({ status }: Draft<Snapshot>): string {
  return `staging.timeout (${status.staged?.stagingTimeoutSeconds}s)`;
}
