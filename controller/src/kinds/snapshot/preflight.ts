// The policy's own conditions for starting a backup, as CEL over what is known of the repository.

import { type CelVariables, celBudget, evaluateCel } from '@kopiur/shared/cel';
import { preflightScope } from '@kopiur/shared/cel-scopes';
import { parseDuration } from '@kopiur/shared/duration';
import { believable, liesAhead } from '@kopiur/shared/future';
import { derivedFrom } from '@kopiur/shared/remember';
import { keyOfRepository, repositoryKey } from '@kopiur/shared/repository-key';
import { failed } from '../../flows/undo/ending.ts';
import type { AnyRepository, Maintenance, Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { conditionOf, type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { perRound, timestamp } from '../../pass/round.ts';
import type { Recipe } from './recipe.ts';

export async function checkPreflight(
  draft: Draft<Snapshot>,
  { policy, repository }: Recipe,
): Promise<Outcome | undefined> {
  const { round, status } = draft;
  const text = policy.spec.preflight && (await unmetCheck(round, policy)(repository));
  if (!text) {
    status.preflightSince = undefined;
    return undefined;
  }
  status.preflightSince = believable(status.preflightSince, round.now) ?? timestamp(round.now);
  const seconds = parseDuration(policy.spec.preflight?.timeout ?? '10m') ?? 0;
  const overdue = seconds > 0 && round.now >= Date.parse(status.preflightSince) + seconds * 1000;
  return overdue ? failed('PreflightFailed', text) : waiting('PreflightFailed', text, { event: 'Warning' });
}

/** The answer is the same for each of a policy's Snapshots in a repository, and a slot may have hundreds. */
const unmetCheck = perRound((round, policy: SnapshotPolicy) =>
  derivedFrom(async (repository: AnyRepository): Promise<string | undefined> => {
    const variables = preflightVariables(repository, round.view.all('Maintenance'), round.now);
    // Checks that are too long to be admitted today still run.
    const budget = { ...celBudget(), tokens: Infinity };
    for (const { name, expr, message } of policy.spec.preflight?.checks ?? []) {
      const result = await evaluateCel(expr, variables, 'bool', budget);
      if ('value' in result && result.value) continue;
      const why = 'problem' in result ? result.problem : message || `${expr} is false`;
      return `preflight check "${name}" not satisfied: ${why}`;
    }
    return undefined;
  }),
);

export function preflightVariables(
  repository: AnyRepository,
  maintenances: readonly Maintenance[],
  now: number,
): CelVariables {
  const { phase = 'Pending', storageStats, health, lastReverifyAt } = repository.status ?? {};
  const age = (time: string | undefined): number | undefined => {
    const then = Date.parse(time ?? '');
    return Number.isNaN(then) || liesAhead(then, now) ? undefined : Math.max(0, Math.floor((now - then) / 1000));
  };
  const key = keyOfRepository(repository);
  // lastRunAt is set by every real run, manual ones too, and not by one that yielded.
  const maintenanceAges = maintenances
    .filter(({ metadata, spec }) => repositoryKey(spec.repository, metadata.namespace) === key)
    .flatMap(({ status }) => [age(status?.quick?.lastRunAt) ?? [], age(status?.full?.lastRunAt) ?? []].flat());
  const probed = repository.spec.health?.probe?.enabled !== false;
  return preflightScope({
    phase,
    backendReachable: !probed || conditionOf(repository, 'BackendReachable')?.status !== 'False',
    snapshotCount: storageStats?.snapshotCount,
    indexBlobCount: storageStats?.indexBlobCount,
    sizeBytes: storageStats?.totalSizeBytes,
    lastHealthyAge: age(health?.lastHealthyAt),
    lastReverifyAge: age(lastReverifyAt),
    maintenanceAge: maintenanceAges.length > 0 ? Math.min(...maintenanceAges) : undefined,
  });
}
