import { isRecord } from '@kopiur/shared/record';

/**
 * The JSON merge patch that turns `before` into `after`, or `undefined` if they are the same. Fields that neither
 * knows stay as they are stored. A key that holds `undefined` counts as absent.
 */
export function mergePatch(before: object, after: object): Record<string, unknown> | undefined {
  const changes: [string, unknown][] = [];
  for (const key of [...Object.keys(before), ...Object.keys(after).filter((each) => !Object.hasOwn(before, each))]) {
    const change = changeOf(own(before, key), own(after, key));
    if (change !== undefined) changes.push([key, change]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

function own(object: object, key: string): unknown {
  return Object.hasOwn(object, key) ? Reflect.get(object, key) : undefined;
}

function changeOf(before: unknown, after: unknown): unknown {
  if (before === after) return undefined;
  if (isRecord(before) && isRecord(after)) return mergePatch(before, after);
  if (Array.isArray(before) && Array.isArray(after)) return mergePatch(before, after) && after;
  // Only an explicit null clears a field.
  return (before ?? null) === (after ?? null) ? undefined : (after ?? null);
}
