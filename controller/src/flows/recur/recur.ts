// The one way to recur on a cron: follow the run that is under way, then start the next if one is due.

import { cap } from '@kopiur/shared/hash';
import type { Operation } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { leaveQueue } from '../../jobs/gate/slots.ts';
import { ownJob } from '../../jobs/run/follow.ts';
import { start } from '../../jobs/run/launch.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { isOutcome } from '../../pass/steps.ts';
import { bookSlots, dueSlot } from './due.ts';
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
  if (!hold) ledger.pins = await bookSlots(series, ledger.pins);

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
  const { draft, op } = series;
  const { name, generation } = draft.object.metadata;
  // A retry has the name of the Job that failed, which has to go first.
  const progress = await start(draft, ownJob(draft, op, { name: run.job }), async () => {
    const launch = await series.prepare(run.tier, run.job);
    if (isOutcome(launch)) return launch;
    ledger.run = { ...run, generation };
    draft.remember(ledgerNote(series.key), structuredClone(ledger));
    return {
      ...launch,
      labels: { ...launch.labels, [labels.appComponent]: series.component, [series.ownerLabel]: cap(name) },
      annotations: { [annotations.series]: series.key },
    };
  });
  const hold = progress.stage === 'held' ? progress.hold : undefined;
  leaveQueue(draft, hold);
  if (progress.stage !== 'running')
    return hold ?? waiting('WaitingForEarlierJob', `The run starts once the earlier Job ${run.job} is gone.`);
  answerRequest(series, run, 'Running');
  return undefined;
}

/** Its Event was sent when the run ended. */
function failureOf<Op extends Operation>({ tiers }: Series<Op>, ledger: Ledger): Outcome | undefined {
  const setback = tiers.map(({ name }) => ledger.setbacks[name]).find(Boolean) ?? ledger.manualSetback;
  return setback && stalled(setback.reason, setback.message, { event: undefined });
}
