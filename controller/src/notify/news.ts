// What there is to tell of a policy or a repository, as its objects stand now.
import type { NotifyEvent } from '@kopiur/shared/api';
import { believable } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import { hasSucceeded, isUnfinished } from '@kopiur/shared/phase';
import { formatBytes } from '@kopiur/shared/quantity';
import { isMultiRepository, keyOfRepository, repositoryKey } from '@kopiur/shared/repository-key';
import { THAWED } from '../flows/hooks/job.ts';
import { VOLUME_WHOLE } from '../kinds/restore/rollback/put-back.ts';
import type { AnyRepository, KopiurObject, Snapshot, SnapshotPolicy } from '../kube/objects.ts';
import { holdNotices } from '../metrics/notices.ts';
import { isAdmittedTo, isSafetyOf } from '../model/claims/rollbacks.ts';
import { countedRuns, currentVolumes, type Run } from '../model/history/freshness.ts';
import { namedHistory, snapshotsOf } from '../model/history/policy.ts';
import { ranHere } from '../model/history/writers.ts';
import { expectedRepository } from '../model/references.ts';
import { conditionOf } from '../pass/conditions.ts';
import { indexOf, type Round } from '../pass/round.ts';

export type Holder = SnapshotPolicy | AnyRepository;

export interface Item {
  event: NotifyEvent;
  reason: string;
  message: string;
  snapshot?: string | undefined;
}

export interface Trouble extends Item {
  /** Troubles of one topic are one story, with one recovery. */
  topic: string;
  /** For a backup: which of the policy's. */
  volume?: string;
}

export interface News {
  about: Holder;
  troubles: Trouble[];
  /** The finished runs of each volume that the policy still backs up, the newest first. */
  volumes: Run[][];
  /** Of any origin. 0 if there is none. */
  lastSuccess: number;
  /** The newest run of this installation that succeeded. */
  success: Run | undefined;
  /** Another volume of that run's slot is not done yet. */
  awaitsOthers: boolean;
}

export const BACKUP = 'backup';
export const VERIFICATION = 'verification';

/** Objects that are applied together arrive in any order, so a young run may lack what is about to come. */
const MAY_STALL_MS = 2 * 60_000;

const halfWritten = standing('Failure', VOLUME_WHOLE, 'False');
const halfWrittenIn = indexOf(
  ({ view }) => view.all('Restore').filter((restore) => halfWritten(restore).length > 0),
  ({ metadata }) => metadata.namespace,
);

/** A repository hears only of the runs that go to it. */
export function newsOfPolicy(round: Round, policy: SnapshotPolicy, repository?: AnyRepository): News {
  const only = repository && isMultiRepository(policy) ? keyOfRepository(repository) : undefined;
  const snapshots = snapshotsOf(round, policy).filter((each) => {
    const ref = only && expectedRepository(round, each);
    return !ref || repositoryKey(ref) === only;
  });
  const runs = countedRuns(snapshots, round.now);
  const own = runs.filter(({ snapshot }) => ranHere(snapshot));
  const volumes = currentVolumes([...groupBy(own, ({ snapshot }) => namedHistory(snapshot)).values()]);
  const unfinished = snapshots.filter((each) => ranHere(each) && isUnfinished(each));
  const success = own.find(({ snapshot }) => hasSucceeded(snapshot));
  // The policy remembers its last success even if that Snapshot has been deleted, but not for each repository.
  const remembered = only ? undefined : believable(policy.status?.lastSuccessfulSnapshot, round.now);
  return {
    about: policy,
    troubles: [
      ...volumes.flatMap(([newest]) => (newest && !hasSucceeded(newest.snapshot) ? failure(newest.snapshot) : [])),
      ...unfinished.filter((each) => isBlocked(round, each)).map(failure),
      ...failedVerification(policy),
      ...stoppedApps(round, policy, snapshots),
      ...holds(round, policy, only),
      // A repository tells of its own breaker, once for all of its policies.
      ...(repository ? [] : snapshots.flatMap(standing('Held', 'DeletionHeld', 'True'))),
    ],
    volumes,
    lastSuccess: runs.find(({ snapshot }) => hasSucceeded(snapshot))?.time ?? (Date.parse(remembered ?? '') || 0),
    success,
    awaitsOthers: unfinished.some((each) => success && isOfSameSlot(each, success)),
  };
}

export function newsOfRepository(repository: AnyRepository): News {
  const troubles = standing('Held', 'MassDeletionHeld', 'True')(repository);
  return { about: repository, troubles, volumes: [], lastSuccess: 0, success: undefined, awaitsOthers: false };
}

export function successItem({ snapshot: { metadata, status } }: Run): Item {
  const size = status?.stats?.sizeBytes;
  const result =
    status?.phase === 'Unchanged' ? 'found nothing changed' : `succeeded${size ? ` (${formatBytes(size)})` : ''}`;
  const message = `Backup ${metadata.name} ${result}.`;
  return { event: 'Success', reason: status?.phase ?? '', message, snapshot: metadata.name };
}

function failure(snapshot: Snapshot): Trouble {
  const { name } = snapshot.metadata;
  const { reason = 'SnapshotFailed', message = '' } = conditionOf(snapshot, 'Ready') ?? {};
  return {
    topic: BACKUP,
    volume: namedHistory(snapshot),
    event: 'Failure',
    reason,
    message: `Backup ${name} ${isUnfinished(snapshot) ? 'cannot run' : 'failed'}. ${message}`,
    snapshot: name,
  };
}

/** A run that waits for a person, or for a repository that is down, never turns `Failed`. */
function isBlocked(round: Round, snapshot: Snapshot): boolean {
  const stalled = conditionOf(snapshot, 'Stalled');
  if (stalled?.status === 'True') return round.now - Date.parse(stalled.lastTransitionTime ?? '') >= MAY_STALL_MS;
  const ref = conditionOf(snapshot, 'Ready')?.reason === 'RepositoryNotReady' && expectedRepository(round, snapshot);
  const phase = ref && round.view.readable(ref.kind, ref.name, ref.namespace)?.status?.phase;
  return phase === 'Degraded' || phase === 'Failed';
}

function isOfSameSlot(run: Snapshot, { snapshot, time }: Run): boolean {
  return namedHistory(run) !== namedHistory(snapshot) && Date.parse(run.metadata.creationTimestamp ?? '') <= time;
}

/** `Verified` is also `False` after a loss, which is told as one. */
function failedVerification(policy: SnapshotPolicy): Trouble[] {
  const { reason, message } = conditionOf(policy, 'Verified') ?? {};
  if (reason !== 'VerificationFailed') return [];
  return [{ topic: VERIFICATION, event: 'Failure', reason, message: `Verification failed. ${message}` }];
}

function holds({ now }: Round, policy: SnapshotPolicy, only: string | undefined): Trouble[] {
  const own = (policy.status?.holds ?? []).filter(({ history }) => !only || history.endsWith(` in ${only}`));
  return holdNotices(policy, own, now)
    .filter(({ level }) => level === 'fail')
    .map(({ reason, message }) => ({
      topic: reason,
      event: reason === 'BackupsLost' ? 'Lost' : 'Held',
      reason,
      message,
    }));
}

/** A trouble that lasts as long as a condition has this status. */
function standing(event: NotifyEvent, type: string, status: string): (object: KopiurObject) => Trouble[] {
  return (object) => {
    const found = conditionOf(object, type);
    if (found?.status !== status) return [];
    const topic = status === 'True' ? type : found.reason;
    return [{ topic, event, reason: topic, message: found.message }];
  };
}

/** A rollback concerns each policy of its claim. Its safety backup may be gone, and that may be why it is stuck. */
function stoppedApps(round: Round, { metadata, spec }: SnapshotPolicy, snapshots: readonly Snapshot[]): Trouble[] {
  const rollbacks = halfWrittenIn(round, metadata.namespace).filter((restore) => {
    const claim = restore.status?.target?.pvcRef?.name ?? '';
    return (
      spec.sources?.some(({ pvc }) => pvc?.name === claim) ||
      snapshots.some((each) => isSafetyOf(each, restore) || isAdmittedTo(each, claim))
    );
  });
  return [...rollbacks.flatMap(halfWritten), ...snapshots.flatMap(standing('Failure', THAWED, 'False'))];
}
