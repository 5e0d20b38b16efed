import { setTimeout as sleep } from 'node:timers/promises';
import { type Call, CallFailed, call } from '@kopiur/shared/call';
import { NOTIFY_URL_ENV, STOPPED_AT } from '@kopiur/shared/mover/notify';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { isHttpUrl } from '@kopiur/shared/receiver';
import { interrupted, MoverError } from '../base/failure.ts';
import type { Context } from '../kopia/context.ts';
import { requestFor } from './notify/formats.ts';

/** Chat servers take a few messages at once, and then ask for a pause of a second or two. */
const LONGEST_PAUSE_SECONDS = 5;

export async function notify(order: OrderOf<'notify'>, { env, signal }: Context): Promise<SuccessOf<'notify'>> {
  // A Secret that was made with `echo` ends in a line break.
  const address = (order.url ?? env[NOTIFY_URL_ENV])?.trim();
  if (!address) throw new MoverError('InvalidSpec', 'The Secret of urlSecretRef is missing, or has no such key.');
  if (!isHttpUrl(address)) throw new MoverError('InvalidSpec', 'The Secret of urlSecretRef holds no HTTP URL.');
  for (const notice of order.notices) {
    const op = STOPPED_AT + notice.id;
    if (signal.aborted) throw interrupted(op);
    const { url, request } = requestFor(order.format, new URL(address), notice);
    await callPolitely(url, request).catch((error: unknown) => {
      const what = error instanceof CallFailed ? error.message : 'cannot be called';
      throw new MoverError('HookFailed', `The receiver ${what}.`, { op });
    });
  }
  return {};
}

async function callPolitely(url: URL, request: Call): Promise<void> {
  try {
    await call(url, request);
  } catch (error) {
    const pause = error instanceof CallFailed ? error.retryAfterSeconds : undefined;
    if (pause === undefined || !(pause <= LONGEST_PAUSE_SECONDS)) throw error;
    await sleep(pause * 1000);
    await call(url, request);
  }
}
