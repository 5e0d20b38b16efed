// Which kopia snapshots get a row, and which rows go.
import type { AnyRepository, ResolvedIdentity, Snapshot } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import type { Catalog } from '@kopiur/shared/mover/bootstrap';
import type { StoredSnapshot } from '@kopiur/shared/mover/stored';
import { type Holdings, idOf } from './holdings.ts';
import type { Place } from './placement.ts';

const DAY_MS = 86_400_000;

export interface Evidence extends Holdings {
  repository: AnyRepository;
  catalog: Catalog;
  /** Ids that get no row although the listing has them and no holder does. */
  isBarred(id: string): boolean;
  place(hostname: string): Place;
  now: number;
}

interface Candidate {
  id: string;
  identity: ResolvedIdentity;
  endTime: string | undefined;
}

export interface Selection {
  /** The namespace of each id that should have a row. */
  wanted: Map<string, string>;
  unplacedHostnames: string[];
}

export function selectRows(evidence: Evidence): Selection {
  const { repository, catalog, holders, heldIds, isBarred, place, now } = evidence;
  const isHeld = heldBy(holders);
  const { maxAgeDays = Number.POSITIVE_INFINITY, perIdentity } = repository.spec.catalog?.retain ?? {};
  const candidates = [...catalog.snapshots.filter((each) => !isHeld(each)), ...undescribedRows(evidence)]
    .filter(({ id, identity }) => !heldIds.has(id) && !isBarred(id) && place(identity.hostname) !== 'ignored')
    .map((each) => ({ ...each, end: Date.parse(each.endTime ?? '') }))
    .filter(({ end }) => !(end + maxAgeDays * DAY_MS <= now))
    .sort((a, b) => b.end - a.end || a.id.localeCompare(b.id));
  const kept = [...groupBy(candidates, ({ identity }) => formatIdentity(identity)).values()].flatMap((group) =>
    group.slice(0, perIdentity),
  );
  const wanted = new Map<string, string>();
  const unplaced = new Set<string>();
  for (const { id, identity } of kept) {
    const where = place(identity.hostname);
    if (typeof where === 'object') wanted.set(id, where.namespace);
    else unplaced.add(identity.hostname);
  }
  return { wanted, unplacedHostnames: [...unplaced].sort() };
}

/** A holder may not know its id: its backup is still running, or a pin has just changed the id. */
function heldBy(holders: readonly Snapshot[]): (stored: StoredSnapshot) => boolean {
  const mayStillHold = holders.filter((each) => each.status?.phase !== 'Failed' || idOf(each));
  const uids = new Set(mayStillHold.map(({ metadata }) => metadata.uid ?? ''));
  const moments = new Set(
    holders.map(({ status }) => status?.snapshot && moment(status.snapshot.identity, status.timing ?? {})),
  );
  return (stored) =>
    (stored.snapshotUid !== undefined && uids.has(stored.snapshotUid)) || moments.has(moment(stored.identity, stored));
}

function moment(
  identity: ResolvedIdentity,
  { startTime, endTime }: { startTime?: string | undefined; endTime?: string | undefined },
): string {
  return `${formatIdentity(identity)} ${startTime} ${endTime}`;
}

/** Rows beyond the scan's limit stay, unless the listing proves that their snapshot is gone. */
function undescribedRows({ catalog, rows }: Evidence): Candidate[] {
  if (catalog.coverage === 'Complete') return [];
  const described = new Set(catalog.snapshots.map(({ id }) => id));
  const present = catalog.coverage === 'Capped' && catalog.ids ? new Set(catalog.ids) : undefined;
  return rows.flatMap(({ status }) => {
    if (!status?.snapshot) return [];
    const { kopiaSnapshotID: id, identity } = status.snapshot;
    return described.has(id) || present?.has(id) === false ? [] : [{ id, identity, endTime: status.timing?.endTime }];
  });
}
