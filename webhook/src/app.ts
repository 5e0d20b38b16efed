import type { KopiurKind } from '@kopiur/shared/api';
import type { Logger } from '@kopiur/shared/log';
import { admit } from '@kopiur/shared/validate/admit';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { bearerAuth } from 'hono/bearer-auth';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { DeadlineReader, lookupBudgetMs, type OpenReader } from './deadline.ts';
import { answer, inNamespace, kindUnderReview, limits, parseReview, refusal } from './review.ts';

export interface AppOptions {
  /** Where rules find other objects. Without it, tenancy denies, and the other rules with lookups are skipped. */
  reader?: OpenReader | undefined;
  /** If set, `/validate` requires it as a bearer token. */
  token?: string | undefined;
  log?: Logger | undefined;
  /** Called once for each object that is judged. */
  onDecision?: ((kind: KopiurKind, allowed: boolean) => void) | undefined;
}

/**
 * The validating admission webhook: `POST /validate`, `GET /healthz` and `GET /readyz`. It keeps no state.
 *
 * @example
 * export default createApp({ token, reader: apiReader({ url, token: apiToken }) });
 */
export function createApp(options: AppOptions = {}): Hono {
  const app = withProbes(new Hono());
  if (options.token !== undefined) app.use('/validate', requireToken(options.token));
  app.post('/validate', (c) => validate(c, options));
  app.on(['GET', 'PUT', 'PATCH', 'DELETE'], '/validate', (c) =>
    c.text('POST an AdmissionReview here.\n', 405, { allow: 'POST' }),
  );
  app.onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    // No verdict was reached, so the webhook's failurePolicy decides.
    options.log?.error('review failed', { error: error.stack ?? error.message });
    return c.text('The review failed. See the log of the webhook.\n', 500);
  });
  return app;
}

/** Neither probe asks the API server: a webhook that cannot reach it still has answers to give. */
export function withProbes(app: Hono): Hono {
  return app.get('/healthz', (c) => c.text('ok\n')).get('/readyz', (c) => c.text('ok\n'));
}

async function validate(c: Context, { reader, log, onDecision }: AppOptions): Promise<Response> {
  const request = parseReview(await readBody(c));
  const kind = kindUnderReview(request);
  if (!kind) return c.json(answer(request.uid, { allowed: true, findings: [] }));

  const object = inNamespace(request.object, request.namespace);
  const old = request.operation === 'UPDATE' ? inNamespace(request.oldObject ?? {}, request.namespace) : undefined;
  const lookups = reader && new DeadlineReader(reader, lookupBudgetMs(c.req.query('timeout')), log);
  try {
    const verdict = await admit({ object, old }, lookups);
    onDecision?.(kind, verdict.allowed);
    if (!verdict.allowed) {
      const rules = [...new Set(verdict.findings.map(({ code }) => code))].join();
      log?.info('denied', { kind, namespace: request.namespace ?? undefined, name: request.name ?? undefined, rules });
    }
    return c.json(answer(request.uid, verdict));
  } finally {
    lookups?.close();
  }
}

function tooLarge(): never {
  throw refusal(413, `The body is over ${limits.bytes} bytes, which is more than an API server sends.`);
}

const limitStream = bodyLimit({ maxSize: limits.bytes, onError: tooLarge });

/** The middleware opens the body as a stream, which on Node costs more than the review. A stated length spares that. */
async function readBody(c: Context): Promise<string> {
  const length = c.req.header('content-length');
  if (length === undefined || c.req.header('transfer-encoding')) await limitStream(c, async () => undefined);
  else if (Number(length) > limits.bytes) tooLarge();
  return c.req.text();
}

function requireToken(token: string): MiddlewareHandler {
  if (!/^[\w.~+/-]+=*$/.test(token)) {
    throw new Error('The bearer token is empty, or has characters that a header cannot carry. Use base64 or hex.');
  }
  return bearerAuth({ token });
}
