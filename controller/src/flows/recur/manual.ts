// The run-requested annotation, and its answer in status.manualRun.
import { quote } from '@kopiur/shared/finding';
import type { Operation } from '@kopiur/shared/mover/protocol';
import { annotations } from '@kopiur/shared/names';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { type Outcome, stalled } from '../../pass/conditions.ts';
import { jobName } from './due.ts';
import type { Run } from './ledger.ts';
import type { Series } from './series.ts';

export interface ManualRun {
  requestedAt?: string | undefined;
  phase?: string | undefined;
  completedAt?: string | undefined;
  mode?: string | undefined;
}

type Requested = Pick<Series<Operation>, 'draft' | 'tiers' | 'manual'>;

/** The run that the annotation asks for and that has not started yet, or why the request is refused. */
export function openRequest({ draft, tiers, manual }: Requested): Run | Outcome | undefined {
  const { name, annotations: noted = {} } = draft.object.metadata;
  const requestedAt = noted[annotations.runRequested];
  const answer = manual?.status.manualRun;
  if (!manual || requestedAt === undefined) return undefined;
  if (answer?.requestedAt === requestedAt && answer.phase !== 'Pending') return undefined;
  const time = parseTimestamp(requestedAt);
  if (time === undefined) return refusal(annotations.runRequested, requestedAt, 'an RFC 3339 time');
  const mode = noted[annotations.runMode] ?? 'quick';
  const tier = manual.hasModes ? tiers.find((each) => each.name === mode) : tiers[0];
  if (!tier) return refusal(annotations.runMode, mode, 'quick or full');
  return { tier: tier.name, requestedAt, job: jobName(name, `m${tier.infix}`, time) };
}

function refusal(key: string, value: string, wanted: string): Outcome {
  const message = `The annotation ${key} is ${quote(value)}, so no manual run starts. Set it to ${wanted}. The schedule goes on.`;
  return stalled('InvalidRunRequest', message);
}

/** Replaces the whole answer, so that no time of an earlier run is left in it. */
export function answerRequest({ manual }: Requested, run: Run, phase: string, completedAt?: string): void {
  if (!manual || run.requestedAt === undefined) return;
  const mode = manual.hasModes ? run.tier : undefined;
  manual.status.manualRun = { requestedAt: run.requestedAt, phase, mode, completedAt };
}

/** Pending is shown only by the kinds that have that phase, and never in place of a run that is under way. */
export function showPending(series: Requested, request: Run | undefined): void {
  const { manual } = series;
  if (!manual || manual.hasModes || manual.status.manualRun?.phase === 'Running') return;
  if (request) answerRequest(series, request, 'Pending');
  else if (manual.status.manualRun?.phase === 'Pending') manual.status.manualRun = undefined;
}
