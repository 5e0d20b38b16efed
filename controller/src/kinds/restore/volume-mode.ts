// A backup of a block device goes onto a device, and one of files into a file system.

import { modeMismatch } from '@kopiur/shared/mover/stored';
import { isBlock, type PersistentVolumeClaim } from '../../kube/objects.ts';
import { type Outcome, stalled } from '../../pass/conditions.ts';
import { type Fill, memoOf } from './fill.ts';

/** Whether the claim is a device or, if it does not exist yet, will be one. */
export function fillsDevice(fill: Fill, claim: PersistentVolumeClaim | undefined): boolean {
  const { target, selection } = fill.draft.object.spec;
  if (claim) return isBlock(claim);
  const asked = 'pvc' in target ? target.pvc.volumeMode : undefined;
  return (asked ?? (selection ? undefined : memoOf(fill)?.recorded?.volumeMode)) === 'Block';
}

/** Says it before a claim is made or an app is stopped. The mover checks again, also a backup that recorded nothing. */
export function requireSameMode(fill: Fill, isDevice: boolean): Outcome | undefined {
  const { target, selection } = fill.draft.object.spec;
  const recorded = memoOf(fill)?.recorded;
  const mode = isDevice ? 'Block' : 'Filesystem';
  const asked = 'pvc' in target ? target.pvc.volumeMode : undefined;
  if (asked && asked !== mode) {
    const message = `spec.target.pvc.volumeMode is ${asked}, but claim ${fill.claimName} exists as ${mode}. Name another claim.`;
    return stalled('VolumeModeMismatch', message);
  }
  if (isDevice && selection)
    return stalled(
      'VolumeModeMismatch',
      `Claim ${fill.claimName} is a block device, which is restored as a whole. Remove spec.selection.`,
    );
  if (!recorded || selection || (recorded.volumeMode === 'Block') === isDevice) return undefined;
  return stalled('VolumeModeMismatch', modeMismatch(mode));
}
