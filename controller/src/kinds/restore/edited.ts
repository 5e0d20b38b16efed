import type { Restore } from '../../kube/objects.ts';
import { acknowledgeEdit, isAheadOfStatus } from '../../pass/edits.ts';
import { isFinal, type RestoreDraft } from './fill.ts';

/** A populator never ends: it serves the next claim from its new spec. */
export function wasEditedAfterEnd(restore: Restore): boolean {
  return !('populator' in restore.spec.target) && isFinal(restore.status?.phase) && isAheadOfStatus(restore);
}

export function passOverEdit(draft: RestoreDraft): void {
  acknowledgeEdit(draft);
  draft.event('Warning', 'EditIgnored', 'This Restore has ended, so the edit restores nothing. Create a new Restore.');
}
