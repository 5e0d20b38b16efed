// Listing, finding and erasing snapshot manifests.

import type { ResolvedIdentity } from '@kopiur/shared/api';
import { formatIdentity } from '@kopiur/shared/identity';
import type { SnapshotLocator } from '@kopiur/shared/mover/stored';
import { MoverError } from '../base/failure.ts';
import type { Command, Kopia } from './client.ts';
import { belongsTo, cleanPath, locate, type Manifest, parseManifest } from './manifest.ts';

export interface Listing {
  /** Usable or not. */
  manifests: Manifest[];
  /** kopia leaves out what it cannot load, and still exits 0. Absence from such a listing proves nothing. */
  lossy: boolean;
}

export interface ListOptions extends Pick<Command, 'timeoutSeconds' | 'cleanup' | 'step' | 'readOnly'> {
  identity?: ResolvedIdentity | undefined;
}

export const LOSSY_LISTING =
  'kopia could not load every snapshot manifest, so a snapshot that is not listed may still exist. ' +
  'Run `kopia snapshot list --all` to see which one is damaged.';

export async function listManifests(kopia: Kopia, { identity, ...limits }: ListOptions = {}): Promise<Listing> {
  const listing: Listing = { manifests: [], lossy: false };
  let closed = false;
  // Given a source, kopia adds those of its parent paths; given only a user and host, it finds nothing.
  const source = identity?.sourcePath
    ? [formatIdentity({ ...identity, sourcePath: cleanPath(identity.sourcePath) })]
    : [];
  await kopia.run({
    ...limits,
    args: ['snapshot', 'list', '--all', '--json', '--', ...source],
    // One manifest to a line, so that a long history is never held as text.
    stdout(line) {
      closed = line === ']';
      if (closed || line === '[') return;
      const manifest = parseManifest(line.replace(/,$/, ''));
      if (!manifest) listing.lossy = true;
      else if (!identity || belongsTo(manifest, identity)) listing.manifests.push(manifest);
    },
    onMessage(line) {
      if (line.includes('unable to parse snapshot manifest')) listing.lossy = true;
      return false;
    },
  });
  return { ...listing, lossy: listing.lossy || !closed };
}

/** For decisions that rest on what is absent, or on which is the newest. */
export async function listAllManifests(kopia: Kopia, identity?: ResolvedIdentity): Promise<Manifest[]> {
  return requireWhole(await listManifests(kopia, { identity }));
}

export function requireWhole({ manifests, lossy }: Listing): Manifest[] {
  if (lossy) throw new MoverError('Unknown', LOSSY_LISTING, { op: 'snapshot list' });
  return manifests;
}

export async function findSnapshot(kopia: Kopia, locator: SnapshotLocator): Promise<Manifest> {
  return pickSnapshot(await listManifests(kopia, { identity: locator.identity }), locator);
}

/** The one usable snapshot of that identity which the locator names. */
export function pickSnapshot({ manifests, lossy }: Listing, locator: SnapshotLocator): Manifest {
  const [found, another] = locate(manifests, locator);
  if (found?.usable && !another) return found;
  const details = { op: 'snapshot list' };
  if (!found && lossy) throw new MoverError('Unknown', LOSSY_LISTING, details);
  const name = `Snapshot ${locator.id} of ${formatIdentity(locator.identity)}`;
  if (!found) throw new MoverError('NotFound', `${name} is not in the repository.`, details);
  const problem = another
    ? 'is gone, and several others have its start time. Name one of them by its id.'
    : 'was left by a backup that failed or was cancelled, so files are missing from it. Choose another.';
  throw new MoverError('NotFound', `${name} ${problem}`, details);
}

/** All or nothing: if one of them is gone already, none is erased. */
export async function deleteManifests(
  kopia: Kopia,
  manifests: readonly Manifest[],
  limits: Pick<Command, 'timeoutSeconds' | 'cleanup'> = {},
): Promise<void> {
  const ids = new Set(manifests.map(({ snapshot }) => snapshot.id));
  if (ids.size > 0) await kopia.run({ ...limits, args: ['snapshot', 'delete', '--delete', '--', ...ids] });
}
