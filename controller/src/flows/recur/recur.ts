// The one way to recur on a cron: follow the run that is under way, then start the next if one is due.

import { cap } from '@kopiur/shared/hash';
import type { Operation } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { awaitSlot, leaveQueue, poolLabel } from '../../jobs/gate/slots.ts';
import { launchJob } from '../../jobs/run/launch.ts';
import { observeJob } from '../../jobs/run/observe.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { isOutcome } from '../../pass/steps.ts';
import { dueSlot, pinSlots } from './due.ts';
import { followRun, jobRunning } from './follow.ts';
import { type Ledger, ledgerNote, type Run } from './ledger.ts';
import { answerRequest, openRequest, showPending } from './manual.ts';
import type { Series, Standing } from './series.ts';

/**
 * Takes a series one step on. The caller turns the standing into its own status and conditions.
 *
 * @example
 * const { outcome } = await recur({ draft, op: 'maintain', tiers, prepare, record, ... });
 * draft.conclude(outcome ?? ready('Idle', 'Nothing is due.'));
 */
export async function recur<Op extends Operation, Name extends string>(series: Series<Op, Name>): Promise<Standing> {
  const { draft, hold } = series;
  const ledger = draft.recall(ledgerNote(series.key)) ?? { pins: {}, setbacks: {} };
  const running = await followRun(series, ledger);
  // A hold may be a spec that does not pass, whose cron cannot be read.
  if (!hold) ledger.pins = await pinSlots(series, ledger.pins);

  const asked = openRequest(series);
  const [refusal, request] = isOutcome(asked) ? [asked, undefined] : [undefined, asked];
  const mayStart = !running && !hold && !draft.object.metadata.deletionTimestamp;
  const due = mayStart ? (request ?? dueSlot(series, ledger)) : undefined;
  const obstacle = due && (await startRun(series, ledger, due));
  if (!due) leaveQueue(draft);

  const started = obstacle ? undefined : due;
  const pending = started ? undefined : request;
  showPending(series, pending);
  draft.remember(ledgerNote(series.key), ledger);
  const failure = failureOf(series, ledger);
  const states = [
    ['running', running ?? (started && jobRunning(started.job))],
    ['held', hold ?? obstacle],
    ['failed', failure],
    ['refused', refusal],
  ] as const;
  const [state, outcome] = states.find(([, each]) => each) ?? (['idle', undefined] as const);
  const tiers = series.tiers.map(({ name }) => [
    name,
    { nextAt: ledger.pins[name]?.at, consecutiveFailures: ledger.setbacks[name]?.count ?? 0 },
  ]);
  return { state, outcome, failure, requestPending: pending !== undefined, tiers: Object.fromEntries(tiers) };
}

/** Creates the run's Job, or says what holds it. */
async function startRun<Op extends Operation>(
  series: Series<Op>,
  ledger: Ledger,
  run: Run,
): Promise<Outcome | undefined> {
  const { draft, pool } = series;
  const { object: owner, namespace } = draft;
  const launch = (await freeName(series, run.job)) ?? (await series.prepare(run.tier));
  if (isOutcome(launch)) {
    leaveQueue(draft);
    return launch;
  }
  const queued = pool && awaitSlot(draft, pool);
  if (queued) return queued;
  ledger.run = { ...run, generation: owner.metadata.generation };
  draft.remember(ledgerNote(series.key), structuredClone(ledger));
  const own = { [labels.appComponent]: series.component, [series.ownerLabel]: cap(owner.metadata.name) };
  launchJob(draft, {
    ...launch,
    name: run.job,
    namespace,
    owner,
    labels: { ...launch.labels, ...own, ...(pool && poolLabel(pool)) },
    annotations: { ...launch.annotations, [annotations.series]: series.key },
  });
  leaveQueue(draft);
  answerRequest(series, run, 'Running');
  return undefined;
}

/** A retry has the name of the Job that failed, which has to go first. */
async function freeName<Op extends Operation>({ draft, op }: Series<Op>, name: string): Promise<Outcome | undefined> {
  const seen = await observeJob(draft, { op, name, namespace: draft.namespace, owner: draft.object });
  if (seen.stage === 'absent') return undefined;
  // Its TTL may have been set in this very round, so the version that was read is no precondition.
  if (seen.stage === 'ended')
    draft.delete({ ...seen.job, metadata: { ...seen.job.metadata, resourceVersion: undefined } });
  return waiting('WaitingForEarlierJob', `The run starts once the earlier Job ${name} is gone.`);
}

/** Its Event was sent when the run ended. */
function failureOf<Op extends Operation>({ tiers }: Series<Op>, ledger: Ledger): Outcome | undefined {
  const setback = tiers.map(({ name }) => ledger.setbacks[name]).find(Boolean) ?? ledger.manualSetback;
  return setback && stalled(setback.reason, setback.message, { event: undefined });
}
