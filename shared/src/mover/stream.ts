// A stream takes two Jobs: the mover has the repository's Secrets, and the relay has the right to exec. The relay tells
// the mover how the command ended, so the mover's result alone says whether the run succeeded.
import * as v from 'valibot';

/** In a backup's or a restore's order: the one file that comes from a relay, or goes to one. */
export const StreamFile = v.object({ fileName: v.string() });

const Place = v.object({ pod: v.string(), container: v.string() });

/** Joins a command in the workload's pod to the mover's pod, with the token of its own ServiceAccount. */
export const RelayOrder = v.object({
  op: v.literal('relay'),
  direction: v.picklist(['backup', 'restore']),
  /** Of both pods. */
  namespace: v.string(),
  mover: Place,
  workload: Place,
  command: v.array(v.string()),
  /** From the command's start. */
  timeoutSeconds: v.number(),
});

export const RelayResult = v.object({ bytes: v.number() });

/** `failure.op` of a relay that never reached its mover, which therefore cannot report it. */
export const ATTACH_STEP = 'stream attach';
/** `failure.op` once the command may have started. */
export const EXEC_STEP = 'stream exec';

/** How long a mover waits for its relay. */
export const RELAY_WAIT_SECONDS = 600;

export const PARTIAL_LOAD =
  'The load may be partial: what the command has applied stays. Check the data, then create a new Restore.';
