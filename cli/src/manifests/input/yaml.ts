import { isRecord } from '@kopiur/shared/record';
import { type EventType, loadAll, type State, YAMLException } from 'js-yaml';
import { isMergeKey, kubectlSchema } from '../../base/yaml.ts';
import { LIMITS, mebibytes } from './limits.ts';
import { isCollection } from './steps.ts';

export class YamlError extends Error {
  readonly code: 'yaml-syntax' | 'input-limit';
  readonly offset: number;

  constructor(code: YamlError['code'], message: string, offset = 0) {
    super(message);
    this.code = code;
    this.offset = offset;
  }
}

const DUPLICATE = 'duplicated mapping key';
const TOO_DEEP = `The document is nested more than ${LIMITS.depth} levels deep. Flatten it.`;

/** Reads one document as kubectl does. Of a repeated key the last one counts. Throws a `YamlError`. */
export function readYaml(text: string): { value: unknown; hasDuplicates: boolean } {
  if (text.length > LIMITS.documentCharacters) {
    const message = `The document is larger than ${mebibytes(LIMITS.documentCharacters)}. Split it with --- lines.`;
    throw new YamlError('input-limit', message);
  }
  const { values, hasDuplicates } = loadDocuments(text);
  if (values.slice(1).some((value) => value !== null)) {
    const message = 'kubectl would drop everything after this "..." line. Write --- between documents.';
    throw new YamlError('yaml-syntax', message, Math.max(text.search(/^\.\.\./m), 0));
  }
  const [value = null] = values;
  const mayShare = text.includes('<<') || (text.includes('&') && text.includes('*'));
  return { value: mayShare ? expand(value, text) : value, hasDuplicates };
}

/** The same, but it returns a `YamlError`. */
export function tryYaml(text: string): ReturnType<typeof readYaml> | YamlError {
  try {
    return readYaml(text);
  } catch (problem) {
    if (problem instanceof YamlError) return problem;
    throw problem;
  }
}

function loadDocuments(text: string, hasDuplicates = false): { values: unknown[]; hasDuplicates: boolean } {
  try {
    return { values: loadRaw(text, hasDuplicates), hasDuplicates };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason === DUPLICATE) return loadDocuments(text, true);
    throw explain(error, text);
  }
}

/** Aliases are still shared in the result, and merge keys not yet merged. */
export function loadRaw(
  text: string,
  lastWins: boolean,
  listener?: (event: EventType, state: State) => void,
): unknown[] {
  const options = { schema: kubectlSchema, json: lastWins, maxDepth: LIMITS.depth, listener };
  return loadAll(text, null, options);
}

function explain({ reason, mark }: YAMLException, text: string): YamlError {
  const offset = Math.min(mark?.position ?? 0, text.trimEnd().length);
  if (reason.startsWith('nesting exceeded')) return new YamlError('input-limit', TOO_DEEP, offset);
  // The parser quotes names of aliases and tags, which may be a password that starts with * or !.
  const cause = reason.replace(/( "|: | !<).*/s, '');
  return new YamlError('yaml-syntax', `This is not valid YAML: ${cause}. ${fixFor(cause, text, offset)}`, offset);
}

function fixFor(cause: string, text: string, offset: number): string {
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1)[0] ?? '';
  if (cause.includes('null byte')) return 'Save the file as UTF-8, or as UTF-16 with a byte order mark.';
  if (cause.includes('non-printable')) return 'Remove the control characters, and save the file as UTF-8.';
  if (/^ *\t/.test(line)) return 'Indent with spaces, not tabs.';
  if (/^```/m.test(text)) return 'Remove the ``` lines of the Markdown that it was copied from.';
  if (text.includes('\u00a0')) return 'Replace the no-break spaces (U+00A0) in this document with ordinary ones.';
  if (/^\s*\/[/*]/m.test(text)) return 'Remove the comments that start with // or /*.';
  if (line.includes('{{')) return 'If this is a template, render it first and pass the result.';
  if (cause.includes('alias'))
    return 'Put a value that starts with * in quotes, or define its anchor in this document.';
  if (cause.includes('flow collection') && line.includes('${')) return 'Inside [ ] or { }, quote a placeholder.';
  return 'Check the indentation, quotes and brackets here and just above.';
}

/** A copy in which nothing is shared and `<<` is merged. It gives up early on aliases that multiply. */
function expand(root: unknown, text: string): unknown {
  const seen = new Set<object>();
  let values: number = LIMITS.aliasedValues;
  let characters = text.length + LIMITS.aliasedCharacters;

  function copy(value: unknown, depth: number, aliased: boolean): unknown {
    if (typeof value === 'string') characters -= value.length;
    if ((aliased && --values < 0) || characters < 0) {
      const limit = `${LIMITS.aliasedValues} values or ${mebibytes(LIMITS.aliasedCharacters)} of text`;
      throw new YamlError('input-limit', `The aliases of this document add more than ${limit}. Use fewer.`);
    }
    if (!isCollection(value)) return isMergeKey(value) ? '<<' : value;
    if (depth > LIMITS.depth) throw new YamlError('input-limit', `${TOO_DEEP} An alias may refer to itself.`);
    const again = aliased || seen.has(value);
    seen.add(value);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1, again));
    const entries = Object.entries(value).flatMap(([key, each]): [string, unknown][] => {
      characters -= isMergeKey(key) ? 0 : key.length;
      const copied = copy(each, depth + 1, again);
      return isMergeKey(key) ? mergedEntries(copied, text) : [[key, copied]];
    });
    return Object.fromEntries(entries);
  }
  return copy(root, 0, false);
}

/** Of a list of maps, the first one wins. */
function mergedEntries(merged: unknown, text: string): [string, unknown][] {
  const maps = Array.isArray(merged) ? merged.toReversed() : [merged];
  if (maps.every(isRecord)) return maps.flatMap((map) => Object.entries(map));
  throw new YamlError('yaml-syntax', '<< can merge only a map or a list of maps. Give it one.', text.indexOf('<<'));
}
