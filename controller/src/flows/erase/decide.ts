// What deleting a Snapshot object does to its kopia snapshot. When in doubt, the data stays.

import type { DeletionPolicy } from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import type { Snapshot } from '../../kube/objects.ts';
import { awaitsWriter } from '../../model/history/writers.ts';

/** Why the operator itself deleted a Snapshot. Any other deletion is external. */
export type PrunedBy = 'retention' | 'failed-history' | 'replication-retention' | 'replaced-run' | 'policy-cascade';

const ROUTINE_PRUNES: readonly string[] = ['retention', 'failed-history', 'replication-retention'] satisfies PrunedBy[];

export interface Surroundings {
  namespaceTerminating: boolean;
  /** Absent if the repository object cannot be found. */
  onNamespaceDelete: 'Orphan' | 'Delete' | undefined;
  /** The Snapshot has a schedule as its owner, and that schedule is gone or going. */
  scheduleGone: boolean;
}

export type Decision =
  /** Only an external deletion is subject to the breaker. */
  | { outcome: 'erase'; external: boolean }
  | {
      outcome: 'retain';
      because:
        | 'deletionPolicy'
        | 'replaced'
        | 'policyDeleted'
        | 'scheduleDeleted'
        | 'lost'
        | 'otherWriter'
        | 'reprieved';
    }
  | { outcome: 'orphan'; because: 'skipAnnotation' | 'namespaceDeleted' | 'deletionPolicy' };

/** The first row that matches wins. */
export function decideDeletion(snapshot: Snapshot, around: Surroundings): Decision {
  const noted = snapshot.metadata.annotations ?? {};
  const prunedBy = noted[annotations.prunedBy] ?? '';
  if (annotations.skipSnapshotCleanup in noted) return { outcome: 'orphan', because: 'skipAnnotation' };
  // Whoever tidies up a lost record does not mean the data, should it be back.
  if (isLost(snapshot)) return { outcome: 'retain', because: 'lost' };
  if (around.namespaceTerminating && around.onNamespaceDelete !== 'Delete')
    return { outcome: 'orphan', because: 'namespaceDeleted' };
  switch (deletionPolicyOf(snapshot)) {
    case 'Retain':
      return { outcome: 'retain', because: 'deletionPolicy' };
    case 'Orphan':
      return { outcome: 'orphan', because: 'deletionPolicy' };
    case 'Delete':
      if (prunedBy === 'replaced-run') return { outcome: 'retain', because: 'replaced' };
      if (ROUTINE_PRUNES.includes(prunedBy)) return { outcome: 'erase', external: false };
      // Tearing down a second cluster must not erase the backups of the first.
      if (around.namespaceTerminating && awaitsWriter(snapshot)) return { outcome: 'retain', because: 'otherWriter' };
      if (around.namespaceTerminating) return { outcome: 'erase', external: true };
      if (prunedBy === 'policy-cascade') return { outcome: 'retain', because: 'policyDeleted' };
      if (around.scheduleGone && snapshot.spec.onScheduleDelete !== 'Delete')
        return { outcome: 'retain', because: 'scheduleDeleted' };
      return { outcome: 'erase', external: true };
  }
}

function deletionPolicyOf(snapshot: Snapshot): DeletionPolicy {
  const origin = originOf(snapshot);
  return origin === undefined || origin === 'discovered' ? 'Retain' : (snapshot.spec.deletionPolicy ?? 'Delete');
}
