// Speaks the API server's exec protocol: each WebSocket message starts with the number of its channel.

import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import path from 'node:path';
import { Readable } from 'node:stream';
import * as v from 'valibot';
import WebSocket from 'ws';
import type { Environment } from '../base/environment.ts';
import { hookOutput, readStart } from './hook.ts';

export interface ExecRequest {
  namespace: string;
  pod: string;
  container: string;
  command: readonly string[];
  /** `closable` takes version 5 of the protocol, whose `Success` is not to be trusted alone: see `ended`. */
  stdin?: 'open' | 'closable';
  /** Keeps stdout with stderr, in `printed`. */
  joinOutput?: boolean;
}

const CHANNEL = { stdin: 0, stdout: 1, status: 3, close: 255 };
const KEPT_BYTES = 8192;
const BUFFERED_BYTES = 128 * 1024;
/** Proxies drop a connection that is silent, as that of a long dump is. */
const PING_EVERY_MS = 5000;

const Status = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ status: v.optional(v.string()), message: v.optional(v.string()) }),
);
export type ExecStatus = v.InferOutput<typeof Status>;

/** The API server did not let the command start. */
export class ExecRefused extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, body: string) {
    super(`the API server answered ${statusCode}${hookOutput(statusOf(body).message ?? body)}`);
    this.statusCode = statusCode;
  }
}

/** A command that runs in a pod. Closing this does not kill it. */
export class PodExec {
  /** It ends with the connection, which proves nothing about the command. */
  readonly stdout: Readable;
  /**
   * Empty if the connection closed before the command ended. Under version 4 the status is the container runtime's own.
   * Under 5 the API server writes it, and says `Success` also when it has lost the kubelet.
   */
  readonly ended: Promise<ExecStatus>;
  readonly #socket: WebSocket;
  #printed = Buffer.alloc(0);

  private constructor(socket: WebSocket, { joinOutput }: ExecRequest) {
    this.#socket = socket;
    this.stdout = new Readable({ highWaterMark: BUFFERED_BYTES, read: () => socket.resume() });
    let [status, isQuiet] = ['', true];
    socket.on('message', (message: Buffer) => {
      isQuiet = false;
      const [channel, data] = [message[0], message.subarray(1)];
      if (channel === CHANNEL.status) status += data.toString();
      else if (channel !== CHANNEL.stdout || joinOutput)
        this.#printed = Buffer.concat([this.#printed, data]).subarray(-KEPT_BYTES);
      else if (data.length > 0 && !this.stdout.push(data)) socket.pause();
    });
    // A ping that reaches a server which has closed resets the connection, and loses the output that is still on its way.
    const pinger = setInterval(() => {
      if (isQuiet && !socket.isPaused && socket.readyState === socket.OPEN) socket.ping();
      isQuiet = true;
    }, PING_EVERY_MS);
    this.ended = new Promise((resolve) =>
      socket.on('close', () => {
        clearInterval(pinger);
        this.stdout.push(null);
        resolve(statusOf(status));
      }),
    );
  }

  /** With the token of the pod's own ServiceAccount. `signal` ends the attempt, and is of no account afterwards. */
  static async start(request: ExecRequest, env: Environment, signal: AbortSignal): Promise<PodExec> {
    const folder = env.KOPIUR_SERVICE_ACCOUNT_DIR ?? '/var/run/secrets/kubernetes.io/serviceaccount';
    const [token, ca] = await Promise.all(['token', 'ca.crt'].map((name) => readFile(path.join(folder, name), 'utf8')));
    signal.throwIfAborted();
    const socket = new WebSocket(urlOf(request, env), `v${request.stdin === 'closable' ? 5 : 4}.channel.k8s.io`, {
      ca,
      headers: { Authorization: `Bearer ${token?.trim()}` },
      perMessageDeflate: false,
      // Masks keep a web page from forging plain HTTP. Under TLS they would only cost a loop over every byte.
      generateMask: (mask) => void mask.fill(0),
    });
    const exec = new PodExec(socket, request);
    try {
      await opened(socket, signal);
      return exec;
    } catch (error) {
      exec.close();
      throw error;
    }
  }

  /** The end of stderr, all of which is read: it shares its connection with stdout, and would block that. */
  get printed(): string {
    return this.#printed.toString().replace(/^\uFFFD+/, '');
  }

  /** Resolves once the system has taken the bytes, or the connection has ended. */
  write(...parts: Buffer[]): Promise<void> {
    return this.#send(Buffer.concat([Buffer.of(CHANNEL.stdin), ...parts]));
  }

  closeStdin(): Promise<void> {
    return this.#send(Buffer.of(CHANNEL.close, CHANNEL.stdin));
  }

  close(): void {
    this.#socket.terminate();
  }

  #send(message: Buffer): Promise<void> {
    return new Promise((resolve) => this.#socket.send(message, () => resolve()));
  }
}

function opened(socket: WebSocket, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    socket.on('open', resolve).on('error', reject);
    socket.on('unexpected-response', (_, response) =>
      readStart(response).then((body) => reject(new ExecRefused(response.statusCode ?? 0, body)), reject),
    );
  });
}

function urlOf({ namespace, pod, container, command, stdin }: ExecRequest, env: Environment): string {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  if (!host) throw new Error('KUBERNETES_SERVICE_HOST is not set, so this is not a pod');
  const query = new URLSearchParams({ container, stdout: 'true', stderr: 'true', ...(stdin && { stdin: 'true' }) });
  for (const word of command) query.append('command', word);
  const resource = `namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}/exec`;
  return `wss://${isIPv6(host) ? `[${host}]` : host}:${port}/api/v1/${resource}?${query}`;
}

function statusOf(text: string): ExecStatus {
  const parsed = v.safeParse(Status, text);
  return parsed.success ? parsed.output : {};
}
