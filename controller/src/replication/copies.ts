// The Snapshot objects of a SnapshotReplication's copies. They have no owner, so that they outlive it.
import type { AnyRepository, Snapshot, SnapshotReplication } from '@kopiur/shared/api';
import { cap, h8 } from '@kopiur/shared/hash';
import { formatIdentity } from '@kopiur/shared/identity';
import type { Copy } from '@kopiur/shared/mover/migrate';
import { finalizers, labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import type { KubeObject } from '@kopiur/shared/reader';
import { refTo, repositoryKey } from '@kopiur/shared/repository-key';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { addressKey, holdingsOf, idOf, idsInUnreadable, snapshotsByAddress } from '../catalog/holdings.ts';
import { discoveredStatus } from '../catalog/row.ts';
import { ready, withOutcome } from '../pass/conditions.ts';
import { type Draft, note, recall } from '../pass/draft.ts';
import { managedObject } from '../pass/plan.ts';

export const REPLICATION_LABEL = `${GROUP}/snapshot-replication`;
/** kopia's id of the repository that a copy came from. The name in `copiedFrom` can come to mean another. */
const SOURCE_ID = note('sourceUniqueId', v.string());
const MAX_PER_ROUND = 200;

export interface Pair {
  source: AnyRepository;
  destination: AnyRepository;
}

/** The copies that this replication made in this destination, with or without their status. */
export function ownCopies(
  { object, round, namespace }: Draft<SnapshotReplication>,
  destination: AnyRepository,
): Snapshot[] {
  return holdingsOf(round, destination).holders.filter(
    (snapshot) =>
      snapshot.metadata.namespace === namespace &&
      snapshot.metadata.labels?.[REPLICATION_LABEL] === cap(object.metadata.name) &&
      snapshot.metadata.labels[labels.repositoryUid] === destination.metadata.uid &&
      statedOrigin(snapshot) === 'replicated',
  );
}

/** Whether every copy has its object. If not, it writes the next few. */
export function ensureCopies(draft: Draft<SnapshotReplication>, pair: Pair, copies: readonly Copy[]): boolean {
  const { round, namespace } = draft;
  const { heldIds, rows } = holdingsOf(round, pair.destination);
  const unreadable = new Set(idsInUnreadable(round));
  const own = ownCopies(draft, pair.destination);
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
    const isTaken = snapshotsByAddress(round).has(addressKey({ name: object.metadata.name, namespace }));
    if (existing ? existing.metadata.deletionTimestamp : isTaken) continue;
    if (existing) draft.setStatus(existing, status);
    else draft.create(object, status);
    writes += 1;
  }
  if (writes > 0) return false;

  const copied = new Set(own.map(idOf));
  for (const row of rows) if (idOf(row) && copied.has(idOf(row))) draft.delete(row);
  return true;
}

/** The Rust operator's copies have only the name to go by. */
export function cameFrom(copy: Snapshot, source: AnyRepository): boolean {
  const from = copy.status?.copiedFrom?.repository;
  if (!from || repositoryKey(from, copy.metadata.namespace) !== repositoryKey(refTo(source))) return false;
  const uniqueId = sourceIdOf(copy);
  return uniqueId === undefined || uniqueId === source.status?.uniqueId;
}

export function sourceIdOf(copy: Snapshot): string | undefined {
  return recall(copy, SOURCE_ID);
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
      [labels.repositoryUid]: destination.metadata.uid ?? '',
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
