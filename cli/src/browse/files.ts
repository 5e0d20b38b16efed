// What the commands and the shell do with a snapshot's files.
import { rmSync } from 'node:fs';
import { open, rename, stat } from 'node:fs/promises';
import path from 'node:path';
import { finished } from 'node:stream/promises';
import type { Io } from '../base/io.ts';
import { type Columns, printTable } from '../report/columns.ts';
import { inert } from '../report/print.ts';
import { withCleanup } from './interrupt.ts';
import type { Entry, Tree } from './tree.ts';

const TYPES = new Map([
  ['f', 'file'],
  ['d', 'dir'],
  ['s', 'symlink'],
]);

export async function printListing(
  tree: Tree,
  where: string,
  format: 'table' | 'wide' | 'json',
  io: Io,
): Promise<void> {
  const entry = await tree.find(where);
  const { entries, manifest } =
    entry.type === 'd' ? await tree.list(entry) : { entries: [entry], manifest: JSON.stringify(entry) };
  if (format === 'json') {
    io.stdout.write(`${inert(manifest.trim())}\n`);
    return;
  }
  const columns: Columns<Entry> = {
    NAME: ({ name }) => name,
    TYPE: ({ type }) => TYPES.get(type) ?? 'other',
    SIZE: ({ size, summ }) => summ?.size ?? size,
    MODIFIED: ({ mtime }) => mtime.replace(/\.\d+/, ''),
    ...(format === 'wide' && { OBJECT: ({ obj }) => obj }),
  };
  printTable(io, columns, entries);
}

/** The file appears under its name only once it is whole. */
export async function saveFile(tree: Tree, where: string, destination: string | undefined, io: Io): Promise<void> {
  const entry = await tree.findFile(where);
  const existing = await stat(destination ?? '.').catch(() => undefined);
  if (existing && !existing.isFile() && !existing.isDirectory())
    throw new Error(`${destination} is no regular file. Use kopiur cat.`);
  const file =
    destination === undefined || existing?.isDirectory()
      ? path.join(destination ?? '.', path.basename(entry.name))
      : destination;
  const partial = path.join(path.dirname(file), `.kopiur-${crypto.randomUUID()}.partial`);
  const output = (await open(partial, 'wx', 0o600)).createWriteStream();
  const discard = (): void => {
    output.destroy();
    rmSync(partial, { force: true });
  };
  await withCleanup(discard, async () => {
    await Promise.all([tree.copy(entry, output).then(() => output.end()), finished(output)]);
    await rename(partial, file);
  });
  io.stdout.write(`saved ${inert(file)} (${entry.size} bytes)\n`);
}
