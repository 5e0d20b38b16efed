// Sums a listing up, in a size that fits a pod's log however large or hostile the repository is.

import { groupBy } from '@kopiur/shared/group';
import { formatIdentity, readHost } from '@kopiur/shared/identity';
import { type Catalog, SCAN_LIMITS, type Scan } from '@kopiur/shared/mover/bootstrap';
import { backupsAmong, type Manifest, newestFirst } from './manifest.ts';
import type { Listing } from './snapshots.ts';

/** With 3 MB of ids, this leaves room in the 10 MiB at which the kubelet starts a new log. */
export const MAX_DESCRIBED_BYTES = 4_000_000;
const MAX_HOSTNAMES = 1000;

export function buildCatalog({ manifests, lossy }: Listing, { cluster, skipIds }: Scan): Catalog {
  const usable = backupsAmong(manifests);
  const skipped = new Set(skipIds);
  const wanted = usable.filter(
    ({ snapshot }) => !skipped.has(snapshot.id) && readHost(snapshot.identity.hostname, cluster).kind !== 'foreign',
  );
  const described = withinLimits(inTurns(wanted.filter(hasSaneIdentity)));
  const allIds = !lossy && usable.length <= SCAN_LIMITS.ids;
  const listed = described.length === wanted.length ? 'Complete' : 'Capped';
  return {
    coverage: allIds ? listed : 'Partial',
    snapshots: described.sort(newestFirst).map(({ snapshot }) => snapshot),
    ids: allIds ? usable.map(({ snapshot }) => snapshot.id) : undefined,
    snapshotCount: usable.length,
    totalSizeBytes: byIdentity(usable).reduce((sum, [newest]) => sum + (newest?.snapshot.sizeBytes ?? 0), 0),
    hostnames: [...groupBy(usable.filter(hasSaneIdentity), ({ snapshot }) => snapshot.identity.hostname)]
      .map(([hostname, { length }]) => ({ hostname, count: length }))
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX_HOSTNAMES),
  };
}

/** An identity cannot be shortened like a description: it would become somebody else's. */
function hasSaneIdentity({ snapshot: { identity } }: Manifest): boolean {
  return identity.username.length <= 253 && identity.hostname.length <= 253 && identity.sourcePath.length <= 4096;
}

/**
 * Each identity's newest, then each one's second newest, so that a busy one cannot crowd the others out.
 * Pinned ones come with the newest: a record that knows one by an earlier id would otherwise be taken for lost.
 */
function inTurns(newestToOldest: readonly Manifest[]): Manifest[] {
  return byIdentity(newestToOldest)
    .flatMap((history) => history.map((manifest, turn) => ({ manifest, turn: manifest.snapshot.pins ? 0 : turn })))
    .sort((a, b) => a.turn - b.turn || newestFirst(a.manifest, b.manifest))
    .map(({ manifest }) => manifest);
}

function withinLimits(manifests: readonly Manifest[]): Manifest[] {
  let bytes = 0;
  return manifests.slice(0, SCAN_LIMITS.snapshots).filter(({ snapshot }) => {
    bytes += Buffer.byteLength(JSON.stringify(snapshot));
    return bytes <= MAX_DESCRIBED_BYTES;
  });
}

export function byIdentity(manifests: readonly Manifest[]): Manifest[][] {
  return [...groupBy(manifests, ({ snapshot }) => formatIdentity(snapshot.identity)).values()];
}
