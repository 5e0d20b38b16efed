// When a cron fires. cron-parser walks the wall clock, as if in UTC, and luxon places each wall time in the zone:
// left to itself, cron-parser treats the hours around a clock change otherwise than the API does.
import { CronExpressionParser } from 'cron-parser';
import { FixedOffsetZone, IANAZone, type Zone } from 'luxon';
import { quote } from '../base/finding.ts';
import { fnv } from '../base/hash.ts';
import { type Cron, type DayField, everFires, firesOnDay, parseCron } from '../grammar/cron.ts';

const MINUTE = 60_000;
const DAY = 86_400_000;

export interface Recurrence {
  cron: string;
  /** An IANA name. Default: UTC. */
  timezone?: string | undefined;
  jitterSeconds?: number | undefined;
  /** The object's UID, which decides `H` and the jitter. */
  uid: string;
}

/** In milliseconds since the epoch: the time that the cron names, and that time with its jitter. */
export interface CronSlot {
  match: number;
  at: number;
}

/**
 * The first slot whose match is strictly after `after`, or undefined if the cron never fires. Throws for a cron or a
 * zone that validation refuses.
 *
 * @example
 * nextSlot({ cron: 'H 2 * * *', timezone: 'Europe/Oslo', jitterSeconds: 1800, uid }, Date.now());
 */
export function nextSlot({ cron, timezone, jitterSeconds = 0, uid }: Recurrence, after: number): CronSlot | undefined {
  const parsed = parseCron(resolveHashedFields(cron, uid));
  if ('problem' in parsed) throw new Error(`${quote(cron)} is not a cron expression: ${parsed.problem}`);
  if (!everFires(parsed.cron)) return undefined;
  const match = nextMatch(parsed.cron, zoneNamed(timezone), after);
  if (match === undefined) return undefined;
  const delay = jitterSeconds >= 1 ? Number(hashAt(uid, match / 1000) % BigInt(Math.floor(jitterSeconds))) : 0;
  return { match, at: match + delay * 1000 };
}

const HASHED_RANGES = [
  { first: 0n, count: 60n },
  { first: 0n, count: 24n },
  { first: 1n, count: 28n },
  { first: 1n, count: 12n },
  { first: 0n, count: 7n },
];

/** The expression with each `H` replaced by this object's own value. */
export function resolveHashedFields(cron: string, uid: string): string {
  const seed = hashAt(uid, 0);
  const resolve = (field: string, index: number): string => {
    const range = HASHED_RANGES[index];
    if (field !== 'H' || !range) return field;
    const bits = BigInt(7 * (index + 1));
    const rotated = BigInt.asUintN(64, (seed << bits) | (seed >> (64n - bits)));
    return String(range.first + (rotated % range.count));
  };
  return cron.trim().split(/\s+/).map(resolve).join(' ');
}

function hashAt(uid: string, seconds: number): bigint {
  const time = new DataView(new ArrayBuffer(8));
  time.setBigInt64(0, BigInt(seconds), true);
  return fnv(Uint8Array.of(...new TextEncoder().encode(uid), ...new Uint8Array(time.buffer)));
}

function zoneNamed(name = 'UTC'): Zone {
  const zone = name === 'UTC' ? FixedOffsetZone.utcInstance : IANAZone.create(name);
  if (!zone.isValid) throw new Error(`this runtime does not know the time zone ${quote(name)}`);
  return zone;
}

/** Wall times and instants are not in the same order where the clocks go back, so it looks a little either way. */
function nextMatch(cron: Cron, zone: Zone, after: number): number | undefined {
  // A cron can name only times that the zone skips, such as every minute of the hour lost each spring.
  const horizon = after + 50 * 366 * DAY;
  let best = Number.POSITIVE_INFINITY;
  for (const wall of wallTimes(cron, after + Math.min(...offsetsAround(zone, after)), horizon)) {
    best = Math.min(best, ...instantsOf(wall, zone, cron.fixedTime).filter((instant) => instant > after));
    if (Number.isFinite(best) && wall >= best + Math.max(...offsetsAround(zone, best))) break;
  }
  return Number.isFinite(best) ? best : undefined;
}

function* wallTimes(cron: Cron, after: number, until: number): Generator<number> {
  const fields = [cron.minutes, cron.hours, plainDays(cron.dates, cron.weekdays), cron.months];
  const expression = [...fields, plainDays(cron.weekdays, cron.dates)].join(' ');
  const calendar = CronExpressionParser.parse(expression, { tz: 'UTC', currentDate: new Date(after) });
  for (let wall = calendar.next().getTime(); wall < until; wall = calendar.next().getTime()) {
    if (firesOnDay(cron, new Date(wall))) yield wall;
    else calendar.reset(new Date((Math.floor(wall / DAY) + 1) * DAY - 1000));
  }
}

/** A day field for cron-parser. Where it cannot express the days, it offers all and `firesOnDay` chooses. */
function plainDays(field: DayField, other: DayField): number[] | '*' {
  return field.restricted && !other.restricted && field.specials.length === 0 ? field.values : '*';
}

/** When a wall time fires. A fixed time fires exactly once; any other as often as the clock shows it. */
function instantsOf(wall: number, zone: Zone, fixedTime: boolean): number[] {
  const [before, later] = offsetsAround(zone, wall);
  if (before === later) return [wall - before];
  const shown = [wall - before, wall - later].filter((instant) => instant + offsetAt(zone, instant) === wall);
  if (!fixedTime) return shown;
  return [shown[0] ?? endOfGap(zone, wall - later, later)];
}

function endOfGap(zone: Zone, from: number, newOffset: number): number {
  let instant = from;
  while (offsetAt(zone, instant) !== newOffset && instant < from + DAY) instant += MINUTE;
  return instant;
}

function offsetsAround(zone: Zone, time: number): [before: number, later: number] {
  return [offsetAt(zone, time - DAY), offsetAt(zone, time + DAY)];
}

function offsetAt(zone: Zone, instant: number): number {
  return Math.round(zone.offset(instant)) * MINUTE;
}
