// Following a run's Job to its end, and recording how it went.

import { believable } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import type { Operation } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { type EndedJob, follow, ownJob, retireJob } from '../../jobs/run/follow.ts';
import { hasFinished, isRetired } from '../../kube/jobs.ts';
import type { Job } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { perRound, timestamp } from '../../pass/round.ts';
import { requestReverify } from '../requests/reverify.ts';
import { latest } from './due.ts';
import { type Ledger, ledgerNote, type Run } from './ledger.ts';
import { answerRequest } from './manual.ts';
import type { Series } from './series.ts';

export const jobsByOwner = perRound(({ view }) =>
  groupBy(view.jobs(), ({ metadata }) => metadata.ownerReferences?.[0]?.uid),
);

export function jobRunning(job: string): Outcome {
  return waiting('MoverJobRunning', `Job ${job} is running.`);
}

/** What is still under way. Once nothing is, the last result is in the ledger. */
export async function followRun<Op extends Operation>(
  series: Series<Op>,
  ledger: Ledger,
): Promise<Outcome | undefined> {
  const { draft, op, manual } = series;
  const { run } = ledger;
  const inherited = tendOtherJobs(series, run);
  if (inherited) return jobRunning(inherited.metadata.name);
  const seen = run && (await follow(draft, ownJob(draft, op, { name: run.job })));
  if (run && seen && seen.stage !== 'absent') {
    if (seen.stage === 'busy') return waiting('MoverJobRunning', seen.why);
    answerRequest(series, run, 'Running');
    return seen.stage === 'ended' ? closeRun(series, ledger, run, seen) : jobRunning(run.job);
  }
  // The Job was never created, or has vanished. A request reads Running only once its Job exists.
  ledger.run = undefined;
  const { phase, requestedAt, mode = '' } = manual?.status.manualRun ?? {};
  if (phase === 'Running') {
    loseRequest(series, ledger, { job: run?.job ?? '', tier: mode, requestedAt });
    series.count?.({ trigger: 'manual', outcome: 'failed' });
  }
  return undefined;
}

/** Retires those that a pass recorded just before it died, and returns one of the Rust operator's that still runs. */
function tendOtherJobs<Op extends Operation>({ draft, key, component }: Series<Op>, run?: Run): Job | undefined {
  const others = (jobsByOwner(draft.round).get(draft.object.metadata.uid) ?? []).filter(
    (job) =>
      job.metadata.labels?.[labels.appComponent] === component && job.metadata.name !== run?.job && !isRetired(job),
  );
  const seriesOf = (job: Job): string | undefined => job.metadata.annotations?.[annotations.series];
  for (const job of others) if (seriesOf(job) === key && hasFinished(job)) retireJob(draft, job);
  return others.find((job) => !hasFinished(job) && (seriesOf(job) ?? key) === key);
}

async function closeRun<Op extends Operation>(
  series: Series<Op>,
  ledger: Ledger,
  run: Run,
  { job, result, failure, cause, endedAt: jobEnd }: EndedJob<Op>,
): Promise<Outcome | undefined> {
  const { draft } = series;
  const { now } = draft.round;
  // An end that lies ahead would be no anchor, and the run would be due again at once.
  const endedAt = believable(latest(run.slot, jobEnd || undefined), now) ?? timestamp(now);
  const objection = result && (await series.record(result, { ...run, endedAt }));
  if (objection?.state === 'reconciling') return objection;
  if (result) {
    if (objection) noteFailure(series, ledger, run, objection, endedAt);
    else noteSuccess(series, ledger, run, endedAt);
  } else if (failure && cause !== 'MoverResultLost') {
    const reason = cause === 'MoverPodWedged' ? cause : series.failureReason;
    noteFailure(series, ledger, run, { reason, message: `Job ${run.job} failed. ${failure.message}` }, endedAt);
  } else if (failure && run.requestedAt === undefined) {
    noteFailure(series, ledger, run, { reason: 'MoverResultLost', message: failure.message }, endedAt);
  } else {
    loseRequest(series, ledger, run);
  }
  ledger.run = undefined;
  draft.remember(ledgerNote(series.key), structuredClone(ledger));
  const trigger = run.requestedAt === undefined ? 'cron' : 'manual';
  series.count?.({ trigger, outcome: result && !objection ? 'succeeded' : 'failed' });
  retireJob(draft, job);
  if (!result && cause !== 'MoverResultLost')
    for (const repository of series.probe ?? []) requestReverify(draft, repository);
  return undefined;
}

function noteSuccess<Op extends Operation>(series: Series<Op>, ledger: Ledger, run: Run, endedAt: string): void {
  const position = series.tiers.findIndex(({ name }) => name === run.tier);
  const covered = series.tiers[position]?.coversLesser ? series.tiers.slice(position) : [{ name: run.tier }];
  for (const { name } of covered) delete ledger.setbacks[name];
  ledger.manualSetback = undefined;
  answerRequest(series, run, 'Succeeded', endedAt);
}

function noteFailure<Op extends Operation>(
  series: Series<Op>,
  ledger: Ledger,
  run: Run,
  { reason, message }: Pick<Outcome, 'reason' | 'message'>,
  at: string,
): void {
  const { draft } = series;
  const setback = { reason, message, job: run.job, at, generation: run.generation, count: 1 };
  if (run.requestedAt !== undefined) ledger.manualSetback = setback;
  else ledger.setbacks[run.tier] = { ...setback, count: (ledger.setbacks[run.tier]?.count ?? 0) + 1 };
  answerRequest(series, run, 'Failed', at);
  draft.event('Warning', reason, message);
}

function loseRequest<Op extends Operation>(series: Series<Op>, ledger: Ledger, run: Run): void {
  const message = 'The Job of the manual run vanished before its result was read. Request another run if you need one.';
  const lost = { ...run, requestedAt: run.requestedAt ?? '' };
  noteFailure(series, ledger, lost, { reason: 'ManualRunOutcomeLost', message }, timestamp(series.draft.round.now));
}
