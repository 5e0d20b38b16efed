// What a mirror would lose by a sync. kopia copies whatever is newer and removes whatever is extra, without asking why.
import { h8 } from '@kopiur/shared/hash';
import { formatIdentity } from '@kopiur/shared/identity';
import type { MirrorGuard, Refusal, SyncOptions } from '@kopiur/shared/mover/sync';
import { firstBytes } from '@kopiur/shared/text';
import { type Blobs, indexesNotInherited, listBlobs } from '../../kopia/blobs.ts';
import type { Kopia } from '../../kopia/client.ts';
import { locate } from '../../kopia/manifest.ts';
import { findDamage } from '../../kopia/packs.ts';
import { withKopia } from '../../kopia/repository.ts';
import { listAllManifests } from '../../kopia/snapshots.ts';

export interface Sides {
  from: Kopia;
  mirror: Kopia;
  atMirror: Blobs;
  options: SyncOptions;
  guard: MirrorGuard;
}

type Listed = Sides & { atSource: Blobs };

interface Loss {
  /** Names this very loss, so that accepting it accepts no later one. */
  token: string;
  message: string;
  index?: string;
}

/** Packs and indexes. They are written once, so a second version is a damaged one. */
const WRITTEN_ONCE = /^([pqn]|x[nsr])/;
const isPack = (id: string): boolean => /^[pq]/.test(id);

/** `hasExtra` says whether the mirror holds any blob that the source does not. */
export async function checkSync(sides: Sides): Promise<{ refusal: Refusal | undefined; hasExtra: boolean }> {
  // After the mirror, so that a sound source is never the older of the two listings.
  const listed = { ...sides, atSource: await listBlobs(sides.from) };
  const isOpen = (loss: Loss | undefined): loss is Loss => loss !== undefined && !isAccepted(sides, loss.token);
  const found = [divergence(listed), await lostPacks(listed), cutBlobs(listed), await lostSnapshots(listed)];
  // This one reads the whole source, which a run that is refused anyway can do without.
  if (!found.some(isOpen)) found.push(await rewrittenBlobs(listed));
  const open = found.filter(isOpen);
  const refusal = {
    message: open.map(({ message }) => message).join(' '),
    tokens: found.flatMap((loss) => loss?.token ?? []),
    index: found.find((loss) => loss?.index)?.index,
  };
  return { refusal: open.length > 0 ? refusal : undefined, hasExtra: extraOf(listed).length > 0 };
}

function isAccepted({ guard }: Sides, token: string): boolean {
  return guard.accepted?.includes(token) ?? false;
}

function tokenOf(kind: string, ids: readonly string[]): string {
  return `${kind}-${h8(ids.toSorted().join())}`;
}

function extraOf({ atMirror, atSource }: Listed): string[] {
  return [...atMirror.keys()].filter((id) => !atSource.has(id));
}

/** Also without `deleteExtra`: once the source compacts that epoch, its compaction hides the mirror's own indexes. */
function divergence({ atMirror, atSource, guard }: Listed): Loss | undefined {
  const [newest] = indexesNotInherited(atMirror, atSource, guard.index);
  if (!newest) return undefined;
  return {
    token: tokenOf('ahead', [newest.id]),
    index: newest.id,
    message:
      `The mirror holds changes that the source lacks, up to ${new Date(newest.time).toISOString()}: ` +
      'the source went back in time or lost index blobs, or something else has written to the mirror.',
  };
}

async function lostPacks(listed: Listed): Promise<Loss | undefined> {
  const doomed = listed.options.deleteExtra ? extraOf(listed).filter(isPack) : [];
  const damage = doomed.length > 0 ? await findDamage(listed.from, { includeDeleted: true }) : undefined;
  const needed = doomed.filter((id) => damage?.missing.has(id));
  if (needed.length === 0) return undefined;
  return {
    token: tokenOf('packs', needed),
    message: `The source has lost ${needed.length} pack blob(s) that its backups need and the mirror still has, such as ${needed[0]}.`,
  };
}

/** The blobs that kopia would replace, apart from those that the mirror has only in part. */
function replaced({ atMirror, atSource, options }: Listed): { id: string; isShorter: boolean }[] {
  if (options.update === false) return [];
  // Copied times may have been cut to whole seconds.
  const slack = options.times ? 1000 : 0;
  return [...atSource.values()].flatMap(({ id, length, time }) => {
    const held = WRITTEN_ONCE.test(id) ? atMirror.get(id) : undefined;
    if (!held || time < held.time || (length === held.length && time <= held.time + slack)) return [];
    return { id, isShorter: length < held.length };
  });
}

function cutBlobs(listed: Listed): Loss | undefined {
  const cut = replaced(listed).flatMap(({ id, isShorter }) => (isShorter ? id : []));
  if (cut.length === 0) return undefined;
  return {
    token: tokenOf('cut', cut),
    message: `${cut.length} blob(s) are shorter at the source than in the mirror, such as ${cut[0]}.`,
  };
}

/** A source that was moved has new times on sound blobs, and one that was tampered with has them on bad ones. */
async function rewrittenBlobs(listed: Listed): Promise<Loss | undefined> {
  const { from } = listed;
  const ids = replaced(listed).flatMap(({ id, isShorter }) => (isShorter ? [] : id));
  if (ids.length === 0) return undefined;
  const token = tokenOf('changed', ids);
  if (isAccepted(listed, token)) return undefined;
  const command = { args: ['content', 'verify', '--full'], timeoutSeconds: Number.POSITIVE_INFINITY };
  // A cache would answer with what it read earlier. Without a unique id, kopia gets a new one.
  const exit = await withKopia({ ...from.connection, uniqueId: undefined }, from.context, (kopia) =>
    kopia.attempt(command),
  );
  if (exit.code === 0) return undefined;
  const said = firstBytes(from.redact(exit.messages.at(-1) ?? ''), 300);
  return {
    token,
    message: `${ids.length} blob(s) were written again at the source, such as ${ids[0]}, and the source fails a full verification. kopia said: ${said}.`,
  };
}

/** A manifest that was removed behind the operator's back leaves a tombstone, which any sync would pass on. */
async function lostSnapshots({ from, mirror, guard: { lost = [] } }: Listed): Promise<Loss | undefined> {
  if (lost.length === 0) return undefined;
  const [theirs, ours] = [await listAllManifests(mirror), await listAllManifests(from)];
  const last = lost.filter((each) => locate(theirs, each).length > 0 && locate(ours, each).length === 0);
  const [first] = last;
  if (!first) return undefined;
  return {
    token: tokenOf(
      'lost',
      last.map(({ id }) => id),
    ),
    message: `The mirror holds ${last.length} backup(s) that vanished from the source, such as ${first.id} of ${firstBytes(formatIdentity(first.identity), 200)}.`,
  };
}
