// What each policy's retention makes of its backups.
import { decideDeletion } from '@kopiur/controller/deletion/decide';
import type { KeepReason } from '@kopiur/controller/history/judge';
import type { Action } from '@kopiur/controller/pass/actions';
import { type Round, timestamp } from '@kopiur/controller/pass/round';
import { endTimeOf, retentionVerdicts } from '@kopiur/controller/policy/history';
import type { Snapshot, SnapshotPolicy } from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';

export interface Fate {
  snapshot: string;
  endTime: string;
  /** `release` removes the Snapshot object and leaves its data. */
  fate: 'keep' | 'erase' | 'release';
  keptBy: KeepReason[];
  /** It is not kept, but something holds it for now: a suspension, a repository that is down, or a long queue. */
  deferred: boolean;
}

export async function fatesOf(round: Round, policy: SnapshotPolicy, deleted: ReadonlySet<unknown>): Promise<Fate[]> {
  // A stored retention that keeps nothing is never applied.
  if (!Object.values(policy.spec.retention ?? {}).some(Boolean)) return [];
  return (await retentionVerdicts(round, policy)).map(({ snapshot, keptBy }) => ({
    snapshot: snapshot.metadata.name,
    endTime: timestamp(endTimeOf(snapshot)),
    fate: keptBy.length > 0 ? 'keep' : erasesData(snapshot) ? 'erase' : 'release',
    keptBy,
    deferred: keptBy.length === 0 && !deleted.has(snapshot.metadata.uid),
  }));
}

export function deletedUids(actions: readonly Action[]): Set<unknown> {
  return new Set(actions.filter(({ type }) => type === 'delete').map(({ target }) => target.metadata.uid));
}

function erasesData(snapshot: Snapshot): boolean {
  const marked = { ...snapshot.metadata.annotations, [annotations.prunedBy]: 'retention' };
  const pruned = { ...snapshot, metadata: { ...snapshot.metadata, annotations: marked } };
  const around = { namespaceTerminating: false, onNamespaceDelete: undefined, scheduleGone: false };
  return decideDeletion(pruned, around).outcome === 'erase';
}
