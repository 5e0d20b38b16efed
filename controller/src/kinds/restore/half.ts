// A claim is marked while a direct Restore writes to it. If that fails or is deleted, the mark stays and holds backups.

import { failedBeforeWriting } from '@kopiur/shared/mover/restore';
import * as v from 'valibot';
import { conclusionNote } from '../../flows/undo/ending.ts';
import { orderOf } from '../../jobs/run/follow.ts';
import { UNFINISHED } from '../../model/claims/unfilled.ts';
import { note } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { isFinal, type RestoreDraft } from './fill.ts';
import { directJobName } from './run.ts';

/** `own` is false if an earlier Restore had left the mark, or a pod of this one may have written. */
export const markedNote = note('marked', v.object({ claim: v.string(), own: v.boolean() }));

/** Brings the mark in line with the stored status. Returns true if it wrote, and the next round should go on. */
export async function markUnfinished(draft: RestoreDraft): Promise<boolean> {
  const { metadata, status } = draft.object;
  const marked = draft.recall(markedNote);
  const writing = isWriting(draft);
  const name = marked?.claim ?? (writing ? status?.target?.pvcRef?.name : undefined);
  const claim =
    name === undefined ? undefined : await draft.round.view.get('PersistentVolumeClaim', name, draft.namespace);
  const mark = claim?.metadata.annotations?.[UNFINISHED];
  if (writing) {
    if (!claim) return false;
    draft.remember(markedNote, marked ?? { claim: claim.metadata.name, own: mark === undefined });
    if (mark === undefined) draft.annotate(claim, UNFINISHED, metadata.name);
    return mark === undefined;
  }
  if (!marked) return false;
  const lifts = claim && mark !== undefined && isWhole(draft, mark, marked.own);
  if (lifts) draft.patch(claim, { metadata: { annotations: { [UNFINISHED]: null } } });
  draft.remember(markedNote, undefined);
  return Boolean(lifts);
}

/** From here on only a restore that completes lifts the mark. */
export function keepMark(draft: RestoreDraft): void {
  const marked = draft.recall(markedNote);
  if (marked) draft.remember(markedNote, { ...marked, own: false });
}

/** The write is over before the afterRestore hooks run, and how they end says nothing about the claim. */
function phaseOfWrite(draft: RestoreDraft): string | undefined {
  const ended = draft.recall(conclusionNote)?.phase;
  return ended === 'Succeeded' ? 'Completed' : (ended ?? draft.object.status?.phase);
}

function isWriting(draft: RestoreDraft): boolean {
  const { round, namespace, object } = draft;
  const { status } = object;
  if (isFinal(phaseOfWrite(draft))) return false;
  const job = round.view.job(directJobName(round, object).name, namespace);
  // The pass that created the Job may have died before it could record the start.
  const isOwn = job && isOwnedBy(job, object) && !job.metadata.deletionTimestamp;
  if (status?.timing?.startTime === undefined && !isOwn) return false;
  return !job || orderOf(job, 'restore')?.look !== 'only';
}

/** Restoring a few paths does not mend another Restore's half. */
function isWhole(draft: RestoreDraft, mark: string, own: boolean): boolean {
  const { metadata, spec, status } = draft.object;
  const phase = phaseOfWrite(draft);
  if (phase === 'Completed') return !spec.selection || mark === metadata.name;
  const failure = phase === 'Failed' ? status?.failure : undefined;
  const neverBegan =
    phase !== 'Failed' ||
    (failure !== undefined &&
      (failedBeforeWriting(failure) || (failure.kopiaErrorClass === 'NotFound' && spec.selection !== undefined)));
  return own && neverBegan;
}
