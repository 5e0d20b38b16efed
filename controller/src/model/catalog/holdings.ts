// Which Snapshot objects stand for which kopia snapshots.
import type { ResolvedIdentity } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import { keyOfRepository, repositoryKey } from '@kopiur/shared/repository-key';
import { couldOpen } from '../../jobs/gate/tenancy.ts';
import type { AnyRepository, Snapshot } from '../../kube/objects.ts';
import type { Records } from '../../pass/records.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { expectedRepository } from '../references.ts';

export interface Holdings {
  /** The catalog's own rows, with or without their status. */
  rows: Snapshot[];
  /** Every other Snapshot of the repository. */
  holders: Snapshot[];
  heldIds: ReadonlySet<string | undefined>;
  /** The rows that can be adopted, by `clientOf`. */
  byClient: ReadonlyMap<string, Snapshot[]>;
}

export function idOf({ status }: Snapshot): string | undefined {
  return status?.snapshot?.kopiaSnapshotID;
}

const byRepository = perRound((records: Records): Map<string, Holdings> => {
  const { view, all } = records;
  const keysByUid = new Map(view.repositories().map((each) => [each.metadata.uid, keyOfRepository(each)]));
  function keyOf(snapshot: Snapshot): string | undefined {
    const { metadata, status } = snapshot;
    // A row's spec is the user's to edit, and means nothing.
    const ref = isRow(snapshot) && !status?.resolved?.repository ? undefined : expectedRepository(records, snapshot);
    return ref ? repositoryKey(ref) : keysByUid.get(metadata.labels?.[labels.repositoryUid] ?? '');
  }
  return new Map([...groupBy(all, keyOf)].map(([key, snapshots]) => [key, holdings(snapshots)]));
});

export function holdingsOf(records: Records<'everywhere'>, repository: AnyRepository): Holdings {
  return holdingsIn(records, repository);
}

/** The part of them in one scope, which never tells that a kopia snapshot has no holder. */
export function holdingsIn(records: Records, repository: AnyRepository): Holdings {
  return byRepository(records).get(keyOfRepository(repository)) ?? holdings([]);
}

/** An id comes from a tenant's pod, so it is believed only of a namespace that could have written that snapshot. */
export async function credibleHolders(
  round: Round,
  records: Records<'everywhere'>,
  repository: AnyRepository,
): Promise<Snapshot[]> {
  const byNamespace = groupBy(holdingsOf(records, repository).holders, ({ metadata }) => metadata.namespace);
  const credible = await Promise.all(
    [...byNamespace].map(async ([namespace, holders]) =>
      (await couldOpen(round, repository, namespace)) ? holders : [],
    ),
  );
  return credible.flat();
}

function holdings(snapshots: Snapshot[]): Holdings {
  const rows = snapshots.filter(isRow);
  const holders = snapshots.filter((each) => !isRow(each));
  const byClient = groupBy(rows, ({ metadata, status }) =>
    metadata.deletionTimestamp ? undefined : status?.snapshot && clientOf(status.snapshot.identity),
  );
  return { rows, holders, byClient, heldIds: new Set(holders.map(idOf)) };
}

export function clientOf({ username, hostname }: ResolvedIdentity): string {
  return JSON.stringify([username, hostname]);
}

function isRow(snapshot: Snapshot): boolean {
  return statedOrigin(snapshot) === 'discovered';
}

/** A Snapshot that cannot be read may hold any id that it mentions. */
export const idsInUnreadable = perRound(({ unreadable }: Records<'everywhere'>) =>
  unreadable.flatMap(({ object }) => JSON.stringify(object.status ?? {}).match(/[0-9a-f]{32}/g) ?? []),
);
