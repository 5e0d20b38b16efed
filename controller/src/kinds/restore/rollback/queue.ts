// Keeps other Restores off a claim that is being rolled back. Its stopped app would no longer hold them.

import { failed } from '../../../flows/undo/ending.ts';
import type { PersistentVolumeClaim, Restore } from '../../../kube/objects.ts';
import { isRollback, rollbackOf } from '../../../model/claims/rollbacks.ts';
import { leavesClaimAlone, UNFINISHED } from '../../../model/claims/unfilled.ts';
import { conditionOf, type Outcome, stalled, waiting } from '../../../pass/conditions.ts';
import { type Fill, isFinal, type Standing } from '../fill.ts';

/**
 * A plain Restore fails, since one that waited would write just as the app starts again. But it may mend a half-written
 * volume, and the Restore that puts the safety backup back gives way to it.
 */
export function yieldToRollback(fill: Fill, claim: PersistentVolumeClaim | undefined): Standing | undefined {
  const { round, object, namespace } = fill.draft;
  const rollback = rollbackOf(round, namespace, fill.claimName);
  if (!rollback || rollback.metadata.uid === object.metadata.uid) return undefined;
  const { stage, putBackRestore } = rollback.status?.rollback ?? {};
  if (stage !== 'PuttingBack' || claim?.metadata.annotations?.[UNFINISHED] === undefined) {
    const message = `Restore ${rollback.metadata.name} is rolling claim ${fill.claimName} back, so nothing was written. Create this one again afterwards.`;
    return failed('ClaimBeingRolledBack', message);
  }
  const isPutBack = object.metadata.name === putBackRestore;
  const ahead = othersInto(fill).find(
    (other) => other.status?.phase === 'Restoring' || (isPutBack && !isStalled(other)),
  );
  return ahead && waitFor(ahead, fill);
}

/** A rollback begins once no other Restore wants its claim. Of several rollbacks the oldest goes first. */
export function awaitTurn(fill: Fill): Outcome | undefined {
  const { round, object, namespace } = fill.draft;
  const placeOf = ({ metadata }: Restore): string => `${metadata.creationTimestamp} ${metadata.name}`;
  const ahead =
    rollbackOf(round, namespace, fill.claimName) ??
    othersInto(fill).find((other) => !leavesClaimAlone(other)) ??
    unfinishedInto(fill).find((other) => isRollback(other) && placeOf(other) < placeOf(object));
  return ahead && waitFor(ahead, fill);
}

/** The plain Restores into the claim that have not ended. */
export function othersInto(fill: Fill): Restore[] {
  return unfinishedInto(fill).filter((other) => !isRollback(other));
}

function unfinishedInto({ draft: { round, object, namespace }, claimName }: Fill): Restore[] {
  return round.view.all('Restore').filter(({ metadata, spec: { target }, status }) => {
    const claim = 'pvcRef' in target ? target.pvcRef : 'pvc' in target ? target.pvc : undefined;
    const isOther = metadata.namespace === namespace && metadata.uid !== object.metadata.uid;
    return isOther && claim?.name === claimName && !isFinal(status?.phase) && !metadata.deletionTimestamp;
  });
}

function isStalled(restore: Restore): boolean {
  return conditionOf(restore, 'Stalled')?.status === 'True';
}

function waitFor(other: Restore, { claimName }: Fill): Outcome {
  const message = `Restore ${other.metadata.name} into claim ${claimName} goes first.`;
  return isStalled(other)
    ? stalled('WaitingForRestore', `${message} It is held, so do as it says, or delete it.`)
    : waiting('WaitingForRestore', message);
}
