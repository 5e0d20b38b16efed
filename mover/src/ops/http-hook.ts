// Not fetch: that adds a Content-Type of its own, and refuses some ports and any GET with a body.
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import querystring from 'node:querystring';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { MoverError } from '../base/failure.ts';
import { redactor } from '../base/redact.ts';
import { hookOutput, readStart, runHook } from '../exec/hook.ts';
import type { Context } from '../kopia/context.ts';

type Order = OrderOf<'httpHook'>;

export async function httpHook(order: Order, context: Context): Promise<SuccessOf<'httpHook'>> {
  if (!URL.canParse(order.url)) throw new MoverError('HookFailed', 'The url is not valid.', { op: order.op });
  const url = new URL(order.url);
  const method = (order.method ?? 'POST').toUpperCase();
  const headers = Object.fromEntries((order.headers ?? []).map(({ name, value }) => [name, value]));
  // A webhook's path and query are often its key, and a server may echo what it was sent.
  const redact = redactor([...secretsOf(url), ...Object.values(headers).flatMap((value) => [value, lastWord(value)])]);

  return runHook({ order, stop: context.signal, subject: `${method} ${url.origin}`, redact }, async (signal) => {
    const request = (url.protocol === 'https:' ? https : http).request(url, { method, headers, signal, agent: false });
    if (order.body !== undefined) request.setHeader('Content-Length', Buffer.byteLength(order.body));
    // Once there is a response, its own stream reports what goes wrong.
    request.on('error', () => undefined).end(order.body);
    const [response]: IncomingMessage[] = await once(request, 'response');
    const status = response?.statusCode ?? 0;
    try {
      if (response && (status < 200 || status > 299)) {
        throw new Error(`it answered ${status}${hookOutput(redact(await readStart(response)))}`);
      }
    } finally {
      request.destroy();
    }
  });
}

function secretsOf({ username, password, pathname, search }: URL): string[] {
  const [user = '', pass = ''] = [username, password].map((part) => querystring.unescape(part));
  return [password, pass, user, Buffer.from(`${user}:${pass}`).toString('base64'), pathname, search.slice(1)];
}

function lastWord(text: string): string {
  return text.slice(text.lastIndexOf(' ') + 1);
}
