// What passes between the controller and a mover: an order in the Job's environment, and a result in the pod's
// termination message. To add an operation, write its schema file and add it to `Order` and `results` here.

import * as v from 'valibot';
import { Failure } from '../api/common.ts';
import { byteLength } from '../base/text.ts';
import { bytesInOrder, MAX_ORDER_BYTES, ORDER_ENV, orderText } from '../domain/order-size.ts';
import { BackupOrder, BackupResult } from './backup.ts';
import { BootstrapOrder, BootstrapResult } from './bootstrap.ts';
import { DeleteOrder, DeleteResult } from './delete.ts';
import { ExecHookOrder, HookResult, HttpHookOrder } from './hooks.ts';
import { MaintainOrder, MaintainResult } from './maintain.ts';
import { MigrateOrder, MigrateResult } from './migrate.ts';
import { NotifyOrder, NotifyResult } from './notify.ts';
import { PasswordOrder, PasswordResult } from './password.ts';
import { PinOrder, PinResult } from './pin.ts';
import { ResolveOrder, ResolveResult } from './resolve.ts';
import { RestoreOrder, RestoreResult } from './restore.ts';
import { SeedOrder, SeedResult } from './seed.ts';
import { ServeOrder, ServeResult } from './serve.ts';
import { SessionOrder, SessionResult } from './session.ts';
import { RelayOrder, RelayResult } from './stream.ts';
import { SyncOrder, SyncResult } from './sync.ts';
import { VerifyOrder, VerifyResult } from './verify.ts';

export const Order = v.variant('op', [
  BootstrapOrder,
  BackupOrder,
  RestoreOrder,
  ResolveOrder,
  DeleteOrder,
  PinOrder,
  PasswordOrder,
  MaintainOrder,
  VerifyOrder,
  ServeOrder,
  SessionOrder,
  SyncOrder,
  MigrateOrder,
  SeedOrder,
  ExecHookOrder,
  HttpHookOrder,
  NotifyOrder,
  RelayOrder,
]);

const results = {
  bootstrap: BootstrapResult,
  backup: BackupResult,
  restore: RestoreResult,
  resolve: ResolveResult,
  delete: DeleteResult,
  pin: PinResult,
  password: PasswordResult,
  maintain: MaintainResult,
  verify: VerifyResult,
  serve: ServeResult,
  session: SessionResult,
  sync: SyncResult,
  migrate: MigrateResult,
  seed: SeedResult,
  execHook: HookResult,
  httpHook: HookResult,
  notify: NotifyResult,
  relay: RelayResult,
} satisfies Record<Operation, v.GenericSchema>;

export type Order = v.InferOutput<typeof Order>;
export type Operation = Order['op'];
export type OrderOf<Op extends Operation> = Extract<Order, { op: Op }>;
export type SuccessOf<Op extends Operation> = v.InferOutput<(typeof results)[Op]>;
/** `failure.kopiaErrorClass` is an `ErrorClass` of failure.ts. */
export type ResultOf<Op extends Operation> = ({ ok: true } & SuccessOf<Op>) | { ok: false; failure: Failure };

export { bytesInOrder, MAX_ORDER_BYTES, ORDER_ENV };

/** Raised when an older mover would misread an order. */
const ORDER_VERSION = 2;
const MAX_MESSAGE_BYTES = 4096;
/** A pod's containers share 12 KiB, and the kubelet cuts each message to its share. This much is left among 24. */
const UNCUT_MESSAGE_BYTES = 512;

export class OrderTooLarge extends Error {}

/**
 * The value of `ORDER_ENV`: JSON without a `$`, which the kubelet would rewrite.
 *
 * @throws OrderTooLarge above `MAX_ORDER_BYTES`; cut the batch.
 */
export function encodeOrder(order: Order): string {
  // The CLI orders sessions of whichever image the cluster runs, and theirs has not changed.
  const version = order.op === 'session' ? 1 : ORDER_VERSION;
  const text = orderText({ version, ...v.parse(Order, order) });
  const size = byteLength(text);
  if (size > MAX_ORDER_BYTES) {
    const [largest] = Object.entries(v.parse(Order, order))
      .map(([part, value]) => ({ part, bytes: bytesInOrder(value ?? '') }))
      .sort((a, b) => b.bytes - a.bytes);
    throw new OrderTooLarge(
      `The mover's order takes ${size} bytes, and only ${MAX_ORDER_BYTES} fit into a Job. Shorten its ${largest?.part}, with ${largest?.bytes} bytes.`,
    );
  }
  return text;
}

/** Why the order cannot be given to a Job. */
export function whyTooLarge(order: Order): string | undefined {
  try {
    return void encodeOrder(order);
  } catch (error) {
    if (error instanceof OrderTooLarge) return error.message;
    throw error;
  }
}

/** @throws if the text is no order of this version or an earlier one. The error never quotes it, since a hook's may hold a token. */
export function decodeOrder(text: string): Order {
  const json = parseJson(text);
  if (!v.is(v.object({ version: v.picklist([1, ORDER_VERSION]) }), json)) {
    throw new Error(`${ORDER_ENV} holds no order of version ${ORDER_VERSION}. Run the controller's own image.`);
  }
  const parsed = v.safeParse(Order, json);
  if (!parsed.success) throw new Error(`${ORDER_ENV} is wrong at ${v.getDotPath(parsed.issues[0])}.`);
  return parsed.output;
}

const RESULT_LINE = '{"kopiurResult":';
const Envelope = v.object({ kopiurResult: v.looseObject({ ok: v.boolean() }) });
/** It comes first, so it is read even from a message that was cut. */
const CHECKSUM = /^\{"sha256":"(\w+)"/;
const Failed = v.object({ failure: Failure });

/** The termination message and, if the result may not arrive whole in it, the line for the log that it vouches for. */
export async function encodeResult(result: ResultOf<Operation>): Promise<{ message: string; logLine?: string }> {
  const line = JSON.stringify({ kopiurResult: result });
  if (byteLength(line) <= UNCUT_MESSAGE_BYTES) return { message: line };
  const pointer = { sha256: await sha256(line) };
  const both = JSON.stringify({ ...pointer, kopiurResult: result });
  return { message: byteLength(both) <= MAX_MESSAGE_BYTES ? both : JSON.stringify(pointer), logLine: line };
}

/**
 * A pod's result, or undefined if it left none or a damaged one: that says nothing about what the mover did.
 * `readLog` is called only for a result that is large or was cut, which is the log's last line. What it throws is passed on.
 */
export async function decodeResult<Op extends Operation>(
  op: Op,
  terminationMessage: string | undefined,
  readLog: () => Promise<string>,
): Promise<ResultOf<Op> | undefined> {
  const message = parseJson(terminationMessage);
  const checksum = v.is(Envelope, message) ? undefined : CHECKSUM.exec(terminationMessage ?? '')?.[1];
  const envelope = checksum ? await findInLog(await readLog(), checksum) : message;
  if (!v.is(Envelope, envelope)) return undefined;
  const { ok } = envelope.kopiurResult;
  const parsed = v.safeParse(ok ? results[op] : Failed, envelope.kopiurResult);
  // The compiler cannot tie the schema that `ok` and `op` chose to the result's type.
  return parsed.success ? ({ ok, ...parsed.output } as ResultOf<Op>) : undefined;
}

async function findInLog(log: string, checksum: string): Promise<unknown> {
  const line = log.split('\n').findLast((candidate) => candidate.startsWith(RESULT_LINE));
  return line && (await sha256(line)) === checksum ? parseJson(line) : undefined;
}

/** What a backup has read or a restore has written so far. kopia rounds the bytes. */
const Progress = v.object({ bytes: v.number(), files: v.number(), totalBytes: v.optional(v.number()) });
export type Progress = v.InferOutput<typeof Progress>;
const ProgressLine = v.object({ kopiurProgress: Progress });

export function encodeProgress(progress: Progress): string {
  return JSON.stringify({ kopiurProgress: progress });
}

/** The latest progress in the last few lines of a running mover's log. */
export function parseProgress(logTail: string): Progress | undefined {
  return logTail
    .split('\n')
    .map(parseJson)
    .findLast((line) => v.is(ProgressLine, line))?.kopiurProgress;
}

function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

async function sha256(text: string): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
