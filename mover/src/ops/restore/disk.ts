// Small questions to the target's file system. They are synchronous because there is one for each file.
import { accessSync, constants, lstatSync, type PathLike, readdirSync, type Stats } from 'node:fs';
import type { Entry } from './contents.ts';

/** The file system's own, at the top of a volume. */
export const LOST_AND_FOUND = 'lost+found';

/** `hidden` if a folder above it is closed to the mover. */
export function statOf(file: PathLike): Stats | 'hidden' | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    const code = error instanceof Error && 'code' in error ? error.code : undefined;
    if (code === 'EACCES') return 'hidden';
    if (code === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function typeOf(stats: Stats): Entry['type'] | 'special file' {
  if (stats.isDirectory()) return 'folder';
  if (stats.isSymbolicLink()) return 'link';
  return stats.isFile() ? 'file' : 'special file';
}

export function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

/** kopia opens a file for reading too. */
export function canWrite(file: PathLike, isFolder: boolean): boolean {
  return succeeds(() => accessSync(file, constants.R_OK | constants.W_OK | (isFolder ? constants.X_OK : 0)));
}

/** A folder that cannot be read may hold anything. */
export function holdsData(folder: string): boolean {
  let names: string[] = [];
  if (!succeeds(() => (names = readdirSync(folder)))) return statOf(folder) !== undefined;
  return names.some((name) => name !== LOST_AND_FOUND);
}
