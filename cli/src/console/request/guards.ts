// What keeps other sites from using a user's browser, and a tenant's text from running in it.
import type { IncomingMessage } from 'node:http';
import { Problem } from './problem.ts';

export const SAFETY_HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

type Request = Pick<IncomingMessage, 'headers'>;

function refuse(why: string): never {
  throw new Problem('csrf', why, "Use the console's own pages. A script sends X-Kopiur-Request: 1, and JSON.");
}

export function requireOwnSite({ headers: { origin, host, 'sec-fetch-site': site } }: Request): void {
  if (site !== undefined && site !== 'same-origin' && site !== 'none') refuse('Another site made it.');
  // No page can forge the browser's word. Behind Knative it is all there is, since a proxy must replace the Host.
  if (site === 'same-origin') return;
  if (origin !== undefined && !(URL.canParse(origin) && new URL(origin).host === host))
    refuse('Its Origin is not this host.');
}

/** For a request that changes something. No form, and no script of another origin, can set that header. */
export function requireOwnPage(request: Request): void {
  const { headers } = request;
  requireOwnSite(request);
  if (headers['x-kopiur-request'] !== '1') refuse('It lacks X-Kopiur-Request.');
  const hasBody = Number(headers['content-length']) > 0 || 'transfer-encoding' in headers;
  if (hasBody && !/^application\/json\s*(;|$)/i.test(headers['content-type'] ?? '')) refuse('Its body is not JSON.');
}
