// A snapshot's files, read one kopia object at a time.
import path from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { quote } from '@kopiur/shared/finding';
import { ObjectId, type ReadRequest } from '@kopiur/shared/mover/session';
import type { SnapshotLocator } from '@kopiur/shared/mover/stored';
import * as v from 'valibot';

/** Answers one request into `output`, which it leaves open. */
export type Read = (request: ReadRequest, output: Writable) => Promise<void>;

const Entry = v.object({
  name: v.string(),
  /** `f`ile, `d`irectory or `s`ymlink. */
  type: v.string(),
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

export interface Listing {
  entries: Entry[];
  /** kopia's own JSON. */
  manifest: string;
}

/** Absolute within the snapshot, which `..` cannot leave. */
export function resolvePath(from: string, to: string): string {
  return path.posix.resolve('/', from, to);
}

export class Tree {
  readonly #read: Read;
  readonly #root: Entry;
  readonly #listings = new Map<string, Listing>();

  private constructor(read: Read, root: Entry) {
    this.#read = read;
    this.#root = root;
  }

  static async open(read: Read, snapshot: SnapshotLocator): Promise<Tree> {
    const obj = v.parse(ObjectId, await readText(read, { snapshot }));
    return new Tree(read, { name: '/', type: 'd', size: 0, mtime: '', obj });
  }

  async find(where: string): Promise<Entry> {
    let [entry, walked] = [this.#root, '/'];
    for (const name of resolvePath('/', where).split('/').filter(Boolean)) {
      const next = (await this.list(entry)).entries.find((each) => each.name === name);
      if (!next)
        throw new Error(`${quote(walked)} of the snapshot holds no ${quote(name)}. See what it holds with ls.`);
      [entry, walked] = [next, resolvePath(walked, name)];
    }
    return entry;
  }

  async list({ name, type, obj }: Entry): Promise<Listing> {
    if (type !== 'd') throw new Error(`${quote(name)} is not a folder.`);
    const known = this.#listings.get(obj);
    if (known) return known;
    const manifest = await readText(this.#read, { object: obj });
    const parsed = v.safeParse(Directory, manifest);
    if (!parsed.success) throw new Error(`kopia's listing of ${quote(name)} was not understood.`);
    const listing = { entries: parsed.output.entries, manifest };
    this.#listings.set(obj, listing);
    return listing;
  }

  async findFile(where: string): Promise<Entry> {
    const entry = await this.find(where);
    if (entry.type === 'f') return entry;
    if (entry.type === 'd') throw new Error(`${quote(where)} is a folder. Name a file in it, or use kopiur restore.`);
    const target = await readText(this.#read, { object: entry.obj });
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
    await Promise.all([this.#read({ object: obj }, counted).then(() => counted.end()), written]);
    if (received !== size)
      throw new Error(`${received} bytes of ${quote(name)} arrived, but it has ${size}. Try again.`);
  }
}

async function readText(read: Read, request: ReadRequest): Promise<string> {
  const output = new PassThrough();
  const [, whole] = await Promise.all([read(request, output).finally(() => output.end()), text(output)]);
  return whole;
}
