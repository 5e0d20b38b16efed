// Rules for the settings of mover pods.
import { variantOf } from '../api/build.ts';
import type { FailurePolicy, MigrateThrottle, MoverDefaults, MoverSpec, ResourceRequirements } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { quantityExceeds } from '../grammar/quantity.ts';
import { labels } from '../kube/names.ts';
import { GROUP } from '../kube/resources.ts';
import { cacheBudget } from './cache.ts';
import { refuse, refuseIf, warn } from './rule.ts';
import { atLeast, parallelism, RATE_ADVICE } from './values.ts';

export const MOVER = Path.spec.key('mover');

export function resources(block: ResourceRequirements | undefined, at: Path): Finding[] {
  if (!block) return [];
  const message = "has no effect: the operator's pods have no resourceClaims to name. Remove it.";
  return [
    ...requestsWithinLimits(block, at),
    ...(block.claims?.length ? warn('warn-no-effect', at.key('claims'), message) : []),
  ];
}

function requestsWithinLimits(block: ResourceRequirements, at: Path): Finding[] {
  const limits = new Map(Object.entries(block.limits ?? {}));
  return Object.entries(block.requests ?? {})
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([name, request]) => {
      const limit = limits.get(name);
      if (limit === undefined || !quantityExceeds(request, limit)) return [];
      const problem = `${quote(String(request))} is above the limit of ${quote(String(limit))}`;
      const message = `${problem}, so no pod could be created. Lower the request, or raise the limit.`;
      return refuse('resources', at.key('requests', name), message);
    });
}

export function failurePolicy(policy: FailurePolicy | undefined, at: Path = Path.spec.key('failurePolicy')): Finding[] {
  if (!policy) return [];
  const deadlines = 'the run would be over before it began. Raise it, or remove it for the default.';
  return [
    ...atLeast('failure-policy', 1, policy, ['activeDeadlineSeconds', 'podStartupDeadlineSeconds'], at, deadlines),
    ...atLeast('failure-policy', 0, policy, ['backoffLimit'], at, 'it counts retries. For none, write 0.'),
  ];
}

type Inheritance = 'workloadSelector' | 'pvcConsumer' | 'snapshot';

/** Where each sort of run can take its security context from. */
const INHERITANCE = {
  'a backup': ['workloadSelector', 'pvcConsumer'],
  'a restore': ['workloadSelector', 'snapshot'],
  'a populator': ['snapshot'],
  maintenance: ['workloadSelector'],
  'a replication': [],
} satisfies Record<string, Inheritance[]>;

function moverInherit(block: MoverSpec | undefined, run: keyof typeof INHERITANCE): Finding[] {
  if (!block?.inheritSecurityContextFrom) return [];
  const { type } = variantOf(block.inheritSecurityContextFrom);
  const permitted: Inheritance[] = INHERITANCE[run];
  const fix = permitted.length > 0 ? `Use ${permitted.join(' or ')}, or set` : 'Remove it, and if need be set';
  const message = `${run} has no ${type} to inherit from. ${fix} mover.securityContext.`;
  return refuseIf(!permitted.includes(type), 'mover-inherit', MOVER.key('inheritSecurityContextFrom'), message);
}

/** The shared rules for `spec.mover`. */
export function mover(block: MoverSpec | undefined, run: keyof typeof INHERITANCE): Finding[] {
  if (!block) return [];
  return [
    ...resources(block.resources, MOVER.key('resources')),
    ...moverInherit(block, run),
    ...cacheBudget(block.cache, MOVER.key('cache')),
    ...(block.cache?.mode === 'Persistent' && run === 'a replication'
      ? warn(
          'warn-no-effect',
          MOVER.key('cache', 'mode'),
          'has no effect: a replication starts with an empty cache. Remove it.',
        )
      : []),
  ];
}

export function podMetadata(defaults: MoverDefaults | undefined, at: Path): Finding[] {
  const message = 'is reserved: the operator finds its own Jobs and pods by such keys. Use another key.';
  return (['podLabels', 'podAnnotations'] as const).flatMap((field) =>
    Object.keys(defaults?.[field] ?? {})
      .filter((key) => key.startsWith(`${GROUP}/`) || key === labels.managedBy)
      .flatMap((key) => refuse('pod-metadata', at.key(field).entry(key), message)),
  );
}

const SPEEDS = ['maxDownloadSpeedBytesPerSecond', 'maxUploadSpeedBytesPerSecond'] as const;
const KNOBS = ['uploadBytesPerSecond', 'downloadBytesPerSecond', 'readOpsPerSecond', 'writeOpsPerSecond'] as const;

type SyncTuning = { [Key in 'parallel' | (typeof SPEEDS)[number]]?: number | undefined };
type MigrateTuning = { parallel?: number | undefined; throttle?: MigrateThrottle | undefined };

export function syncTuning(sync: SyncTuning | undefined, at: Path): Finding[] {
  return [...parallelism(sync, at), ...atLeast('numeric-min', 1, sync, [...SPEEDS], at, RATE_ADVICE)];
}

export function migrateTuning(migrate: MigrateTuning | undefined, at: Path): Finding[] {
  return [
    ...parallelism(migrate, at),
    ...(['source', 'destination'] as const).flatMap((side) =>
      atLeast('throttle', 1, migrate?.throttle?.[side], [...KNOBS], at.key('throttle', side), RATE_ADVICE),
    ),
  ];
}
