import type { PersistentVolumeClaim, Snapshot } from '../../../kube/objects.ts';
import type { Draft } from '../../../pass/draft.ts';
import { isOwnedBy } from '../../../pass/plan.ts';
import { watchForVolume } from '../../../volumes/abandoned.ts';
import { bindingOf, discardClaim } from '../../../volumes/binding.ts';
import { leaveGroup } from './group.ts';

/** Removes whatever of the stage exists and is this run's own. Its mover must have stopped. */
export async function removeStage(draft: Draft<Snapshot>): Promise<void> {
  const { round, object, namespace } = draft;
  const { pvcName, volumeSnapshotName } = object.status?.staged ?? {};
  const claim = pvcName && (await round.view.get('PersistentVolumeClaim', pvcName, namespace));
  if (claim && isOwnedBy(claim, object)) await removeClaim(draft, claim);
  const capture = volumeSnapshotName && (await round.view.get('VolumeSnapshot', volumeSnapshotName, namespace));
  if (capture && isOwnedBy(capture, object)) draft.delete(capture);
  await leaveGroup(draft);
}

async function removeClaim(draft: Draft<Snapshot>, claim: PersistentVolumeClaim): Promise<void> {
  const { round, namespace } = draft;
  const className = claim.spec?.storageClassName;
  const ref = draft.status.resolved?.repository;
  const repository = ref && round.view.readable(ref.kind, ref.name, ref.namespace || namespace);
  if (repository && className && (await bindingOf(round, claim)).state === 'unbound') {
    const retains = (await round.view.get('StorageClass', className))?.reclaimPolicy === 'Retain';
    if (retains) watchForVolume(draft, repository, claim);
  }
  // planClaimRelease then removes the finished mover pods that would hold it.
  await discardClaim(draft, claim);
}
