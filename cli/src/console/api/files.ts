// A snapshot's session, folders and files.
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { messageOf } from '@kopiur/shared/log';
import { type Context, Hono } from 'hono';
import * as v from 'valibot';
import type { Read } from '../../browse/read.ts';
import { sizeOf, Tree, typeOf } from '../../browse/tree.ts';
import { requireObject } from '../../cluster/read.ts';
import { archive, type Download, oneFile, requireWithin, send } from '../files/download.ts';
import { cleanPath, entriesAt } from '../files/paths.ts';
import * as sessions from '../files/sessions.ts';
import { Offset, wholeNumber } from '../request/fields.ts';
import { requireOwnSite } from '../request/guards.ts';
import { Problem } from '../request/problem.ts';
import { type Env, within } from '../request/visit.ts';
import { bodyOf, queryOf, snapshotIn } from './input.ts';

export const files = new Hono<Env>();

// Where each namespace has an install of its own, the Snapshot's namespace tells which one is meant.
files.use(async (c, next) => {
  const { visit } = c.var;
  c.set('visit', { ...visit, cluster: within(visit.cluster, snapshotIn(c).namespace) });
  await next();
});

const PATH = { path: v.optional(v.string()) };
const Start = v.strictObject({
  ttlSeconds: v.optional(v.pipe(v.number(), v.integer(), v.minValue(60), v.maxValue(86_400))),
});

async function sourceIn(c: Context<Env>): ReturnType<typeof sessions.sourceOf> {
  const { namespace, name } = snapshotIn(c);
  return sessions.sourceOf(c.var.visit, await requireObject(c.var.visit.cluster, 'Snapshot', name, namespace));
}

function describe({ namespace, name, read }: sessions.Session): object {
  return { namespace, name, ready: read !== undefined };
}

files.post('/session', async (c) => {
  queryOf(c, {});
  const { ttlSeconds } = await bodyOf(c, Start);
  const session = await sessions.start(c.var.visit, await sourceIn(c), ttlSeconds);
  return c.json(describe(session), session.read ? 201 : 202);
});

files.get('/session', async (c) => {
  queryOf(c, {});
  const session = await sessions.find(c.var.visit, await sourceIn(c));
  if (!session) throw new Problem('not-found', 'There is no session.', 'Start one with a POST.');
  return c.json(describe(session));
});

files.delete('/session', async (c) => {
  queryOf(c, {});
  await sessions.end(c.var.visit, await sourceIn(c));
  return c.body(null, 204);
});

async function open(c: Context<Env>): Promise<{ tree: Tree; read: Read }> {
  const { visit } = c.var;
  const source = await sourceIn(c);
  const read = (await sessions.find(visit, source))?.read;
  if (!read) throw new Problem('session-required', 'No session is ready for its repository.', 'Open the backup first.');
  return { read, tree: await Tree.open(sessions.guarded(visit, read, c.req.raw.signal), source.locator) };
}

files.get('/tree', async (c) => {
  const { offset, limit, ...query } = queryOf(c, { ...PATH, offset: Offset, limit: wholeNumber(1, 5000, 500) });
  const path = cleanPath(query.path);
  const all = await entriesAt((await open(c)).tree, path);
  const entries = all.slice(offset, offset + limit).map((each) => ({
    name: each.name,
    type: typeOf(each),
    size: sizeOf(each),
    modified: each.mtime,
    mode: each.mode,
  }));
  return c.json({ path, entries, total: all.length, offset, limit });
});

async function download(c: Context<Env>, choose: (tree: Tree) => Promise<Download>): Promise<Response> {
  const { visit } = c.var;
  requireOwnSite(c.env.incoming);
  const { tree, read } = await open(c);
  const chosen = await choose(tree);
  requireWithin(chosen, visit.host.limits.maxBytes);
  if (c.req.method === 'HEAD') return c.body(null, 200, { 'content-length': `${chosen.size}` });
  const unlimited = sessions.guarded(visit, read, c.req.raw.signal, Number.POSITIVE_INFINITY);
  const failure = await send(chosen, unlimited, c.env.outgoing);
  if (failure) visit.host.log.warn('a download broke off', { path: visit.path, error: messageOf(failure) });
  return RESPONSE_ALREADY_SENT;
}

files.get('/file', (c) => {
  const path = cleanPath(queryOf(c, PATH).path);
  return download(c, (tree) => oneFile(tree, path));
});

files.get('/archive', (c) => {
  queryOf(c, PATH);
  const paths = (c.req.queries('path') ?? ['']).map(cleanPath);
  return download(c, (tree) => archive(tree, paths, `${snapshotIn(c).name}.zip`));
});
