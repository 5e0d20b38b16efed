import { annotations } from '@kopiur/shared/names';
import type { Snapshot } from '../../kube/objects.ts';
import type { Plan } from '../../pass/plan.ts';
import type { PrunedBy } from './decide.ts';

export function prunedBy({ metadata }: Snapshot): string | undefined {
  return metadata.annotations?.[annotations.prunedBy];
}

/** Deletes a Snapshot as the operator. The mark goes first, or the deletion would count as a person's. */
export function prune(plan: Plan, snapshot: Snapshot, by: PrunedBy): void {
  if (prunedBy(snapshot) !== by) plan.patch(snapshot, { metadata: { annotations: { [annotations.prunedBy]: by } } });
  plan.delete(snapshot);
}

/** Takes back the mark of a prune that was never carried out, so that it cannot wave a later deletion through. */
export function reprieve(plan: Plan, snapshot: Snapshot, by: PrunedBy): void {
  if (prunedBy(snapshot) === by) plan.patch(snapshot, { metadata: { annotations: { [annotations.prunedBy]: null } } });
}
