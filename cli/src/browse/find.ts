// Looks for names in every backup of a history. A folder that did not change between backups is read once.
import { globMatcher } from '@kopiur/shared/glob';
import { groupBy } from '@kopiur/shared/group';
import type { Backups } from '@kopiur/shared/mover/session';
import { remember } from '@kopiur/shared/remember';
import type { Read } from './read.ts';
import { type Entry, listFolders, sizeOf, typeOf } from './tree.ts';

/** One content of a file at one path. A folder has one version, whatever it held. */
export interface Version {
  path: string;
  type: string;
  /** These two as in the newest backup that holds it. */
  size: number;
  modified: string;
  /** Those that hold it, the newest first. `offset` is what a Restore and `--offset` take. */
  backups: { offset: number; id: string; endTime: string }[];
}

/** An entry at a path, and the offsets of the backups that have it there. */
interface Seen {
  path: string;
  entry: Entry;
  offsets: number[];
}

/** A pattern with a slash is for the whole path, and any other for the name. */
function matcherOf(pattern: string, ignoreCase: boolean): (path: string, name: string) => boolean {
  const fold = (text: string): string => (ignoreCase ? text.toLowerCase() : text);
  const matches = globMatcher(fold(pattern.replace(/^\.?\/|\/$/g, '')));
  return pattern.slice(0, -1).includes('/') ? (path) => matches(fold(path)) : (_, name) => matches(fold(name));
}

/** By path, and then the newest first. */
export async function findFiles(
  read: Read,
  history: Backups,
  pattern: string,
  { ignoreCase = false } = {},
): Promise<Version[]> {
  const matches = matcherOf(pattern, ignoreCase);
  const found: Seen[] = [];
  let level = history.map(({ root }, offset) => ({ prefix: '', obj: root, offsets: [offset] }));
  while (level.length > 0) {
    const folders = groupBy(level, ({ obj }) => obj);
    const next = new Map<string, (typeof level)[number]>();
    for await (const [obj, entries] of listFolders(read, folders.keys())) {
      for (const { prefix, offsets } of folders.get(obj) ?? []) {
        for (const entry of entries) {
          const path = prefix + entry.name;
          if (matches(path, entry.name)) found.push({ path, entry, offsets });
          if (entry.type !== 'd') continue;
          const folder = remember(next, `${entry.obj} ${path}`, () => ({
            prefix: `${path}/`,
            obj: entry.obj,
            offsets: [],
          }));
          folder.offsets.push(...offsets);
        }
      }
    }
    level = [...next.values()];
  }
  return versionsOf(found, history);
}

function versionsOf(found: Seen[], history: Backups): Version[] {
  const newestFirst = found
    .flatMap(({ offsets, ...rest }) => offsets.map((offset) => ({ ...rest, offset })))
    .sort((a, b) => a.offset - b.offset);
  const groups = groupBy(newestFirst, ({ path, entry: { type, obj } }) => `${type} ${type === 'd' ? '' : obj} ${path}`);
  const versions = [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ path, entry }) => ({
      path,
      type: typeOf(entry),
      size: sizeOf(entry),
      modified: entry.mtime,
      backups: group.map(({ offset }) => {
        const { id = '', endTime = '' } = history[offset]?.snapshot ?? {};
        return { offset, id, endTime };
      }),
    })),
  );
  return versions.sort((a, b) => a.path.localeCompare(b.path));
}
