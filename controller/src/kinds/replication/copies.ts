// The Snapshot objects of a SnapshotReplication's copies. They have no owner, so that they outlive it.

import { cap, h8 } from '@kopiur/shared/hash';
import { formatIdentity } from '@kopiur/shared/identity';
import type { Copy } from '@kopiur/shared/mover/migrate';
import { finalizers, labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import type { KubeObject } from '@kopiur/shared/reader';
import { refTo } from '@kopiur/shared/repository-key';
import type { AnyRepository, Snapshot, SnapshotReplication } from '../../kube/objects.ts';
import { REPLICATION_LABEL, SOURCE_ID } from '../../model/catalog/copies.ts';
import { holdingsIn, holdingsOf, idOf, idsInUnreadable } from '../../model/catalog/holdings.ts';
import { discoveredStatus } from '../../model/catalog/row.ts';
import { ready, withOutcome } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { managedObject } from '../../pass/plan.ts';
import type { History, Records } from '../../pass/records.ts';

const MAX_PER_ROUND = 200;

export interface Pair {
  source: AnyRepository;
  destination: AnyRepository;
}

/** The copies that this replication made in this destination, with or without their status. */
export function ownCopies(
  { object, namespace }: Draft<SnapshotReplication>,
  records: Records,
  destination: AnyRepository,
): Snapshot[] {
  return holdingsIn(records, destination).holders.filter(
    (snapshot) =>
      snapshot.metadata.namespace === namespace &&
      snapshot.metadata.labels?.[REPLICATION_LABEL] === cap(object.metadata.name) &&
      snapshot.metadata.labels[labels.repositoryUid] === destination.metadata.uid &&
      statedOrigin(snapshot) === 'replicated',
  );
}

/** Whether every copy has its object. If not, it writes the next few. */
export function ensureCopies(
  draft: Draft<SnapshotReplication>,
  history: History<'everywhere'>,
  pair: Pair,
  copies: readonly Copy[],
): boolean {
  const { round } = draft;
  const { heldIds, rows } = holdingsOf(history, pair.destination);
  const unreadable = new Set(idsInUnreadable(history));
  const own = ownCopies(draft, history, pair.destination);
  const byStart = new Map(own.map((snapshot) => [startOf(snapshot.status), snapshot]));
  const unfinished = new Map(own.filter((each) => !idOf(each)).map((each) => [each.metadata.name, each]));
  let writes = 0;

  for (const copy of copies) {
    const { id } = copy.snapshot;
    if (writes >= MAX_PER_ROUND) break;
    if (heldIds.has(id) || unreadable.has(id)) continue;
    const [object, status] = [copyObject(draft.object, pair.destination, id), copyStatus(pair, copy, round.now)];
    // A pass may have died between the object and its status, or a pin may have given the copy a new id.
    const existing = unfinished.get(object.metadata.name) ?? byStart.get(startOf(status));
    if (existing ? existing.metadata.deletionTimestamp : history.has(object.metadata)) continue;
    if (existing) draft.setStatus(existing, status);
    else draft.create(object, status);
    writes += 1;
  }
  if (writes > 0) return false;

  const copied = new Set(own.map(idOf));
  for (const row of rows) if (idOf(row) && copied.has(idOf(row))) draft.delete(row);
  return true;
}

function startOf(status: Snapshot['status']): string | undefined {
  return status?.snapshot && `${status.timing?.startTime} ${formatIdentity(status.snapshot.identity)}`;
}

function copyObject({ metadata }: SnapshotReplication, destination: AnyRepository, id: string): KubeObject {
  const envelope = managedObject('Snapshot', {
    name: cap(`${metadata.name}-copy-${id.slice(0, 16)}-${h8(id)}`),
    namespace: metadata.namespace,
    finalizers: [finalizers.snapshotCleanup],
    labels: {
      [labels.origin]: 'replicated',
      [labels.snapshotId]: id,
      [labels.repositoryUid]: destination.metadata.uid,
      [REPLICATION_LABEL]: cap(metadata.name),
    },
  });
  return { ...envelope, spec: { repository: refTo(destination), deletionPolicy: 'Delete' } };
}

function copyStatus({ source, destination }: Pair, copy: Copy, now: number): NonNullable<Snapshot['status']> {
  const outcome = ready('Replicated', 'Copied from another repository.');
  return {
    ...discoveredStatus(destination, copy.snapshot, now),
    phase: 'Succeeded',
    origin: 'replicated',
    conditions: withOutcome([], outcome, { now, generation: 1 }),
    copiedFrom: { repository: refTo(source), sourceManifestId: copy.sourceId, startTime: copy.snapshot.startTime },
    pass: { [SOURCE_ID.key]: source.status?.uniqueId },
  };
}
