// The order of a batch: what goes, what must be spared, and what the mover is to check first.

import type { DeleteMember, Witness } from '@kopiur/shared/mover/delete';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { originOf } from '@kopiur/shared/origin';
import type { Access } from '../../jobs/pod/access.ts';
import { cutToFit } from '../../jobs/run/batch.ts';
import type { AnyRepository, Snapshot } from '../../kube/objects.ts';
import { placeInHistory, recordsOf } from '../../model/history/records.ts';
import { installationOf, madeElsewhere } from '../../model/history/writers.ts';
import { type History, snapshotIndex } from '../../pass/records.ts';
import type { Round } from '../../pass/round.ts';
import type { Witnesses } from './grounds.ts';
import { type Deletion, ownedId, ownersOf } from './pending.ts';

/** Of more, the newest and the oldest are named, so that a history of any length leaves room for members. */
const MAX_WITNESSES = 500;

interface Entry {
  member: DeleteMember;
  keep: string[];
  /** With the first member of each history. */
  witnesses?: Witness[] | undefined;
}

/** It takes as many of `due` as fit. */
export async function deleteOrder(
  round: Round,
  history: History<'everywhere'>,
  repository: AnyRepository,
  due: readonly Deletion[],
  access: Access,
): Promise<OrderOf<'delete'>> {
  const installation = await installationOf(round);
  const histories = new Map<Witnesses, number>();
  const entries = due.flatMap(({ snapshot, witnesses }): Entry[] => {
    const entry = toEntry(history, snapshot);
    if (!entry || !witnesses) return entry ? [entry] : [];
    const isFirst = !histories.has(witnesses);
    if (isFirst) histories.set(witnesses, histories.size);
    const isAdopted = originOf(snapshot) === 'adopted' && madeElsewhere(snapshot, installation);
    const member = {
      ...entry.member,
      unlessPinned: true,
      witnesses: histories.get(witnesses),
      othersUpTo: isAdopted ? newestOfOthers(history, repository, snapshot, installation) : undefined,
    };
    return [{ ...entry, member, witnesses: isFirst ? named(witnesses) : undefined }];
  });
  const fitting = cutToFit(entries, access);
  return {
    op: 'delete',
    repository: access.connection,
    members: fitting.map(({ member }) => member),
    keep: [...new Set(fitting.flatMap(({ keep }) => keep))],
    witnesses: fitting.flatMap(({ witnesses }) => (witnesses ? [witnesses] : [])),
    writer: installation,
  };
}

function named(witnesses: Witnesses): Witness[] {
  const half = MAX_WITNESSES / 2;
  return witnesses
    .filter((_, index) => index < half || index >= witnesses.length - half)
    .map(({ status }) => ({ id: status?.snapshot?.kopiaSnapshotID ?? '', startTime: status?.timing?.startTime }));
}

function newestOfOthers(
  history: History,
  repository: AnyRepository,
  { metadata, status }: Snapshot,
  installation: string | undefined,
): number {
  const records = status?.snapshot ? recordsOf(history, metadata.namespace, repository, status.snapshot.identity) : [];
  return records
    .filter((each) => each.status?.snapshot?.writer !== installation)
    .reduce((newest, each) => Math.max(newest, placeInHistory(each)), 0);
}

/** A stale id is looked up by its start time, which must not lead to a snapshot that another object owns. */
const ownersByStart = snapshotIndex<'everywhere'>((each) => (ownedId(each) === undefined ? undefined : secondOf(each)));

function secondOf({ status }: Snapshot): string | undefined {
  return status?.timing?.startTime?.slice(0, 19);
}

/** A member of the order, with the ids that erasing it must spare. */
function toEntry(history: History<'everywhere'>, snapshot: Snapshot): Entry | undefined {
  const { metadata, status } = snapshot;
  if (!status?.snapshot) return undefined;
  const { kopiaSnapshotID: id, identity, pins } = status.snapshot;
  const startTime = status.timing?.startTime;
  const neighbours = [...ownersOf(history, id), ...ownersByStart(history, secondOf(snapshot) ?? '')];
  const keep = neighbours.flatMap(({ status: other }) =>
    other?.snapshot && other.snapshot.identity.username === identity.username ? other.snapshot.kopiaSnapshotID : [],
  );
  // A replication that follows its source deletes as a person does, and must not erase a pin that it has not seen.
  const unlessPinned = (originOf(snapshot) === 'replicated' && !pins && !status.pinned) || undefined;
  return { member: { key: metadata.uid, id, identity, startTime, unlessPinned }, keep };
}
