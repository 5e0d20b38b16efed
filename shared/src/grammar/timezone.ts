// Intl ignores case, takes offsets, differs between runtimes and is slow to start, so the names come from a list.
// timezone.test.ts keeps that list equal to the tzdata package.
import names from './timezone-names.json' with { type: 'json' };

const zones = new Set(names);

/**
 * Whether a text is a name or link of the IANA database, in its exact case.
 *
 * @example
 * isTimezone('Europe/Oslo'); // true
 * isTimezone('+02:00'); // false
 */
export function isTimezone(text: string): boolean {
  return zones.has(text);
}

export function timezoneNames(): readonly string[] {
  return names;
}
