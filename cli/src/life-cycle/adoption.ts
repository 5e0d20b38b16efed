import { conditionOf, type SnapshotPolicy } from '@kopiur/controller/kube';
import { explain } from '../cluster/work.ts';

/** Why a policy will adopt nothing until a person acts. */
export function adoptionRefusal(policy: SnapshotPolicy): string | undefined {
  if (conditionOf(policy, 'Stalled')?.status === 'True') return explain(policy, 'Stalled');
  return conditionOf(policy, 'HistoryAdoptable')?.status === 'False' ? explain(policy, 'HistoryAdoptable') : undefined;
}
