// No notice can say that passes have stopped. A monitor outside the cluster can, by missing this ping. Its URL is the
// installer's own, so the pass calls it itself.
import { call } from '@kopiur/shared/call';
import { type Logger, messageOf } from '@kopiur/shared/log';
import { isHttpUrl } from '@kopiur/shared/receiver';

export const HEARTBEAT_ENV = 'KOPIUR_HEARTBEAT_URL';

/** Call it after a pass that ran to its end. It never fails one. */
export async function pingHeartbeat(address: string | undefined, log: Logger): Promise<void> {
  const url = address?.trim();
  if (url === undefined) return;
  if (!isHttpUrl(url)) return log.warn('the heartbeat has no HTTP URL. Check the chart value heartbeat and its Secret');
  await call(new URL(url), { method: 'GET' }).catch((error: unknown) =>
    log.warn(`the heartbeat's receiver ${messageOf(error)}`),
  );
}
