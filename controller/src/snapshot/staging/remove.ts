import type { Snapshot } from '@kopiur/shared/api';
import type { PersistentVolumeClaim } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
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
  // A volume that is provisioned but not bound yet is not named in its claim. The provisioner calls it after the UID.
  const volume = await draft.round.view.get('PersistentVolume', claim.spec?.volumeName || `pvc-${claim.metadata.uid}`);
  const spec = volume?.spec;
  if (volume && spec?.persistentVolumeReclaimPolicy === 'Retain' && spec.claimRef?.uid === claim.metadata.uid) {
    draft.patch(volume, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
  }
  // planClaimRelease then removes the finished mover pods that would hold it.
  draft.delete(claim);
}
