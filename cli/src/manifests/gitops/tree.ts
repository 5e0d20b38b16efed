// The files of one repository, by their paths from its root.

import { readdirSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { readFile, type Source } from '../input/sources.ts';

export interface Tree {
  kindOf(file: string): 'file' | 'folder' | undefined;
  /** Sorted. A link is no folder here, so that no walk runs in a circle. */
  list(folder: string): { name: string; isFolder: boolean }[];
  read(file: string): Source;
}

/** Like Flux, it sees nothing outside the root, not even through a link. */
export function diskTree(root: string): Tree {
  const realRoot = realpathSync.native(root);
  return {
    kindOf(file) {
      try {
        const real = realpathSync.native(path.join(root, file));
        if (path.relative(realRoot, real).split(path.sep)[0] === '..') return undefined;
        const stats = statSync(real);
        return stats.isDirectory() ? 'folder' : stats.isFile() ? 'file' : undefined;
      } catch {
        return undefined;
      }
    },
    list: (folder) =>
      readdirSync(path.join(root, folder), { withFileTypes: true })
        .map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }))
        .sort((a, b) => (a.name < b.name ? -1 : 1)),
    read: (file) => readFile(path.join(root, file)),
  };
}

/** A path as the tree knows it. The root is `.`. */
export function join(...parts: string[]): string {
  return path.posix.join('.', ...parts).replace(/\/$/, '');
}

export const parentOf = path.posix.dirname;

export function isWithin(file: string, folder: string): boolean {
  return folder === '.' || file === folder || file.startsWith(`${folder}/`);
}

/** The files at any depth, without hidden ones. A folder for which `stopsAt` holds is given in place of its files. */
export function* walk(tree: Tree, folder: string, stopsAt?: (folder: string) => boolean): Generator<string> {
  for (const { name, isFolder } of tree.list(folder)) {
    if (name.startsWith('.') || name === 'node_modules') continue;
    const inside = join(folder, name);
    if (!isFolder) {
      if (tree.kindOf(inside) === 'file') yield inside;
    } else if (stopsAt?.(inside)) yield inside;
    else yield* walk(tree, inside, stopsAt);
  }
}

export function isYaml(file: string): boolean {
  return /\.ya?ml$/.test(file);
}
