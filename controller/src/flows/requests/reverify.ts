import { annotations } from '@kopiur/shared/names';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { takeTurn } from '../../jobs/gate/turns.ts';
import type { AnyRepository } from '../../kube/objects.ts';
import type { Plan } from '../../pass/plan.ts';
import { timestamp } from '../../pass/round.ts';

const MIN_GAP_MS = 60_000;

/** Asks a Ready repository to connect again, because a run could not. A wave of failures asks once. */
export function requestReverify(plan: Plan, repository: AnyRepository): void {
  const { round } = plan;
  if (repository.status?.phase !== 'Ready' || pendingReverify(repository)) return;
  const last = parseTimestamp(repository.status.lastReverifyAt ?? '');
  if (last !== undefined && Math.abs(round.now - last) < MIN_GAP_MS) return;
  if (!takeTurn(round, { key: `reverify ${repository.metadata.uid}` })) return;
  plan.annotate(repository, annotations.reverifyRequestedAt, timestamp(round.now));
}

/** The request that no connect has answered yet. */
export function pendingReverify({ metadata, status }: AnyRepository): string | undefined {
  const token = metadata.annotations?.[annotations.reverifyRequestedAt];
  return token && token !== status?.lastReverifyAt ? token : undefined;
}
