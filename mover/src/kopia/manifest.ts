// One snapshot manifest, as `snapshot create` and `snapshot list` print it.
import path from 'node:path';
import type { ResolvedIdentity } from '@kopiur/shared/api';
import { PINS, type SnapshotLocator, type StoredSnapshot, UNCONFIRMED_PIN } from '@kopiur/shared/mover/stored';
import { placeOf } from '@kopiur/shared/place';
import { firstBytes } from '@kopiur/shared/text';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import * as v from 'valibot';
import { appIn, authorIn, deviceBytesIn, orderTimeIn, recordedIn } from './tags.ts';

const count = v.optional(v.number(), 0);

/** How kopia prints a time that was never set. */
const NO_TIME = '1754-08-30T22:43:41.128654848Z';

const Printed = v.object({
  // Nothing else may reach `snapshot delete`: a root object's id would erase every snapshot with that content.
  id: v.pipe(v.string(), v.regex(/^[0-9a-f]{32}$/)),
  source: v.object({ userName: v.string(), host: v.string(), path: v.string() }),
  description: v.optional(v.string(), ''),
  startTime: v.string(),
  endTime: v.string(),
  incomplete: v.optional(v.string()),
  tags: v.nullish(v.record(v.string(), v.string()), {}),
  pins: v.nullish(v.array(v.string()), []),
  rootEntry: v.nullish(
    v.object({
      obj: v.optional(v.string()),
      mtime: v.optional(v.string()),
      summ: v.optional(
        v.object({
          size: count,
          files: count,
          numFailed: count,
          numIgnoredErrors: count,
          errors: v.nullish(v.array(v.object({ path: v.string(), error: v.string() })), []),
        }),
        {},
      ),
    }),
  ),
});

export interface Manifest {
  snapshot: StoredSnapshot;
  /** Complete, without fatal errors and, if a stream, confirmed. kopia keeps the others too, and marks only some. */
  usable: boolean;
  /** Its one file came from stdin, so kopia made up its folder, its owner and its mode. */
  isStream?: boolean;
  /** Why kopia stopped early, if it did. */
  incomplete: string | undefined;
  fatalErrors: number;
  /** The first few entries that could not be read, fatal or not. */
  errors: { path: string; error: string }[];
  /** Equal for two snapshots of the same content. */
  rootObject: string | undefined;
  /** As its tags say. */
  policyName: string | undefined;
  appRecord: string | undefined;
  started: bigint;
  ended: bigint;
}

const PrintedLine = v.pipe(v.string(), v.parseJson(), Printed);

export function parseManifest(line: string): Manifest | undefined {
  const parsed = v.safeParse(PrintedLine, line);
  if (!parsed.success) return undefined;
  const { id, source, description, startTime, endTime, incomplete, tags, pins, rootEntry } = parsed.output;
  const [started, ended] = [instant(startTime), instant(endTime)];
  if (started === undefined || ended === undefined) return undefined;
  const { size = 0, files = 0, numFailed = 0, numIgnoredErrors = 0, errors = [] } = rootEntry?.summ ?? {};
  // To kopia, any end of its input is the end of the file.
  const isWhole = size === (deviceBytesIn(tags) ?? size);
  return {
    snapshot: {
      id,
      identity: { username: source.userName, hostname: source.host, sourcePath: source.path },
      startTime,
      endTime,
      orderTime: orderTimeIn(tags),
      sizeBytes: size,
      files,
      filesFailed: numIgnoredErrors,
      pinned: pins.includes(PINS.pin),
      pins: pins.length > 0 ? fewPins(pins) : undefined,
      description: description ? firstBytes(description, 1024) : undefined,
      recorded: recordedIn(tags),
      ...authorIn(tags),
    },
    usable: Boolean(rootEntry?.obj) && !incomplete && numFailed === 0 && isWhole && !pins.includes(UNCONFIRMED_PIN),
    isStream: files === 1 && rootEntry?.mtime === NO_TIME,
    incomplete,
    fatalErrors: numFailed,
    errors,
    rootObject: rootEntry?.obj,
    ...appIn(tags),
    started,
    ended,
  };
}

/** Anyone can set any number of pins, and one is enough to hold a snapshot. The operator's own come first. */
function fewPins(pins: readonly string[]): string[] {
  const own = Object.values(PINS).filter((pin) => pins.includes(pin));
  return [...new Set([...own, ...pins])].slice(0, 4).map((pin) => firstBytes(pin, 63));
}

/** An RFC 3339 time in nanoseconds. A Date has too few digits to tell two snapshots apart. */
export function instant(time: string): bigint | undefined {
  const milliseconds = parseTimestamp(time);
  if (milliseconds === undefined) return undefined;
  const finerDigits = /\.\d{3}(\d{1,6})/.exec(time)?.[1] ?? '';
  return BigInt(milliseconds) * 1_000_000n + BigInt(finerDigits.padEnd(6, '0'));
}

/** In the order in which they were made, whatever the clocks said. */
export function newestFirst(a: Manifest, b: Manifest): number {
  return (
    placeOf(b.snapshot) - placeOf(a.snapshot) || Number(b.ended - a.ended) || (a.snapshot.id < b.snapshot.id ? -1 : 1)
  );
}

/** The usable ones, the newest first. */
export function backupsAmong(manifests: readonly Manifest[]): Manifest[] {
  return manifests.filter(({ usable }) => usable).sort(newestFirst);
}

export function belongsTo({ snapshot }: Manifest, { username, hostname, sourcePath }: ResolvedIdentity): boolean {
  const own = snapshot.identity;
  const samePath = sourcePath === undefined || own.sourcePath === cleanPath(sourcePath);
  return own.username === username && own.hostname === hostname && samePath;
}

/** kopia files `/data/` under `/data`. */
export function cleanPath(sourcePath: string): string {
  return path.posix.resolve('/', sourcePath);
}

/** The manifest with that id; failing that, those that a change of pins may have made of it. */
export function locate(manifests: readonly Manifest[], { id, identity, startTime }: SnapshotLocator): Manifest[] {
  const exact = manifests.find(({ snapshot }) => snapshot.id === id);
  if (exact) return [exact];
  const started = startTime === undefined ? undefined : instant(startTime);
  return manifests.filter((manifest) => manifest.started === started && belongsTo(manifest, identity));
}
