// Post notices to one receiver, in order. It succeeds only if all were taken, so a Job that completed needs no result.
import * as v from 'valibot';
import { NOTIFY_EVENTS, NotifyFormat } from '../api/notify.ts';

/** Holds the URL. The kubelet fills it from a Secret, which the pass therefore never reads. */
export const NOTIFY_URL_ENV = 'KOPIUR_NOTIFY_URL';
/** `failure.op` is this and the id of the first notice that was not taken. */
export const STOPPED_AT = 'notice ';

/** As it is stored, and as the format `json` sends it. */
export const Dispatch = v.object({
  /** The same in a repeat, which a receiver can therefore drop. */
  id: v.string(),
  event: v.picklist(NOTIFY_EVENTS),
  time: v.string(),
  kind: v.string(),
  namespace: v.optional(v.string()),
  name: v.string(),
  reason: v.string(),
  message: v.string(),
  snapshot: v.optional(v.string()),
});
export type Dispatch = v.InferOutput<typeof Dispatch>;

export const NotifyOrder = v.object({
  op: v.literal('notify'),
  /** Absent if it comes from a Secret. */
  url: v.optional(v.string()),
  format: NotifyFormat,
  notices: v.array(Dispatch),
});

export const NotifyResult = v.object({});
