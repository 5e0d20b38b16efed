// copyMethod Snapshot and Clone: the mover reads a copy of the claim, made at one instant. There is no fallback.
import { parseDuration } from '@kopiur/shared/duration';
import type { KubeObject } from '@kopiur/shared/reader';
import type { PersistentVolumeClaim, Snapshot, Unsaved } from '../../../kube/objects.ts';
import type { Outcome } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { avoidStrangers } from '../../../volumes/strangers.ts';
import type { Recipe } from '../recipe.ts';
import { captureStatus, chooseClass, stagingFailed } from './csi.ts';
import { followCut } from './cut.ts';
import { captureInGroup, groupOf } from './group.ts';
import { buildStagedClaim, buildVolumeSnapshot, stagedName } from './objects.ts';
import { onSourceNode } from './place.ts';
import { stagedClass } from './storage-class.ts';
import { awaitBind, awaitCapture, requireOwn, waitingForBind, waitingForCapture } from './wait.ts';

/** The claim that the mover mounts in place of `source`, once a Job can be made for it. */
export async function stage(
  draft: Draft<Snapshot>,
  recipe: Recipe,
  source: PersistentVolumeClaim,
): Promise<PersistentVolumeClaim | Outcome> {
  const { spec } = recipe.policy;
  const storageClass = await stagedClass(draft, spec, source);
  if (isOutcome(storageClass)) return storageClass;
  const bindsLate = storageClass.volumeBindingMode === 'WaitForFirstConsumer';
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
    const wanted = buildStagedClaim(draft.object, spec, source, storageClass.metadata.name, origin);
    const copy = await withoutRivals(draft, bindsLate ? wanted : await onSourceNode(draft.round, source, wanted));
    // It fails and does not wait, because the application may be frozen.
    if (isOutcome(copy)) return stagingFailed(copy.reason, copy.message);
    draft.create(copy);
    return waitingForBind(name);
  }
  const taken = requireOwn(draft, claim);
  if (taken) return taken;
  const binding = await awaitBind(draft, claim);
  // Such a claim is bound only once a pod asks for it. The deadline is kept while the Job runs.
  const needsPod = bindsLate && binding?.state === 'reconciling';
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

/** A VolumeSnapshot of the source that is ready to use. */
async function capture(
  draft: Draft<Snapshot>,
  { policy, source }: Recipe,
  claim: PersistentVolumeClaim,
  driver: string,
): Promise<KubeObject | Outcome> {
  const { object, round, status } = draft;
  const group = groupOf(object);
  const name = stagedName(object, 'snap');
  if (group && source.pvcSelector && status.staged?.volumeSnapshotName !== name) {
    const selector = source.pvcSelector.labelSelector ?? {};
    const member = await captureInGroup(draft, { name: group, selector, driver, claim });
    if (member && !isOutcome(member)) status.staged = { ...status.staged, volumeSnapshotName: member.metadata.name };
    if (member) return member;
  }
  status.staged = { ...status.staged, volumeSnapshotName: name };
  const existing = await round.view.get('VolumeSnapshot', name, draft.namespace);
  const unusable = (existing && requireOwn(draft, existing)) ?? followCut(draft, existing);
  if (unusable) return unusable;
  if (existing) return captureStatus(existing).readyToUse ? existing : awaitCapture(draft, 'VolumeSnapshot', existing);
  const className = await chooseClass(round.view, 'VolumeSnapshotClass', driver, policy.spec.volumeSnapshotClassName);
  if (typeof className !== 'string') return className;
  draft.create(buildVolumeSnapshot(object, claim.metadata.name, className));
  return waitingForCapture('VolumeSnapshot', name);
}
