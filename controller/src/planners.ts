import { planWebhookCertificate } from './certificate/plan.ts';
import { planDeleteBatches } from './deletion/batches.ts';
import { planProjectedSecrets } from './jobs/projection.ts';
import { planClaimRelease } from './jobs/release-claims.ts';
import { planMaintenance } from './maintenance/plan.ts';
import { planUnreadable } from './pass/faults.ts';
import type { Planner } from './pass/planner.ts';
import { planPolicies } from './policy/plan.ts';
import { planMigrations } from './replication/migration.ts';
import { planMirrors } from './replication/mirror.ts';
import { planRepositories } from './repository/plan.ts';
import { planRestores } from './restore/plan.ts';
import { planResolveJobs } from './restore/resolver.ts';
import { planSchedules } from './schedule/plan.ts';
import { planHookJobs } from './snapshot/hooks/sweep.ts';
import { planSnapshots } from './snapshot/planner.ts';
import { planVolumeReturn } from './volumes/binding.ts';

/** Everything that a pass plans. All planners see the same view, so their order does not matter. */
export const planners: readonly Planner[] = [
  planUnreadable,
  planProjectedSecrets,
  planWebhookCertificate,
  planRepositories,
  planMaintenance,
  planPolicies,
  planSchedules,
  planSnapshots,
  planHookJobs,
  planDeleteBatches,
  planRestores,
  planResolveJobs,
  planClaimRelease,
  planVolumeReturn,
  planMirrors,
  planMigrations,
];
