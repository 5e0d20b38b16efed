/** Deep equality for JSON values. It does not recurse, since a request can nest deeper than the stack. */
export function sameJson(left: unknown, right: unknown): boolean {
  const pending: [unknown, unknown][] = [[left, right]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [a, b] = pair;
    if (a === b) continue;
    if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
    const [ours, theirs] = [Object.entries(a), new Map(Object.entries(b))];
    if (Array.isArray(a) !== Array.isArray(b) || ours.length !== theirs.size) return false;
    for (const [key, value] of ours) {
      if (!theirs.has(key)) return false;
      pending.push([value, theirs.get(key)]);
    }
  }
  return true;
}
