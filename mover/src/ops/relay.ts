// Runs a stream's command in the workload's pod, and carries its bytes to the mover or from it. It stores none of them.

import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@kopiur/shared/log';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { ATTACH_STEP, EXEC_STEP } from '@kopiur/shared/mover/stream';
import { MoverError, toMoverError } from '../base/failure.ts';
import { hookOutput } from '../exec/hook.ts';
import { ExecRefused, PodExec } from '../exec/pod-exec.ts';
import type { Context } from '../kopia/context.ts';
import { Link, lost } from '../stream/link.ts';
import { BEAT_EVERY_MS, BRIDGE_COMMAND } from '../stream/socket.ts';

type Order = OrderOf<'relay'>;

const START_MS = 30_000;
/** Long enough for an API server to restart. */
const ATTACH_FOR_MS = 120_000;
/** For the last word to reach the mover. It is less than a pod's grace period. */
const FAREWELL_MS = 20_000;
/** For the rest of stderr, once a restore's command is known to have failed. */
const LAST_OUTPUT_MS = 5000;

/**
 * The parent of a restore's command, which says on stdout how that ended. The exec's status may be a false Success, and
 * containerd sends none while input is left unread, so the rest is read here. The command's own stdout may repeat the dump.
 */
const CONSUMER = `"$@" >/dev/null; code=$?
if [ $code != 0 ]; then echo "exit code $code"
elif IFS= read -r rest || [ -n "$rest" ]; then echo unread
else echo done; exit; fi
cat >/dev/null 2>&1; exit 1`;

export async function relay(order: Order, context: Context): Promise<SuccessOf<'relay'>> {
  const mover = await attach(order, context);
  const link = new Link({ input: mover.stdout, write: (...parts) => mover.write(...parts), peer: 'mover' });
  const beats = setInterval(() => link.say({ say: 'beat' }), BEAT_EVERY_MS);
  let lastWord: Promise<void> | undefined;
  try {
    await unlessStopped(context, link.expect('ready')).catch((error: unknown) => {
      const message = `The relay did not reach the mover. ${messageOf(error)}${hookOutput(mover.printed)}`;
      throw new MoverError('Interrupted', message, { op: ATTACH_STEP });
    });
    return { bytes: await runCommand(order, context, link) };
  } catch (thrown) {
    const { errorClass, message, details } = toMoverError(thrown);
    const told = errorClass === 'StreamFailed' ? errorClass : 'Interrupted';
    lastWord = link.say({ say: 'failed', errorClass: told, message, stderrTail: details.stderrTail });
    throw thrown;
  } finally {
    clearInterval(beats);
    await Promise.race([Promise.all([lastWord, mover.ended]), sleep(FAREWELL_MS, undefined, { ref: false })]);
    mover.close();
  }
}

/** Nothing has started yet, so this is safe to repeat. */
async function attach({ namespace, mover }: Order, { env, signal }: Context): Promise<PodExec> {
  const command = ['node', '/app/dist/mover.js', BRIDGE_COMMAND];
  for (const giveUpAt = Date.now() + ATTACH_FOR_MS; ; await sleep(2000)) {
    try {
      const limit = AbortSignal.any([signal, AbortSignal.timeout(START_MS)]);
      return await PodExec.start({ namespace, ...mover, command, stdin: 'open' }, env, limit);
    } catch (error) {
      if (!isFinal(error) && !signal.aborted && Date.now() < giveUpAt) continue;
      const message = `The relay could not exec into the mover's pod ${mover.pod}: ${messageOf(error)}`;
      throw new MoverError(isFinal(error) ? 'StreamFailed' : 'Interrupted', message, { op: ATTACH_STEP });
    }
  }
}

function isFinal(error: unknown): boolean {
  return error instanceof ExecRefused && error.statusCode < 500 && error.statusCode !== 429;
}

async function runCommand(order: Order, context: Context, link: Link): Promise<number> {
  const { namespace, workload, command, direction, timeoutSeconds } = order;
  const request =
    direction === 'backup'
      ? { command }
      : { command: ['sh', '-c', CONSUMER, 'kopiur-stream-consumer', ...command], stdin: 'closable' as const };
  const limit = AbortSignal.any([context.signal, AbortSignal.timeout(START_MS)]);
  const exec = await PodExec.start({ namespace, ...workload, ...request }, context.env, limit).catch((error) => {
    const message = `${subjectOf(order)} could not be started: ${messageOf(error)}`;
    throw new MoverError(isFinal(error) ? 'StreamFailed' : 'Interrupted', message, { op: EXEC_STEP });
  });
  const late = sleep(timeoutSeconds * 1000, undefined, { ref: false }).then(() => {
    throw failure(order, exec, `it did not finish within its timeout of ${timeoutSeconds} s`);
  });
  try {
    const work = direction === 'backup' ? dump(order, exec, link) : load(order, exec, link);
    return await unlessStopped(context, Promise.race([work, late]));
  } finally {
    exec.close();
  }
}

async function dump(order: Order, exec: PodExec, link: Link): Promise<number> {
  const sent = link.send(exec.stdout, async (bytes) => {
    await requireSuccess(order, exec);
    if (bytes === 0) throw failure(order, exec, 'it wrote nothing to stdout');
  });
  const [bytes] = await Promise.all([sent, link.expect('done')]);
  return bytes;
}

async function load(order: Order, exec: PodExec, link: Link): Promise<number> {
  let isOpen = true;
  const endInput = async (): Promise<void> => {
    if (!isOpen) return;
    isOpen = false;
    await exec.closeStdin();
  };
  const feed = async (): Promise<number> => {
    const bytes = await link.receive(async (piece) => (isOpen ? exec.write(piece) : undefined));
    await endInput();
    return bytes;
  };
  const judge = async (): Promise<void> => {
    const word = await firstLine(exec.stdout);
    if (word === 'done' && !isOpen) return requireSuccess(order, exec);
    if (word === undefined) {
      await requireSuccess(order, exec);
      throw connectionLost(order);
    }
    await Promise.race([endInput().then(() => exec.ended), sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
    throw failure(order, exec, word.startsWith('exit') ? word : 'it exited with 0 before it had read all of the file');
  };
  const [bytes] = await Promise.all([feed(), judge()]);
  await link.say({ say: 'done' });
  return bytes;
}

async function firstLine(input: Readable): Promise<string | undefined> {
  for await (const line of createInterface({ input })) return line;
  return undefined;
}

/** The end of stdout proves nothing. */
async function requireSuccess(order: Order, exec: PodExec): Promise<void> {
  const { status, message = 'no reason was given' } = await exec.ended;
  if (status === undefined) throw connectionLost(order);
  if (status !== 'Success') throw failure(order, exec, message);
}

function subjectOf({ workload }: Order): string {
  return `The command in container ${workload.container} of pod ${workload.pod}`;
}

function failure(order: Order, { printed }: PodExec, why: string): MoverError {
  const message = `${subjectOf(order)} failed: ${why}${hookOutput(printed).replace(/\.$/, '')}.`;
  return new MoverError('StreamFailed', message, { op: EXEC_STEP, stderrTail: printed || undefined });
}

function connectionLost(order: Order): MoverError {
  return lost(`${subjectOf(order)} was not seen to end: the connection to it closed first.`);
}

function unlessStopped<T>({ signal }: Context, work: Promise<T>): Promise<T> {
  const stopped = (signal.aborted ? Promise.resolve() : once(signal, 'abort')).then(() => {
    throw lost('The relay was stopped before the stream ended: its pod was deleted or evicted.');
  });
  return Promise.race([work, stopped]);
}
