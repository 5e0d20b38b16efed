// One Job lists a repository for all the fills that wait on it.

import type { Failure } from '@kopiur/shared/api';
import { capJob, h8 } from '@kopiur/shared/hash';
import { failedAtConnect } from '@kopiur/shared/mover/failure';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Question } from '@kopiur/shared/mover/resolve';
import { labels } from '@kopiur/shared/names';
import { keyOfRepository } from '@kopiur/shared/repository-key';
import { type Asking, askingsOf } from '../../flows/requests/questions.ts';
import { requestReverify } from '../../flows/requests/reverify.ts';
import { clearBatch } from '../../jobs/gate/clear.ts';
import { requireReady } from '../../jobs/gate/ready.ts';
import { homeNamespace } from '../../jobs/gate/tenancy.ts';
import { cutToFit, followBatch, peekAtBatch } from '../../jobs/run/batch.ts';
import { orderOf, retireJob } from '../../jobs/run/follow.ts';
import { start } from '../../jobs/run/launch.ts';
import { isRetired } from '../../kube/jobs.ts';
import type { AnyRepository, Job } from '../../kube/objects.ts';
import { LAST_CONNECT } from '../../model/connect.ts';
import { recall } from '../../pass/draft.ts';
import { isOwnedBy, type Plan } from '../../pass/plan.ts';
import { type Planner, task } from '../../pass/planner.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';

const OP = 'restore-resolve';
const DEADLINE_SECONDS = 30 * 60;
/** Waiting for a snapshot makes a Job every minute, and what each found is in status. */
const MAX_TTL_SECONDS = 300;

const openJobs = perRound(({ view }) =>
  view.jobs().filter((job) => job.metadata.labels?.[labels.op] === OP && !isRetired(job)),
);

/** A Job elsewhere is a tenant's, whatever its labels say. */
function jobsOf(round: Round, repository: AnyRepository): Job[] {
  return openJobs(round).filter(
    (job) => job.metadata.namespace === homeNamespace(round, repository) && isOwnedBy(job, repository),
  );
}

const keysAsked = new WeakMap<Job, Set<string>>();

function keysOf(job: Job): Set<string> {
  const keys = keysAsked.get(job) ?? new Set(orderOf(job, 'resolve')?.questions.map(({ key }) => key));
  keysAsked.set(job, keys);
  return keys;
}

function jobAsked(round: Round, repository: AnyRepository, key: string): Job | undefined {
  return jobsOf(round, repository).find((job) => keysOf(job).has(key));
}

/** How a Job that took questions has ended. */
export interface Listed {
  job: Job;
  result: SuccessOf<'resolve'> | undefined;
  failure?: Failure | undefined;
}

/** The connect that has just made the repository Ready. What is still asked once it is retired goes to a resolve Job. */
const lastConnectOf = perRound(async (round, repository: AnyRepository): Promise<Listed | undefined> => {
  const last = recall(repository, LAST_CONNECT);
  if (requireReady(repository) || last?.generation !== repository.metadata.generation) return undefined;
  const job = round.view.jobs().find((each) => each.metadata.uid === last?.job && !isRetired(each));
  const seen = job && orderOf(job, 'bootstrap')?.questions && (await peekAtBatch(round, job, 'bootstrap'));
  return seen?.stage === 'ended' ? { job: seen.job, result: seen.result?.resolved } : undefined;
});

async function answeredAtConnect(round: Round, repository: AnyRepository, key: string): Promise<Listed | undefined> {
  const connect = await lastConnectOf(round, repository);
  return connect?.result?.answers.some((answer) => answer.key === key) ? connect : undefined;
}

/** Nothing until a Job that took the question has ended. */
export async function listedFor(round: Round, repository: AnyRepository, key: string): Promise<Listed | undefined> {
  const job = jobAsked(round, repository, key);
  if (!job) return answeredAtConnect(round, repository, key);
  const seen = await peekAtBatch(round, job, 'resolve');
  return seen.stage === 'ended' ? seen : undefined;
}

export const planResolveJobs: Planner = (round) =>
  round.view
    .repositories()
    .map((repository) =>
      task(`restores from ${keyOfRepository(repository)}`, round, (plan) => resolveFor(plan, repository)),
    );

async function resolveFor(plan: Plan, repository: AnyRepository): Promise<void> {
  const { round } = plan;
  const askings = askingsOf(round, repository);
  let running = false;
  for (const job of jobsOf(round, repository)) {
    const run = await followBatch(plan, job, 'resolve');
    running ||= run.stage !== 'ended';
    // Its answers are recorded once nobody asks its questions any more.
    if (run.stage !== 'ended' || askings.some(({ question }) => keysOf(job).has(question.key))) continue;
    retireJob(plan, job);
    if (run.failure && failedAtConnect(run.failure)) requestReverify(plan, repository);
  }
  if (running || requireReady(repository)) return;
  const unasked: Asking[] = [];
  for (const asking of askings) {
    const { key } = asking.question;
    if (!jobAsked(round, repository, key) && !(await answeredAtConnect(round, repository, key))) unasked.push(asking);
  }
  for (const { notBefore, attempt } of unasked) if (notBefore > round.now && attempt < 3) plan.recheckAt(notBefore);
  const due = unasked.flatMap(({ notBefore, question }) => (notBefore <= round.now ? question : []));
  if (due.length > 0) await startBatch(plan, repository, due);
}

async function startBatch(plan: Plan, repository: AnyRepository, due: Question[]): Promise<void> {
  const clearance = await clearBatch(plan.round, repository, 'read');
  if (isOutcome(clearance)) return;
  const questions = cutToFit(due, clearance.first);
  const name = capJob(`${repository.metadata.name}-resolve-${h8(questions.map(({ key }) => key).join())}`);
  await start(plan, { ...clearance.site, op: 'resolve', name }, () => ({
    clearance,
    labels: { [labels.op]: OP },
    order: { op: 'resolve', repository: clearance.first.connection, questions },
    maxTtlSeconds: MAX_TTL_SECONDS,
    // The fills ask again themselves, and show the cause meanwhile.
    failurePolicy: { backoffLimit: 0, activeDeadlineSeconds: DEADLINE_SECONDS },
  }));
}
