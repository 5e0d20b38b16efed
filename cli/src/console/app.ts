// The console: one app for every host. It keeps nothing between requests but the count of those under way.
import { readFileSync } from 'node:fs';
import { h8 } from '@kopiur/shared/hash';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { routePath } from 'hono/route';
import { api } from './api/routes.ts';
import { pages, problemPage } from './pages/routes.ts';
import { requireOwnPage, SAFETY_HEADERS } from './request/guards.ts';
import { Problem, problemOf } from './request/problem.ts';
import { Slots } from './request/slots.ts';
import { type Assets, type Env, type Host, openVisit } from './request/visit.ts';

const MAX_BODY_BYTES = 64 * 1024;

/** The build puts them beside the bundle. */
export function readAssets(): Assets {
  const read = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8');
  const [script, style] = [read('page.js'), read('page.css')];
  return { script, style, version: h8(script + style) };
}

export function createConsole(host: Host): Hono<Env> {
  const app = new Hono<Env>({ strict: false }).basePath(host.base || '/');
  const slots = new Slots();

  app.use(async (c, next) => {
    // On Node's own response, so that a download, which writes there, has them too.
    for (const [name, value] of Object.entries(SAFETY_HEADERS)) c.env.outgoing.setHeader(name, value);
    await next();
    const route = routePath(c, -1).slice(host.base.length) || '/';
    host.count?.({ route, status: c.res.status, identity_source: c.var.visit?.identity.source ?? 'none' });
  });

  // These two are the same for everyone, and a page that refuses someone needs them too.
  const kept = (type: string): Record<string, string> => ({
    'content-type': `${type}; charset=utf-8`,
    'cache-control': 'private, max-age=86400',
  });
  app.get('/assets/page.js', (c) => c.body(host.assets.script, 200, kept('text/javascript')));
  app.get('/assets/page.css', (c) => c.body(host.assets.style, 200, kept('text/css')));

  app.use(async (c, next) => {
    const connection = await host.connect(c.env.incoming);
    try {
      c.set('visit', openVisit(host, connection, slots, new URL(c.req.url)));
      if (!['GET', 'HEAD'].includes(c.req.method)) {
        requireOwnPage(c.env.incoming);
        if (host.readOnly)
          throw new Problem('forbidden', 'This console is read-only.', 'Start it without --read-only.');
      }
      await next();
    } finally {
      connection.close();
    }
  });
  const tooLarge = (): never => {
    throw new Problem('body-too-large', `The body has more than ${MAX_BODY_BYTES} bytes.`, 'Send fewer paths or tags.');
  };
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: tooLarge }));
  app.route('/api/v1', api);
  app.route('/', pages);

  app.notFound(() => {
    throw new Problem('not-found', 'There is nothing at this address.', 'Start from the overview.');
  });
  app.onError(async (error, c) => {
    const problem = problemOf(error);
    const path = c.req.path.slice(host.base.length);
    if (problem.status >= 500) host.log.warn('a request failed', { path, error: problem.message });
    if (!/^\/(api|parts)\//.test(path)) return c.html(await problemPage(host, c.var.visit, problem), problem.status);
    return c.json(problem.document(path), problem.status, { 'content-type': 'application/problem+json' });
  });
  return app;
}
