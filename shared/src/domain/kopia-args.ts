// A policy's `kopiaArgs` and `extraArgs`: which flags of kopia they may hold, for the rules and the mover alike.
import type { SnapshotPolicySpec } from '../api/index.ts';
import { quote } from '../base/finding.ts';

export const COMPRESSORS = [
  ...['none', 'zstd', 'zstd-fastest', 'zstd-better-compression', 'zstd-best-compression'],
  ...['s2-default', 's2-better', 's2-parallel-4', 's2-parallel-8'],
  ...['gzip', 'gzip-best-speed', 'gzip-best-compression', 'pgzip', 'pgzip-best-speed', 'pgzip-best-compression'],
  ...['deflate-default', 'deflate-best-speed', 'deflate-best-compression'],
];

type Value = string | number | boolean;

/** A kind of value. `read` gives undefined for text that is none. */
interface Kind {
  expected: string;
  read(text: string): Value | undefined;
}

function wholeNumber(expected: string, { min = 0, max = Number.MAX_SAFE_INTEGER, unit = 1 } = {}): Kind {
  const fits = (text: string): boolean => /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max;
  return { expected, read: (text) => (fits(text) ? Number(text) * unit : undefined) };
}

function oneOf(...words: string[]): Kind {
  return { expected: `one of ${words.join(', ')}`, read: (text) => words.find((word) => word === text) };
}

const BYTES = wholeNumber('a number of bytes');
const MIB = wholeNumber('a number of MiB', { max: 2 ** 31 - 1, unit: 2 ** 20 });
const COUNT = wholeNumber('a number above 0', { min: 1, max: 2 ** 31 - 1 });
const DETAIL = wholeNumber('a number from 0 to 10', { max: 10 });
const BOOLEAN: Kind = {
  expected: 'true or false',
  read: (text) => [true, false].find((each) => String(each) === text),
};
const TEXT: Kind = { expected: 'text', read: (text) => text };
const COMPRESSOR = oneOf(...COMPRESSORS);

/** Each flag that has an effect: its value, and the field of kopia's policy that it sets. */
const SETTINGS: Record<string, [Kind, string]> = {
  'compression-min-size': [BYTES, 'compression.minSize'],
  'compression-max-size': [BYTES, 'compression.maxSize'],
  'add-only-compress': [TEXT, 'compression.onlyCompress'],
  'metadata-compression': [COMPRESSOR, 'metadataCompression.compressorName'],
  'add-dot-ignore': [TEXT, 'files.ignoreDotFiles'],
  'max-file-size': [BYTES, 'files.maxFileSize'],
  'one-file-system': [BOOLEAN, 'files.oneFileSystem'],
  'parallel-upload-above-size-mib': [MIB, 'upload.parallelUploadAboveSize'],
  'log-dir-snapshotted': [DETAIL, 'logging.directories.snapshotted'],
  'log-dir-ignored': [DETAIL, 'logging.directories.ignored'],
  'log-entry-snapshotted': [DETAIL, 'logging.entries.snapshotted'],
  'log-entry-ignored': [DETAIL, 'logging.entries.ignored'],
  'log-entry-cache-hit': [DETAIL, 'logging.entries.cacheHit'],
  'log-entry-cache-miss': [DETAIL, 'logging.entries.cacheMiss'],
  // A field does the job of each of these, so they are refused. In a list that is stored already they go on working.
  compression: [COMPRESSOR, 'compression.compressorName'],
  'add-never-compress': [TEXT, 'compression.neverCompress'],
  'add-ignore': [TEXT, 'files.ignore'],
  'ignore-cache-dirs': [BOOLEAN, 'files.ignoreCacheDirs'],
  'ignore-file-errors': [BOOLEAN, 'errorHandling.ignoreFileErrors'],
  'ignore-dir-errors': [BOOLEAN, 'errorHandling.ignoreDirectoryErrors'],
  'ignore-unknown-types': [BOOLEAN, 'errorHandling.ignoreUnknownTypes'],
  'max-parallel-file-reads': [COUNT, 'upload.maxParallelFileReads'],
};

const REPLACED: [RegExp, string][] = [
  [/^(compression|(add|remove|clear)-never-compress)$/, 'spec.compression'],
  [/^((add|remove|clear)-ignore|ignore-(cache-dirs|identical-snapshots))$/, 'spec.files'],
  [/^(ignore-(file-errors|dir-errors|unknown-types)|fail-fast)$/, 'spec.errorHandling'],
  [/^(max-parallel-(file-reads|snapshots)|parallel|upload-limit-mb|force-hash)$/, 'spec.upload'],
  [/^keep-/, 'spec.retention'],
  [/(^|-)action/, 'spec.hooks'],
  [/^(snapshot-(interval$|time)|run-missed$|manual$)/, 'a SnapshotSchedule'],
  [/^(tags|description|pin)$/, "the Snapshot's spec"],
  [/^splitter$/, "the repository's create.splitter"],
];

const LOG_LEVEL = oneOf('debug', 'info', 'warning', 'error');
const WITHOUT_EFFECT = /^(log-(file|dir)|file-log-level|(no-)?(disable-(file-logging|content-log)|progress))$/;
const SWITCH = /^(no-|clear-|disable-|persist-|(progress|fail-fast|manual|send-snapshot-report)$)/;
const FOR_CREATE = /^(log-(dir|entry)-detail|(no-)?send-snapshot-report)$/;

type List = 'policySet' | 'snapshotCreate';

export interface Setting {
  /** The keys that lead to it in kopia's policy. */
  field: string[];
  value: Value;
  /** Whether the field is a list, which gains the value. */
  adds: boolean;
}

export interface Argument {
  /** Its place in the list. */
  index: number;
  /** For messages, so without a value: that of --password is a secret. */
  name: string;
  /** What it does to the policy of the source that is backed up. Only this and `flag` reach kopia. */
  setting?: Setting | undefined;
  /** What `snapshot create` is given for it, as `--name=value` or a switch. */
  flag?: string | undefined;
  /** Why a new list may not hold it, and the fix. The sentence lacks its subject. */
  refusal?: string | undefined;
  /** The same for one that is accepted, and does nothing. */
  warning?: string | undefined;
}

/**
 * `kopiaArgs.policySet`, or `extraArgs`, which is its old name.
 *
 * @example
 * parseExtraArgs({ extraArgs: ['--max-file-size', '1000', '@ns'] });
 * // [{ name: '--max-file-size', setting }, { name: '@ns', refusal }]
 */
export function parseExtraArgs({
  extraArgs = [],
  kopiaArgs,
  compression,
}: Pick<SnapshotPolicySpec, 'extraArgs' | 'kopiaArgs' | 'compression'>): Argument[] {
  const words = kopiaArgs?.policySet?.length ? kopiaArgs.policySet : extraArgs;
  return parse('policySet', words, new Set(compression?.compressor ? ['compression'] : []));
}

export function parseCreateArgs({ kopiaArgs }: Pick<SnapshotPolicySpec, 'kopiaArgs'>): Argument[] {
  return parse('snapshotCreate', kopiaArgs?.snapshotCreate ?? [], new Set());
}

function parse(list: List, words: readonly string[], seen: Set<string>): Argument[] {
  const parsed: Argument[] = [];
  for (let next = 0; next < words.length; ) {
    const index = next++;
    const word = words[index] ?? '';
    const [, name, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) {
      const refusal = word.startsWith('-')
        ? 'is no flag of the form --name=value. Remove it.'
        : `is no flag, and kopia would take it for another source ${list === 'policySet' ? 'whose policy is to be changed' : 'to back up'}. Remove it.`;
      // After a flag that is not known, it may be that flag's value.
      const mayBeValue = parsed.at(-1)?.refusal && /^-[^=]+$/.test(words[index - 1] ?? '');
      parsed.push({ index, name: mayBeValue ? '...' : word, refusal });
      continue;
    }
    const follows = attached === undefined && takesValue(name) && words[next]?.startsWith('-') === false;
    const value = follows ? words[next++] : attached;
    parsed.push({ index, name: `--${name}`, ...classify(list, name, value, seen.has(name.replace(/^no-/, ''))) });
    seen.add(name.replace(/^no-/, ''));
  }
  return parsed;
}

function replacementOf(name: string): string | undefined {
  return REPLACED.find(([pattern]) => pattern.test(name.replace(/^no-/, '')))?.[1];
}

/** The one list that may hold it, if the other may not. */
function listOf(name: string): List | undefined {
  if (FOR_CREATE.test(name)) return 'snapshotCreate';
  return Object.hasOwn(SETTINGS, name) && !replacementOf(name) ? 'policySet' : undefined;
}

function isAccepted(name: string): boolean {
  return listOf(name) !== undefined || name === 'log-level' || WITHOUT_EFFECT.test(name);
}

function takesValue(name: string): boolean {
  return !SWITCH.test(name) && (isAccepted(name) || replacementOf(name) !== undefined);
}

function classify(
  list: List,
  name: string,
  text: string | undefined,
  repeated: boolean,
): Omit<Argument, 'index' | 'name'> {
  const [kind = kindOfOther(name), field] = (Object.hasOwn(SETTINGS, name) && SETTINGS[name]) || [];
  const adds = name.startsWith('add-');
  const value = text ? kind.read(text) : undefined;
  const fault = repeated && !adds ? 'comes a second time. Remove one.' : valueFault(name, kind, text);
  const setting = field && !fault && value !== undefined ? { field: field.split('.'), value, adds } : undefined;
  const replacement = replacementOf(name);
  if (replacement) return { setting, refusal: `is not allowed here. Use ${replacement}.` };
  if (!isAccepted(name)) return { refusal: 'is not among the flags that are known to be safe. Remove it.' };
  if ((listOf(name) ?? list) !== list)
    return { refusal: `is a flag of another command. Move it to kopiaArgs.${listOf(name)}.` };
  if (fault) return { refusal: fault };
  if (FOR_CREATE.test(name)) return { flag: takesValue(name) ? `--${name}=${value}` : `--${name}` };
  if (!WITHOUT_EFFECT.test(name)) return { setting };
  return { warning: "has no effect, because the mover decides about kopia's logs and progress. Remove it." };
}

function kindOfOther(name: string): Kind {
  if (name === 'log-level') return LOG_LEVEL;
  return FOR_CREATE.test(name) ? DETAIL : TEXT;
}

function valueFault(name: string, kind: Kind, text: string | undefined): string | undefined {
  if (!takesValue(name)) return text === undefined ? undefined : 'is a switch, and takes no value. Remove the value.';
  if (!text) return `lacks its value. Write --${name}=VALUE.`;
  // kopia's word for a field that is not set.
  if ((text === 'inherit' && !FOR_CREATE.test(name)) || kind.read(text) !== undefined) return undefined;
  return `has the value ${quote(text)}. Use ${kind.expected}.`;
}

/** kopia knows no patterns in `neverCompress`: it compares a name's last extension, with the dot. */
export function extensionOf(pattern: string): string | undefined {
  const extension = /^(?:\*\*\/)?(?:\*?(?:\.[\w+~-]+)*\.)?([\w+~-]+)$/.exec(pattern)?.[1];
  return extension && `.${extension}`;
}
