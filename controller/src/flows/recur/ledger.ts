// What a series remembers between passes.
import type { NoteKey } from '@kopiur/shared/api/notes';
import { StoredReason } from '@kopiur/shared/api/reason';
import * as v from 'valibot';
import { type Note, note } from '../../pass/draft.ts';

const Run = v.object({
  job: v.string(),
  tier: v.string(),
  /** The slot that it serves, or the value of the annotation that asked for it. */
  slot: v.optional(v.string()),
  requestedAt: v.optional(v.string()),
  /** Of the spec that it was started from. */
  generation: v.optional(v.number()),
});
export type Run = v.InferOutput<typeof Run>;

const Setback = v.object({
  reason: StoredReason,
  message: v.string(),
  job: v.string(),
  at: v.string(),
  generation: v.optional(v.number()),
  count: v.number(),
});
export type Setback = v.InferOutput<typeof Setback>;

/** A tier's next slot, and what it was worked out from. It has no time if the cron never fires. */
const Booking = v.object({ from: v.string(), at: v.optional(v.string()) });
export type Booking = v.InferOutput<typeof Booking>;

const Ledger = v.object({
  /** Written before its Job is created, and forgotten once the result is recorded. */
  run: v.optional(Run),
  /** The slot that each tier has booked. The key is what earlier releases stored. */
  pins: v.optional(v.record(v.string(), Booking), {}),
  /** By tier. */
  setbacks: v.optional(v.record(v.string(), Setback), {}),
  /** A manual run is not retried, and holds no slot back. */
  manualSetback: v.optional(Setback),
});
export type Ledger = v.InferOutput<typeof Ledger>;

export function ledgerNote(key: NoteKey): Note<Ledger> {
  return note(key, Ledger);
}
