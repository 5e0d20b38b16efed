// The members of a fan-out share one VolumeGroupSnapshot. The first that needs it makes it, and the last removes it.
import type { LabelSelector } from '@kopiur/shared/api';
import { labels } from '@kopiur/shared/names';
import type { KubeObject } from '@kopiur/shared/reader';
import { isOver } from '../../../flows/undo/ending.ts';
import { hasFinished } from '../../../kube/jobs.ts';
import type { PersistentVolumeClaim, Snapshot } from '../../../kube/objects.ts';
import type { Outcome } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { snapshotIndex } from '../../../pass/records.ts';
import type { View } from '../../../pass/view.ts';
import { backupJobOf } from '../backup-job.ts';
import { SOURCE_AVAILABLE } from '../source-claim.ts';
import { captureStatus, chooseClass, sourceHandleOf, stagingFailed } from './csi.ts';
import { buildGroupSnapshot } from './objects.ts';
import { awaitCapture, waitingForCapture } from './wait.ts';

export function groupOf({ spec }: Snapshot): string | undefined {
  return spec.source?.group?.volumeGroupSnapshotName;
}

export interface GroupRequest {
  name: string;
  selector: LabelSelector;
  driver: string;
  claim: PersistentVolumeClaim;
}

/** The claim's own VolumeSnapshot within the group, once that is ready. */
export async function captureInGroup(draft: Draft<Snapshot>, request: GroupRequest): Promise<KubeObject | Outcome> {
  const { name, selector, driver, claim } = request;
  const { view } = draft.round;
  const group = await view.get('VolumeGroupSnapshot', name, draft.namespace);
  if (!group) {
    const className = await chooseClass(view, 'VolumeGroupSnapshotClass', driver);
    if (typeof className !== 'string') return className;
    draft.create(buildGroupSnapshot(name, draft.namespace, selector, className));
    return waitingForCapture('VolumeGroupSnapshot', name);
  }
  const lacks = (why: string): Outcome =>
    stagingFailed('GroupMemberMissing', `VolumeGroupSnapshot ${name} ${why}. The next backup takes a new one.`);
  const availableSince = draft.condition(SOURCE_AVAILABLE)?.lastTransitionTime;
  if (availableSince && availableSince > (group.metadata.creationTimestamp ?? '')) {
    return lacks(`was taken before claim ${claim.metadata.name} held its data`);
  }
  if (!captureStatus(group).readyToUse) return awaitCapture(draft, 'VolumeGroupSnapshot', group);

  const all = await view.list('VolumeSnapshot', { namespace: draft.namespace });
  const members = all.filter((each) => captureStatus(each).volumeGroupSnapshotName === name);
  const own = await memberFor(draft, members, claim);
  if (own) return captureStatus(own).readyToUse ? own : awaitCapture(draft, 'VolumeSnapshot', own);
  // A member shows its group only some moments after the group is ready, so its absence is final only at the deadline.
  const wait = awaitCapture(draft, 'VolumeGroupSnapshot', group);
  return wait.state === 'stalled' ? lacks(`has no snapshot of claim ${claim.metadata.name}`) : wait;
}

async function memberFor(
  { round: { view } }: Draft<Snapshot>,
  members: readonly KubeObject[],
  claim: PersistentVolumeClaim,
): Promise<KubeObject | undefined> {
  const volumeName = claim.spec?.volumeName;
  const handle = volumeName && (await view.get('PersistentVolume', volumeName))?.spec?.csi?.volumeHandle;
  if (!handle) return undefined;
  for (const member of members) {
    const content = captureStatus(member).boundVolumeSnapshotContentName;
    if (content && sourceHandleOf(await view.get('VolumeSnapshotContent', content)) === handle) return member;
  }
  return undefined;
}

/**
 * Deletes the group unless another member still needs it. Call it only once the end of this run is stored: two
 * members that end in the same round would otherwise each leave it to the other.
 */
export async function leaveGroup(draft: Draft<Snapshot>): Promise<void> {
  const { round, namespace, object } = draft;
  const name = groupOf(object);
  if (!name || round.settings.scope === 'namespaced') return;
  const records = round.view.records({ namespace });
  if (records.unreadable.some(({ object: { metadata } }) => metadata.labels?.[labels.group] === name)) return;
  if (membersOf(records, name).some((member) => needsGroup(round.view, member))) return;
  const group = await round.view.get('VolumeGroupSnapshot', name, namespace);
  if (group?.metadata.labels?.[labels.group] === name) draft.delete(group);
}

const membersOf = snapshotIndex(groupOf);

function needsGroup(view: View, member: Snapshot): boolean {
  const job = backupJobOf(view, member);
  return !isOver(member) || (job !== undefined && !hasFinished(job));
}
