import type { PersistentVolumeClaim, Snapshot } from '../../../kube/objects.ts';
import type { Draft } from '../../../pass/draft.ts';
import { isOwnedBy } from '../../../pass/plan.ts';
import { bindingOf, deleteClaim } from '../../../volumes/binding.ts';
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
  const binding = await bindingOf(draft.round, claim);
  if (binding.state === 'own' && binding.volume.spec?.persistentVolumeReclaimPolicy === 'Retain') {
    draft.patch(binding.volume, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
  }
  // planClaimRelease then removes the finished mover pods that would hold it.
  await deleteClaim(draft, claim);
}
