const UNITS: Record<string, bigint> = { s: 1n, m: 60n, h: 3600n };
const MAX_SECONDS = 2n ** 64n - 1n;

/** The longest duration that kopia can hold, since it counts nanoseconds in 63 bits. */
export const MAX_KOPIA_SECONDS = 9_223_372_036;

/**
 * The seconds in a duration: one whole number with at most one of the units s, m and h.
 *
 * @example
 * parseDuration('20m'); // 1200
 * parseDuration('1h30m'); // undefined
 */
export function parseDuration(text: string): number | undefined {
  const [, digits, unit = 's'] = /^\+?0*(\d{1,20})\s*([smh])?$/.exec(text.trim()) ?? [];
  if (digits === undefined) return undefined;
  const seconds = BigInt(digits) * (UNITS[unit] ?? 1n);
  return seconds <= MAX_SECONDS ? Number(seconds) : undefined;
}
