// An exported Snapshot that is applied again has lost its status, and looks like a request. Run again, it would back up
// whatever the claim holds by now, as if that were the data of its own day.

import { annotations, finalizers } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import { type Ending, failed } from '../../flows/undo/ending.ts';
import type { Snapshot } from '../../kube/objects.ts';
import { stalled } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import type { Round } from '../../pass/round.ts';

export function refuseEarlierLife({ round, object }: Draft<Snapshot>): Ending | undefined {
  if (object.status?.phase || !showsEarlierLife(round, object)) return undefined;
  return failed(
    'AlreadyRan',
    'This is a copy of a Snapshot that existed before, so it is not run again. Its backup, if it made one, comes back with the catalog scan. ' +
      `For a new backup, create a Snapshot without the finalizer and without the annotation ${annotations.runUid}.`,
  );
}

const COMPLETED_WITHIN_MS = 10 * 60_000;

/**
 * An adopted Snapshot or a copy that has no status, and that no backup in the repository has completed. Health checks
 * would wait for it for ever. It is still completed if its backup turns up.
 */
export function isEmptyRecord(snapshot: Snapshot, { now }: Round): boolean {
  if (snapshot.status?.phase || snapshot.metadata.deletionTimestamp) return false;
  const origin = originOf(snapshot);
  const isOld = now - Date.parse(snapshot.metadata.creationTimestamp ?? '') > COMPLETED_WITHIN_MS;
  return isOld && (origin === 'adopted' || origin === 'replicated');
}

export function closeEmptyRecord(draft: Draft<Snapshot>): void {
  const message = 'This Snapshot stood for a backup that has not been found under its id. Deleting it erases nothing.';
  draft.status.phase = 'Failed';
  draft.conclude(stalled('AlreadyRan', message));
}

function showsEarlierLife({ view }: Round, { metadata }: Snapshot): boolean {
  const { annotations: noted = {}, ownerReferences = [], generation = 1 } = metadata;
  const stamped = noted[annotations.runUid];
  if (stamped !== undefined) return stamped !== metadata.uid;
  // Earlier releases left only the finalizer. They added it with a change of the spec, unless a schedule made the object.
  const held = [...(metadata.finalizers ?? []), ...(noted[annotations.releasedFinalizers]?.split(',') ?? [])];
  if (!held.includes(finalizers.snapshotCleanup) || generation > 1) return false;
  if ('kubectl.kubernetes.io/last-applied-configuration' in noted) return true;
  return !view.all('SnapshotSchedule').some((each) => ownerReferences.some(({ uid }) => uid === each.metadata.uid));
}
