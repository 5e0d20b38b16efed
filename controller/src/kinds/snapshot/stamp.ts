// What a mutating webhook would write into a new Snapshot.

import { annotations, finalizers, labels } from '@kopiur/shared/names';
import type { Snapshot } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';
import { ownPolicyName } from './recipe.ts';

/** Whether it wrote anything that the run depends on. That then goes on in the next round, from the stamped object. */
export function stamp(draft: Draft<Snapshot>): boolean {
  const { metadata, spec, status } = draft.object;
  // A Snapshot that has begun is left as it is: the label would hand a kept snapshot to retention.
  if (status?.phase === 'Running') return false;
  const policyName = ownPolicyName(draft.object);
  // While the policy is missing the field stays open, because its default may be Retain.
  const policy =
    spec.deletionPolicy || !policyName
      ? undefined
      : draft.round.view.find('SnapshotPolicy', policyName, draft.namespace);
  const unprotected = !metadata.finalizers?.includes(finalizers.snapshotCleanup);
  const isNew = !status?.phase && metadata.annotations?.[annotations.runUid] === undefined;
  if (!unprotected && !policy && !isNew) return false;
  const enrols = unprotected && !status?.phase && policyName && metadata.labels?.[labels.config] === undefined;
  draft.patch(draft.object, {
    metadata: {
      ...(unprotected && { finalizers: [...(metadata.finalizers ?? []), finalizers.snapshotCleanup] }),
      ...(isNew && { annotations: { [annotations.runUid]: metadata.uid } }),
      ...(enrols && { labels: { [labels.config]: policyName } }),
    },
    ...(policy && { spec: { deletionPolicy: policy.spec.defaultDeletionPolicy } }),
  });
  return unprotected || policy !== undefined;
}
