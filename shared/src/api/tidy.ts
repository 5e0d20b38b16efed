import { error, type Finding, quote } from '../base/finding.ts';
import type { Path } from '../base/path.ts';
import { isRecord } from '../base/record.ts';
import type { Shape } from './shape.ts';
import { closest, hintForKey } from './suggest.ts';

/** Stands in for a list where an object belongs, which valibot would accept. */
export const MISPLACED_LIST = Symbol('a list');

/** Where `tidy` reports what valibot would pass over. Stored objects are read without it. */
export interface Audit {
  at: Path;
  findings: Finding[];
  /** The top of the object, where a misplaced key may be looked for. */
  root: Shape;
}

const MAX_FINDINGS = 200;

/** A copy of `value` as the API server reads it: without null fields and without unknown keys. */
export function tidy(shape: Shape, value: unknown, audit?: Audit): unknown {
  const { fields, item } = shape;
  if (fields) {
    if (Array.isArray(value)) return MISPLACED_LIST;
    return isRecord(value) ? tidyObject(shape, fields, value, audit) : value;
  }
  if (item && shape.type === 'array' && Array.isArray(value)) {
    return value.map((each, index) => tidy(item, each, audit && movedTo(audit.at.index(index), audit)));
  }
  if (item && item.type !== 'unknown' && shape.type === 'record' && isRecord(value)) {
    const entries = Object.entries(value).filter(([, each]) => each !== null);
    return Object.fromEntries(
      entries.map(([key, each]) => [key, tidy(item, each, audit && movedTo(audit.at.entry(key), audit))]),
    );
  }
  return value;
}

function tidyObject(shape: Shape, fields: Map<string, Shape>, value: Record<string, unknown>, audit?: Audit): object {
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(value)) {
    const field = fields.get(key);
    const each = value[key];
    if (!field) {
      if (audit && audit.findings.length < MAX_FINDINGS) audit.findings.push(unknownKey(shape, key, audit));
    } else if (typeof each === 'object') {
      if (each !== null) copy[key] = tidy(field, each, audit && movedTo(audit.at.key(key), audit));
    } else if (each !== undefined) {
      copy[key] = each;
    }
  }
  return copy;
}

function movedTo(at: Path, { findings, root }: Audit): Audit {
  return { at, findings, root };
}

function unknownKey(shape: Shape, key: string, { at, root }: Audit): Finding {
  const renamed = shape.retired && Object.hasOwn(shape.retired, key) && shape.retired[key];
  if (!renamed) {
    return error(
      'schema-unknown-field',
      at.key(key),
      `is not a field, so it would have no effect. ${hintForKey(key, shape, root)}`,
    );
  }
  const now = /^[\w.]+$/.test(renamed) ? `${at}.${renamed}` : renamed;
  return error(
    'schema-retired-field',
    at.key(key),
    `is a retired spelling that has no effect. In its place write ${now}.`,
  );
}

export function notAnOption(value: string, options: readonly string[]): string {
  const guess = closest(value, options);
  return `${quote(value)} is not one of ${options.join(', ')}. ${guess ? `Did you mean ${guess}?` : 'Choose one of them.'}`;
}
