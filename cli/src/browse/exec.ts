import type { Writable } from 'node:stream';
import type { Pod } from '@kopiur/controller/kube';
import { resourcePath } from '@kopiur/shared/resources';
import { WebSocketHandler } from '@kubernetes/client-node/dist/web-socket-handler.js';
import * as v from 'valibot';
import type { Cluster } from '../cluster/connect.ts';

const Status = v.pipe(v.string(), v.parseJson(), v.object({ status: v.string(), message: v.optional(v.string()) }));
const CUT_OFF = 'The session ended before the answer was complete. If it ran out of time, pass a longer --session-ttl.';

/** Runs a command in the pod's mover. client-node's `Exec` would buffer a large file whole, and hang on a lost connection. */
export async function execInPod(
  { transport }: Cluster,
  { metadata }: Pod,
  command: readonly string[],
  output: Writable,
): Promise<void> {
  const query = new URLSearchParams([
    ['container', 'mover'],
    ['stdout', 'true'],
    ['stderr', 'true'],
    ...command.map((word) => ['command', word]),
  ]);
  const path = `${resourcePath('Pod', metadata.namespace, metadata.name)}/exec?${query}`;
  let [complaint, status] = ['', ''];

  const socket = await new WebSocketHandler(transport.config)
    .connect(path, null, (stream, bytes) => {
      if (stream === WebSocketHandler.StderrStream) complaint = (complaint + bytes).slice(-4096);
      else if (stream === WebSocketHandler.StatusStream) status += bytes;
      else if (bytes.length > 0 && !output.write(bytes)) pause();
      return true;
    })
    .catch((event) =>
      Promise.reject(
        new Error(
          `Cannot exec into pod ${metadata.name}: ${event.message}. That takes the right to get and create pods/exec.`,
        ),
      ),
    );

  function pause(): void {
    if (socket.isPaused) return;
    socket.pause();
    output.once('drain', () => socket.resume());
  }
  output.once('error', () => socket.terminate());
  if (output.destroyed) socket.terminate();
  await new Promise((resolve) => socket.once('close', resolve));

  const ended = v.safeParse(Status, status);
  if (ended.success && ended.output.status === 'Success') return;
  throw new Error(complaint.trim() || `${CUT_OFF}${ended.success ? ` (${ended.output.message})` : ''}`);
}
