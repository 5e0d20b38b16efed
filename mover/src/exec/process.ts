// The one place where kopia is started.

import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { messageOf } from '@kopiur/shared/log';
import type { Environment } from '../base/environment.ts';
import { MoverError } from '../base/failure.ts';
import { splitProgress } from './progress.ts';
import { watch } from './watchdog.ts';

/** A backup that is told to stop first saves what it has. The rest of the pod's 30 s is for cleaning up. */
const KILL_AFTER_MS = 15_000;
/** Enough for an error that quotes a web page. */
const KEPT_MESSAGES = 100;

export interface Invocation {
  args: readonly string[];
  env: Environment;
  signal: AbortSignal;
  /** How long it may show no sign of life before it is killed. */
  patienceSeconds: number;
  /** While this holds it waits for its input or its reader, which is no fault of its own. */
  isExcused?: (() => boolean) | undefined;
  /** Kills it outright, so that it saves nothing. */
  kill?: AbortSignal | undefined;
  /** A text, an open file that kopia reads by itself, or a stream, which closes stdin only by ending well. */
  stdin?: string | number | Readable | undefined;
  /** Takes the output line by line, or as bytes. Without it, the output is returned. */
  stdout?: ((line: string) => void) | Writable | undefined;
  /** Sees each line of stderr, and returns true for those that are not worth keeping, such as progress. */
  onMessage?: ((line: string) => boolean) | undefined;
}

export interface Exit {
  /** Undefined if a signal ended it. */
  code: number | undefined;
  signal: string | undefined;
  /** It was killed for showing no sign of life. */
  stalled?: boolean;
  stdout: string;
  /** The last lines of stderr, the error last. They may hold secrets. */
  messages: string[];
}

export async function spawnKopia(invocation: Invocation): Promise<Exit> {
  const { args, env, signal, patienceSeconds, isExcused, kill, stdin, stdout, onMessage } = invocation;
  // Node's types do not know which streams exist once one of them may be a descriptor.
  const child = spawn('kopia', ['--no-auto-maintenance', '--disable-file-logging', ...args], {
    env,
    stdio: [typeof stdin === 'number' ? stdin : 'pipe', 'pipe', 'pipe'],
  }) as ChildProcessByStdio<Writable | null, Readable, Readable>;
  const output: string[] = [];
  const messages: string[] = [];
  let stalled = false;
  // Told to stop, it would first try to save what it has, and hang again.
  const giveUp = (): void => {
    stalled = true;
    child.kill('SIGKILL');
  };
  const watched =
    child.pid && Number.isFinite(patienceSeconds) ? watch(child.pid, patienceSeconds, giveUp, isExcused) : undefined;
  if (typeof stdout === 'object') child.stdout.pipe(stdout, { end: false });
  else eachLine(child.stdout, stdout ?? ((line) => output.push(line)));
  eachLine(child.stderr, (printed) => {
    watched?.beat();
    for (const line of splitProgress(printed)) {
      if (!line.trim() || onMessage?.(line)) continue;
      if (messages.push(line) > KEPT_MESSAGES) messages.shift();
    }
  });
  // kopia may exit without reading; its status then says why.
  child.stdin?.on('error', () => undefined);
  if (typeof stdin !== 'object') child.stdin?.end(stdin);
  else if (child.stdin) stdin.pipe(child.stdin);
  const killNow = (): void => {
    child.kill('SIGKILL');
    // Output that nobody reads would keep it from closing.
    child.stdout.destroy();
  };
  if (kill?.aborted) killNow();
  kill?.addEventListener('abort', killNow);

  let killer: NodeJS.Timeout | undefined;
  const stop = (): void => {
    child.kill('SIGTERM');
    killer = setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS);
  };
  signal.addEventListener('abort', stop);
  try {
    await once(child, 'close');
  } catch (error) {
    throw new MoverError('Unknown', `kopia could not be started (${messageOf(error)}). It must be on PATH.`);
  } finally {
    signal.removeEventListener('abort', stop);
    kill?.removeEventListener('abort', killNow);
    clearTimeout(killer);
    watched?.end();
  }
  return {
    code: child.exitCode ?? undefined,
    signal: child.signalCode ?? undefined,
    stalled,
    stdout: output.join('\n'),
    messages,
  };
}

/** readline also splits at a lone CR, which is what ends a line of progress. */
function eachLine(input: Readable, take: (line: string) => void): void {
  createInterface({ input }).on('line', take);
}
