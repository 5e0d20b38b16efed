// How kubectl types plain scalars. It is a dialect of YAML 1.1: `on` is true, `0644` is octal, `1:30` and dates are text.
import { DEFAULT_SCHEMA, dump, FAILSAFE_SCHEMA, type Schema, Type } from 'js-yaml';

const TAG = 'tag:yaml.org,2002:';

const spellings = (...words: string[]): string[] =>
  words.flatMap((word) => [word, word.toUpperCase(), word.replace(/^./, (first) => first.toUpperCase())]);

const NULLS = new Set<unknown>([null, '', '~', ...spellings('null')]);
const TRUES = new Set(spellings('true', 'yes', 'on', 'y'));
const FALSES = new Set(spellings('false', 'no', 'off', 'n'));

function numberOf(text: string | null): number | undefined {
  if (!text || !'0123456789-+.'.includes(text.charAt(0))) return undefined;
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(text)) return Number.NaN;
  const plain = text.replaceAll('_', '');
  const [, sign, based] = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+)$/i.exec(plain) ?? [];
  if (based) return (sign === '-' ? -1 : 1) * Number(based.replace(/^0(?=\d)/, '0o'));
  const decimal = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : Number.NaN;
  return Number.isFinite(decimal) ? decimal : undefined;
}

const numberType = (name: string): Type =>
  new Type(TAG + name, { kind: 'scalar', resolve: (text) => numberOf(text) !== undefined, construct: numberOf });

const MERGE = '\0<<';
let merges = 0;

/** `<<` is read as a key that cannot clash, and merged later: in kubectl it overrides the keys above it. */
export function isMergeKey(key: unknown): boolean {
  return typeof key === 'string' && key.startsWith(MERGE);
}

const TYPED = [
  new Type(`${TAG}null`, { kind: 'scalar', resolve: (text) => NULLS.has(text), construct: () => null }),
  new Type(`${TAG}bool`, {
    kind: 'scalar',
    resolve: (text) => TRUES.has(text) || FALSES.has(text),
    construct: (text) => TRUES.has(text),
  }),
  numberType('int'),
  new Type(`${TAG}kubectl-merge`, {
    kind: 'scalar',
    resolve: (text) => text === '<<',
    construct: () => MERGE + ++merges,
  }),
];

/** The parser asks about every key and every plain value. Nearly all are words that are too long for any of these. */
function plainType(text: string | null): Type | undefined {
  if (text && text.length > 'false'.length && text.charAt(0) > '9') return undefined;
  return TYPED.find((type) => type.resolve(text));
}

export const kubectlSchema: Schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type(`${TAG}kubectl-plain`, {
      kind: 'scalar',
      resolve: (text) => plainType(text) !== undefined,
      construct: (text) => plainType(text)?.construct(text),
    }),
  ],
  explicit: [
    ...TYPED,
    numberType('float'),
    new Type(`${TAG}binary`, { kind: 'scalar', construct: (text) => Buffer.from(text ?? '', 'base64').toString() }),
    // kubectl ignores any other tag.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});

/** For output: it quotes each string that kubectl, or a reader of either YAML version, would take for something else. */
const outputSchema: Schema = DEFAULT_SCHEMA.extend({ implicit: [numberType('kubectl-number')] });

/** YAML that kubectl reads back as the same value. */
export function writeYaml(value: unknown): string {
  return dump(value, { schema: outputSchema, lineWidth: -1, noRefs: true, skipInvalid: true, quotingType: '"' });
}

export function writeDocuments(values: readonly object[]): string {
  return values.map((value) => `---\n${writeYaml(value)}`).join('');
}
