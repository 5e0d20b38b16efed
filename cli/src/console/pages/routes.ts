// The pages, and under /parts the pieces that the script fetches.
import { type Context, Hono } from 'hono';
import { html } from 'hono/html';
import { CloudOff, Lock, SearchX } from 'lucide';
import { findObject, requireObject } from '../../cluster/read.ts';
import * as sessions from '../files/sessions.ts';
import { LISTS } from '../reports/lists.ts';
import { Target } from '../request/fields.ts';
import { type Problem, parseOr, problemOf } from '../request/problem.ts';
import type { Env, Host, Visit } from '../request/visit.ts';
import { empty, type Html, icon, prose } from '../widgets/markup.ts';
import { progress } from '../widgets/progress.ts';
import { browsePage, closed } from './browse.ts';
import { DIALOGS } from './dialogs.ts';
import { doctorPage, gatesPage, topologyPage } from './health.ts';
import { inspector } from './inspector.ts';
import { document, layout, namespaceForm, type Page } from './layout.ts';
import { listPage, snapshotsPage } from './lists.ts';
import { overviewPage } from './overview.ts';

export const pages = new Hono<Env>();

function targetIn(visit: Visit, key: string): Target {
  return parseOr('invalid-query', Target, visit.query[key]);
}

function page(path: string, render: (visit: Visit, gone: AbortSignal) => Page | Promise<Page>): void {
  pages.get(path, async (c) => {
    const { visit } = c.var;
    const target = visit.query.inspect ? targetIn(visit, 'inspect') : undefined;
    const [content, beside] = await Promise.all([render(visit, c.req.raw.signal), target && inspector(visit, target)]);
    return c.html(await layout(visit, content, beside));
  });
}

page('/', overviewPage);
page('/snapshots', snapshotsPage);
page('/browse', browsePage);
page('/topology', topologyPage);
page('/doctor', doctorPage);
page('/gates', gatesPage);
// `Object.keys` forgets which keys they are.
for (const name of Object.keys(LISTS) as (keyof typeof LISTS)[]) page(`/${name}`, (visit) => listPage(visit, name));

function part(path: string, render: (visit: Visit, c: Context<Env>) => Promise<unknown>): void {
  pages.get(`/parts/${path}`, async (c) => c.html(await html`${await render(c.var.visit, c)}`));
}

part('inspector', (visit) => inspector(visit, targetIn(visit, 'inspect')));
part('progress', async (visit) => {
  const { kind, name, namespace } = targetIn(visit, 'object');
  const work = await findObject(visit.cluster, kind === 'Restore' ? kind : 'Snapshot', name, namespace);
  return work ? progress(visit, work, 'log' in visit.query) : html`<div></div>`;
});
part('session', async (visit) => {
  const { name, namespace } = targetIn(visit, 'object');
  const snapshot = await requireObject(visit.cluster, 'Snapshot', name, namespace);
  // However the wait ends, the page is read again, and tells.
  const session = await sessions.find(visit, await sessions.sourceOf(visit, snapshot)).catch(() => undefined);
  return session && !session.read ? closed(visit, snapshot, true) : html`<div></div>`;
});
for (const [name, render] of Object.entries(DIALOGS)) {
  part(`dialog/${name}`, (visit, c) =>
    render(visit, c.req.queries('path') ?? []).catch((failure) => Promise.reject(problemOf(failure, 'invalid-body'))),
  );
}

export function problemPage(
  host: Host,
  visit: Visit | undefined,
  { type, status, title, message, fix }: Problem,
): Html {
  if (visit && !visit.namespace && type === 'forbidden' && message.includes('at the cluster scope')) {
    const advice = html`<p>You may not look across the whole cluster. Name a namespace that is yours.</p>${namespaceForm(visit, 'asked', 'Namespace')}`;
    return layout(visit, { title: 'Choose a namespace', lead: message, body: empty(Lock, 'Which namespace?', advice) });
  }
  const shape = status === 404 ? SearchX : status === 401 || status === 403 ? Lock : CloudOff;
  const body = html`<div class="card empty">${icon(shape)}<h1>${title}</h1><p>${message}</p><p class="fix"><b>Fix</b> ${prose(fix)}</p>
    <a class="button" href="${host.base}/">Go to the overview</a></div>`;
  // The frame asks the cluster too, which has just failed to answer.
  return visit && status < 500
    ? layout(visit, { title, body })
    : document(host, title, html`<main class="alone">${body}</main>`);
}
