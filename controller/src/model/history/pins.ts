// What protects a backup is stored with it, as kopia pins, so that it outlives the object.

import { PINS } from '@kopiur/shared/mover/stored';
import * as v from 'valibot';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { note } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';

/** A Job was ordered and its result is not recorded, so the id on record may be stale. */
export const pinningNote = note('pinning', v.boolean());

export function keepsData({ spec }: Snapshot): boolean {
  return (spec.deletionPolicy ?? 'Delete') !== 'Delete';
}

export function hasKeepPin({ status }: Pick<Snapshot, 'status'>): boolean {
  return status?.snapshot?.pins?.includes(PINS.deletionPolicy) ?? false;
}

/** While the policy's own default keeps data, no retention would erase it, even after a rebuild. */
export function lacksKeepPin(snapshot: Snapshot, policy: SnapshotPolicy | undefined): boolean {
  return keepsData(snapshot) && !hasKeepPin(snapshot) && (policy?.spec.defaultDeletionPolicy ?? 'Delete') === 'Delete';
}

/** `spec.pin`, or any kopia pin but that of a deletionPolicy, which lets the object go and keeps only the data. */
export function isPinned({ spec, status }: Snapshot): boolean {
  return Boolean(spec.pin || status?.pinned || status?.snapshot?.pins?.some((pin) => pin !== PINS.deletionPolicy));
}

/**
 * Writes into the spec the operator's pins that neither the record nor the Job's order knew of, as after an older etcd
 * came back. They would otherwise be taken for pins that somebody wants removed.
 */
export function takeOnPins(
  plan: Plan,
  record: Snapshot,
  pins: readonly string[] = [],
  ordered: { pin?: boolean | undefined; keep?: boolean | undefined } = {},
): void {
  const pin = pins.includes(PINS.pin) && !ordered.pin && !record.spec.pin && !record.status?.pinned;
  const keep = pins.includes(PINS.deletionPolicy) && !ordered.keep && !keepsData(record) && !hasKeepPin(record);
  if (pin || keep) plan.patch(record, { spec: { ...(pin && { pin }), ...(keep && { deletionPolicy: 'Retain' }) } });
}
