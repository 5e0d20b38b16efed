import { isRecord } from '@kopiur/shared/record';

/**
 * The JSON merge patch that turns `before` into `after`, or `undefined` if they are the same. Fields that neither
 * knows stay as they are stored. A key that holds `undefined` counts as absent.
 */
export function mergePatch(before: object, after: object): Record<string, unknown> | undefined {
  const old = new Map(Object.entries(before));
  const wanted = new Map(Object.entries(after));
  const changes: [string, unknown][] = [];
  for (const key of new Set([...old.keys(), ...wanted.keys()])) {
    const change = changeOf(old.get(key), wanted.get(key));
    if (change !== undefined) changes.push([key, change]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

function changeOf(before: unknown, after: unknown): unknown {
  if (isRecord(before) && isRecord(after)) return mergePatch(before, after);
  if (Array.isArray(before) && Array.isArray(after)) return mergePatch(before, after) && after;
  // Only an explicit null clears a field.
  return (before ?? null) === (after ?? null) ? undefined : (after ?? null);
}
