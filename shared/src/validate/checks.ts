// Rules for a policy's verification and preflight checks.

import type { SnapshotPolicy, SnapshotPolicySpec } from '../api/index.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { derivedFrom } from '../base/remember.ts';
import { preflightScope, successScope } from '../domain/cel-scopes.ts';
import { celBudget, checkCel, isSpent } from '../grammar/cel.ts';
import { type Review, refuse, refuseIf } from './rule.ts';
import { sameJson } from './same-json.ts';
import { cronAndZone, jitterMax, jitterSyntax } from './schedules.ts';
import { atLeast, COUNT_ADVICE, duration, expression, parallelism, repeatedAt } from './values.ts';

const VERIFICATION = Path.spec.key('verification');
const PREFLIGHT = Path.spec.key('preflight');
const CHECKS = PREFLIGHT.key('checks');
const MAX_CHECKS = 50;
const TIERS = ['quick', 'deep'] as const;
const SUCCESS_EXPR = VERIFICATION.key('successExpr');

const VERIFIED = { id: 'k0', files: 1, bytes: 1 };
/** Has the variables of both tiers, so that it stops no stored policy. */
const SUCCESS_TRIAL = { ...successScope('quick', VERIFIED), restored: successScope('deep', VERIFIED).restored };

const PREFLIGHT_TRIAL = preflightScope({
  phase: 'Ready',
  backendReachable: true,
  snapshotCount: 1,
  indexBlobCount: 1,
  sizeBytes: 1,
  lastHealthyAge: 1,
  lastReverifyAge: 1,
  maintenanceAge: 1,
});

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
    ...(await expression('success-expr', block.successExpr, SUCCESS_TRIAL, 'bool', SUCCESS_EXPR)),
  ];
}

/** Tries `successExpr` as each tier would run it. What is stored already may stay, or its policy could not be edited. */
export async function successExprOfTiers({ object, old }: Review<SnapshotPolicy>): Promise<Finding[]> {
  const [block, stored] = [object.spec.verification, old?.spec.verification];
  if (block?.successExpr === undefined) return [];
  for (const tier of TIERS) {
    if (!block[tier] || (stored?.[tier] && stored.successExpr === block.successExpr)) continue;
    const problem = await checkCel(block.successExpr, successScope(tier, VERIFIED), 'bool', { hasEveryKey: true });
    const fix = "Correct the name. Only a deep run has restored.*, so write tier == 'quick' || before a use of it.";
    if (problem) return refuse('success-expr', SUCCESS_EXPR, `cannot work in a ${tier} run: ${problem}. ${fix}`);
  }
  return [];
}

export function verificationJitter({ verification: block }: SnapshotPolicySpec): Finding[] {
  return block ? TIERS.flatMap((tier) => jitterMax(block[tier]?.schedule, VERIFICATION.key(tier, 'schedule'))) : [];
}

export async function preflight({ preflight: block }: SnapshotPolicySpec): Promise<Finding[]> {
  if (!block) return [];
  // The schema has refused a longer list, and each entry costs a run.
  const checks = (block.checks ?? []).slice(0, MAX_CHECKS);
  const names = checks.map(({ name }) => name.trim());
  return [
    ...duration('preflight', block.timeout, PREFLIGHT.key('timeout')),
    ...names.flatMap((name, index) =>
      refuseIf(
        name === '',
        'preflight',
        CHECKS.index(index).key('name'),
        'is blank, and status reports a check by name. Name it.',
      ),
    ),
    ...repeatedAt(names).flatMap((index) =>
      refuse(
        'preflight',
        CHECKS.index(index).key('name'),
        'is taken by an earlier check, and status reports by name. Rename it.',
      ),
    ),
    ...(await tryChecks(block)).findings,
  ];
}

/** Tries the checks until their budget is spent. The rest are not even parsed. */
const tryChecks = derivedFrom(async ({ checks = [] }: NonNullable<SnapshotPolicySpec['preflight']>) => {
  const budget = celBudget();
  const findings: Finding[] = [];
  for (const [index, { expr }] of checks.slice(0, MAX_CHECKS).entries()) {
    const found = await expression('preflight', expr, PREFLIGHT_TRIAL, 'bool', CHECKS.index(index).key('expr'), budget);
    if (isSpent(budget) && index > 0) return { findings, spentAt: index };
    findings.push(...found);
  }
  return { findings };
});

/** Checks that are stored already may stay, or their policy could not be edited. */
export async function preflightBudget({ object, old }: Review<SnapshotPolicy>): Promise<Finding[]> {
  const block = object.spec.preflight;
  if (!block || sameJson(block.checks, old?.spec.preflight?.checks)) return [];
  const { spentAt } = await tryChecks(block);
  const message = `are too long or too costly together: their budget ends at the one with index ${spentAt}. Shorten or remove some.`;
  return refuseIf(spentAt, 'preflight', CHECKS, message);
}
