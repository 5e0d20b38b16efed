import { type Entry, resolvePath, type Tree } from '../../browse/tree.ts';
import { Problem } from '../request/problem.ts';

/** Relative to the top of the snapshot, which is the empty path. */
export function cleanPath(path = ''): string {
  if (path.includes('\0') || path.split('/').includes('..'))
    throw new Problem('invalid-path', 'It holds ".." or a NUL.', 'Give the path from the top of the backup.');
  return resolvePath('/', path).slice(1);
}

export async function requireEntry(tree: Tree, path: string): Promise<Entry> {
  const found = await tree.lookUp(path);
  if (typeof found !== 'string') return found;
  throw new Problem('not-found', `This backup holds no "${path}".`, 'Try an earlier or a later backup.');
}

/** Folders first. */
export async function entriesAt(tree: Tree, path: string): Promise<Entry[]> {
  const folder = await requireEntry(tree, path);
  if (folder.type !== 'd')
    throw new Problem('invalid-path', `"${path}" is not a folder.`, 'Name the folder that holds it.');
  const { entries } = await tree.list(folder);
  return entries.toSorted((a, b) => Number(b.type === 'd') - Number(a.type === 'd') || (a.name < b.name ? -1 : 1));
}
