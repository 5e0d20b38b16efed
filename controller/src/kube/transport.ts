import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { listItems } from '@kopiur/shared/json-scan';
import * as v from 'valibot';
import { ApiError } from './api.ts';
import type { Credential } from './credentials.ts';
import type { Config } from './kubeconfig.ts';

export interface Request {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** Covers the whole exchange, with all of its tries. 0 means no limit, for a log that is followed. */
  timeoutMs?: number;
}

/** Where the API server is, and who asks. */
export interface Access extends Pick<Config, 'credential' | 'discard' | 'applyToHTTPSOptions'> {
  getCurrentCluster(): { server: string; proxyUrl?: string | undefined } | null;
}

/** Plain JSON over one keep-alive agent, with the address and the credentials of a kubeconfig or of a pod. */
export interface Transport<Source extends Access = Config> {
  config: Source;
  /** The response to a request that succeeded, still unread. */
  open(request: Request): Promise<IncomingMessage>;
  text(request: Request): Promise<string>;
  json(request: Request): Promise<unknown>;
  /** The items of a list, a few at a time. With a `limit`, each page is a request with a time limit of its own. */
  items(request: Request): AsyncIterable<unknown[]>;
  /** How many requests were sent so far. */
  readonly requests: number;
  close(): void;
}

const TIMEOUT_MS = 15_000;
/** The least time between two tries, and the least that is worth leaving to a try. */
const PAUSE_MS = 1000;
const Status = v.pipe(v.string(), v.parseJson(), v.object({ message: v.string(), reason: v.optional(v.string()) }));

/** What requests go out with, while one credential lasts. */
interface Session {
  credential: Credential;
  options: https.RequestOptions;
}

export interface Patience {
  /** How much longer the caller can wait before a request is sent again. */
  patienceMs?: () => number;
  /** A mesh's proxy may start after the pod's own container, so reads are repeated until the first answer has come. */
  awaitsNetwork?: boolean;
}

export async function openTransport<Source extends Access>(
  config: Source,
  userAgent: string,
  patience: Patience = {},
): Promise<Transport<Source>> {
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error('The kubeconfig names no current cluster. Choose a context.');
  const { server, proxyUrl } = cluster;
  const protocol = server.startsWith('https:') ? https : http;
  const sessions = new WeakMap<Credential, Promise<Session>>();
  /** By client certificate. One that is replaced may still carry a log that is followed. */
  const agents = new Map<string | undefined, http.Agent>();
  let requests = 0;
  let { awaitsNetwork = false } = patience;

  async function startSession(credential: Credential): Promise<Session> {
    const options: https.RequestOptions = {};
    await config.applyToHTTPSOptions(options, credential);
    // client-node's own agent opens a connection for each request. It is needed only to go through a proxy.
    const agent =
      agents.get(credential.cert) ??
      (proxyUrl && typeof options.agent === 'object'
        ? options.agent
        : // Without a context to share, each connection would parse the certificates again.
          new protocol.Agent({ keepAlive: true, maxSockets: 16, secureContext: createSecureContext(options) }));
    agents.set(credential.cert, agent);
    return { credential, options: { ...options, agent } };
  }

  async function currentSession(): Promise<Session> {
    const credential = await config.credential();
    const session = sessions.get(credential) ?? startSession(credential);
    sessions.set(credential, session);
    return session;
  }

  function send(request: Request, { options }: Session, signal: AbortSignal | undefined): Promise<IncomingMessage> {
    const { method = 'GET', path, query = {}, body, contentType, accept } = request;
    const url = new URL(server + path);
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const headers = {
      ...options.headers,
      accept: accept ?? 'application/json, */*',
      'user-agent': userAgent,
      ...(payload && { 'content-type': contentType ?? 'application/json', 'content-length': payload.length }),
    };
    requests += 1;
    return new Promise((resolve, reject) => {
      protocol
        .request(url, { ...options, method, headers, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  /** All tries share the request's time limit, because the Lease counts on a write to end within it. */
  async function sendPatiently(request: Request, session: Session): Promise<IncomingMessage> {
    const { method = 'GET', timeoutMs = TIMEOUT_MS } = request;
    const signal = timeoutMs === 0 ? undefined : AbortSignal.timeout(timeoutMs);
    const lastTryAt = performance.now() + (timeoutMs || TIMEOUT_MS) - PAUSE_MS;
    const canWait = (ms: number): boolean =>
      ms <= Math.min(lastTryAt - performance.now(), patience.patienceMs?.() ?? Number.POSITIVE_INFINITY);
    for (;;) {
      const response = await send(request, session, signal).catch((error: unknown) => {
        if (!awaitsNetwork || method !== 'GET' || !canWait(PAUSE_MS)) throw unanswered(request, error);
      });
      if (response) awaitsNetwork = false;
      const pauseMs = response ? pauseAskedBy(response, method) : PAUSE_MS;
      if (response && (pauseMs === undefined || !canWait(pauseMs))) return response;
      if (response) await answered(request, text(response));
      await sleep(pauseMs);
    }
  }

  async function open(request: Request, mayRenew = true): Promise<IncomingMessage> {
    const session = await currentSession();
    const response = await sendPatiently(request, session);
    const code = response.statusCode ?? 0;
    if (code >= 200 && code < 300) return response;
    const status = v.safeParse(Status, await answered(request, text(response)));
    // A token can end before the time that it names. The request was not carried out, so it may be sent again.
    if (code === 401 && mayRenew) {
      config.discard(session.credential);
      const { token, cert } = await config.credential();
      if (token !== session.credential.token || cert !== session.credential.cert) return open(request, false);
    }
    throw status.success
      ? new ApiError(code, status.output.message, status.output.reason)
      : new ApiError(code, `${request.method ?? 'GET'} ${request.path} was answered with HTTP ${code}`);
  }

  const readText = async (request: Request): Promise<string> => answered(request, text(await open(request)));

  // A plugin prompts, or fails, before any work begins.
  await currentSession();
  return {
    config,
    open: (request) => open(request),
    text: readText,
    json: async (request) => JSON.parse(await readText(request)),
    async *items(request) {
      let next: string | undefined;
      do {
        const response = await open({ ...request, query: { ...request.query, continue: next } });
        try {
          next = yield* listItems(response.setEncoding('utf8'));
        } catch (error) {
          throw unanswered(request, error);
        }
      } while (next);
    },
    get requests() {
      return requests;
    },
    close: () => {
      for (const agent of agents.values()) agent.destroy();
    },
  };
}

/** How long to wait before sending again, if at all. After a server's error, a write may have been carried out. */
function pauseAskedBy({ statusCode = 0, headers }: IncomingMessage, method: string): number | undefined {
  const asked = headers['retry-after'];
  if (statusCode !== 429 && !(statusCode >= 500 && method === 'GET' && asked)) return undefined;
  // The API server gives seconds. A proxy before it may give a date.
  const ms = /^\d+$/.test(asked ?? '') ? Number(asked) * 1000 : Date.parse(asked ?? '') - Date.now();
  return Math.max(ms || 0, PAUSE_MS);
}

function answered<T>(request: Request, exchange: Promise<T>): Promise<T> {
  return exchange.catch((error: unknown) => Promise.reject(unanswered(request, error)));
}

function unanswered({ method = 'GET', path }: Request, error: unknown): ApiError {
  const cause = error instanceof Error && error.name !== 'AbortError' ? error.message : 'timed out';
  return new ApiError(0, `The API server did not answer ${method} ${path}: ${cause}`);
}
