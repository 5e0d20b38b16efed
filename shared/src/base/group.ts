/** `Map.groupBy`, which Node 20 lacks. An item is filed under each of its keys, and left out if it has none. */
export function groupBy<T>(items: Iterable<T>, keysOf: (item: T) => string | string[] | undefined): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const keys = keysOf(item);
    for (const key of typeof keys === 'string' ? [keys] : new Set(keys)) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}
