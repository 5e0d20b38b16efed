import type { Plan } from '../../pass/plan.ts';
import { project } from '../gate/projection.ts';
import { buildJob, type JobRequest } from '../pod/build.ts';

/** Copies the Secrets that are projected, then creates the Job. Call it when `observeJob` says `absent`. */
export function launchJob(plan: Plan, request: JobRequest): void {
  const job = buildJob(plan.round.settings, request);
  for (const copy of (request.access ?? []).flatMap(({ copies }) => copies)) project(plan, copy);
  plan.create(job);
}
