// The Snapshot that a policy makes of a discovered row.

import type { SnapshotSource } from '@kopiur/shared/api';
import { cap, h8 } from '@kopiur/shared/hash';
import { finalizers, labels } from '@kopiur/shared/names';
import { isMultiRepository, refTo } from '@kopiur/shared/repository-key';
import type { AnyRepository, Snapshot, SnapshotPolicy, Unsaved } from '../../../kube/objects.ts';
import { hasKeepPin } from '../../../model/history/pins.ts';
import { ready, withOutcome } from '../../../pass/conditions.ts';
import { managedObject } from '../../../pass/plan.ts';

export interface Match {
  id: string;
  row: Snapshot;
  repository: AnyRepository;
  /** As the policy's own runs name that volume, so that both share one retention group. */
  source: SnapshotSource | undefined;
}

export function adoptedSnapshot(
  policy: SnapshotPolicy,
  { id, row, repository, source }: Match,
  now: number,
  awaitsWriter: boolean,
): Unsaved<Snapshot> {
  const { defaultDeletionPolicy } = policy.spec;
  const { name, namespace } = policy.metadata;
  const { snapshot, timing, stats, recorded, pinned } = row.status ?? {};
  const outcome = ready('Adopted', `Taken over from the repository. The retention of policy ${name} now governs it.`);
  // No owner: deleting the repository object would otherwise delete this, and erase the data with it.
  const envelope = managedObject('Snapshot', {
    name: cap(`${name}-adopted-${id.slice(0, 16)}-${h8(id)}`),
    namespace,
    finalizers: [finalizers.snapshotCleanup],
    labels: {
      [labels.origin]: 'adopted',
      [labels.config]: name,
      [labels.snapshotId]: id,
      [labels.repositoryUid]: repository.metadata.uid,
      ...(awaitsWriter && { [labels.otherWriter]: 'true' }),
    },
  });
  return {
    ...envelope,
    kind: 'Snapshot',
    spec: {
      policyRef: { name },
      deletionPolicy: hasKeepPin(row) && defaultDeletionPolicy === 'Delete' ? 'Retain' : defaultDeletionPolicy,
      // A pin from before a rebuild survives only in kopia. Dropping it would hand the snapshot to retention.
      pin: Boolean(row.spec.pin || pinned),
      repository: isMultiRepository(policy) ? refTo(repository) : undefined,
      source,
    },
    status: {
      phase: 'Succeeded',
      origin: 'adopted',
      observedGeneration: 1,
      conditions: withOutcome([], outcome, { now, generation: 1 }),
      resolved: { repository: refTo(repository), credentialProjection: policy.spec.credentialProjection },
      snapshot,
      timing,
      stats,
      recorded,
      pinned,
    },
  };
}
