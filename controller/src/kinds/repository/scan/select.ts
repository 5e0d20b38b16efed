// Which kopia snapshots get a row, and which rows go.
import type { ResolvedIdentity } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import type { Catalog } from '@kopiur/shared/mover/bootstrap';
import type { AnyRepository, Snapshot } from '../../../kube/objects.ts';
import { type Holdings, idOf } from '../../../model/catalog/holdings.ts';
import type { Place } from '../../../model/catalog/placement.ts';

const DAY_MS = 86_400_000;

export interface Evidence extends Holdings {
  repository: AnyRepository;
  catalog: Catalog;
  /** These hold a snapshot wherever its row would go. Any other holder only keeps a row out of its own namespace. */
  credible: readonly Snapshot[];
  /** Ids that get no row although the listing has them and no holder does. */
  isBarred(id: string): boolean;
  place(hostname: string): Place;
  now: number;
}

interface Times {
  startTime?: string | undefined;
  endTime?: string | undefined;
}

interface Candidate extends Times {
  id: string;
  identity: ResolvedIdentity;
  snapshotUid?: string | undefined;
}

export interface Selection {
  /** The namespace of each id that should have a row. */
  wanted: Map<string, string>;
  unplacedHostnames: string[];
}

export function selectRows(evidence: Evidence): Selection {
  const { repository, catalog, isBarred, place, now } = evidence;
  const isHeld = held(evidence);
  const { maxAgeDays = Number.POSITIVE_INFINITY, perIdentity } = repository.spec.catalog?.retain ?? {};
  const candidates = [...catalog.snapshots, ...undescribedRows(evidence)]
    .filter((each) => !isHeld(each) && !isBarred(each.id) && place(each.identity.hostname) !== 'ignored')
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

function held({ holders, credible, place }: Evidence): (candidate: Candidate) => boolean {
  const isHeldAnywhere = heldBy(credible);
  const byNamespace = groupBy(holders, ({ metadata }) => metadata.namespace);
  const isHeldIn = new Map([...byNamespace].map(([namespace, each]) => [namespace, heldBy(each)]));
  return (candidate) => {
    const where = place(candidate.identity.hostname);
    return (
      isHeldAnywhere(candidate) || (typeof where === 'object' && Boolean(isHeldIn.get(where.namespace)?.(candidate)))
    );
  };
}

/** A holder may not know its id: its backup is still running, or a pin has just changed the id. */
function heldBy(holders: readonly Snapshot[]): (candidate: Candidate) => boolean {
  const ids = new Set(holders.map(idOf));
  const mayStillHold = holders.filter((each) => each.status?.phase !== 'Failed' || idOf(each));
  const uids = new Set(mayStillHold.map(({ metadata }) => metadata.uid));
  const moments = new Set(
    holders.map(({ status }) => status?.snapshot && moment(status.snapshot.identity, status.timing ?? {})),
  );
  return ({ id, snapshotUid, identity, ...times }) =>
    ids.has(id) || (snapshotUid !== undefined && uids.has(snapshotUid)) || moments.has(moment(identity, times));
}

export function moment(identity: ResolvedIdentity, { startTime, endTime }: Times): string {
  return `${formatIdentity(identity).replace(/\/+$/, '')} ${startTime} ${endTime}`;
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
