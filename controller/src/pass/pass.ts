import { annotations } from '@kopiur/shared/names';
import type { Action } from './actions.ts';
import { BOOKMARK, formatBookmark, parseBookmark } from './bookmark.ts';
import { requireCurrentCrds } from './crds.ts';
import { CLOCK_OFFSET, takeLease } from './lease.ts';
import { acknowledgesPerson, isWarm, WARMED_AT } from './linger.ts';
import { type End, runRounds } from './loop.ts';
import type { Pass, Report } from './options.ts';
import { Reader } from './reader.ts';
import { timestamp } from './round.ts';
import { planRound, type TaskResult } from './rounds.ts';
import { Setbacks } from './setbacks.ts';
import { View } from './view.ts';

/**
 * One pass: take the Lease, then read, plan and apply until a round writes nothing and no work in flight is due
 * within the time that it may stay. Returns `undefined` if another pass kept the Lease.
 */
export async function runPass(pass: Pass): Promise<Report | undefined> {
  const { api, clock: own, log, settings, instance } = pass;
  const started = own.elapsed();
  const giveUp = (): boolean => pass.signal?.aborted || own.elapsed() - started >= settings.budgetSeconds * 1000;

  await requireCurrentCrds(api, settings);
  const address = { kind: 'Lease', name: settings.leaseName, namespace: settings.namespace } as const;
  const lease = await takeLease({ api, clock: own, address, holder: instance, giveUp });
  if (!lease) return undefined;
  // Deadlines count from times that Kubernetes wrote. On a node whose clock is far ahead, all of them would have passed.
  const clock = { ...own, now: () => own.now() - lease.clockOffsetMs };
  const offsetSeconds = Math.round(lease.clockOffsetMs / 1000);
  if (offsetSeconds) log.warn("this node's clock is wrong, so the pass uses the API server's", { offsetSeconds });

  const applied: Action[] = [];
  const view = new View(api, settings);
  // A Lease that records no good pass is that of a new install.
  let warmedAt = lease.left[annotations.lastGoodPass] ? Date.parse(lease.left[WARMED_AT] ?? '') : clock.now();
  function onApplied(action: Action): void {
    applied.push(action);
    if (acknowledgesPerson(action)) warmedAt = clock.now();
  }
  const writer = { api, view, lease, clock, log, instance, onApplied };
  const reader = new Reader({ api, view, settings, log }, parseBookmark(lease.left[BOOKMARK], clock.now()));
  const setbacks = new Setbacks();
  const run = { pass, writer, reader, setbacks, started, isWarm: () => isWarm(settings, warmedAt, clock.now()) };
  // Ticks overlap. If a slow list let the Lease run out, each pass would lose it to the next before it had written.
  // A renewal that fails here is not lost: it fails the next write.
  const stopHeartbeat = pass.heartbeat?.(() => lease.keep().catch(() => undefined));
  let end: End;
  try {
    end = await runRounds(run).finally(stopHeartbeat);
  } catch (error) {
    // Released without a record, so that the time of the last good pass grows old and alerts fire.
    await lease.release({}).catch(() => undefined);
    throw error;
  }
  const report = {
    rounds: end.rounds,
    applied,
    faults: setbacks.faults,
    history: view.scopesRead,
    seconds: (clock.elapsed() - started) / 1000,
  };
  // A task that failed has left work that only the history may show, and the metrics of settled namespaces are reused.
  let bookmark = report.faults.length === 0 ? reader.bookmark(end.results, end.isDone) : undefined;
  await pass.publish?.(report, writer).catch((error: unknown) => {
    log.error('metrics failed', { error: String(error) });
    bookmark = undefined;
  });
  await lease.release({
    [BOOKMARK]: (bookmark && formatBookmark(bookmark)) ?? null,
    [WARMED_AT]: warmedAt ? timestamp(warmedAt) : null,
    [annotations.lastGoodPass]: timestamp(clock.now()),
    [annotations.lastPassFaults]: String(report.faults.length),
    [CLOCK_OFFSET]: offsetSeconds ? String(offsetSeconds) : null,
  });
  return report;
}

/** The first round of a pass, without the Lease and without a write. */
export async function dryRun(pass: Pick<Pass, 'api' | 'clock' | 'settings' | 'planners'>): Promise<TaskResult[]> {
  const { api, clock, settings, planners } = pass;
  await requireCurrentCrds(api, settings);
  const round = { view: new View(api, settings), now: clock.now(), settings, isFirst: true };
  await round.view.read(['everywhere']);
  return planRound(round, planners);
}
