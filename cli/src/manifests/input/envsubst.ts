// The placeholder language of Flux's post-build substitution, on one piece of text.
import { LIMITS } from './limits.ts';

export interface Variables {
  size: number;
  /** `null` for one that is set to a value which is not known here, so that its default does not apply. */
  get(name: string): string | null | undefined;
}

export interface Substituted {
  text: string;
  /** The placeholders that have no value. They stand in `text` as they were written. */
  unknown: string[];
}

/** Replacements within replacements would multiply the text at each level. */
const MAX_ARGUMENT = 4096;

export const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

/**
 * @example
 * substitute('${CLAIM:=${APP}}-data', new Map([['APP', 'shop']])).text; // shop-data
 */
export function substitute(template: string, variables: Variables, depth = 0): Substituted {
  const result: Substituted = { text: '', unknown: [] };
  const opening = /\$[${]/g;
  let done = 0;
  for (let found = opening.exec(template); found; found = opening.exec(template)) {
    const end = found[0] === '$$' ? opening.lastIndex : closingOf(template, found.index);
    const written = template.slice(found.index, end);
    const piece = found[0] === '$$' ? { text: '$', unknown: [] } : evaluate(written, variables, depth);
    result.text += template.slice(done, found.index) + (piece?.text ?? written);
    result.unknown.push(...(piece?.unknown ?? [written]));
    done = opening.lastIndex = end;
  }
  result.text += template.slice(done);
  return result;
}

/** Just past the brace that closes the placeholder at `start`, or the end of the text. */
function closingOf(template: string, start: number): number {
  const braces = /\$\{|\}/g;
  let open = 0;
  braces.lastIndex = start;
  for (let found = braces.exec(template); found; found = braces.exec(template)) {
    open += found[0] === '}' ? -1 : 1;
    if (open === 0) return braces.lastIndex;
  }
  return template.length;
}

function evaluate(placeholder: string, variables: Variables, depth: number): Substituted | undefined {
  const parts = /^\$\{(#?)(\w+)(:[-=]|=|:|\/[/#%]?|##?|%%?|\^\^?|,,?|(?=\}$))(.*)\}$/s.exec(placeholder);
  if (!parts || depth > LIMITS.depth) return undefined;
  const [, length, name = '', operator = '', rest = ''] = parts;
  const value = variables.get(name);
  if (value === null) return undefined;
  const isDefault = /^(:[-=]|=)$/.test(operator);
  if (isDefault && value) return { text: value, unknown: [] };
  const argument = substitute(rest, variables, depth + 1);
  if (isDefault) return argument;
  if (value === undefined || argument.unknown.length > 0 || argument.text.length > MAX_ARGUMENT) return undefined;
  const text = length ? String(value.length) : transform(value, operator, argument.text);
  return text === undefined ? undefined : { text, unknown: [] };
}

/** `undefined` for a form that is not evaluated here, which leaves the placeholder unknown. */
function transform(value: string, operator: string, argument: string): string | undefined {
  if (operator === '') return value;
  if (operator === ':') return substring(value, argument);
  if (operator === '^^') return value.toUpperCase();
  if (operator === ',,') return value.toLowerCase();
  if (operator === '^') return value.replace(/^./u, (first) => first.toUpperCase());
  if (operator === ',') return value.replace(/^./u, (first) => first.toLowerCase());
  if (/[*?[\\]/.test(argument)) return undefined;
  if (operator.startsWith('#')) return replaceEnd(value, '#', argument, '');
  if (operator.startsWith('%')) return replaceEnd(value, '%', argument, '');
  const [, pattern = '', replacement = ''] = /^([^/]*)\/?(.*)$/s.exec(argument) ?? [];
  if (operator === '/') return value.replace(pattern, () => replacement);
  if (operator === '//') return value.replaceAll(pattern, () => replacement);
  return replaceEnd(value, operator.slice(1), pattern, replacement);
}

function substring(value: string, range: string): string | undefined {
  const [, from, length] = /^(\d+)(?::(\d+))?$/.exec(range) ?? [];
  return from && value.slice(Number(from), length ? Number(from) + Number(length) : undefined);
}

function replaceEnd(value: string, end: string, pattern: string, replacement: string): string {
  if (end === '#') return value.startsWith(pattern) ? replacement + value.slice(pattern.length) : value;
  return value.endsWith(pattern) ? value.slice(0, value.length - pattern.length) + replacement : value;
}
