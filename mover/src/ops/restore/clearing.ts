// Clears kopia's way into a target that holds data. By itself kopia stops at a read-only file, writes through links
// into files that it was not asked to touch, and finds an obstacle only when it has overwritten half.
import { chmodSync, lchownSync, mkdirSync, readdirSync, rmdirSync, type Stats, unlinkSync } from 'node:fs';
import path from 'node:path';
import type { RestoreOptions } from '@kopiur/shared/api';
import { quote } from '@kopiur/shared/finding';
import { MoverError } from '../../base/failure.ts';
import { Tally } from '../../base/tally.ts';
import type { Entry, OwnedEntry, Part } from './contents.ts';
import { canWrite, holdsData, LOST_AND_FOUND, statOf, succeeds, typeOf } from './disk.ts';

const STEP = { op: 'snapshot restore' };
/** A database replays these into the file that they are named after. */
const JOURNALS = ['-wal', '-journal', '.wal'];

interface Visit {
  path: string;
  /** What the snapshot holds here. */
  names: Set<string>;
}

export class Clearing {
  /** What the target holds and the snapshot lacks, unless it is deleted. */
  readonly extras = new Tally();
  readonly journals = new Tally();
  readonly #target: string;
  readonly #options: RestoreOptions;
  readonly #removals: Buffer[] = [];
  readonly #opened: { file: string; before: number; restored: number | undefined }[] = [];
  readonly #created: OwnedEntry[] = [];

  constructor(target: string, options: RestoreOptions) {
    this.#target = target;
    this.#options = options;
  }

  /** Throws at the first obstacle. It changes nothing but modes, which `close` puts back. */
  async survey(part: Part): Promise<void> {
    if (!this.#surveyParents(part)) return;
    const visits: Visit[] = [];
    // Extras cannot be told from a listing that broke off.
    const leave = (visit: Visit | undefined): void => void (visit && !part.damage && this.#findExtras(visit));
    for await (const entry of part.entries()) {
      const parent = parentOf(entry.path);
      while (visits.length > 0 && !isWithin(parent, visits.at(-1)?.path ?? '')) leave(visits.pop());
      // Its folder is not there, or is about to be replaced.
      if (entry !== part.top && visits.at(-1)?.path !== parent) continue;
      visits.at(-1)?.names.add(path.posix.basename(entry.path));
      if (this.#surveyEntry(entry)) visits.push({ path: entry.path, names: new Set() });
    }
    visits.forEach(leave);
  }

  /** Removes what is in the way, and makes the folders above the selected paths. */
  clear(parts: readonly Part[]): void {
    for (const file of this.#removals) this.#tolerate(() => removeTree(file));
    mkdirSync(this.#target, { recursive: true });
    for (const parent of parts.flatMap(({ parents }) => parents)) {
      if (statOf(this.#at(parent.path))) continue;
      mkdirSync(this.#at(parent.path), 0o700);
      this.#created.push(parent);
    }
  }

  /** Gives whatever was opened or made its mode. */
  close(restored: boolean): void {
    const { skipOwners, skipPermissions, skipExisting } = this.#options;
    for (const { path: name, uid, gid, mode } of this.#created.toReversed()) {
      if (!skipOwners) succeeds(() => lchownSync(this.#at(name), uid, gid));
      if (!skipPermissions) succeeds(() => chmodSync(this.#at(name), mode));
    }
    const asBackedUp = restored && !skipPermissions && !skipExisting;
    for (const { file, before, restored: mode = before } of this.#opened.toReversed())
      succeeds(() => chmodSync(file, asBackedUp ? mode : before));
  }

  /** Whether all of them exist. */
  #surveyParents({ parents, top }: Part): boolean {
    for (const { path: name } of parents) {
      const stats = statOf(this.#at(name));
      if (stats === 'hidden') throw this.#denied(parentOf(name));
      if (!stats) {
        this.#openFolder(parentOf(name));
        return false;
      }
      if (!stats.isDirectory()) {
        const message = `${quote(name)} is a ${typeOf(stats)} in the volume and a folder in the backup, so ${quote(top.path)} has no place. Restore all of ${quote(name)}, or move it away.`;
        throw new MoverError('InvalidSpec', message, STEP);
      }
    }
    return true;
  }

  /** Whether it is a folder that stays, so that what it holds must be looked at. */
  #surveyEntry(entry: Entry): boolean {
    const { skipExisting, overwriteFiles, overwriteSymlinks, writeFilesAtomically } = this.#options;
    const file = this.#at(entry.path);
    const stats = statOf(file);
    if (!stats || stats === 'hidden') {
      if (entry.path) this.#openFolder(parentOf(entry.path));
      return false;
    }
    const found = typeOf(stats);
    if (found === 'folder' && entry.type === 'folder') {
      if (this.#options.overwriteDirectories === false && holdsData(file)) {
        const message = `${describe(entry.path)} is not empty, and options.overwriteDirectories is false. Nothing was written.`;
        this.#object(new MoverError('InvalidSpec', message, STEP));
        return false;
      }
      this.#open(file, stats, entry.path ? entry.mode : undefined);
      return true;
    }
    const protects = found === 'link' ? overwriteSymlinks === false : overwriteFiles === false;
    if (found !== entry.type) this.#replace(entry, found, skipExisting || protects);
    else if (skipExisting) return false;
    else if (protects) {
      const option = found === 'link' ? 'overwriteSymlinks' : 'overwriteFiles';
      const message = `${quote(entry.path)} exists, and options.${option} is false. Nothing was written. To leave it and go on, set options.skipExisting.`;
      this.#object(new MoverError('InvalidSpec', message, STEP));
    } else if (found === 'link' || writeFilesAtomically) this.#openFolder(parentOf(entry.path));
    // Its other names would change with it.
    else if (stats.nlink > 1) this.#remove(parentOf(entry.path), Buffer.from(file));
    else if (!this.#open(file, stats, entry.mode)) this.#object(this.#denied(entry.path));
    return false;
  }

  #replace(entry: Entry, found: string, isProtected: boolean): void {
    const allowed = found === 'folder' ? this.#options.enableFileDeletion : !isProtected;
    if (allowed) {
      this.#remove(parentOf(entry.path), Buffer.from(this.#at(entry.path)));
      return;
    }
    const fix = found === 'folder' ? 'set options.enableFileDeletion' : 'let the options overwrite it';
    const message = `${quote(entry.path)} is a ${found} in the volume and a ${entry.type} in the backup. Nothing was written. Move it away, or ${fix}.`;
    const error = new MoverError('InvalidSpec', message, STEP);
    // kopia would not fail at a link, but follow it.
    if (found === 'link') throw error;
    this.#object(error);
  }

  #findExtras({ path: folder, names }: Visit): void {
    let present: Buffer[] = [];
    succeeds(() => (present = readdirSync(this.#at(folder), 'buffer')));
    for (const bytes of present) {
      const name = bytes.toString();
      if ((names.has(name) && bytes.equals(Buffer.from(name))) || (!folder && name === LOST_AND_FOUND)) continue;
      if (this.#options.enableFileDeletion) {
        this.#remove(folder, Buffer.concat([Buffer.from(`${this.#at(folder)}/`), bytes]));
        continue;
      }
      const isJournal =
        !this.#options.skipExisting &&
        JOURNALS.some((end) => name.endsWith(end) && names.has(name.slice(0, -end.length)));
      (isJournal ? this.journals : this.extras).add(path.posix.join(folder, name));
    }
  }

  /** A selected file's journal lies outside the selection, so it is never deleted. */
  findJournals(parts: readonly Part[]): void {
    const selected = parts.map(({ top }) => top.path);
    for (const { top } of this.#options.skipExisting ? [] : parts.filter((part) => part.top.type === 'file')) {
      for (const journal of JOURNALS.map((suffix) => top.path + suffix))
        if (!selected.includes(journal) && typeof statOf(this.#at(journal)) === 'object') this.journals.add(journal);
    }
  }

  #remove(folder: string, file: Buffer): void {
    this.#openFolder(folder);
    this.#removals.push(file);
  }

  /** For a folder in which something is made or removed. */
  #openFolder(folder: string): void {
    const file = this.#at(folder);
    const stats = statOf(file);
    if (stats && (stats === 'hidden' || !this.#open(file, stats, undefined))) this.#object(this.#denied(folder));
  }

  /** Whether the mover can write to it now. */
  #open(file: string, stats: Stats, restored: number | undefined): boolean {
    const isFolder = stats.isDirectory();
    if (canWrite(file, isFolder)) return true;
    const before = stats.mode & 0o7777;
    if (!succeeds(() => chmodSync(file, before | (isFolder ? 0o700 : 0o600)))) return false;
    this.#opened.push({ file, before, restored });
    return true;
  }

  #denied(name: string): MoverError {
    const stats = statOf(this.#at(name));
    const owner = typeof stats === 'object' ? `${stats.uid}:${stats.gid}` : 'UID:GID';
    const message =
      `The mover runs as uid ${process.getuid?.()}, and may not write to ${describe(name)}, which belongs to ${owner}. ` +
      `Nothing was written. Restore as its owner, with mover.securityContext.runAsUser and runAsGroup, or kopiur restore --run-as ${owner}.`;
    return new MoverError('PermissionDenied', message, STEP);
  }

  /** Under `ignoreErrors`, kopia meets the same obstacle and counts it. */
  #object(error: MoverError): void {
    if (!this.#options.ignoreErrors) throw error;
  }

  #tolerate(action: () => void): void {
    if (this.#options.ignoreErrors) succeeds(action);
    else action();
  }

  #at(name: string): string {
    return path.join(this.#target, name);
  }
}

function describe(name: string): string {
  return quote(name || '/');
}

function parentOf(name: string): string {
  return name.slice(0, Math.max(0, name.lastIndexOf('/')));
}

function isWithin(name: string, folder: string): boolean {
  return folder === '' || name === folder || name.startsWith(`${folder}/`);
}

/** By bytes, since a name need not be UTF-8. */
function removeTree(file: Buffer): void {
  const stats = statOf(file);
  if (typeof stats === 'object' && stats.isDirectory()) {
    if (!canWrite(file, true)) succeeds(() => chmodSync(file, 0o700));
    for (const name of readdirSync(file, 'buffer')) removeTree(Buffer.concat([file, Buffer.from('/'), name]));
    rmdirSync(file);
  } else if (stats) unlinkSync(file);
}
