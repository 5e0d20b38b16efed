// kopia's own policies. After each backup it erases what their retention does not cover, and no flag stops that.

import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_IGNORE_RULES } from '@kopiur/shared/api';
import { formatIdentity } from '@kopiur/shared/identity';
import type { BackupSettings } from '@kopiur/shared/mover/backup';
import type { FullIdentity } from '@kopiur/shared/mover/stored';
import * as v from 'valibot';
import type { Kopia } from './client.ts';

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
const KEEP_EVERYTHING_FLAGS = [
  `--keep-latest=${FOREVER}`,
  ...PERIODS.map((period) => `--keep-${period.toLowerCase()}=0`),
  '--ignore-identical-snapshots=false',
];

/** An empty list would inherit the global rules, so "ignore nothing" is a rule that no entry can match. */
const IGNORE_NOTHING = ['/..'];

const Policy = v.record(v.string(), v.unknown());
export type Policy = v.InferOutput<typeof Policy>;
export type Policies = Record<string, Policy>;

function ignoreRules({ files }: BackupSettings): string[] {
  const rules = files?.ignoreRules ?? DEFAULT_IGNORE_RULES;
  if (rules.length === 0) return IGNORE_NOTHING;
  // Where the order is of no account, they are put as `policy set` leaves them, so that they compare equal.
  return hasException(rules) ? rules : [...new Set(rules)].sort();
}

function hasException(rules: readonly string[]): boolean {
  return rules.some((rule) => rule.startsWith('!'));
}

export function sourcePolicy(settings: BackupSettings): Policy {
  const { compression, files, errorHandling, upload } = settings;
  return {
    ...KEEP_EVERYTHING,
    // A backup with --override-source sets this itself.
    scheduling: { manual: true },
    files: { ignore: ignoreRules(settings), ignoreCacheDirs: files?.ignoreCacheDirs ?? false },
    compression: { compressorName: compression?.compressor || undefined, neverCompress: compression?.neverCompress },
    errorHandling: {
      ignoreFileErrors: errorHandling?.ignoreFileErrors,
      ignoreDirectoryErrors: errorHandling?.ignoreDirErrors,
      ignoreUnknownTypes: errorHandling?.ignoreUnknownTypes,
    },
    upload: { maxParallelFileReads: upload?.maxParallelFileReads },
  };
}

/** Makes the policies of one source say what the settings say. It writes only on a change: each write adds blobs. */
export async function applyPolicy(kopia: Kopia, identity: FullIdentity, settings: BackupSettings): Promise<void> {
  const stored = await exportPolicies(kopia);
  const source = formatIdentity(identity);
  const user = formatIdentity({ ...identity, sourcePath: undefined });
  const forSource = sourcePolicy(settings);
  const forUser = {
    ...stored[user],
    retention: retention(FOREVER),
    upload: { maxParallelSnapshots: settings.upload?.maxParallelSnapshots },
  };
  const { extraArgs = [], compression } = settings;
  if (extraArgs.length === 0 && samePolicy(stored[source], forSource) && samePolicy(stored[user], forUser)) return;

  // An import takes any name for a compressor, and then compresses nothing. `policy set` checks it.
  const withoutCompressor = { ...forSource, compression: { neverCompress: compression?.neverCompress } };
  await importPolicies(kopia, { [user]: forUser, [source]: withoutCompressor });
  const flags = [...(compression?.compressor ? [`--compression=${compression.compressor}`] : []), ...extraArgs];
  if (flags.length === 0) return;
  // kopia refuses a flag that comes twice, so extraArgs cannot bring its retention back.
  await kopia.run({ args: ['policy', 'set', ...KEEP_EVERYTHING_FLAGS, ...flags, '--', source] });
  await restoreRuleOrder(kopia, source, ignoreRules(settings));
}

const Files = v.looseObject({ ignore: v.optional(v.array(v.string()), []) });

/** Any `policy set` sorts the ignore rules, and a `!` rule that comes first no longer saves its files. */
async function restoreRuleOrder(kopia: Kopia, source: string, wanted: string[]): Promise<void> {
  if (!hasException(wanted)) return;
  const policy = (await exportPolicies(kopia))[source];
  const files = v.parse(Files, policy?.files ?? {});
  const added = files.ignore.filter((rule) => !wanted.includes(rule));
  const ignore = [...wanted.filter((rule) => files.ignore.includes(rule)), ...added];
  if (isDeepStrictEqual(ignore, files.ignore)) return;
  await importPolicies(kopia, { [source]: { ...policy, files: { ...files, ignore } } });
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
