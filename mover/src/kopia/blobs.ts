// A repository's blobs, and what the names of its index blobs say about its past.
import * as v from 'valibot';
import { MoverError } from '../base/failure.ts';
import type { Kopia } from './client.ts';

export interface Blob {
  id: string;
  length: number;
  /** Epoch milliseconds, by the storage's clock. */
  time: number;
}

export type Blobs = ReadonlyMap<string, Blob>;

const Printed = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ id: v.string(), length: v.number(), timestamp: v.string() }),
);

export async function listBlobs(kopia: Kopia): Promise<Blobs> {
  const blobs = new Map<string, Blob>();
  let [closed, understood] = [false, true];
  await kopia.run({
    args: ['blob', 'list', '--json'],
    stdout(line) {
      closed = line === ']';
      if (closed || line === '[') return;
      const parsed = v.safeParse(Printed, line.replace(/,$/, ''));
      understood &&= parsed.success;
      if (!parsed.success) return;
      const { id, length, timestamp } = parsed.output;
      blobs.set(id, { id, length, time: Date.parse(timestamp) });
    },
  });
  if (closed && understood) return blobs;
  throw new MoverError('Unknown', 'The output of kopia blob list was not understood.', { op: 'blob list' });
}

/** Each write adds an `xn` blob to the current epoch. `xs` is the compaction of one epoch, and `xr` that of several. */
const EPOCH_INDEX = /^x([nsr])(\d+)_(?:(\d+)_)?/;
const LEVELS = 'nsr';

interface Index extends Blob {
  level: number;
  first: number;
  last: number;
}

function epochIndexes(blobs: Blobs): Index[] {
  return [...blobs.values()].flatMap((blob) => {
    const [, kind, first, last = first] = EPOCH_INDEX.exec(blob.id) ?? [];
    return kind ? { ...blob, level: LEVELS.indexOf(kind), first: Number(first), last: Number(last) } : [];
  });
}

/**
 * The index blobs of `earlier` that `later` would hold if it had grown out of it, the newest first. kopia removes an
 * index only once a compaction covers its epochs, which takes two days or more.
 *
 * `known` was found missing before that, so no compaction explains it.
 */
export function indexesNotInherited(earlier: Blobs, later: Blobs, known?: string): Blob[] {
  const compactions = epochIndexes(later).filter(({ level }) => level > 0);
  const isCompacted = ({ level, first, last }: Index): boolean =>
    compactions.some(
      (other) =>
        other.first <= first && other.last >= last && (other.level > level || other.last - other.first > last - first),
    );
  const missing = epochIndexes(earlier)
    .filter((index) => !later.has(index.id) && (index.id === known || !isCompacted(index)))
    .sort((a, b) => b.last - a.last || b.time - a.time || (a.id < b.id ? -1 : 1));
  return [...missing, ...legacyNotInherited(earlier, later, known)];
}

/** Format 1 has no epochs and compacts at any time, so a gap shows only while `later` has nothing new. */
function legacyNotInherited(earlier: Blobs, later: Blobs, known: string | undefined): Blob[] {
  const hasMovedOn = [...later.keys()].some((id) => /^(n|x[nsr])/.test(id) && !earlier.has(id));
  // What a compaction replaced is removed an hour later, and its logs (m, l) outlast that.
  const wasCompacted = hasMovedOn || [...later.keys()].some((id) => /^[ml][0-9a-f]{32}/.test(id));
  return [...earlier.values()]
    .filter(({ id }) => /^n[0-9a-f]{32}/.test(id) && !later.has(id) && (id === known || !wasCompacted))
    .sort((a, b) => b.time - a.time);
}
