// Records follow the repository: a whole listing says which Snapshots are lost, which are back, and how they are pinned.
import type { SnapshotStatus } from '@kopiur/shared/api';
import type { Catalog } from '@kopiur/shared/mover/bootstrap';
import type { StoredSnapshot } from '@kopiur/shared/mover/stored';
import { isLost, LOST } from '@kopiur/shared/phase';
import { scanCommand } from '../../../flows/requests/scan.ts';
import type { Snapshot } from '../../../kube/objects.ts';
import type { RepositoryDraft } from '../../../model/connect.ts';
import { pinningNote, takeOnPins } from '../../../model/history/pins.ts';
import { endTimeOf } from '../../../model/history/records.ts';
import { ready, stalled, withCondition, withOutcome } from '../../../pass/conditions.ts';
import { recall } from '../../../pass/draft.ts';
import { moment } from './select.ts';

const BATCH = 200;

export interface Listed {
  catalog: Catalog;
  /** The highest resourceVersion among the records when the scan was ordered. No clock is needed to compare with it. */
  recordsUpTo: number | undefined;
  orderedAt: number;
}

export function versionOf({ metadata }: Snapshot): number {
  return Number(metadata.resourceVersion);
}

/**
 * Writes the next batch. `doubtful` means that a record which changed during the scan is missing from its listing, and
 * yet seems old enough to be in it: only another scan can tell.
 */
export function reconcileRecords(
  draft: RepositoryDraft,
  holders: readonly Snapshot[],
  { catalog, recordsUpTo = 0, orderedAt }: Listed,
): 'written' | 'doubtful' | 'agreed' {
  const present = new Set(catalog.ids ?? catalog.snapshots.map(({ id }) => id));
  const byMoment = new Map(catalog.snapshots.map((stored) => [moment(stored.identity, stored), stored]));
  let [writes, doubtful] = [0, false];
  for (const record of holders) {
    const { metadata, status } = record;
    if (status?.phase !== 'Succeeded' || !status.snapshot || metadata.deletionTimestamp) continue;
    if (writes >= BATCH || recall(record, pinningNote)) continue;
    const isThere = present.has(status.snapshot.kopiaSnapshotID);
    // A change of pins, or a copy into another repository, gives a snapshot a new id.
    const moved = isThere ? undefined : byMoment.get(moment(status.snapshot.identity, status.timing ?? {}));
    if (isThere ? !isLost(record) : !moved && (isLost(record) || !catalog.ids)) continue;
    if (!isThere && !(versionOf(record) <= recordsUpTo)) {
      doubtful ||= endTimeOf(record) < orderedAt;
      continue;
    }
    writes += 1;
    if (isThere || moved) markFound(draft, record, moved);
    else markLost(draft, record);
  }
  return writes > 0 ? 'written' : doubtful ? 'doubtful' : 'agreed';
}

function markLost(draft: RepositoryDraft, record: Snapshot): void {
  const reason = 'SnapshotLost';
  const message =
    `kopia snapshot ${record.status?.snapshot?.kopiaSnapshotID} is no longer in the repository, so it cannot be restored and counts for nothing. ` +
    `If the data comes back, a scan finds it: ${scanCommand(draft.object)}. Deleting this object erases nothing.`;
  const seen = { now: draft.round.now, generation: record.metadata.generation };
  const conditions = withOutcome(record.status?.conditions, stalled(reason, message), seen);
  const lost = { type: LOST, status: 'True', reason, message } as const;
  draft.setStatus(record, { ...record.status, conditions: withCondition(conditions, lost, seen) });
  draft.eventOn(record, 'Warning', reason, message);
}

function markFound(draft: RepositoryDraft, record: Snapshot, moved: StoredSnapshot | undefined): void {
  const status: SnapshotStatus = { ...record.status };
  if (moved && status.snapshot) {
    takeOnPins(draft, record, moved.pins);
    status.snapshot = { ...status.snapshot, kopiaSnapshotID: moved.id, pins: moved.pins };
    status.pinned = moved.pinned || undefined;
  }
  if (isLost(record)) {
    const outcome = ready('SnapshotFound', 'The kopia snapshot is in the repository again.');
    const others = status.conditions?.filter(({ type }) => type !== LOST);
    status.conditions = withOutcome(others, outcome, { now: draft.round.now, generation: record.metadata.generation });
    draft.eventOn(record, 'Normal', outcome.reason, outcome.message);
  }
  draft.setStatus(record, status);
}
