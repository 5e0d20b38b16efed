import type { KubeObject } from '@kopiur/shared/reader';
import { startupMs } from '../../../jobs/pod/build.ts';
import { podsOf } from '../../../jobs/run/pods.ts';
import { hasFinished } from '../../../kube/jobs.ts';
import type { Job, PersistentVolumeClaim, Pod, Snapshot } from '../../../kube/objects.ts';
import { type Outcome, waiting } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { isOwnedBy } from '../../../pass/plan.ts';
import { bindingOf } from '../../../volumes/binding.ts';
import { inTheWay, strangersFor } from '../../../volumes/strangers.ts';
import { backupJobOf } from '../backup-job.ts';
import { captureStatus, STAGED, stagingFailed } from './csi.ts';
import { pickedClass } from './storage-class.ts';

const CAPTURES = {
  VolumeSnapshot: { waits: 'WaitingForVolumeSnapshot', failed: 'VolumeSnapshotFailed', late: 'StagingTimedOut' },
  VolumeGroupSnapshot: {
    waits: 'WaitingForVolumeGroupSnapshot',
    failed: 'VolumeGroupSnapshotFailed',
    late: 'GroupStagingTimedOut',
  },
} as const;
export type CaptureKind = keyof typeof CAPTURES;

const BEING_CREATED: unknown[] = ['ContainerCreating', 'PodInitializing'];
/** Under the minute after which the Job driver would call the pod wedged. */
const USUAL_START_MS = 45_000;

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
  const picked = pickedClass(draft.object);
  const hint = picked
    ? ` The source has no class of its own, so ${picked} was picked. To use another, set staging.storageClassName.`
    : '';
  return stagingFailed('StagedPvcBindTimeout', message + hint);
}

/**
 * Some drivers, such as Longhorn, bind a copy at once and refuse to attach it until it is complete. A pod shows only
 * that it is being created, so that state gets the staging deadline if it is the longer one.
 */
export async function awaitAttach(draft: Draft<Snapshot>, job: Job): Promise<Outcome | undefined> {
  const { round, object } = draft;
  const { pvcName, stagingTimeoutSeconds: seconds } = draft.status.staged ?? {};
  if (seconds === undefined || hasFinished(job) || job.status?.ready) return undefined;
  const [pod] = await podsOf(round.view, job);
  const isBeingCreated = pod?.status?.phase === 'Pending' && BEING_CREATED.includes(firstWait(pod));
  if (!isBeingCreated || pod.metadata.deletionTimestamp) return undefined;
  const times = [pod.metadata.creationTimestamp, draft.condition(STAGED)?.lastTransitionTime];
  const waited = round.now - Math.max(...times.map((time) => Date.parse(time ?? '') || 0));
  const startup = startupMs(object.spec.failurePolicy);
  if (waited < Math.min(USUAL_START_MS, startup) || (seconds > 0 && seconds * 1000 <= startup)) return undefined;
  const what = `the volumes of pod ${pod.metadata.name}. The driver may still be filling the staged claim ${pvcName}; the pod's Events say`;
  if (seconds === 0 || waited <= seconds * 1000) return waiting('WaitingForStagedVolume', `Waiting for ${what}.`);
  return stagingFailed('StagedVolumeNotReady', `Gave up after ${limitOf(draft)} on ${what}. If so, raise the limit.`);
}

/** Why the container that starts first has not. One that a mesh has injected may be ahead of the mover. */
function firstWait({ status }: Pod): string | undefined {
  return (status?.initContainerStatuses ?? status?.containerStatuses)?.[0]?.state?.waiting?.reason;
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
