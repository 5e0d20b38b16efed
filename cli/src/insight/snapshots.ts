import {
  conditionOf,
  placeInHistory,
  policyNameOf,
  repositoryKeyOfSnapshot,
  type Snapshot,
} from '@kopiur/controller/kube';
import { liesAhead } from '@kopiur/shared/future';
import { labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';

export interface Wanted {
  policy?: string | undefined;
  origin?: string | undefined;
  /** A discovered Snapshot knows its repository only by UID. */
  repository?: { key: string; uid: string | undefined } | undefined;
}

/** Newest first. */
export function selectSnapshots(snapshots: readonly Snapshot[], { policy, origin, repository }: Wanted): Snapshot[] {
  return snapshots
    .filter((each) => policy === undefined || policyNameOf(each) === policy)
    .filter((each) => origin === undefined || statedOrigin(each) === origin)
    .filter((each) => !repository || liesIn(each, repository.key, repository.uid))
    .sort((a, b) => orderOf(b) - orderOf(a) || a.metadata.name.localeCompare(b.metadata.name));
}

function liesIn(snapshot: Snapshot, key: string, uid: string | undefined): boolean {
  if (repositoryKeyOfSnapshot(snapshot) === key) return true;
  return uid !== undefined && snapshot.metadata.labels?.[labels.repositoryUid] === uid;
}

/** A discovered Snapshot is much younger than its backup. */
export function startOf({ status, metadata }: Snapshot): number {
  return Date.parse(status?.timing?.startTime ?? '') || Date.parse(metadata.creationTimestamp ?? '');
}

/** A backup that follows one with a later date is the newer, whatever the clocks said. */
function orderOf(snapshot: Snapshot): number {
  return snapshot.status?.timing?.orderTime ? placeInHistory(snapshot) : startOf(snapshot);
}

/** What its phase does not tell. */
export function remarksOn(snapshot: Snapshot): string[] {
  const own = snapshot.metadata.labels ?? {};
  const remarks = {
    LOST: isLost(snapshot),
    unfaithful: conditionOf(snapshot, 'BackupFaithful')?.status === 'False',
    misdated: liesAhead(startOf(snapshot), Date.now()),
    dormant: own[labels.setAside]?.startsWith('dormant'),
    'other-writer': labels.otherWriter in own,
  };
  return Object.entries(remarks).flatMap(([remark, applies]) => (applies ? remark : []));
}
