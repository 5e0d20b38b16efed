import { variantOf } from '@kopiur/shared/api';
import { isRetired } from '../../kube/jobs.ts';
import type { Restore } from '../../kube/objects.ts';
import { conditionOf } from '../../pass/conditions.ts';
import { forEach, type Planner } from '../../pass/planner.ts';
import type { Round } from '../../pass/round.ts';
import { ranCentrally, removeCentralRun } from './central.ts';
import { planDirect } from './direct.ts';
import { passOverEdit, wasEditedAfterEnd } from './edited.ts';
import { isFinal } from './fill.ts';
import { markedNote, markUnfinished } from './half.ts';
import { closeHooks, hasHooksToClose } from './hooks.ts';
import { planPopulator } from './populator.ts';
import { hasRollbackToClose, planRollback, rollsBack } from './rollback/plan.ts';
import { directJobName } from './run.ts';
import { failIfRetargeted, planStream } from './stream.ts';

const SOURCE_KINDS = { snapshotRef: 'SnapshotRef', fromPolicy: 'FromPolicy', identity: 'Identity' };
const KNOWN_PHASES = [undefined, 'Pending', 'Resolving', 'Restoring', 'Completed', 'Failed'];

export const planRestores: Planner = forEach(
  'Restore',
  async (draft) => {
    const { spec, metadata } = draft.object;
    if (isAtStake(draft.object)) draft.attend(1000);
    if (await closeHooks(draft)) return;
    const mustClose = hasRollbackToClose(draft.object) || hasHooksToClose(draft.object);
    if (metadata.deletionTimestamp && !mustClose) return removeCentralRun(draft);
    if (!mustClose && wasEditedAfterEnd(draft.object)) passOverEdit(draft);
    draft.status.sourceKind ??= SOURCE_KINDS[variantOf(spec.source).type];
    if (!mustClose && failIfRetargeted(draft)) return;
    if (rollsBack(draft.object)) return planRollback(draft);
    const target = variantOf(spec.target);
    switch (target.type) {
      case 'pvc':
      case 'pvcRef':
        return (await markUnfinished(draft)) ? undefined : planDirect(draft, target.value.name);
      case 'populator':
        return planPopulator(draft);
      case 'streamExec':
        return planStream(draft, target.value);
    }
  },
  needsPlanning,
);

/** An app is stopped for it, or its data is on the way. One that waits for a person or a backup can wait for a tick. */
function isAtStake(restore: Restore): boolean {
  if (hasHooksToClose(restore)) return true;
  if (conditionOf(restore, 'Stalled')?.status === 'True') return false;
  const awaitsBackup = conditionOf(restore, 'Ready')?.reason === 'WaitingForSnapshot';
  return hasRollbackToClose(restore) || (restore.status?.phase === 'Restoring' && !awaitsBackup);
}

/** A phase from a newer release is left alone. A direct Restore that has ended has only its Job and its claim to let go. */
function needsPlanning(restore: Restore, round: Round): boolean {
  const { metadata, spec, status } = restore;
  if (hasRollbackToClose(restore) || hasHooksToClose(restore)) return true;
  if (metadata.deletionTimestamp) return ranCentrally(metadata);
  if (!KNOWN_PHASES.includes(status?.phase)) return false;
  if (wasEditedAfterEnd(restore)) return true;
  if ('populator' in spec.target || !isFinal(status?.phase) || status?.pass?.[markedNote.key] !== undefined)
    return true;
  const job = round.view.job(directJobName(round, restore).name, metadata.namespace);
  return job !== undefined && !isRetired(job);
}
