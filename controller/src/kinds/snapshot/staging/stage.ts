// copyMethod Snapshot and Clone: the mover reads a copy of the claim, made at one instant. There is no fallback.
import { parseDuration } from '@kopiur/shared/duration';
import type { KubeObject } from '@kopiur/shared/reader';
import type { PersistentVolumeClaim, Snapshot, StorageClass, Unsaved } from '../../../kube/objects.ts';
import type { Outcome } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { avoidStrangers } from '../../../volumes/strangers.ts';
import type { Recipe } from '../recipe.ts';
import { captureStatus, chooseClass, stagingFailed } from './csi.ts';
import { captureInGroup, groupOf } from './group.ts';
import { buildStagedClaim, buildVolumeSnapshot, stagedName } from './objects.ts';
import { awaitBind, awaitCapture, requireOwn, waitingForBind, waitingForCapture } from './wait.ts';

/** The claim that the mover mounts in place of `source`, once a Job can be made for it. */
export async function stage(
  draft: Draft<Snapshot>,
  recipe: Recipe,
  source: PersistentVolumeClaim,
): Promise<PersistentVolumeClaim | Outcome> {
  const { spec } = recipe.policy;
  const storageClass = await stagedClass(draft, source, spec.staging?.storageClassName);
  if (isOutcome(storageClass)) return storageClass;
  const uncopyable = await requireCsiVolume(draft, source, storageClass);
  if (uncopyable) return uncopyable;
  const name = stagedName(draft.object, 'src');
  draft.status.staged = {
    ready: false,
    ...draft.status.staged,
    copyMethod: spec.copyMethod,
    pvcName: name,
    storageClassName: storageClass.metadata.name,
    stagingTimeoutSeconds: parseDuration(spec.staging?.timeout ?? '10m'),
  };

  const claim = await draft.round.view.get('PersistentVolumeClaim', name, draft.namespace);
  if (!claim) {
    const origin =
      spec.copyMethod === 'Clone' ? undefined : await capture(draft, recipe, source, storageClass.provisioner);
    if (isOutcome(origin)) return origin;
    const copy = await withoutRivals(draft, buildStagedClaim(draft.object, spec, source, origin));
    // It fails and does not wait, because the application may be frozen.
    if (isOutcome(copy)) return stagingFailed(copy.reason, copy.message);
    draft.create(copy);
    return waitingForBind(name);
  }
  const taken = requireOwn(draft, claim);
  if (taken) return taken;
  const binding = await awaitBind(draft, claim);
  // Such a claim is bound only once a pod asks for it. The deadline is kept while the Job runs.
  const needsPod = storageClass.volumeBindingMode === 'WaitForFirstConsumer' && binding?.state === 'reconciling';
  return needsPod ? claim : (binding ?? claim);
}

/** Only the mover mounts the copy, and a free volume seldom offers ReadWriteOncePod. Older drivers refuse that mode. */
async function withoutRivals(
  { round }: Draft<Snapshot>,
  claim: Unsaved<PersistentVolumeClaim>,
): Promise<Unsaved<PersistentVolumeClaim> | Outcome> {
  const larger = await avoidStrangers(round, claim);
  if (!isOutcome(larger) || claim.spec?.accessModes?.join() !== 'ReadWriteOnce') return larger;
  return avoidStrangers(round, { ...claim, spec: { ...claim.spec, accessModes: ['ReadWriteOncePod'] } });
}

/** The class of the staged claim. Its driver is the source's. */
async function stagedClass(
  { round: { view } }: Draft<Snapshot>,
  { metadata, spec }: PersistentVolumeClaim,
  override: string | undefined,
): Promise<StorageClass | Outcome> {
  const own = spec?.storageClassName ? await view.get('StorageClass', spec.storageClassName) : undefined;
  if (!own) {
    const message = `Claim ${metadata.name} has no StorageClass, so no CSI driver can copy it. Set copyMethod: Direct.`;
    return stagingFailed('SourceNotCSIProvisioned', message);
  }
  if (!override) return own;
  const other = await view.get('StorageClass', override);
  if (!other)
    return stagingFailed(
      'StagedClassNotFound',
      `StorageClass ${override} does not exist. Correct staging.storageClassName.`,
    );
  if (other.provisioner === own.provisioner) return other;
  return stagingFailed(
    'StagedClassMismatch',
    `StorageClass ${override} belongs to ${other.provisioner}, which cannot copy a volume of ${own.provisioner}. Correct staging.storageClassName.`,
  );
}

/**
 * Only CSI vouches for a copy: its provisioner refuses a volume that the driver did not make from the dataSource.
 * Any other provisioner may ignore that field, and hand out an empty volume.
 */
async function requireCsiVolume(
  { round: { view } }: Draft<Snapshot>,
  { metadata, spec }: PersistentVolumeClaim,
  { provisioner }: StorageClass,
): Promise<Outcome | undefined> {
  const volume = spec?.volumeName ? await view.get('PersistentVolume', spec.volumeName) : undefined;
  if (volume?.spec?.csi?.driver === provisioner) return undefined;
  const message = `Claim ${metadata.name} has no CSI volume of ${provisioner}, so a copy of it could come out empty. Set copyMethod: Direct.`;
  return stagingFailed('SourceNotCSIProvisioned', message);
}

/** A VolumeSnapshot of the source that is ready to use. */
async function capture(
  draft: Draft<Snapshot>,
  { policy, source }: Recipe,
  claim: PersistentVolumeClaim,
  driver: string,
): Promise<KubeObject | Outcome> {
  const { object, round, status } = draft;
  const group = groupOf(object);
  if (group && source.pvcSelector) {
    status.staged = { ...status.staged, volumeGroupSnapshotName: group };
    const member = await captureInGroup(draft, {
      name: group,
      selector: source.pvcSelector.labelSelector ?? {},
      driver,
      claim,
    });
    if (!isOutcome(member)) status.staged.volumeSnapshotName = member.metadata.name;
    return member;
  }
  const name = stagedName(object, 'snap');
  status.staged = { ...status.staged, volumeSnapshotName: name };
  const existing = await round.view.get('VolumeSnapshot', name, draft.namespace);
  if (existing) {
    const usable = captureStatus(existing).readyToUse;
    return requireOwn(draft, existing) ?? (usable ? existing : awaitCapture(draft, 'VolumeSnapshot', existing));
  }
  const className = await chooseClass(round.view, 'VolumeSnapshotClass', driver, policy.spec.volumeSnapshotClassName);
  if (typeof className !== 'string') return className;
  draft.create(buildVolumeSnapshot(object, claim.metadata.name, className));
  return waitingForCapture('VolumeSnapshot', name);
}
