// What differs between two snapshots. It reads folders, and never a file.
import { type Entry, listFolders, resolvePath, sizeOf, type Tree, typeOf } from './tree.ts';

interface Side {
  type: string;
  size: number;
  modified: string;
  mode: string | undefined;
}

export interface Change {
  /** `attributes`: the same bytes, with another mode or owner. A new time alone is no change. */
  change: 'added' | 'removed' | 'changed' | 'attributes';
  path: string;
  before: Side | undefined;
  after: Side | undefined;
}

interface Pair {
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
}

/**
 * By path. All that is in an added or removed folder is listed too. Two repositories give the same bytes different ids,
 * so without `sameRepository` files are compared by size and time.
 */
export async function diffTrees(from: Tree, to: Tree, where = '', { sameRepository = true } = {}): Promise<Change[]> {
  const [before, after] = [await from.lookUp(where), await to.lookUp(where)];
  if (typeof before === 'string' && typeof after === 'string') throw new Error(after);
  const present = (found: Entry | string): Entry | undefined => (typeof found === 'string' ? undefined : found);
  const changes: Change[] = [];
  let level: Pair[] = [{ path: resolvePath('/', where).slice(1), before: present(before), after: present(after) }];
  while (level.length > 0) {
    for (const pair of level) {
      const change = changeOf(pair, sameRepository);
      if (change) changes.push({ change, path: pair.path, before: sideOf(pair.before), after: sideOf(pair.after) });
    }
    const unequal = level.filter(({ before, after }) => before?.obj !== after?.obj);
    const [old, current] = [await foldersIn(from, unequal, 'before'), await foldersIn(to, unequal, 'after')];
    level = unequal.flatMap(({ path, before, after }) => {
      const [left, right] = [byName(old, before), byName(current, after)];
      return Array.from(new Set([...left.keys(), ...right.keys()]), (name) => ({
        path: path ? `${path}/${name}` : name,
        before: left.get(name),
        after: right.get(name),
      }));
    });
  }
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

function changeOf({ before, after }: Pair, sameRepository: boolean): Change['change'] | undefined {
  if (!before) return 'added';
  if (!after) return 'removed';
  const sameBytes = sameRepository
    ? before.obj === after.obj
    : before.size === after.size && before.mtime === after.mtime;
  if (before.type !== after.type || (before.type !== 'd' && !sameBytes)) return 'changed';
  return before.mode === after.mode && before.uid === after.uid && before.gid === after.gid ? undefined : 'attributes';
}

function sideOf(entry: Entry | undefined): Side | undefined {
  return entry && { type: typeOf(entry), size: sizeOf(entry), modified: entry.mtime, mode: entry.mode };
}

async function foldersIn(tree: Tree, pairs: Pair[], side: 'before' | 'after'): Promise<Map<string, Entry[]>> {
  const folders = pairs.flatMap(({ [side]: entry }) => (entry?.type === 'd' ? entry.obj : []));
  const listed = new Map<string, Entry[]>();
  for await (const [obj, entries] of listFolders(tree.read, folders)) listed.set(obj, entries);
  return listed;
}

function byName(listed: Map<string, Entry[]>, folder: Entry | undefined): Map<string, Entry> {
  return new Map(folder?.type === 'd' ? listed.get(folder.obj)?.map((entry) => [entry.name, entry]) : []);
}
