// A repository as it was at one commit, read from git's objects. Nothing is checked out or fetched.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { groupBy } from '@kopiur/shared/group';
import { type Io, UsageError } from '../../base/io.ts';
import { sourceOf } from '../input/sources.ts';
import { isYaml, join, parentOf, type Tree } from './tree.ts';

const LINK_MODE = '120000';
const MAX_LINKS = 40;

export function gitTree(root: string, ref: string, { env }: Io): Tree {
  function git(args: string[], input = ''): Buffer {
    const options = { cwd: root, input, env: { ...env, GIT_NO_LAZY_FETCH: '1' }, maxBuffer: 2 ** 30 };
    const { error, status, stdout, stderr } = spawnSync('git', args, options);
    if (status === 0) return stdout;
    if (error) throw new UsageError(`--base needs git on PATH: ${error.message}`);
    throw new UsageError(`Cannot read ${ref} (${String(stderr).trim()}). Fetch it first, or correct --base.`);
  }

  const listing = String(git(['ls-tree', '-r', '-t', '-z', '--end-of-options', ref]));
  const entries = new Map(
    [...listing.matchAll(/(\d+) (blob|tree) (\w+)\t([^\0]+)\0/g)]
      .filter(([, , , , file]) => !file?.endsWith('./'))
      .map(([, mode, type, id = '', file = '']) => [
        file,
        { id, isFolder: type === 'tree', isLink: mode === LINK_MODE },
      ]),
  );
  const children = groupBy(entries, ([file]) => parentOf(file));
  const contents = new Map<string, Buffer>();

  function load(ids: string[]): void {
    const batch = git(['cat-file', '--batch'], ids.map((id) => `${id}\n`).join(''));
    let at = 0;
    for (const id of ids) {
      const start = batch.indexOf('\n', at) + 1;
      const size = Number(batch.toString('utf8', at, start).split(' ')[2]);
      if (Number.isNaN(size)) throw new UsageError(`This clone lacks files of ${ref}. Fetch it without a filter.`);
      contents.set(id, batch.subarray(start, start + size));
      at = start + size + 1;
    }
  }
  load([...entries].filter(([file, { isFolder }]) => !isFolder && isYaml(file)).map(([, { id }]) => id));

  function contentOf(id: string): Buffer | undefined {
    if (!contents.has(id)) load([id]);
    return contents.get(id);
  }

  function resolve(file: string, links = 0): string {
    if (file === '.' || links > MAX_LINKS) return file;
    const here = join(resolve(parentOf(file), links), path.posix.basename(file));
    const entry = entries.get(here);
    return entry?.isLink ? resolve(join(parentOf(here), String(contentOf(entry.id))), links + 1) : here;
  }

  return {
    kindOf(file) {
      const entry = entries.get(resolve(file));
      return file === '.' || entry?.isFolder ? 'folder' : entry && 'file';
    },
    list: (folder) =>
      (children.get(resolve(folder)) ?? []).map(([file, { isFolder }]) => ({
        name: path.posix.basename(file),
        isFolder,
      })),
    read: (file) => sourceOf(`${ref}:${file}`, contentOf(entries.get(resolve(file))?.id ?? '')),
  };
}
