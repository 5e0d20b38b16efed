import type { Reason } from '@kopiur/shared/api/reason';
import { hasFinalPhase } from '@kopiur/shared/phase';
import { addressOf } from '../../kube/api.ts';
import type { Snapshot } from '../../kube/objects.ts';
import { conditionOf, type Outcome } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';

const REFUSALS: Reason[] = ['RepositoryReadOnly', 'PrivilegedMoverNotPermitted'];

/** Concludes a run that was unfinished, and counts its end, or a refusal that is new. */
export function concludeRun(draft: Draft<Snapshot>, outcome: Outcome): void {
  const { object, namespace, status } = draft;
  const { reason } = outcome;
  draft.conclude(outcome);
  if (REFUSALS.includes(reason) && reason !== conditionOf(object, 'Ready')?.reason)
    draft.count('snapshot_refusals_total', { namespace, name: object.metadata.name, reason }, addressOf(object));
  if (!hasFinalPhase({ ...object, status }) || reason === 'AlreadyRan') return;
  const policy = object.spec.policyRef?.name;
  const owner = policy ? ({ kind: 'SnapshotPolicy', namespace, name: policy } as const) : undefined;
  draft.count('snapshots_completed_total', { namespace, policy, result: status.phase?.toLowerCase() }, owner);
}
