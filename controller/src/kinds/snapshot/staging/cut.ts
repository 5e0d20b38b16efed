import type { KubeObject } from '@kopiur/shared/reader';
import { cutNote } from '../../../flows/hooks/cut.ts';
import type { Ending } from '../../../flows/undo/ending.ts';
import type { Snapshot } from '../../../kube/objects.ts';
import type { Draft } from '../../../pass/draft.ts';
import { captureStatus, stagingFailed } from './csi.ts';

/**
 * Notes when the VolumeSnapshot or the group is cut, and from then on accepts no other. A driver that uploads its
 * snapshots reports the cut, as `creationTime`, long before they are ready to use.
 */
export function followCut(draft: Draft<Snapshot>, capture: KubeObject | undefined): Ending | undefined {
  const cut = draft.recall(cutNote);
  if (cut?.uid) return cut.uid === capture?.metadata.uid ? undefined : captureLost('The CSI snapshot was removed');
  if (!cut || !capture) return undefined;
  const { creationTime, readyToUse, error } = captureStatus(capture);
  if (readyToUse || (creationTime && !error)) draft.remember(cutNote, { ...cut, uid: capture.metadata.uid });
  return undefined;
}

export function captureLost(what: string): Ending {
  return stagingFailed(
    'CaptureLost',
    `${what} after the cut, and the app may have been thawed since. Start a new backup.`,
  );
}
