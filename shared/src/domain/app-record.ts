// What a backup records of its app, so that `kopiur recover` can write the manifests again from the repository alone.

import * as v from 'valibot';
import { SnapshotPolicySpec, SnapshotScheduleSpec } from '../api/index.ts';
import { ACCESS_MODES } from '../api/kubernetes.ts';
import { isRecord } from '../base/record.ts';
import { byteLength } from '../base/text.ts';
import { parseQuantity } from '../grammar/quantity.ts';
import { parseExtraArgs } from './kopia-args.ts';

/** Every manifest holds it twice, and kopia loads them all for each command. */
const MAX_RECORD_BYTES = 16 * 1024;
const MAX_SCHEDULES = 8;

interface Allowed {
  [field: string]: true | Allowed;
}

const all = (...fields: string[]): Allowed => Object.fromEntries(fields.map((field) => [field, true]));

/** Fields that can hold no secret and run nothing. A new field stays out until it is listed here. */
const RECORDED: Allowed = {
  sources: all(
    'pvc',
    'pvcSelector',
    'nfs',
    'sourcePathOverride',
    'sourcePathStrategy',
    'readOnly',
    'acknowledgeLiveMutation',
  ),
  ...all('copyMethod', 'volumeSnapshotClassName', 'groupBy', 'staging', 'mover', 'credentialProjection'),
  ...all('retention', 'collapseGuard', 'defaultDeletionPolicy', 'deletion', 'adoption', 'preflight'),
  ...all('compression', 'files', 'errorHandling', 'upload', 'extraArgs', 'kopiaArgs'),
  verification: {
    ...all('quick', 'verifyFilesPercent', 'successExpr'),
    deep: all('schedule', 'capacity', 'storageClassName', 'parallel'),
  },
};

/** Nobody misses these: the backup itself says where it is and under which name. */
const IMPLIED = ['repository', 'identity', 'suspend'];

const LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const Name = v.pipe(v.string(), v.regex(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/));

const Claim = v.object({
  name: Name,
  size: v.pipe(
    v.string(),
    v.check((size) => (parseQuantity(size) ?? 0) > 0),
  ),
  /** Empty for a volume that was made by hand. */
  storageClassName: v.optional(v.union([v.literal(''), Name])),
  accessModes: v.pipe(v.array(v.picklist(ACCESS_MODES)), v.minLength(1)),
  volumeMode: v.optional(v.literal('Block')),
  /** Only those that a `pvcSelector` of the policy asks about. */
  labels: v.optional(v.record(v.pipe(v.string(), v.regex(/^[\w./-]+$/)), v.pipe(v.string(), v.regex(/^[\w.-]*$/)))),
});
export type RecordedClaim = v.InferOutput<typeof Claim>;

const Policy = v.pipe(
  SnapshotPolicySpec,
  v.check(({ sources = [] }) => sources.every(({ pvc }) => !pvc || v.is(Name, pvc.name))),
);

const AppRecord = v.object({
  schema: v.literal(1),
  namespace: v.pipe(v.string(), v.regex(LABEL)),
  /** The policy's. */
  name: v.pipe(Name, v.maxLength(63)),
  /** Absent if it was too large. */
  policy: v.optional(
    v.pipe(
      v.unknown(),
      v.transform((spec): unknown => pick(spec, RECORDED)),
      Policy,
    ),
  ),
  /** The fields of the policy that were set, and are not recorded. */
  omitted: v.optional(v.array(v.pipe(v.string(), v.regex(/^[\w.]{1,64}$/))), []),
  schedules: v.optional(
    v.pipe(v.array(v.object({ name: Name, spec: SnapshotScheduleSpec })), v.maxLength(MAX_SCHEDULES)),
    [],
  ),
  /** Absent for an NFS source. */
  claim: v.optional(Claim),
});
export type AppRecord = v.InferOutput<typeof AppRecord>;

interface App {
  policy: { metadata: { name: string; namespace: string }; spec: SnapshotPolicySpec };
  /** Those that run the policy. */
  schedules: readonly { metadata: { name: string }; spec: SnapshotScheduleSpec }[];
  claim: (Omit<RecordedClaim, 'size' | 'accessModes'> & { size?: string; accessModes?: string[] }) | undefined;
}

/** The text of the record. The same app always gives the same text. */
export function writeAppRecord({ policy: { metadata, spec }, schedules, claim }: App): string {
  const { name, namespace } = metadata;
  // A list that was stored before flags were checked may hold anything.
  const isSuspect = parseExtraArgs({ ...spec, kopiaArgs: undefined }).some(({ refusal }) => refusal);
  const omitted = new Set(isSuspect ? ['extraArgs'] : []);
  const policy = pick(isSuspect ? { ...spec, extraArgs: undefined } : spec, RECORDED, omitted);
  const small = {
    schema: 1,
    namespace,
    name,
    claim: claim && { ...claim, labels: selectedLabels(spec, claim.labels) },
  };
  const whole = JSON.stringify({
    ...small,
    policy,
    omitted: [...omitted].filter((field) => !IMPLIED.includes(field)),
    schedules: schedules
      .toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name))
      .slice(0, MAX_SCHEDULES)
      .map((each) => ({ name: each.metadata.name, spec: each.spec })),
  });
  return byteLength(whole) <= MAX_RECORD_BYTES ? whole : JSON.stringify(small);
}

/** Anyone who can write to the repository can write a record, so one that is odd in any way counts as none. */
export function readAppRecord(text: string | undefined): AppRecord | undefined {
  if (text === undefined || byteLength(text) > MAX_RECORD_BYTES) return undefined;
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), AppRecord), text);
  return parsed.success ? parsed.output : undefined;
}

/** A copy with only the allowed fields. It adds the names of the others to `omitted`. */
function pick(value: unknown, allowed: Allowed, omitted = new Set<string>(), at = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => (isRecord(item) ? pick(item, allowed, omitted, at) : null));
  if (!isRecord(value)) return value;
  const kept: Record<string, unknown> = {};
  for (const [field, inner] of Object.entries(value).filter(([, each]) => each !== undefined)) {
    const rule = Object.hasOwn(allowed, field) ? allowed[field] : undefined;
    if (rule === undefined) omitted.add(at + field);
    else kept[field] = rule === true ? inner : pick(inner, rule, omitted, `${at}${field}.`);
  }
  return kept;
}

function selectedLabels(
  { sources = [] }: SnapshotPolicySpec,
  labels: RecordedClaim['labels'] = {},
): object | undefined {
  const keys = sources.flatMap(({ pvcSelector }) => [
    ...Object.keys(pvcSelector?.labelSelector?.matchLabels ?? {}),
    ...(pvcSelector?.labelSelector?.matchExpressions ?? []).map(({ key }) => key),
  ]);
  const selected = Object.entries(labels).filter(([key]) => keys.includes(key));
  return selected.length > 0 ? Object.fromEntries(selected) : undefined;
}
