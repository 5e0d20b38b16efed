// The rounds of one pass: read, plan, apply, and rest.
import { ApiError } from '../kube/api.ts';
import type { Writer } from './apply.ts';
import { isRelieved, restBefore } from './linger.ts';
import type { Pass } from './options.ts';
import type { Planned } from './plan.ts';
import type { Reader } from './reader.ts';
import type { Round } from './round.ts';
import { actionsOf, applyRound, planRound, type TaskResult } from './rounds.ts';
import { RETRY_MS, type Setbacks } from './setbacks.ts';

/** A hint takes this long, so later ones are taken in place of a rest. */
const HINT_MS = 1000;
const HINT_EVERY_MS = 8000;
/** For a pass whose end someone waits for. Helm gives up after five minutes, and the next tick may be further off. */
const MAX_AWAITED_STAY_SECONDS = 90;

interface Run {
  pass: Pass;
  writer: Writer;
  reader: Reader;
  setbacks: Setbacks;
  /** By the clock's `elapsed`. */
  started: number;
  isWarm(): boolean;
}

export interface End {
  rounds: number;
  /** Of the last round. */
  results: readonly TaskResult[];
  /** That round found nothing to write. */
  isDone: boolean;
}

export async function runRounds(run: Run): Promise<End> {
  const { pass, writer, reader } = run;
  const { view, lease, clock } = writer;
  const startedAt = clock.now() - (clock.elapsed() - run.started);
  let hintedAt = clock.elapsed();
  async function takeHints(): Promise<void> {
    hintedAt = clock.elapsed();
    await reader.takeHints();
  }

  let planned: Planned[] = [];
  for (let rounds = 1; ; rounds += 1) {
    const { round, results } = await readAndPlan(run, rounds === 1, planned);
    await write(run, round, results);
    const roundMs = Math.max(0, clock.now() - round.now);
    const plans = results.filter((result) => 'planned' in result);
    const isDone = !plans.some((result) => actionsOf(result).some(({ type }) => type !== 'event'));
    planned = [...plans.map((result) => result.planned), ...run.setbacks.retries];
    for (const scope of planned.flatMap(({ wantsHistory = [] }) => wantsHistory)) reader.want(scope);

    // What is in flight has not waited for this. Whatever had changed when the pass began gets a round, budget or not.
    if (rounds === 1 && !view.hasRead('everywhere') && !pass.signal?.aborted) {
      await takeHints();
      if (reader.wantsMore) continue;
    }
    const { leftMs, warm, awaitsNext } = allowance(run, planned);
    const recheckInMs =
      planned.reduce((first, { recheckAt }) => Math.min(first, recheckAt || Infinity), Infinity) - clock.now();
    const { dueInMs, restMs } = isDone && !reader.wantsMore ? restBefore({ recheckInMs, warm, roundMs }) : NO_REST;
    // Within its budget, a pass hands over only when it would rest.
    const mayHandOver = awaitsNext && (restMs > 0 || within(run, pass.settings.budgetSeconds) <= 0);
    if (dueInMs >= leftMs || (mayHandOver && (await isRelieved(round, pass.podName, startedAt))))
      return { rounds, results, isDone };
    await lease.keep();
    const isHintDue = restMs >= HINT_MS / 2 && clock.elapsed() - hintedAt >= HINT_EVERY_MS;
    const restUntil = clock.elapsed() + restMs;
    if (isHintDue) await takeHints();
    await clock.sleep(reader.wantsMore ? 0 : Math.max(0, restUntil - clock.elapsed()));
  }
}

const NO_REST = { dueInMs: 0, restMs: 0 };

/** `last` are the plans of the round before. */
async function readAndPlan(
  run: Run,
  isFirst: boolean,
  last: readonly Planned[],
): Promise<{ round: Round; results: TaskResult[] }> {
  const { pass, writer, reader, setbacks } = run;
  const { view, lease, clock } = writer;
  for (;;) {
    const round = { view, now: clock.now(), settings: pass.settings, isFirst };
    if (!(await tryToRead(run, round.now, last))) continue;
    setbacks.release(round.now);
    const results = await planRound(round, pass.planners, (task) => setbacks.holdsBack(task.name), lease.keep);
    // All of them go, since a planner may have caught the error, or have shared its conclusion with others.
    if (view.missed.length === 0) return { round, results };
    for (const scope of view.missed) reader.want(scope);
  }
}

/** A list that fails ends the pass. With something at stake, it rests and gives `false` instead, while it may stay. */
async function tryToRead(run: Run, now: number, last: readonly Planned[]): Promise<boolean> {
  const { clock, lease, log } = run.writer;
  try {
    await run.reader.read(now);
    return true;
  } catch (error) {
    const mayPass = error instanceof ApiError && error.transient;
    if (!mayPass || !last.some(({ atStake }) => atStake) || allowance(run, last).leftMs <= RETRY_MS) throw error;
    log.warn('a list failed, and is read again', { error: error.message });
    await clock.sleep(RETRY_MS);
    await lease.keep();
    return false;
  }
}

/** However late a round's plans are ready, they get a period in which to be written. The rest waits for the next pass. */
async function write(run: Run, round: Round, results: readonly TaskResult[]): Promise<void> {
  const { pass, writer, setbacks } = run;
  const { budgetSeconds, periodSeconds } = pass.settings;
  const writeUntil = writer.clock.elapsed() + Math.max(0, within(run, budgetSeconds)) + periodSeconds * 1000;
  const mustStop = (): boolean => pass.signal?.aborted || writer.clock.elapsed() > writeUntil;
  const left = await applyRound(writer, results, setbacks, mustStop);
  if (round.isFirst && left > 0 && pass.signal?.aborted) {
    throw new Error(
      `The pass was stopped before it had written ${left} of its plans. If its deadline did that, raise the chart value pass.deadlineSeconds.`,
    );
  }
}

/** How much longer the pass may stay, and whether that is for the next one to come. */
function allowance(run: Run, planned: readonly Planned[]): { leftMs: number; warm: boolean; awaitsNext: boolean } {
  const { settings, warmLimitSeconds = Infinity } = run.pass;
  const warm = run.isWarm() && within(run, warmLimitSeconds) > 0;
  const awaitsNext = settings.staySeconds > 0 && (warm || planned.some(({ atStake }) => atStake));
  const stay = Math.min(settings.staySeconds, warmLimitSeconds < Infinity ? MAX_AWAITED_STAY_SECONDS : Infinity);
  const seconds = Math.max(settings.budgetSeconds, awaitsNext ? stay : 0);
  return { leftMs: within(run, seconds), warm, awaitsNext };
}

/** What is left of the first seconds of the pass. */
function within({ pass, writer, started }: Run, seconds: number): number {
  return pass.signal?.aborted ? 0 : started + seconds * 1000 - writer.clock.elapsed();
}
