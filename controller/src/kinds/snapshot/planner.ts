// A Snapshot is one run: it is stamped, admitted, captured and backed up. However it ends, it is then closed:
// thawed, given its final phase, and cleared of its stage. After that only its pin can change, until it is deleted.

import { originOf } from '@kopiur/shared/origin';
import { hasFinalPhase, isUnfinished } from '@kopiur/shared/phase';
import { finalizeSnapshot } from '../../flows/erase/finalize.ts';
import { attendToThaw, thawAtCut } from '../../flows/hooks/thaw.ts';
import { isEnding } from '../../flows/undo/ending.ts';
import type { Snapshot } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';
import { acknowledgeEdit, isAheadOfStatus } from '../../pass/edits.ts';
import { forEach, type Planner } from '../../pass/planner.ts';
import type { Round } from '../../pass/round.ts';
import { closeRun, endRun, isClosing } from './close.ts';
import { concludeRun } from './conclude.ts';
import { closeEmptyRecord, isEmptyRecord, refuseEarlierLife } from './earlier-life.ts';
import { keepPin, needsPinWork } from './pin.ts';
import { advanceRun, cancelRun } from './run.ts';
import { stamp } from './stamp.ts';

export const planSnapshots: Planner = forEach(
  'Snapshot',
  async (draft) => {
    await planSnapshot(draft);
    attendToThaw(draft);
  },
  needsWork,
);

async function planSnapshot(draft: Draft<Snapshot>): Promise<void> {
  const { object, round } = draft;
  if (isClosing(object)) return closeRun(draft);
  if (isLiveRun(object)) return planRun(draft);
  if (isEmptyRecord(object, round)) return closeEmptyRecord(draft);
  const pinning = needsPinWork(object, round) && (await keepPin(draft));
  if (object.metadata.deletionTimestamp) {
    // A pin changes the id that the finalizer would erase.
    if (!pinning) await finalizeSnapshot(draft);
  } else if (wasEdited(object)) acknowledgeEdit(draft);
}

async function planRun(draft: Draft<Snapshot>): Promise<void> {
  if (draft.object.metadata.deletionTimestamp) return endRun(draft, await cancelRun(draft));
  const earlierLife = refuseEarlierLife(draft);
  if (!earlierLife && stamp(draft)) return;
  draft.status.origin ??= originOf(draft.object);
  draft.status.phase ??= 'Pending';
  const outcome = earlierLife ?? (await advanceRun(draft));
  if (isEnding(outcome)) return endRun(draft, outcome);
  concludeRun(draft, outcome);
  await thawAtCut(draft);
}

function needsWork(snapshot: Snapshot, round: Round): boolean {
  if (snapshot.metadata.deletionTimestamp || isEmptyRecord(snapshot, round)) return true;
  return isLiveRun(snapshot) || isClosing(snapshot) || needsPinWork(snapshot, round) || wasEdited(snapshot);
}

/** Other origins are history, and an origin or a phase from a newer release is left alone. */
function isLiveRun(snapshot: Snapshot): boolean {
  if (!isUnfinished(snapshot)) return false;
  const origin = originOf(snapshot);
  return origin === 'manual' || origin === 'scheduled';
}

function wasEdited(snapshot: Snapshot): boolean {
  return isAheadOfStatus(snapshot) && hasFinalPhase(snapshot);
}
