// Speaks the API server's exec protocol: each WebSocket message starts with the number of its channel.

import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import path from 'node:path';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import * as v from 'valibot';
import WebSocket from 'ws';
import type { Environment } from '../base/environment.ts';
import { redactor } from '../base/redact.ts';
import { hookOutput, readStart, runHook } from '../exec/hook.ts';
import type { Context } from '../kopia/context.ts';

type Order = OrderOf<'execHook'>;

const STATUS_CHANNEL = 3;
const KEPT_CHARACTERS = 4096;
/** Proxies drop a connection that is silent, as that of a long dump is. */
const PING_EVERY_MS = 5000;

const Status = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ status: v.optional(v.string()), message: v.optional(v.string()) }),
);

export function execHook(order: Order, context: Context): Promise<SuccessOf<'execHook'>> {
  const subject = `The command in container ${order.container} of pod ${order.pod}`;
  return runHook({ order, stop: context.signal, subject, redact: redactor([]) }, async (signal) => {
    const folder = context.env.KOPIUR_SERVICE_ACCOUNT_DIR ?? '/var/run/secrets/kubernetes.io/serviceaccount';
    const [token, ca] = await Promise.all(['token', 'ca.crt'].map((name) => readFile(path.join(folder, name), 'utf8')));
    signal.throwIfAborted();
    const headers = { Authorization: `Bearer ${token?.trim()}` };
    const socket = new WebSocket(execUrl(order, context.env), 'v4.channel.k8s.io', { ca, headers });
    const pinger = setInterval(() => socket.readyState === socket.OPEN && socket.ping(), PING_EVERY_MS);
    try {
      await awaitExit(socket, signal);
    } finally {
      clearInterval(pinger);
      socket.terminate();
    }
  });
}

function execUrl({ namespace, pod, container, command }: Order, env: Environment): string {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  if (!host) throw new Error('KUBERNETES_SERVICE_HOST is not set, so this is not a pod');
  const query = new URLSearchParams({ container, stdout: 'true', stderr: 'true' });
  for (const word of command) query.append('command', word);
  const resource = `namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}/exec`;
  return `wss://${isIPv6(host) ? `[${host}]` : host}:${port}/api/v1/${resource}?${query}`;
}

/** Only a status of Success passes. A connection that merely closes says nothing about the command. */
function awaitExit(socket: WebSocket, signal: AbortSignal): Promise<void> {
  let output = '';
  let status = '';
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    socket.on('error', reject);
    socket.on('unexpected-response', (_, response) => {
      const refuse = (body: string): void =>
        reject(
          new Error(`the API server answered ${response.statusCode}${hookOutput(statusOf(body).message ?? body)}`),
        );
      readStart(response).then(refuse, reject);
    });
    socket.on('message', (data: Buffer) => {
      const text = data.subarray(1).toString();
      if (data[0] === STATUS_CHANNEL) status += text;
      else output = (output + text).slice(-KEPT_CHARACTERS);
    });
    socket.on('close', () => {
      const { status: outcome, message = 'the connection closed before the command ended' } = statusOf(status);
      if (outcome === 'Success') resolve();
      else reject(new Error(message + hookOutput(output)));
    });
  });
}

function statusOf(text: string): v.InferOutput<typeof Status> {
  const parsed = v.safeParse(Status, text);
  return parsed.success ? parsed.output : {};
}
