import { parseManifest } from '../kopia/manifest.ts';

export const APP = { username: 'app', hostname: 'media', sourcePath: '/pvc/data' };

export const idOf = (number) => number.toString(16).padStart(32, '0');
export const timeOf = (minute) => new Date(Date.UTC(2026, 0, 1, 0, minute)).toISOString();

/** A manifest as kopia prints it. Its number is its id, and the minute in which it ran. */
export function manifest(number, { identity = APP, summ = {}, ...fields } = {}) {
  return parseManifest(
    JSON.stringify({
      id: idOf(number),
      source: { userName: identity.username, host: identity.hostname, path: identity.sourcePath },
      startTime: timeOf(number),
      endTime: timeOf(number),
      rootEntry: { obj: 'k1', summ: { size: number, files: 1, ...summ } },
      ...fields,
    }),
  );
}
