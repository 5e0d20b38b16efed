import type * as v from 'valibot';
import { error, type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { NOT_EXACTLY_ONE } from './build.ts';
import { MISPLACED_LIST, notAnOption } from './tidy.ts';

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

/** A valibot issue in the user's words. */
export function toFinding(issue: v.GenericIssue, base: Path = Path.root): Finding {
  const at = (issue.path ?? []).reduce((path, { type, key }) => {
    if (typeof key === 'number') return path.index(key);
    return type === 'map' ? path.entry(String(key)) : path.key(String(key));
  }, base);
  const { type, input, requirement } = issue;
  if (input === undefined) return error('schema-required', at, 'is required. Add it.');
  if (type === 'picklist') {
    const options = [...(issue.expected ?? '').matchAll(/"([^"]*)"/g)].map(([, option = '']) => option);
    const message =
      typeof input === 'string' ? notAnOption(input, options) : wrongType(`one of ${options.join(', ')}`, input);
    return error('schema-enum', at, message);
  }
  if (type in TYPE_NAMES) return error('schema-type', at, wrongType(TYPE_NAMES[type] ?? type, input));
  if (type === 'integer') return error('schema-type', at, wrongType('a whole number', input));
  if (type === 'custom') return error('schema-type', at, issue.message);
  if (type === 'min_value') return error('schema-range', at, `must be at least ${requirement}. Raise it.`);
  if (type === 'max_value') return error('schema-range', at, `must be at most ${requirement}. Lower it.`);
  if (type === 'min_length')
    return error('schema-range', at, `must have at least ${requirement} item. Add one, or remove the list.`);
  if (type === 'max_length') return error('schema-range', at, `must have at most ${requirement} items. Remove some.`);
  if (type === 'regex') return error('schema-pattern', at, issue.message);
  return error(issue.message.startsWith(NOT_EXACTLY_ONE) ? 'schema-exactly-one' : 'schema-range', at, issue.message);
}

function wrongType(wanted: string, found: unknown): string {
  const scalar = typeof found === 'number' || typeof found === 'boolean';
  const quoted = typeof found === 'string' && /^(-?\d+|true|false)$/.test(found);
  const fix =
    wanted === 'a string' && scalar ? 'Put it in quotes.' : quoted ? 'Remove the quotes.' : `Write ${wanted}.`;
  return `must be ${wanted}, but is ${nameOf(found)}. ${fix}`;
}

function nameOf(value: unknown): string {
  if (value === MISPLACED_LIST || Array.isArray(value)) return 'a list';
  if (typeof value === 'string') return `the string ${quote(value)}`;
  if (value === null) return 'empty';
  return typeof value === 'object' ? 'an object' : `the ${typeof value} ${value}`;
}
