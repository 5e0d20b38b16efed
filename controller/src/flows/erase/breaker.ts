// The mass-deletion breaker: too many deletions at once, not made by the operator, wait for a person.

import { annotations } from '@kopiur/shared/names';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import * as v from 'valibot';
import type { AnyRepository } from '../../kube/objects.ts';
import { type Draft, note, recall } from '../../pass/draft.ts';
import { perRound } from '../../pass/round.ts';
import { type Deletion, erasuresOf } from './pending.ts';
import { erasure } from './progress.ts';

export interface Breaker {
  /** The external deletions that are not acknowledged. */
  pending: Set<Deletion>;
  /** Present while all of them are held. It gives the way out. */
  hold: string | undefined;
}

const DEFAULT_THRESHOLD = 10;
const CLOCK_SKEW_MS = 5 * 60_000;

/** Up to when deletions are acknowledged. A date in the future would approve those yet to come, so it is ignored. */
export function acknowledgedUntil({ metadata }: AnyRepository, now: number): number | undefined {
  const time = parseTimestamp(metadata.annotations?.[annotations.allowMassDeletion] ?? '');
  return time === undefined || time > now + CLOCK_SKEW_MS ? undefined : Math.min(time, now);
}

export function thresholdOf({ spec }: AnyRepository): number {
  return spec.deletionProtection?.threshold ?? DEFAULT_THRESHOLD;
}

export function breakerOver(repository: AnyRepository, erasures: readonly Deletion[], now: number): Breaker {
  const until = acknowledgedUntil(repository, now) ?? Number.NEGATIVE_INFINITY;
  const requestedAt = ({ snapshot }: Deletion): string => snapshot.metadata.deletionTimestamp ?? '';
  const pending = erasures.filter(
    (deletion) =>
      (deletion.decision?.outcome !== 'erase' || deletion.decision.external) &&
      !(Date.parse(requestedAt(deletion)) <= until),
  );
  const threshold = thresholdOf(repository);
  // A held wave stays held as it shrinks, or rescuing its Snapshots one by one would erase the last few.
  const wasHeld = pending.some(({ snapshot }) => (recall(snapshot, erasure)?.heldAt ?? 0) >= threshold);
  if (threshold === 0 || (pending.length < threshold && !wasHeld))
    return { pending: new Set(pending), hold: undefined };
  const { name, namespace } = repository.metadata;
  const command = `kubectl ${namespace ? `-n ${namespace} ` : ''}annotate ${repository.kind.toLowerCase()}/${name}`;
  const hold =
    `${pending.length} deletions would erase kopia snapshots, in a wave that reached deletionProtection.threshold (${threshold}). ` +
    `To erase them: ${command} ${annotations.allowMassDeletion}="${pending.map(requestedAt).sort().at(-1)}" --overwrite. ` +
    `To keep the data, annotate each Snapshot with ${annotations.skipSnapshotCleanup}=true.`;
  return { pending: new Set(pending), hold };
}

export const breakerOf = perRound(async (round, repository: AnyRepository) =>
  breakerOver(repository, await erasuresOf(round, repository), round.now),
);

const ignoredAck = note('ignoredMassDeletionAck', v.string());

/** The repository planner's step. A hold does not make the repository any less Ready. */
export async function reportMassDeletion(draft: Draft<AnyRepository>): Promise<void> {
  const { round, object: repository } = draft;
  const { hold } = await breakerOf(round, repository);
  if (hold) draft.setCondition('MassDeletionHeld', true, 'ThresholdExceeded', hold, 'Warning');
  else draft.setCondition('MassDeletionHeld', false, 'BelowThreshold', 'No deletions are held.');

  const ack = repository.metadata.annotations?.[annotations.allowMassDeletion];
  const ignored = acknowledgedUntil(repository, round.now) === undefined ? ack?.slice(0, 64) : undefined;
  if (ignored !== undefined && ignored !== draft.recall(ignoredAck)) {
    const message = `${annotations.allowMassDeletion} is ignored. Set it to an RFC 3339 time that is not in the future.`;
    draft.event('Warning', 'InvalidMassDeletionAck', message);
  }
  draft.remember(ignoredAck, ignored);
}
