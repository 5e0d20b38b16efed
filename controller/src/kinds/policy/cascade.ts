import { finalizers } from '@kopiur/shared/names';
import { prune, prunedBy } from '../../flows/erase/prune.ts';
import type { SnapshotPolicy } from '../../kube/objects.ts';
import { governedIn, recordsOfPolicy } from '../../model/history/policy.ts';
import { ofOtherWriters } from '../../model/history/writers.ts';
import type { Draft } from '../../pass/draft.ts';

const PER_ROUND = 50;

/** Deletes a deleted policy's Snapshots. It does not wait for their own finalizers, which may be held. */
export function cascade(draft: Draft<SnapshotPolicy>): void {
  const { round, object: policy } = draft;
  const history = recordsOfPolicy(round, policy);
  if (!policy.metadata.finalizers?.includes(finalizers.policyCleanup) || !draft.requireHistory(history)) return;
  const keepsData = policy.spec.deletion?.onPolicyDelete !== 'Delete';
  const left = governedIn(history).filter(
    (snapshot) => !snapshot.metadata.deletionTimestamp || (keepsData && prunedBy(snapshot) === undefined),
  );
  if (left.length === 0) draft.removeFinalizer(policy, finalizers.policyCleanup);
  // What another installation may still count on is never this policy's to erase.
  const kept = new Set(keepsData ? left : ofOtherWriters(left));
  prune(draft, history, [...kept].slice(0, keepsData ? PER_ROUND : undefined), 'policy-cascade');
  // Deletions that may erase data all go at once, so that the breaker sees the whole wave.
  for (const snapshot of left) if (!kept.has(snapshot)) draft.delete(snapshot);
}
