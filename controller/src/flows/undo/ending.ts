// How a run ends. The conclusion is stored first and becomes the phase only after the after-hooks have run.

import { type Reason, StoredReason } from '@kopiur/shared/api/reason';
import { FINAL_PHASES, hasFinalPhase } from '@kopiur/shared/phase';
import * as v from 'valibot';
import type { Snapshot } from '../../kube/objects.ts';
import { type Outcome, ready, stalled } from '../../pass/conditions.ts';
import { note, recall } from '../../pass/draft.ts';

const Conclusion = v.object({ phase: v.picklist(FINAL_PHASES), reason: StoredReason, message: v.string() });
export type Conclusion = v.InferOutput<typeof Conclusion>;

/** There from the end of the work until everything that the run made is removed. */
export const conclusionNote = note('verdict', Conclusion);

/** An outcome that ends the run. Any other only holds it. */
export interface Ending extends Outcome, Conclusion {
  /** The failure may be the repository's, so it should be probed. */
  doubtsRepository?: boolean;
}

/** The one ending that a Snapshot and a Restore have in common. */
export type Failed = Ending & { phase: 'Failed' };

export function succeeded(phase: 'Succeeded' | 'Unchanged', reason: Reason, message: string): Ending {
  return { ...ready(reason, message), phase };
}

/** `blocks` names a further condition that is `False` for the same reason. */
export function failed(reason: Reason, message: string, blocks?: string): Failed {
  return { ...stalled(reason, message, { blocks }), phase: 'Failed' };
}

export function isEnding(outcome: Outcome): outcome is Ending {
  return 'phase' in outcome;
}

/** Whether the run will never again read its source. */
export function isOver(snapshot: Snapshot): boolean {
  return hasFinalPhase(snapshot) || !!snapshot.metadata.deletionTimestamp || !!recall(snapshot, conclusionNote);
}
