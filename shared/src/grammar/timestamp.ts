const RFC_3339 = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d):(\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)$/;

/**
 * An RFC 3339 time as milliseconds since the epoch. Finer digits are dropped.
 *
 * @example
 * parseTimestamp('2026-05-24T04:10:00+02:00'); // 1779588600000
 * parseTimestamp('2026-02-30T00:00:00Z'); // undefined
 */
export function parseTimestamp(text: string): number | undefined {
  const [, date, time, second, fraction = '', offset] = RFC_3339.exec(text.toUpperCase()) ?? [];
  if (!offset) return undefined;
  // A leap second reads as the last instant before the next minute.
  const local = `${date}T${time}:${second === '60' ? '59.999' : `${second}.${fraction.padEnd(3, '0').slice(0, 3)}`}`;
  // Date.parse rolls February 30 and hour 24 over, so only a round trip shows that they do not exist.
  if (new Date(`${local}Z`).toJSON() !== `${local}Z`) return undefined;
  const instant = Date.parse(local + offset);
  return Number.isNaN(instant) || offset.slice(1, 3) > '23' ? undefined : instant;
}
