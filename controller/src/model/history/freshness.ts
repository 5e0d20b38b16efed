// Which runs say something about how fresh a volume's backup is. The metrics and `kopiur coverage` both ask here.

import { believable } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import { hasFinalPhase, hasSucceeded, isLost, LOST } from '@kopiur/shared/phase';
import type { Snapshot } from '../../kube/objects.ts';
import { conditionOf } from '../../pass/conditions.ts';
import { namedHistory } from './policy.ts';
import { endTimeOf, newestFirst, successTimeOf } from './records.ts';

export interface Run {
  snapshot: Snapshot;
  /** When it ended, as far as that can be believed. */
  time: number;
}

/** An export that was applied again is `Failed` without having run. */
export function neverRan(snapshot: Snapshot): boolean {
  return conditionOf(snapshot, 'Ready')?.reason === 'AlreadyRan';
}

/** The finished runs among one policy's Snapshots, the newest first. Those whose data is lost are left out. */
export function countedRuns(snapshots: readonly Snapshot[], now: number): Run[] {
  const finished = newestFirst(snapshots.filter((each) => hasFinalPhase(each) && !neverRan(each)));
  const hollow = new Set(
    finished.some(isLost) ? [...groupBy(finished, namedHistory).values()].flatMap(restOnLoss) : [],
  );
  return finished
    .flatMap((snapshot) => {
      const time = hollow.has(snapshot) ? undefined : timeOf(snapshot, now);
      return time === undefined ? [] : [{ snapshot, time }];
    })
    .sort((a, b) => b.time - a.time);
}

/**
 * One volume's success must not hide another's failure. But a volume that the policy no longer backs up would stay
 * failed for ever, so it stops counting once another has run twice without it.
 */
export function currentVolumes(volumes: Run[][]): Run[][] {
  const cutoff = Math.max(0, ...volumes.map(([, second]) => second?.time ?? 0));
  return volumes.filter(([newest]) => newest && newest.time >= cutoff);
}

function timeOf(snapshot: Snapshot, now: number): number | undefined {
  if (hasSucceeded(snapshot)) return successTimeOf(snapshot, now);
  return believable(endTimeOf(snapshot), now) ?? believable(Date.parse(snapshot.metadata.creationTimestamp ?? ''), now);
}

/** An `Unchanged` run owns no data: it vouches for the backup before it, and is worth nothing once that is lost. */
function restOnLoss(volume: readonly Snapshot[]): Snapshot[] {
  return volume.filter((run, index) => {
    const base = run.status?.phase === 'Unchanged' && volume.slice(index).find(({ status }) => status?.snapshot);
    return base && isLost(base) && endTimeOf(run) <= Date.parse(conditionOf(base, LOST)?.lastTransitionTime ?? '');
  });
}
