// What is lost, held back or in doubt, as the objects say. The metrics, `status`, `doctor` and `plan` all read it here.

import type { Hold, KopiurKind } from '@kopiur/shared/api';
import type { Reason } from '@kopiur/shared/api/reason';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import { labels } from '@kopiur/shared/names';
import { isLost, LOST } from '@kopiur/shared/phase';
import type { KopiurObject, Snapshot, SnapshotPolicy } from '../kube/objects.ts';
import { namedHistory } from '../model/history/policy.ts';
import { holdsBackup, newestFirst } from '../model/history/records.ts';
import { policyNameOf } from '../model/references.ts';
import { conditionOf } from '../pass/conditions.ts';

/** `fail`: data is lost or at risk. `warn`: a result is not all that was asked for. `note`: nothing need be done. */
export type Level = 'fail' | 'warn' | 'note';

export interface Notice {
  object: KopiurObject;
  level: Level;
  /** The type of the condition that tells it. */
  condition: string;
  reason: string;
  /** Includes the command that goes on. */
  message: string;
}

/** Pruning waits for a scan after every edit of a repository. */
const PRUNING_MAY_WAIT_MS = 3_600_000;

/** The conditions that tell of trouble without stalling their object, each with the status that does. */
const TELLING: Partial<Record<KopiurKind, [type: string, status: string, level: Level][]>> = {
  Repository: [
    ['Notified', 'False', 'warn'],
    ['PasswordChanged', 'False', 'warn'],
  ],
  ClusterRepository: [
    ['Notified', 'False', 'warn'],
    ['PasswordChanged', 'False', 'warn'],
  ],
  SnapshotPolicy: [
    ['UnsupportedKopiaArgs', 'True', 'warn'],
    ['Notified', 'False', 'warn'],
  ],
  Snapshot: [['BackupFaithful', 'False', 'warn']],
  Restore: [
    ['VolumeWhole', 'False', 'fail'],
    ['RestoredInFull', 'False', 'warn'],
    ['TargetMatchesBackup', 'False', 'note'],
    ['SnapshotAsExpected', 'False', 'note'],
  ],
  Maintenance: [['LocksRenewed', 'False', 'warn']],
  SnapshotReplication: [['CopiesHeld', 'True', 'fail']],
};

/** These are more than a note, whichever condition has them: the app may be running on the wrong data. */
const WARNINGS: Reason[] = ['StaleJournal', 'BackupIsEmpty'];

/** The worst first. */
export function noticesOf(objects: readonly KopiurObject[], now: number): Notice[] {
  const policies = objects.filter((object) => object.kind === 'SnapshotPolicy');
  const all = [
    ...policies.flatMap((policy) => holdNotices(policy, policy.status?.holds ?? [], now)),
    ...lossNotices(objects, policies),
    ...conditionNotices(objects),
  ];
  return (['fail', 'warn', 'note'] as const).flatMap((level) => all.filter((notice) => notice.level === level));
}

export function holdNotices(policy: SnapshotPolicy, holds: readonly Hold[], now: number): Notice[] {
  return holds.map(({ reason, history, message }) => ({
    object: policy,
    level: levelOfHold(reason, now - Date.parse(conditionOf(policy, reason)?.lastTransitionTime ?? '')),
    condition: reason,
    reason,
    message: `${history}: ${message}`,
  }));
}

/** A reason from a newer release is not taken for harmless. */
function levelOfHold(reason: string, heldForMs: number): Level {
  if (reason === 'AdoptedHistoryHeld' || reason === 'HistoryDormant') return 'note';
  return reason === 'PruningHeld' && !(heldForMs > PRUNING_MAY_WAIT_MS) ? 'note' : 'fail';
}

export function lostSnapshots(objects: readonly KopiurObject[]): Snapshot[] {
  return objects
    .filter((object) => object.kind === 'Snapshot')
    .filter((snapshot) => isLost(snapshot) && !snapshot.metadata.deletionTimestamp);
}

/** One for each identity, of the losses that no policy tells of: copies, and Snapshots whose policy is gone. */
function lossNotices(objects: readonly KopiurObject[], policies: readonly SnapshotPolicy[]): Notice[] {
  const telling = new Set(
    policies
      .filter(({ status }) => status?.holds?.some(({ reason }) => reason === 'BackupsLost'))
      .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`),
  );
  const groups = groupBy(lostSnapshots(objects), (snapshot) => {
    const { metadata, status } = snapshot;
    if (metadata.labels?.[labels.setAside] && telling.has(`${metadata.namespace}/${policyNameOf(snapshot)}`)) return;
    return `${metadata.namespace} ${status?.snapshot && formatIdentity(status.snapshot.identity)}`;
  });
  return [...groups.values()].flatMap((lost) => {
    const more =
      lost.length > 1 ? ` ${lost.length - 1} more of this identity are lost: see kopiur snapshots list.` : '';
    return newestFirst(lost)
      .slice(0, 1)
      .flatMap((newest) => noticeOf(newest, LOST, 'True', 'fail'))
      .map((notice) => ({ ...notice, message: notice.message + more }));
  });
}

/** Of Snapshots, only each volume's newest backup speaks, so that a notice ends when its cause is mended. */
export function conditionNotices(objects: readonly KopiurObject[]): Notice[] {
  const volumes = groupBy(
    objects.filter((object) => object.kind === 'Snapshot').filter(holdsBackup),
    (each) => `${each.metadata.namespace}/${policyNameOf(each)} ${namedHistory(each)}`,
  );
  const newest = [...volumes.values()].flatMap((backups) => newestFirst(backups).slice(0, 1));
  return [...objects.filter(({ kind }) => kind !== 'Snapshot'), ...newest].flatMap((object) =>
    (TELLING[object.kind] ?? []).flatMap((row) => noticeOf(object, ...row)),
  );
}

function noticeOf(object: KopiurObject, condition: string, status: string, level: Level): Notice[] {
  const found = conditionOf(object, condition);
  if (found?.status !== status) return [];
  const { reason, message } = found;
  return [{ object, level: WARNINGS.includes(reason) ? 'warn' : level, condition, reason, message }];
}
