import type { Logger } from '@kopiur/shared/log';
import { annotations } from '@kopiur/shared/names';
import type { Api } from '../kube/api.ts';
import type { Settings } from '../settings.ts';
import type { Action } from './actions.ts';
import type { Writer } from './apply.ts';
import type { Clock } from './clock.ts';
import { requireCurrentCrds } from './crds.ts';
import type { Fault } from './faults.ts';
import { CLOCK_OFFSET, takeLease } from './lease.ts';
import type { Planner } from './planner.ts';
import { timestamp } from './round.ts';
import { actionsOf, applyRound, planRound, type Setbacks, type TaskResult } from './rounds.ts';
import { View } from './view.ts';

export interface Pass {
  api: Api;
  clock: Clock;
  log: Logger;
  settings: Settings;
  planners: readonly Planner[];
  /** Names this pass on the Lease and in Events. */
  instance: string;
  /** Runs after the last round, while the Lease is still held. */
  publish?(report: Report, writer: Writer): Promise<void>;
  /** Asks the pass to end after the writes that are under way. */
  signal?: AbortSignal;
  /** Calls `beat` every few seconds, whatever the pass waits for, until the function that it returns is called. */
  heartbeat?(beat: () => Promise<void>): () => void;
}

export interface Report {
  rounds: number;
  applied: Action[];
  faults: Fault[];
  seconds: number;
}

/**
 * One pass: take the Lease, then read, plan and apply until a round writes nothing and no work in flight is due
 * within the budget. Returns `undefined` if another pass kept the Lease.
 */
export async function runPass(pass: Pass): Promise<Report | undefined> {
  const { api, clock: own, log, settings, instance } = pass;
  const started = own.elapsed();
  const remaining = (): number => (pass.signal?.aborted ? 0 : started + settings.budgetSeconds * 1000 - own.elapsed());

  await requireCurrentCrds(api, settings);
  const address = { kind: 'Lease', name: settings.leaseName, namespace: settings.namespace } as const;
  const lease = await takeLease({ api, clock: own, address, holder: instance, giveUp: () => remaining() <= 0 });
  if (!lease) return undefined;
  // Deadlines count from times that Kubernetes wrote. On a node whose clock is far ahead, all of them would have passed.
  const clock = { ...own, now: () => own.now() - lease.clockOffsetMs };
  const offsetSeconds = Math.round(lease.clockOffsetMs / 1000);
  if (offsetSeconds) log.warn("this node's clock is wrong, so the pass uses the API server's", { offsetSeconds });

  const applied: Action[] = [];
  const view = new View(api, settings);
  const writer = { api, view, lease, clock, log, instance, onApplied: (action: Action) => applied.push(action) };
  const setbacks: Setbacks = { faults: new Map(), stalePlans: new Map() };
  // Ticks overlap. If a slow list let the Lease run out, each pass would lose it to the next before it had written.
  // A renewal that fails here is not lost: it fails the next write.
  const stopHeartbeat = pass.heartbeat?.(() => lease.keep().catch(() => undefined));
  let rounds: number;
  try {
    rounds = await runRounds(pass, writer, setbacks, remaining).finally(stopHeartbeat);
  } catch (error) {
    // Released without a record, so that the time of the last good pass grows old and alerts fire.
    await lease.release({}).catch(() => undefined);
    throw error;
  }
  const report = {
    rounds,
    applied,
    faults: [...setbacks.faults.values()],
    seconds: (clock.elapsed() - started) / 1000,
  };
  await pass.publish?.(report, writer).catch((error: unknown) => log.error('metrics failed', { error: String(error) }));
  await lease.release({
    [annotations.lastGoodPass]: timestamp(clock.now()),
    [annotations.lastPassFaults]: String(report.faults.length),
    [CLOCK_OFFSET]: offsetSeconds ? String(offsetSeconds) : null,
  });
  return report;
}

async function runRounds(pass: Pass, writer: Writer, setbacks: Setbacks, remaining: () => number): Promise<number> {
  const { settings, planners } = pass;
  const { view, lease, clock } = writer;
  let wantsHistory = true;
  for (let rounds = 1; ; rounds += 1) {
    const round = { view, now: clock.now(), settings };
    await view.read(wantsHistory ? 'everything' : 'unfinished');
    const results = await planRound(round, planners, (task) => setbacks.faults.has(task.name), lease.keep);
    // The budget ends lingering. However late a round's plans are ready, they get a period in which to be written,
    // and the rest waits for the next pass.
    const writeUntil = clock.elapsed() + Math.max(0, remaining()) + settings.periodSeconds * 1000;
    const mustStop = (): boolean => pass.signal?.aborted || clock.elapsed() > writeUntil;
    const left = await applyRound(writer, results, setbacks, mustStop);
    if (rounds === 1 && left > 0 && pass.signal?.aborted) {
      throw new Error(
        `The pass was stopped before it had written ${left} of its plans. If its deadline did that, raise the chart value pass.deadlineSeconds.`,
      );
    }

    const plans = results.filter((result) => 'planned' in result);
    wantsHistory = plans.some(({ planned }) => planned.wantsHistory);
    const wrote = plans.some((result) => actionsOf(result).some(({ type }) => type !== 'event'));
    // On an API server that is slow, the pass rests at least as long as its last round took.
    const rest = Math.min(Math.max(0, clock.now() - round.now), MAX_SLEEP_MS);
    const wait = wrote || wantsHistory ? 0 : Math.max(rest, firstRecheck(results) - clock.now());
    if (wait >= remaining()) return rounds;
    await lease.keep();
    await clock.sleep(Math.min(wait, MAX_SLEEP_MS));
  }
}

/** A pass started by hand waits for the Lease, so the one that holds it must notice new work soon. */
const MAX_SLEEP_MS = 4000;

function firstRecheck(results: readonly TaskResult[]): number {
  return results.reduce(
    (first, result) => Math.min(first, ('planned' in result && result.planned.recheckAt) || Number.POSITIVE_INFINITY),
    Number.POSITIVE_INFINITY,
  );
}

/** The first round of a pass, without the Lease and without a write. */
export async function dryRun(pass: Pick<Pass, 'api' | 'clock' | 'settings' | 'planners'>): Promise<TaskResult[]> {
  const { api, clock, settings, planners } = pass;
  await requireCurrentCrds(api, settings);
  const round = { view: new View(api, settings), now: clock.now(), settings };
  await round.view.read('everything');
  return planRound(round, planners);
}
