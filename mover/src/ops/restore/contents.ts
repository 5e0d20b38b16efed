// What a snapshot holds. The listing goes to a file, since it is read before and after the restore and may be huge.

import { createReadStream, createWriteStream } from 'node:fs';
import path from 'node:path';
import { finished } from 'node:stream/promises';
import { quote } from '@kopiur/shared/finding';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { isPlainPath } from '@kopiur/shared/text';
import * as v from 'valibot';
import { MoverError } from '../../base/failure.ts';
import type { Command, Kopia } from '../../kopia/client.ts';
import { connect } from '../../kopia/create.ts';
import { failedToOpen } from '../../kopia/repository.ts';

export interface Entry {
  /** From the top of the snapshot, which is itself the empty path. */
  path: string;
  type: 'file' | 'folder' | 'link';
  mode: number;
  size: number;
}

export interface OwnedEntry extends Entry {
  uid: number;
  gid: number;
  object: string;
}

/** One selected path, or the whole snapshot. */
export interface Part {
  /** From the top down. */
  parents: OwnedEntry[];
  top: Entry;
  /** The top first, and each folder before what it holds. */
  entries(): AsyncIterable<Entry>;
  /** Why the listing broke off, if it did. */
  damage?: MoverError | undefined;
}

const id = v.optional(v.number(), 0);
const Folder = v.object({
  entries: v.nullish(
    v.array(
      v.object({
        name: v.string(),
        type: v.optional(v.string()),
        mode: v.optional(v.string(), '0'),
        size: id,
        uid: id,
        gid: id,
        obj: v.pipe(v.string(), v.regex(/^\w*$/)),
      }),
    ),
    [],
  ),
});

/** Go keeps these three bits elsewhere than Unix does. */
const SPECIAL_BITS = [
  { letter: 'u', go: 1 << 23, unix: 0o4000 },
  { letter: 'g', go: 1 << 22, unix: 0o2000 },
  { letter: 't', go: 1 << 20, unix: 0o1000 },
];

interface Listing {
  file: string;
  damage: MoverError | undefined;
}

export class Contents {
  readonly #kopia: Kopia;
  readonly #root: string;
  readonly #folders = new Map<string, OwnedEntry[]>();
  #listings = 0;
  #whole: Listing | undefined;

  constructor(kopia: Kopia, rootObject: string) {
    this.#kopia = kopia;
    this.#root = rootObject;
  }

  /** Lists all of it by its manifest's id, as the first command on the repository. False if that did not work. */
  async open(manifestId: string): Promise<boolean> {
    await connect(this.#kopia, async () => {
      const listing = await this.#list(manifestId, CONNECT_STEP);
      if (!listing.damage) this.#whole = listing;
      else if (failedToOpen(listing.damage)) throw listing.damage;
    });
    return this.#whole !== undefined;
  }

  async part(selected: string): Promise<Part> {
    const chain: OwnedEntry[] = [];
    for (const name of selected.split('/').filter(Boolean)) {
      const parent = chain.at(-1);
      const siblings = parent && parent.type !== 'folder' ? [] : await this.children(parent);
      const entry = siblings.find((each) => path.posix.basename(each.path) === name);
      if (!entry) {
        const message = `The snapshot does not hold ${quote(selected)}. Correct selection.paths.`;
        throw new MoverError('NotFound', message, { op: 'snapshot restore' });
      }
      chain.push(entry);
    }
    const top = chain.pop() ?? { path: '', type: 'folder' as const, mode: 0, size: 0, object: this.#root };
    const made = top.path === '' ? this.#whole : undefined;
    const listing = made ?? (top.type === 'folder' ? await this.#list(top.object) : undefined);
    async function* entries(): AsyncIterable<Entry> {
      yield top;
      if (listing) yield* parseListing(createReadStream(listing.file, 'utf8'), top.path);
    }
    return { parents: chain, top, entries, damage: listing?.damage };
  }

  /** Only this form has the owners, and it costs a run of kopia for each folder. Without a folder, the top's. */
  async children(folder?: OwnedEntry): Promise<OwnedEntry[]> {
    const where = folder?.path ?? '';
    const known = this.#folders.get(where);
    if (known) return known;
    const command = { step: 'show', args: ['show', '--', folder?.object ?? this.#root] };
    const children = (await this.#kopia.json(command, Folder)).entries.map(
      ({ name, type, mode, size, uid, gid, obj }): OwnedEntry => {
        const bits = Number.parseInt(mode, 8);
        return {
          path: path.posix.join(where, name),
          type: type === 'd' ? 'folder' : type === 's' ? 'link' : 'file',
          mode: SPECIAL_BITS.reduce((all, { go, unix }) => (bits & go ? all | unix : all), bits & 0o777),
          size,
          uid,
          gid,
          object: obj,
        };
      },
    );
    this.#folders.set(where, children);
    return children;
  }

  async #list(object: string, step = 'list'): Promise<Listing> {
    const file = path.join(this.#kopia.folder, `contents-${this.#listings++}`);
    const stdout = createWriteStream(file);
    // A full disk must not leave kopia waiting for a reader.
    stdout.on('pipe', (source) => stdout.once('error', () => source.resume()));
    const command: Command = {
      step,
      args: ['list', '--long', '--recursive', '--no-error-summary', '--', object],
      stdout,
      readOnly: true,
      timeoutSeconds: Number.POSITIVE_INFINITY,
    };
    const [exit] = await Promise.all([this.#kopia.attempt(command).finally(() => stdout.end()), finished(stdout)]);
    return { file, damage: exit.code === 0 ? undefined : this.#kopia.failure(command, exit) };
  }
}

/** kopia pads an object's id to 34 characters. A name may begin with a space, so the padding is counted. */
const LINE =
  /^([-a-zA-Z]+)([-r][-w][-x][-r][-w][-x][-r][-w][-x]) +(\d+) -?\d+-\d\d-\d\d \d\d:\d\d:\d\d \S+ (\w*)(.*)$/s;

async function* parseListing(text: AsyncIterable<string>, under: string): AsyncIterable<Entry> {
  let [rest, record] = ['', ''];
  for await (const chunk of text) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) {
      // What is no entry is the rest of a name with a line break in it.
      if (record && !LINE.test(line)) record += `\n${line}`;
      else {
        if (record) yield toEntry(record, under);
        record = line;
      }
    }
  }
  if (record) yield toEntry(record, under);
}

function toEntry(record: string, under: string): Entry {
  const [found, kind = '', permissions = '', size, object = '', padded = ''] = LINE.exec(record) ?? [];
  const type = kind.includes('d') ? 'folder' : kind.includes('L') ? 'link' : 'file';
  const name = padded.slice(Math.max(0, 34 - object.length) + 1, type === 'folder' ? -1 : undefined);
  if (!found || !isPlainPath(name))
    throw new MoverError('Unknown', `kopia's listing was not understood at ${quote(record)}.`, { op: 'list' });
  const bits = Number.parseInt(permissions.replace(/\w/g, '1').replace(/-/g, '0'), 2);
  const mode = SPECIAL_BITS.reduce((all, { letter, unix }) => (kind.includes(letter) ? all | unix : all), bits);
  return { path: under ? `${under}/${name}` : name, type, mode, size: Number(size) };
}
