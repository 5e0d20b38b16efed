import { isRecord } from '@kopiur/shared/api/build';

/** A field of a merge patch, or of a planner's note. Metrics must not fail over one that has another shape. */
export function field(value: unknown, dottedPath: string): unknown {
  return dottedPath.split('.').reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

export function textField(value: unknown, dottedPath: string): string | undefined {
  const found = field(value, dottedPath);
  return typeof found === 'string' ? found : undefined;
}

/** Why the last connect to a repository failed, from the first of these statuses or patches that says. */
export function connectFailure(...statuses: unknown[]): 'timed_out' | 'vanished' | 'unreachable' {
  const cause = statuses.map((status) => textField(status, 'pass.connect.setback.cause')).find(Boolean);
  if (cause === 'slow') return 'timed_out';
  return cause === 'absent' ? 'vanished' : 'unreachable';
}
