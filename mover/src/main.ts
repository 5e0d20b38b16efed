#!/usr/bin/env node
// The mover: carries out the order in its environment, and leaves the result in its termination message.
import { constants, writeFile } from 'node:fs/promises';
import { createLogger, messageOf } from '@kopiur/shared/log';
import { PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import {
  decodeOrder,
  encodeProgress,
  encodeResult,
  type Operation,
  ORDER_ENV,
  type Order,
  type ResultOf,
} from '@kopiur/shared/mover/protocol';
import { READ_COMMAND, ReadRequest } from '@kopiur/shared/mover/session';
import * as v from 'valibot';
import { interrupted, MoverError, mayRunAgain, toMoverError } from './base/failure.ts';
import type { Context } from './kopia/context.ts';
import { carryOut } from './operations.ts';
import { BRIDGE_COMMAND, bridge } from './stream/socket.ts';

const { env } = process;
// One stream for everything: the kubelet would interleave two, and could break the line that holds a result.
const print = (line: string): void => void process.stdout.write(`${line}\n`);
const log = createLogger({ level: env.KOPIUR_LOG_LEVEL, format: env.KOPIUR_LOG_FORMAT, write: print });
const echo = env.KOPIUR_LOG_KOPIA
  ? createLogger({ level: 'debug', format: env.KOPIUR_LOG_FORMAT, write: print }).debug
  : undefined;
const stop = new AbortController();
const progress: Context['progress'] = (soFar) => print(encodeProgress(soFar));
const context: Context = { env, log, signal: stop.signal, progress, leaveWord };

/** Outside a pod that file does not exist, and must not be made. */
function leaveWord(text: string): Promise<void> {
  const flag = env.KOPIUR_TERMINATION_LOG ? 'w' : constants.O_WRONLY | constants.O_TRUNC;
  return writeFile(env.KOPIUR_TERMINATION_LOG ?? '/dev/termination-log', text, { flag });
}

function readOrder(): Order {
  const text = env[ORDER_ENV];
  if (!text) throw new MoverError('InvalidSpec', `${ORDER_ENV} is not set. The controller starts the mover, in a Job.`);
  try {
    return decodeOrder(text);
  } catch (error) {
    throw new MoverError('InvalidSpec', messageOf(error));
  }
}

async function run(): Promise<{ result: ResultOf<Operation>; exitCode: number }> {
  try {
    const order = readOrder();
    log.info('started', { op: order.op });
    const success = await carryOut(order, { ...context, echo });
    if (stop.signal.aborted) throw interrupted();
    log.info('succeeded', { op: order.op });
    return { result: { ok: true, ...success }, exitCode: 0 };
  } catch (thrown) {
    const error = toMoverError(thrown);
    const failure = error.toFailure();
    log.error(failure.message, { class: failure.kopiaErrorClass, step: failure.op, stderr: failure.stderrTail });
    return { result: { ok: false, failure }, exitCode: mayRunAgain(error) ? 1 : PERMANENT_FAILURE_EXIT_CODE };
  }
}

async function report(result: ResultOf<Operation>): Promise<void> {
  const { message, logLine } = await encodeResult(result);
  if (logLine) print(logLine);
  await leaveWord(message).catch(() => logLine ?? print(message));
}

/** Run by an exec into a session's pod. stdout holds the answer and nothing else, and there is no result. */
async function readForSession(request: string): Promise<number> {
  const complain = (line: string): void => void process.stderr.write(`${line}\n`);
  try {
    const order = readOrder();
    if (order.op !== 'session') throw new Error('This pod is no browse session.');
    const quiet = { ...context, log: createLogger({ level: 'error', write: complain }) };
    const { read } = await import('./ops/session.ts');
    await read(v.parse(ReadRequest, JSON.parse(request)), order.repository, quiet, process.stdout);
    return 0;
  } catch (thrown) {
    complain(messageOf(thrown));
    return 1;
  }
}

async function main(): Promise<number> {
  if (process.argv[2] === READ_COMMAND) return readForSession(process.argv[3] ?? '');
  if (process.argv[2] === BRIDGE_COMMAND) return bridge(env).then(() => 0);
  const { result, exitCode } = await run();
  await report(result);
  return exitCode;
}

for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort());
// Lets movers of other uids in the same group share a filesystem repository.
process.umask(0o002);
// The launcher runs no top-level await. Work that never comes to an end must not look like a success.
process.exitCode = 1;
void main().then((code) => {
  process.exitCode = code;
});
