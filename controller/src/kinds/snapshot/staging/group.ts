// The members of a fan-out share one VolumeGroupSnapshot. The first that needs it makes it, and the last removes it.
// A group cannot span drivers, so members of several have one for each.
import type { LabelSelector } from '@kopiur/shared/api';
import { cap, h8 } from '@kopiur/shared/hash';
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
import { captureStatus, chooseClass, listIfServed, sourceHandleOf, stagingFailed } from './csi.ts';
import { followCut } from './cut.ts';
import { buildGroupSnapshot } from './objects.ts';
import { labelPeers, type Peers, peersOf, unlabelPeers } from './peers.ts';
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

/** The claim's own VolumeSnapshot within the group, once that is ready. Nothing if no other claim can join it. */
export async function captureInGroup(
  draft: Draft<Snapshot>,
  request: GroupRequest,
): Promise<KubeObject | Outcome | undefined> {
  const { driver, claim } = request;
  const { view } = draft.round;
  const whole = await view.get('VolumeGroupSnapshot', request.name, draft.namespace);
  const group = whole ?? (await view.get('VolumeGroupSnapshot', partName(request), draft.namespace));
  if (!whole) reportSplit(draft, driver, await peersOf(draft, request.selector, driver));
  const lost = followCut(draft, group);
  if (lost) return lost;
  if (!group) return createGroup(draft, request);
  const { name } = group.metadata;
  draft.status.staged = { ...draft.status.staged, volumeGroupSnapshotName: name };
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

async function createGroup(draft: Draft<Snapshot>, request: GroupRequest): Promise<Outcome | undefined> {
  const { name: group, driver } = request;
  const peers = await peersOf(draft, request.selector, driver);
  if (peers.claims.length < 2) return undefined;
  const className = await chooseClass(draft.round.view, 'VolumeGroupSnapshotClass', driver);
  if (typeof className !== 'string') return className;
  const name = peers.fitSelector ? group : partName(request);
  const selector = peers.fitSelector ? request.selector : labelPeers(draft, group, driver, peers);
  draft.create(buildGroupSnapshot({ name, namespace: draft.namespace, group }, selector, className));
  return waitingForCapture('VolumeGroupSnapshot', name);
}

function partName({ name, driver }: GroupRequest): string {
  return cap(`${name}-${h8(driver)}`);
}

function reportSplit(draft: Draft<Snapshot>, driver: string, { leftOut }: Peers): void {
  if (leftOut.length === 0) return;
  const message = `These claims of the selector have no volume of ${driver}, so they are not captured at the same instant as this one: ${leftOut.join(', ')}.`;
  draft.setCondition('CapturedTogether', false, 'GroupSplit', message, 'Warning');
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
  for (const group of (await listIfServed(round.view, 'VolumeGroupSnapshot', namespace)) ?? [])
    if (group.metadata.labels?.[labels.group] === name) draft.delete(group);
  await unlabelPeers(draft, name);
}

const membersOf = snapshotIndex(groupOf);

function needsGroup(view: View, member: Snapshot): boolean {
  const job = backupJobOf(view, member);
  return !isOver(member) || (job !== undefined && !hasFinished(job));
}
