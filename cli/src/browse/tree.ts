// A snapshot's files, read one kopia object at a time.
import path from 'node:path';
import { Writable } from 'node:stream';
import { quote } from '@kopiur/shared/finding';
import { ObjectId } from '@kopiur/shared/mover/session';
import type { SnapshotLocator } from '@kopiur/shared/mover/stored';
import * as v from 'valibot';
import { batchesOf, type Read, readText } from './read.ts';

const Entry = v.object({
  name: v.string(),
  /** `f`ile, `d`irectory or `s`ymlink. */
  type: v.string(),
  /** In octal. */
  mode: v.optional(v.string()),
  uid: v.optional(v.number()),
  gid: v.optional(v.number()),
  size: v.optional(v.number(), 0),
  mtime: v.optional(v.string(), ''),
  obj: ObjectId,
  summ: v.optional(v.object({ size: v.optional(v.number(), 0) })),
});
export type Entry = v.InferOutput<typeof Entry>;

const Directory = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ stream: v.literal('kopia:directory'), entries: v.nullish(v.array(Entry), []) }),
);

const TYPES = new Map([
  ['f', 'file'],
  ['d', 'dir'],
  ['s', 'symlink'],
]);

export interface Listing {
  entries: Entry[];
  /** kopia's own JSON. */
  manifest: string;
}

/** Absolute within the snapshot, which `..` cannot leave. */
export function resolvePath(from: string, to: string): string {
  return path.posix.resolve('/', from, to);
}

/** A folder's is that of all in it. */
export function sizeOf({ size, summ }: Entry): number {
  return summ?.size ?? size;
}

export function typeOf({ type }: Entry): string {
  return TYPES.get(type) ?? 'other';
}

/** The entries of each of these folders, by its object. It reads many at once, and holds on to none. */
export async function* listFolders(read: Read, folders: Iterable<string>): AsyncIterable<[string, Entry[]]> {
  for (const batch of batchesOf(Array.from(new Set(folders), (obj) => ({ obj, size: 0 })))) {
    // kopia writes each listing as one line.
    const lines = (await readText(read, batch.request)).split('\n').filter(Boolean);
    for (const [index, { obj }] of batch.items.entries())
      yield [obj, entriesIn(batch.items.length === 1 ? lines.join('') : lines[index], `folder ${obj}`)];
  }
}

function entriesIn(manifest: string | undefined, what: string): Entry[] {
  const parsed = v.safeParse(Directory, manifest);
  if (!parsed.success) throw new Error(`kopia's listing of ${what} was not understood.`);
  return parsed.output.entries;
}

export class Tree {
  readonly read: Read;
  readonly #root: Entry;
  readonly #listings = new Map<string, Listing>();

  private constructor(read: Read, root: Entry) {
    this.read = read;
    this.#root = root;
  }

  static async open(read: Read, { id, identity, startTime }: SnapshotLocator): Promise<Tree> {
    const obj = v.parse(ObjectId, await readText(read, { snapshot: { id, identity, startTime } }));
    return new Tree(read, { name: '/', type: 'd', size: 0, mtime: '', obj });
  }

  async find(where: string): Promise<Entry> {
    const found = await this.lookUp(where);
    if (typeof found === 'string') throw new Error(found);
    return found;
  }

  /** The entry, or why there is none. */
  async lookUp(where: string): Promise<Entry | string> {
    let [entry, walked] = [this.#root, '/'];
    for (const name of resolvePath('/', where).split('/').filter(Boolean)) {
      if (entry.type !== 'd') return `${quote(entry.name)} is not a folder.`;
      const next = (await this.list(entry)).entries.find((each) => each.name === name);
      if (!next) return `${quote(walked)} of the snapshot holds no ${quote(name)}. See what it holds with ls.`;
      [entry, walked] = [next, resolvePath(walked, name)];
    }
    return entry;
  }

  async list({ name, type, obj }: Entry): Promise<Listing> {
    if (type !== 'd') throw new Error(`${quote(name)} is not a folder.`);
    const known = this.#listings.get(obj);
    if (known) return known;
    const manifest = await readText(this.read, { object: obj });
    const listing = { entries: entriesIn(manifest, quote(name)), manifest };
    this.#listings.set(obj, listing);
    return listing;
  }

  async findFile(where: string): Promise<Entry> {
    const entry = await this.find(where);
    if (entry.type === 'f') return entry;
    if (entry.type === 'd') throw new Error(`${quote(where)} is a folder. Name a file in it.`);
    const target = await readText(this.read, { object: entry.obj });
    throw new Error(`${quote(where)} is a link to ${quote(target)}. Name the file itself.`);
  }

  /** Rejects unless exactly the file's size has arrived. It leaves `output` open. */
  async copy({ name, size, obj }: Entry, output: Writable): Promise<void> {
    let received = 0;
    const counted = new Writable({
      write(chunk: Buffer, _, done) {
        received += chunk.length;
        output.write(chunk, done);
      },
    });
    const written = new Promise((resolve, reject) => counted.on('finish', resolve).on('error', reject));
    await Promise.all([this.read({ object: obj }, counted).then(() => counted.end()), written]);
    if (received !== size)
      throw new Error(`${received} bytes of ${quote(name)} arrived, but it has ${size}. Try again.`);
  }
}
