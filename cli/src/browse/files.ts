// What the commands and the shell print of a snapshot's files.
import type { Io } from '../base/io.ts';
import { type Columns, printTable } from '../report/columns.ts';
import { print } from '../report/print.ts';
import type { Saved } from './download.ts';
import { type Entry, sizeOf, type Tree, typeOf } from './tree.ts';

export function toSeconds(time: string): string {
  return time.replace(/\.\d+/, '');
}

export async function printListing(
  tree: Tree,
  where: string,
  format: 'table' | 'wide' | 'json',
  io: Io,
): Promise<void> {
  const entry = await tree.find(where);
  const { entries, manifest } =
    entry.type === 'd' ? await tree.list(entry) : { entries: [entry], manifest: JSON.stringify(entry) };
  if (format === 'json') return print(io.stdout, manifest.trim());
  const columns: Columns<Entry> = {
    NAME: ({ name }) => name,
    TYPE: typeOf,
    SIZE: sizeOf,
    MODIFIED: ({ mtime }) => toSeconds(mtime),
    ...(format === 'wide' && { OBJECT: ({ obj }) => obj }),
  };
  printTable(io, columns, entries);
}

export function printSaved({ path, files, bytes }: Saved, io: Io): void {
  print(io.stdout, `saved ${path} (${files === undefined ? '' : `${files} files, `}${bytes} bytes)`);
}
