// What a pass would conclude, for the CLI. Nothing here writes.
import type { Planner } from '../pass/planner.ts';

export { decideDeletion } from '../flows/erase/decide.ts';
export { openOnTrust, openRepository } from '../jobs/gate/access.ts';
export { requirePermitted } from '../jobs/gate/mover.ts';
export { passwordKey, secretValue } from '../jobs/gate/secrets.ts';
export { homeNamespace, mayProject } from '../jobs/gate/tenancy.ts';
export { workloads } from '../jobs/gate/workloads.ts';
export { startupObstacle } from '../jobs/run/diagnose.ts';
export { type EndedJob, follow } from '../jobs/run/follow.ts';
export { ALLOW_OVERWRITE } from '../kinds/restore/target.ts';
export { appsIn, appsOn, replicasOf, whyUnstoppable } from '../model/claims/apps.ts';
export { collapsesIn } from '../model/history/collapse.ts';
export type { KeepReason } from '../model/history/judge.ts';
export { judgeBackups, snapshotsOf } from '../model/history/policy.ts';
export { type Action, describeAction } from '../pass/actions.ts';
export { systemClock } from '../pass/clock.ts';
export { dryRun } from '../pass/pass.ts';
export { Plan } from '../pass/plan.ts';
export type { Round } from '../pass/round.ts';
export { isOutcome } from '../pass/steps.ts';
export { View } from '../pass/view.ts';

/** The planners are most of the controller, and only `plan` needs them. */
export async function loadPlanners(): Promise<readonly Planner[]> {
  return (await import('../planners.ts')).planners;
}
