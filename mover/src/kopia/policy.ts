// kopia's own policies. After each backup it erases what their retention does not cover, and no flag stops that.

import { lstat } from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_IGNORE_RULES } from '@kopiur/shared/api';
import { quote } from '@kopiur/shared/finding';
import { formatIdentity } from '@kopiur/shared/identity';
import { COMPRESSORS, extensionOf, parseExtraArgs, type Setting } from '@kopiur/shared/kopia-args';
import type { BackupSettings } from '@kopiur/shared/mover/backup';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import * as v from 'valibot';
import { MoverError } from '../base/failure.ts';
import type { Kopia } from './client.ts';
import { LOGGING } from './upload-log.ts';

const FOREVER = 2 ** 31 - 1;
const PERIODS = ['Hourly', 'Daily', 'Weekly', 'Monthly', 'Annual'];

function retention(perPeriod: number): Record<string, number> {
  return { keepLatest: FOREVER, ...Object.fromEntries(PERIODS.map((period) => [`keep${period}`, perPeriod])) };
}

/**
 * The periods must be 0: with a yearly count in force, kopia expires the snapshot whose place in the list equals a
 * year. The mover looks for identical snapshots itself, because kopia's way also hides unreadable files.
 */
export const KEEP_EVERYTHING = { retention: { ...retention(0), ignoreIdenticalSnapshots: false } };

/** An empty list would inherit the global rules, so "ignore nothing" is a rule that no entry can match. */
const IGNORE_NOTHING = ['/..'];
const NO_DOT_FILES = ['.kopiur-ignores-nothing'];
/** Zero would inherit a limit. */
const ANY_SIZE = -1;

const Policy = v.record(v.string(), v.unknown());
export type Policy = v.InferOutput<typeof Policy>;
export type Policies = Record<string, Policy>;

const Patterns = v.optional(v.array(v.string()), []);

/** Gives every field that can leave something out a value: kopia would look for one in the policies above. */
const SourcePolicy = v.looseObject({
  files: v.object({
    ignore: v.pipe(Patterns, v.transform(orderRules)),
    ignoreDotFiles: v.optional(v.array(v.string()), ['.kopiaignore']),
    ignoreCacheDirs: v.optional(v.boolean(), false),
    maxFileSize: v.pipe(
      v.optional(v.number(), 0),
      v.transform((size) => size || ANY_SIZE),
    ),
    oneFileSystem: v.optional(v.boolean(), false),
  }),
  errorHandling: v.object({
    ignoreFileErrors: v.optional(v.boolean(), false),
    ignoreDirectoryErrors: v.optional(v.boolean(), false),
    ignoreUnknownTypes: v.optional(v.boolean(), true),
  }),
  compression: v.looseObject({
    neverCompress: v.pipe(Patterns, v.transform(extensions)),
    onlyCompress: v.pipe(Patterns, v.transform(extensions)),
  }),
});
type SourcePolicy = v.InferOutput<typeof SourcePolicy>;
export type Limits = Pick<SourcePolicy['files'], 'maxFileSize' | 'oneFileSystem'>;

const KEEP_THE_FILE = {
  files: {
    ignore: IGNORE_NOTHING,
    ignoreDotFiles: NO_DOT_FILES,
    ignoreCacheDirs: false,
    maxFileSize: ANY_SIZE,
    oneFileSystem: false,
  },
  errorHandling: { ignoreFileErrors: false, ignoreDirectoryErrors: false, ignoreUnknownTypes: false },
} satisfies Partial<SourcePolicy>;

function orderRules(rules: string[]): string[] {
  if (rules.length === 0) return IGNORE_NOTHING;
  // Where the order is of no account, they are put as `policy set` leaves them, so that they compare equal.
  return rules.some((rule) => rule.startsWith('!')) ? rules : [...new Set(rules)].sort();
}

function extensions(patterns: string[]): string[] {
  return [...new Set(patterns.map((pattern) => extensionOf(pattern) ?? pattern))].sort();
}

function sourcePolicy(settings: BackupSettings): SourcePolicy {
  const { compression, files, errorHandling, upload } = settings;
  const fromFields: Policy = {
    ...KEEP_EVERYTHING,
    // A backup with --override-source sets this itself.
    scheduling: { manual: true },
    files: { ignore: files?.ignoreRules ?? DEFAULT_IGNORE_RULES, ignoreCacheDirs: files?.ignoreCacheDirs },
    compression: { compressorName: compressorOf(settings), neverCompress: compression?.neverCompress },
    errorHandling: {
      ignoreFileErrors: errorHandling?.ignoreFileErrors,
      ignoreDirectoryErrors: errorHandling?.ignoreDirErrors,
      ignoreUnknownTypes: errorHandling?.ignoreUnknownTypes,
    },
    upload: { maxParallelFileReads: upload?.maxParallelFileReads },
    logging: LOGGING,
  };
  // A zero is kopia's own word for "not set", or would silence the log that the counts come from.
  const extra = parseExtraArgs(settings).flatMap(({ setting }) => (setting && setting.value !== 0 ? setting : []));
  return v.parse(SourcePolicy, extra.reduce(withSetting, fromFields));
}

/** An import takes any name for a compressor, and then compresses nothing. */
function compressorOf({ compression }: BackupSettings): string | undefined {
  const name = compression?.compressor;
  if (!name || name === 'inherit') return undefined;
  if (COMPRESSORS.includes(name)) return name;
  const message = `kopia has no compressor ${quote(name)}. Set compression.compressor to one of ${COMPRESSORS.join(', ')}.`;
  throw new MoverError('InvalidSpec', message, { op: 'policy import' });
}

function withSetting(policy: Policy, setting: Setting): Policy {
  const [key = '', ...field] = setting.field;
  const { value, adds } = setting;
  if (field.length > 0)
    return { ...policy, [key]: withSetting(v.parse(Policy, policy[key] ?? {}), { ...setting, field }) };
  return { ...policy, [key]: adds ? [...v.parse(Patterns, policy[key]), value] : value };
}

/** Makes the policies of one source say what the settings say. It writes only on a change: each write adds blobs. */
export async function applyPolicy(kopia: Kopia, order: OrderOf<'backup'>): Promise<Limits> {
  const { identity, settings, mountPath } = order;
  const forSource = sourcePolicy(settings);
  if (order.everything) forSource.files.ignoreDotFiles = NO_DOT_FILES;
  // A rule that matched a stream's name would give an empty snapshot, and exit 0.
  if (order.stream) Object.assign(forSource, KEEP_THE_FILE);
  const stored = await exportPolicies(kopia);
  const source = formatIdentity(identity);
  const user = formatIdentity({ ...identity, sourcePath: undefined });
  const wanted: Policies = {
    [source]: forSource,
    [user]: {
      ...stored[user],
      retention: retention(FOREVER),
      upload: { maxParallelSnapshots: settings.upload?.maxParallelSnapshots },
    },
  };
  // A policy for a path below the source rules that folder in place of ours. It keeps what does not choose files, since
  // another source may need its retention. Our ignore rules reach down by themselves.
  const { files, errorHandling, logging } = forSource;
  const below = source.endsWith('/') ? source : `${source}/`;
  for (const [target, policy] of Object.entries(stored)) {
    if (target === source || !target.startsWith(below)) continue;
    const applies = await lstat(path.join(mountPath, target.slice(below.length))).catch(() => undefined);
    if (applies) wanted[target] = { ...policy, files: { ...files, ignore: [] }, errorHandling, logging };
  }
  const changed = Object.entries(wanted).filter(([target, policy]) => !samePolicy(stored[target], policy));
  if (changed.length > 0) await importPolicies(kopia, Object.fromEntries(changed));
  return files;
}

export function exportPolicies(kopia: Kopia): Promise<Policies> {
  return kopia.json({ args: ['policy', 'export'] }, v.record(v.string(), Policy));
}

/** Each replaces the whole policy of its target. */
export async function importPolicies(kopia: Kopia, policies: Policies): Promise<void> {
  await kopia.run({ args: ['policy', 'import'], stdin: JSON.stringify(policies) });
}

export function samePolicy(a: Policy | undefined, b: Policy): boolean {
  return isDeepStrictEqual(withoutBlanks(a), withoutBlanks(b));
}

/** kopia prints the sections that are not set as `{}`, and leaves out empty lists. */
function withoutBlanks(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value)
    .map(([key, inner]) => [key, withoutBlanks(inner)])
    .filter(([, inner]) => inner !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
