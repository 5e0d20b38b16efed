import { planDeleteBatches } from './flows/erase/batches.ts';
import { planHookJobs } from './flows/hooks/sweep.ts';
import { planRelays } from './flows/stream/relay.ts';
import { planProjectedSecrets } from './jobs/gate/projection.ts';
import { planClaimRelease, planThrowawayVolumes } from './jobs/run/release-claims.ts';
import { planStuckJobs } from './jobs/run/stuck.ts';
import { planSuspectCaches } from './jobs/run/suspect-caches.ts';
import { planWebhookCertificate } from './kinds/certificate/plan.ts';
import { planMaintenance } from './kinds/maintenance/plan.ts';
import { planReleasedFinalizers } from './kinds/pass/finalizers.ts';
import { planPolicies } from './kinds/policy/plan.ts';
import { planMigrations } from './kinds/replication/migration.ts';
import { planMirrors } from './kinds/replication/mirror.ts';
import { planRepositories } from './kinds/repository/plan.ts';
import { planRestores } from './kinds/restore/plan.ts';
import { planResolveJobs } from './kinds/restore/resolver.ts';
import { planSchedules } from './kinds/schedule/plan.ts';
import { planSessions } from './kinds/session/plan.ts';
import { planSnapshots } from './kinds/snapshot/planner.ts';
import { planNotices } from './notify/plan.ts';
import { planUnreadable } from './pass/faults.ts';
import type { Planner } from './pass/planner.ts';
import { planAbandonedClaims } from './volumes/abandoned.ts';
import { planVolumeReturn } from './volumes/binding.ts';

/** Everything that a pass plans. All planners see the same view, so their order does not matter. */
export const planners: readonly Planner[] = [
  planUnreadable,
  planReleasedFinalizers,
  planProjectedSecrets,
  planSessions,
  planWebhookCertificate,
  planRepositories,
  planMaintenance,
  planPolicies,
  planSchedules,
  planSnapshots,
  planHookJobs,
  planRelays,
  planDeleteBatches,
  planRestores,
  planResolveJobs,
  planStuckJobs,
  planClaimRelease,
  planThrowawayVolumes,
  planSuspectCaches,
  planVolumeReturn,
  planAbandonedClaims,
  planMirrors,
  planMigrations,
  planNotices,
];
