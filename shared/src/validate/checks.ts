// Rules for a policy's verification and preflight checks.
import type { SnapshotPolicySpec } from '../api/index.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { type CelVariables, checkCel } from '../grammar/cel.ts';
import { type RuleId, refuse, refuseIf } from './rule.ts';
import { cronAndZone, jitterMax, jitterSyntax } from './schedules.ts';
import { atLeast, COUNT_ADVICE, duration, parallelism, repeatedAt } from './values.ts';

const VERIFICATION = Path.spec.key('verification');
const MAX_CHECKS = 50;
const TIERS = ['quick', 'deep'] as const;

const SUCCESS_TRIAL = {
  stats: { files: 1, bytes: 1, errors: 0 },
  snapshot: { id: 'k0' },
  restored: { files: 1, checksumMatches: true },
};

const PREFLIGHT_TRIAL = {
  repository: {
    phase: 'Ready',
    ready: true,
    backendReachable: true,
    snapshotCount: 1,
    snapshotCountKnown: true,
    indexBlobCount: 1,
    indexBlobCountKnown: true,
    sizeBytes: 1,
    sizeBytesKnown: true,
    lastHealthyAgeSeconds: 1,
    lastHealthyKnown: true,
    lastReverifyAgeSeconds: 1,
    lastReverifyKnown: true,
  },
  maintenance: { hasRun: true, lastSuccessAgeSeconds: 1 },
};

async function condition(rule: RuleId, source: string | undefined, trial: CelVariables, at: Path): Promise<Finding[]> {
  const problem = source !== undefined && (await checkCel(source, trial, 'bool'));
  const fix = `Write CEL that gives true or false from ${Object.keys(trial).join(', ')}.`;
  return refuseIf(problem, rule, at, `cannot work: ${problem}. ${fix}`);
}

export async function verification({ verification: block }: SnapshotPolicySpec): Promise<Finding[]> {
  if (!block) return [];
  const quick = VERIFICATION.key('quick');
  return [
    ...refuseIf(
      block.quick && !block.quick.schedule,
      'verification',
      quick.key('schedule'),
      'is missing, so the check would never run. Add schedule.cron, or remove quick.',
    ),
    ...TIERS.flatMap((tier) => [
      ...cronAndZone(block[tier]?.schedule, VERIFICATION.key(tier, 'schedule')),
      ...jitterSyntax(block[tier]?.schedule, VERIFICATION.key(tier, 'schedule')),
      ...parallelism(block[tier], VERIFICATION.key(tier)),
    ]),
    ...atLeast('numeric-min', 1, block.quick, ['fileParallelism', 'fileQueueLength'], quick, COUNT_ADVICE),
    ...(await condition('success-expr', block.successExpr, SUCCESS_TRIAL, VERIFICATION.key('successExpr'))),
  ];
}

export function verificationJitter({ verification: block }: SnapshotPolicySpec): Finding[] {
  return block ? TIERS.flatMap((tier) => jitterMax(block[tier]?.schedule, VERIFICATION.key(tier, 'schedule'))) : [];
}

export async function preflight({ preflight: block }: SnapshotPolicySpec): Promise<Finding[]> {
  if (!block) return [];
  const at = Path.spec.key('preflight');
  const field = (index: number, key: string): Path => at.key('checks').index(index).key(key);
  // The schema has refused a longer list, and each entry costs a run.
  const checks = (block.checks ?? []).slice(0, MAX_CHECKS);
  const names = checks.map(({ name }) => name.trim());
  const expressions = checks.map(({ expr }, index) =>
    condition('preflight', expr, PREFLIGHT_TRIAL, field(index, 'expr')),
  );
  return [
    ...duration('preflight', block.timeout, at.key('timeout')),
    ...names.flatMap((name, index) =>
      refuseIf(
        name === '',
        'preflight',
        field(index, 'name'),
        'is blank, and status reports a check by name. Name it.',
      ),
    ),
    ...repeatedAt(names).flatMap((index) =>
      refuse('preflight', field(index, 'name'), 'is taken by an earlier check, and status reports by name. Rename it.'),
    ),
    ...(await Promise.all(expressions)).flat(),
  ];
}
