// One request to a URL that may be a secret. No error quotes any of the URL or of the answer, which may echo it.
import { isRecord } from './record.ts';

export interface Call {
  method: 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: string;
}

export class CallFailed extends Error {
  /** How long the server asked to be left alone. */
  readonly retryAfterSeconds: number | undefined;

  constructor(message: string, retryAfterSeconds?: number) {
    super(message);
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

const TIMEOUT_SECONDS = 10;
/** Healthchecks answers 200 to a ping that it drops. */
const DROPPED = /^OK \((not found|rate limited)\)/;

/**
 * Any 2xx passes, and a redirect is not followed. User info in the URL becomes Basic auth.
 *
 * @throws CallFailed, whose message completes the sentence "The receiver …".
 */
export async function call(url: URL, { method, headers, body }: Call): Promise<void> {
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const bare = Object.assign(new URL(url), { username: '', password: '' });
  const request = { method, headers: { ...headers, ...basicAuth(url) }, body, redirect: 'manual', signal } as const;
  const response = await fetch(bare, request).catch((error: unknown) => {
    throw new CallFailed(signal.aborted ? `did not answer within ${TIMEOUT_SECONDS} s` : unreachable(error));
  });
  const dropped = DROPPED.exec(await startOf(response))?.[1];
  if (response.ok && !dropped) return;
  const pause = response.status === 429 ? Number(response.headers.get('retry-after') ?? 1) : undefined;
  throw new CallFailed(`answered ${dropped ? `"${dropped}"` : `HTTP ${response.status}`}`, pause);
}

function basicAuth({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const byte = (_: string, hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));
  return { authorization: `Basic ${btoa(`${username}:${password}`.replace(/%([0-9a-f]{2})/gi, byte))}` };
}

/** Only the code: the message of the cause names the host. */
function unreachable(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return `cannot be reached${isRecord(cause) && typeof cause.code === 'string' ? ` (${cause.code})` : ''}`;
}

async function startOf({ body }: Response): Promise<string> {
  const reader = body?.getReader();
  const first = await reader?.read().catch(() => undefined);
  await reader?.cancel().catch(() => undefined);
  return new TextDecoder().decode(first?.value);
}
