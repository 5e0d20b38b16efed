import { annotations } from '@kopiur/shared/names';
import type { Snapshot } from '../../kube/objects.ts';
import type { Plan } from '../../pass/plan.ts';
import type { History } from '../../pass/records.ts';
import type { PrunedBy } from './decide.ts';

export function prunedBy({ metadata }: Snapshot): string | undefined {
  return metadata.annotations?.[annotations.prunedBy];
}

/** These end a run, which holds no backup that a retention counts. */
type Dismissal = Extract<PrunedBy, 'failed-history' | 'replaced-run'>;

/** Deletes Snapshots for what their history holds. So each must be of that history, as this round read it. */
export function prune(
  plan: Plan,
  history: History,
  snapshots: Iterable<Snapshot>,
  by: Exclude<PrunedBy, Dismissal>,
): void {
  for (const snapshot of snapshots) {
    if (history.get(snapshot.metadata) !== snapshot)
      throw new Error(`Snapshot ${snapshot.metadata.name} is not of the history that was judged.`);
    markAndDelete(plan, snapshot, by);
  }
}

export function dismiss(plan: Plan, run: Snapshot, by: Dismissal): void {
  markAndDelete(plan, run, by);
}

/** The mark goes first, or the deletion would count as a person's. */
function markAndDelete(plan: Plan, snapshot: Snapshot, by: PrunedBy): void {
  if (prunedBy(snapshot) !== by) plan.patch(snapshot, { metadata: { annotations: { [annotations.prunedBy]: by } } });
  plan.delete(snapshot);
}

/** Takes back the mark of a prune that was never carried out, so that it cannot wave a later deletion through. */
export function reprieve(plan: Plan, snapshot: Snapshot, by: PrunedBy): void {
  if (prunedBy(snapshot) === by) plan.patch(snapshot, { metadata: { annotations: { [annotations.prunedBy]: null } } });
}
