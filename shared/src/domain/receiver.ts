// What an entry of `spec.notify` means.
import { NOTIFY_EVENTS, type NotifyEvent, type Receiver } from '../api/notify.ts';
import { h8 } from '../base/hash.ts';

/** A check that is never told of a success would go down by itself. */
export function wants({ events, format }: Receiver, event: NotifyEvent): boolean {
  return (events ?? NOTIFY_EVENTS.filter((each) => each !== 'Success' || format === 'healthchecks')).includes(event);
}

/** Names a receiver wherever it stands in its list, and gives nothing of its URL away. */
export function receiverKey({ url, urlSecretRef: ref, format }: Receiver): string {
  return h8(JSON.stringify([format, url, ref?.namespace, ref?.name, ref?.key]));
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\/\S+$/.test(text) && URL.canParse(text);
}
