// What the rollbacks of a claim mean for its backups.

import { labels } from '@kopiur/shared/names';
import type { Restore, Snapshot } from '../../kube/objects.ts';
import { indexOf, type Round } from '../../pass/round.ts';

/** Once it has begun, no edit makes it anything else. */
export function isRollback({ spec, status }: Restore): boolean {
  return spec.rollback !== undefined || status?.rollback !== undefined;
}

export function isSafetyBackup({ metadata }: Snapshot): boolean {
  return metadata.labels?.[labels.safetyFor] !== undefined;
}

export function isSafetyOf(snapshot: Snapshot, restore: Restore): boolean {
  return snapshot.metadata.labels?.[labels.safetyFor] === restore.metadata.uid;
}

/** The rollbacks of a namespace that have begun, and have yet to start their apps again. */
export const rollbacksIn = indexOf(
  ({ view }) => view.all('Restore'),
  ({ metadata, status }) => (status?.rollback && status.rollback.stage !== 'Done' ? metadata.namespace : undefined),
);

export function rollbackOf(round: Round, namespace: string, claim: string): Restore | undefined {
  return rollbacksIn(round, namespace).find(({ status }) => status?.target?.pvcRef?.name === claim);
}

/** Whether the run has passed its gates, and so may have frozen the app, or be reading or copying the claim. */
export function isAdmittedTo({ metadata, status }: Snapshot, claim: string): boolean {
  return status?.resolved?.sources?.[0]?.pvc === `${metadata.namespace}/${claim}`;
}

/** The rollback that a backup must wait for. One that is still preparing waits in turn for those that are admitted. */
export function rollbackAhead(round: Round, snapshot: Snapshot, claim: string): Restore | undefined {
  const rollback = rollbackOf(round, snapshot.metadata.namespace, claim);
  if (!rollback || isSafetyOf(snapshot, rollback)) return undefined;
  return rollback.status?.rollback?.stage === 'Preparing' && isAdmittedTo(snapshot, claim) ? undefined : rollback;
}
