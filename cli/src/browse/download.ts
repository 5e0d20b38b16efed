// Saves a snapshot's files here. Their names come from the repository, so none is trusted to stay inside the target.
import { rmSync } from 'node:fs';
import { lstat, mkdir, open, rename, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { finished } from 'node:stream/promises';
import { quote } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { withCleanup } from './interrupt.ts';
import { batchesOf, readBytes } from './read.ts';
import { type Entry, listFolders, type Tree } from './tree.ts';

export interface Saved {
  path: string;
  /** Only for a folder. Links count too. */
  files?: number;
  bytes: number;
}

/** An entry, and where it goes. */
interface Placed extends Entry {
  file: string;
  /** Something is there, and may be replaced. */
  replaces?: boolean;
}

/** Into `destination` if that is a folder, and otherwise under that name. The top of a snapshot has no name of its own. */
export async function download(
  tree: Tree,
  where: string,
  destination = '.',
  { overwrite = false } = {},
): Promise<Saved> {
  const found = await tree.find(where);
  const existing = await stat(destination).catch(() => undefined);
  const isInside = existing?.isDirectory() && found.name !== '/';
  const file = isInside ? within(destination, found.name) : destination;
  if (found.type === 'd') {
    // The user's own folder may be reached through a link.
    const isOwn = existing?.isDirectory() && !isInside;
    return saveFolder(tree, { ...found, file: isOwn ? `${file}/.` : file }, overwrite);
  }
  const entry = await tree.findFile(where);
  if (existing && !existing.isFile() && !existing.isDirectory())
    throw new Error(`${destination} is no regular file. Use kopiur cat.`);
  await place({ ...entry, file, replaces: true }, (partial) => stream(tree, entry, partial, 0o600));
  return { path: file, bytes: entry.size };
}

async function saveFolder(tree: Tree, top: Placed, overwrite: boolean): Promise<Saved> {
  const all = await contentsOf(tree, top);
  for (const entry of all) entry.replaces = await requireFree(entry, overwrite);
  const ofType = (wanted: string): Placed[] => all.filter(({ type }) => type === wanted);
  for (const { file, replaces } of ofType('d')) if (!replaces) await mkdir(file, { mode: 0o700 });
  // Links come last, so that nothing is written through one where two names mean the same file, as on macOS.
  for (const type of ['f', 's']) await saveAll(tree, ofType(type));
  const bytes = ofType('f').reduce((sum, { size }) => sum + size, 0);
  return { path: path.normalize(top.file), files: all.length - ofType('d').length, bytes };
}

/** Each folder before what it holds. */
export async function contentsOf(tree: Tree, top: Placed): Promise<Placed[]> {
  const all = [top];
  for (let level = [top]; level.length > 0; ) {
    const folders = groupBy(level, ({ obj }) => obj);
    level = [];
    for await (const [obj, entries] of listFolders(tree.read, folders.keys())) {
      for (const { file: parent } of folders.get(obj) ?? []) {
        if (new Set(entries.map(({ name }) => name)).size < entries.length)
          throw new Error(`The snapshot has a name twice in ${quote(parent)}, so nothing was saved.`);
        for (const entry of entries.filter(({ type }) => /^[dfs]$/.test(type))) {
          const placed = { ...entry, file: within(parent, entry.name) };
          all.push(placed);
          if (entry.type === 'd') level.push(placed);
        }
      }
    }
  }
  return all;
}

function within(folder: string, name: string): string {
  const unsafe = process.platform === 'win32' ? /^[. ]*$|[/\\:\0]/ : /^\.{0,2}$|[/\0]/;
  if (!unsafe.test(name)) return path.join(folder, name);
  throw new Error(`The snapshot holds the name ${quote(name)}, which no file here may have, so nothing was saved.`);
}

/** Whether something is there already. A link to a folder is no folder: it could lead anywhere. */
async function requireFree({ file, type }: Placed, overwrite: boolean): Promise<boolean> {
  const there = await lstat(file).catch((failure) => (failure.code === 'ENOENT' ? undefined : Promise.reject(failure)));
  if (!there) return false;
  if (there.isDirectory() !== (type === 'd')) {
    const problem =
      type === 'd' ? 'is no folder, but the snapshot has one' : 'is a folder, but the snapshot has a file';
    throw new Error(`${file} ${problem} there. Move it, or choose another destination.`);
  }
  if (type === 'd' || overwrite) return true;
  throw new Error(`${file} exists. Choose another destination, or use kopiur download --overwrite.`);
}

async function saveAll(tree: Tree, entries: Placed[]): Promise<void> {
  for (const { items, request } of batchesOf(entries)) {
    const [only] = items;
    if (only?.type === 'f' && 'object' in request) {
      await place(only, (partial) => stream(tree, only, partial, modeOf(only)));
      continue;
    }
    const bytes = await readBytes(tree.read, request);
    const expected = items.reduce((sum, { size }) => sum + size, 0);
    if (bytes.length !== expected)
      throw new Error(
        `${bytes.length} bytes arrived of files that have ${expected}, from ${only?.file} on. Try again.`,
      );
    let offset = 0;
    for (const entry of items) {
      const own = bytes.subarray(offset, offset + entry.size);
      offset += entry.size;
      await place(entry, (partial) =>
        entry.type === 's' ? symlink(own, partial) : writeFile(partial, own, { flag: 'wx', mode: modeOf(entry) }),
      );
    }
  }
}

/** For the user alone, who may run what its owner could. */
function modeOf({ mode = '0' }: Entry): number {
  return 0o600 | (Number.parseInt(mode, 8) & 0o100);
}

async function stream(tree: Tree, entry: Entry, partial: string, mode: number): Promise<void> {
  const output = (await open(partial, 'wx', mode)).createWriteStream();
  await Promise.all([tree.copy(entry, output).then(() => output.end()), finished(output)]).finally(() =>
    output.destroy(),
  );
}

/** The file appears under its name only once it is whole. A rename replaces a link, and never follows it. */
async function place(entry: Placed, write: (partial: string) => Promise<void>): Promise<void> {
  const partial = path.join(path.dirname(entry.file), `.kopiur-${crypto.randomUUID()}.partial`);
  await withCleanup(
    () => rmSync(partial, { force: true }),
    async () => {
      await write(partial);
      const modified = new Date(entry.mtime);
      if (entry.type === 'f' && modified.getTime() >= 0) await utimes(partial, modified, modified);
      if (!entry.replaces) await requireFree(entry, false);
      await rename(partial, entry.file);
    },
  );
}
