// What a backup left out or could not name, read from kopia's debug log so that the volume is not walked once more.
// The manifest's own figures are of no use: they count an entry again for the estimate, and for each set of rules.

import { crc32 } from 'node:zlib';
import { Tally } from '../base/tally.ts';

/** Goes with `LOGGING` in the source's policy. */
export const UPLOAD_LOG_FLAG = '--log-level=debug';
export const LOGGING = { directories: { snapshotted: 1, ignored: 1 }, entries: { snapshotted: 1, ignored: 1 } };

/** A line of progress has no end, so an entry may follow it on the same line. */
const ENTRY = /(ignored directory|ignored|snapshotted \w+)\t\{"path":("(?:[^"\\]|\\.)*")/;
const FATAL = /! Error when processing "(.*?)": (.*)/;
const UNSTORED = /! (?:Ignored e|E)rror when processing "(.*?)": (.*can't save pack data blob p[0-9a-f]{32}.*)/;
const OTHER_DEBUG = /\t\{".*\}$|^ {2}keeping \d/;
/** Bounds the memory, and with it each count. */
const MAX_COUNTED = 1_000_000;

export class UploadLog {
  readonly #files = new Set<number>();
  readonly #dirs = new Set<number>();
  /** Entries whose name is not UTF-8. No earlier snapshot has that name, so kopia reads and logs them each time. */
  readonly misnamed = new Tally();
  /** The manifest lists the errors that were passed over together with the fatal ones. */
  firstFatal: { path: string; error: string } | undefined;
  /** kopia counts an entry that the storage did not take among those that it could not read. */
  firstUnstored: { path: string; error: string } | undefined;

  /** Takes a line of stderr. True if it is of the debug log. */
  read(line: string): boolean {
    const [, path, error] = FATAL.exec(line) ?? [];
    if (path && error) this.firstFatal ??= { path, error };
    const [, unstored, cause] = UNSTORED.exec(line) ?? [];
    if (unstored && cause) this.firstUnstored ??= { path: unstored, error: cause };
    const [, event, quoted] = ENTRY.exec(line) ?? [];
    if (!event || !quoted) return OTHER_DEBUG.test(line);
    if (event.startsWith('ignored')) {
      const counted = event === 'ignored' ? this.#files : this.#dirs;
      if (counted.size < MAX_COUNTED) counted.add(keyOf(JSON.parse(quoted)));
    } else if (hasInvalidByte(quoted.slice(quoted.lastIndexOf('/') + 1)) && !line.includes(`${quoted},"error":`)) {
      this.misnamed.add(JSON.parse(quoted));
    }
    return true;
  }

  get excluded(): { files: number; dirs: number } {
    return { files: this.#files.size, dirs: this.#dirs.size };
  }

  /** Whether a rule left out this path, which is relative to the source. */
  isIgnored(path: string): boolean {
    return this.#files.has(keyOf(path)) || this.#dirs.has(keyOf(path));
  }
}

/** A checksum takes a tenth of a path's memory. Among a million paths, one in ten thousand goes uncounted for it. */
function keyOf(path: string): number {
  return crc32(path) | 0;
}

/** The log escapes the mark that it puts for such a byte. One that the name really holds is printed as it is. */
function hasInvalidByte(json: string): boolean {
  return json.replaceAll('\\\\', '').includes('\\ufffd');
}
