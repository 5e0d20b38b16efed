// Pick a moment, look at its files, compare it with another, and tick what to get back.
import { endTimeOf, policyNameOf, type Snapshot } from '@kopiur/controller/kube';
import { html } from 'hono/html';
import { Download, File, FileSymlink, Folder, FolderOpen, GitCompare, LoaderCircle } from 'lucide';
import * as v from 'valibot';
import { type Change, diffTrees } from '../../browse/diff.ts';
import { sizeOf, Tree, typeOf } from '../../browse/tree.ts';
import { requireObject } from '../../cluster/read.ts';
import { cleanPath, entriesAt } from '../files/paths.ts';
import * as sessions from '../files/sessions.ts';
import { type History, historiesOf } from '../reports/history.ts';
import { listSnapshots } from '../reports/lists.ts';
import { Name, Offset } from '../request/fields.ts';
import { Problem, parseOr, problemOf } from '../request/problem.ts';
import { ABILITIES } from '../request/rights.ts';
import { refusalOf, type Visit } from '../request/visit.ts';
import { browseLink, restoreButton } from '../widgets/buttons.ts';
import { forbidden, href, keyOf, pager, type Query, targetOf } from '../widgets/links.ts';
import {
  ago,
  type Content,
  empty,
  type Html,
  hidden,
  icon,
  moment,
  notice,
  notices,
  options,
  prose,
  size,
  table,
} from '../widgets/markup.ts';
import type { Page } from './layout.ts';

const TITLE = 'Browse files';
const PAGE_SIZE = 500;
const Wish = v.object({
  snapshot: v.optional(Name),
  policy: v.optional(Name),
  compare: v.optional(Name),
  path: v.optional(v.string()),
  offset: Offset,
});

interface Row {
  path: string;
  label: string;
  type: string;
  /** Whether the chosen backup has it. */
  isHere: boolean;
  cells: Content[];
}

function apiOf({ host }: Visit, { metadata }: Snapshot): string {
  return `${host.base}/api/v1/snapshots/${metadata.namespace}/${metadata.name}`;
}

function volumeChooser(visit: Visit, histories: History[], gaps: string[]): Page {
  const rows = histories.flatMap(({ title, backups }) =>
    backups[0] ? { title, count: backups.length, newest: backups[0] } : [],
  );
  const list = table<(typeof rows)[number]>(
    'Table of volumes',
    {
      Volume: ({ title, newest }) =>
        html`<span class="name"><strong>${title}</strong><small>${newest.metadata.namespace}</small></span>`,
      Backups: ({ count }) => count,
      Newest: ({ newest }) => ago(endTimeOf(newest), visit.now),
      Size: ({ newest }) => size(newest.status?.stats?.sizeBytes),
      Files: ({ newest: { metadata } }) =>
        browseLink(visit, { namespace: metadata.namespace, snapshot: metadata.name }, 'Browse'),
    },
    rows.sort((a, b) => a.title.localeCompare(b.title)),
  );
  const body = [
    notices(gaps),
    rows.length > 0
      ? list
      : empty(FolderOpen, 'No backup to look into', 'Each volume shows here after its first backup.'),
  ];
  return { title: TITLE, lead: 'Choose a volume, then a moment, and get files back.', body };
}

function momentForm(visit: Visit, { backups, collapsed }: History, chosen: Snapshot, path: string): Html {
  const labelOf = (each: Snapshot): string =>
    [moment(endTimeOf(each)), size(each.status?.stats?.sizeBytes), collapsed.has(each) && 'collapsed']
      .filter(Boolean)
      .join(' · ');
  const moments = backups.map((each) => [each.metadata.name, labelOf(each)] as const);
  return html`<form class="filters" action="${visit.host.base}/browse">${hidden({ namespace: chosen.metadata.namespace, path })}
    <label>Moment<select name="snapshot">${options(moments, chosen.metadata.name)}</select></label>
    <label>Compare with<select name="compare">${options([['', 'Nothing'], ...moments], visit.query.compare)}</select></label>
    <button class="button">Show</button></form>`;
}

/** What stands in for the files while no session is ready. */
export async function closed(visit: Visit, snapshot: Snapshot, isStarting: boolean): Promise<Awaited<Html>> {
  if (isStarting) {
    const again = href(visit, '/parts/session', { object: keyOf(targetOf(snapshot)) });
    return html`<div class="busy" data-poll="${again}">${empty(LoaderCircle, 'Opening the backup', 'Its pod is starting. This page goes on by itself.')}</div>`;
  }
  const refusal = await refusalOf(visit, ABILITIES.browse.right, snapshot.metadata.namespace);
  const control = refusal
    ? forbidden('Open this backup', FolderOpen, refusal)
    : html`<form data-action="${apiOf(visit, snapshot)}/session" data-body="{}" data-quiet><p role="alert"></p><button class="button primary">Open this backup</button></form>`;
  return empty(
    FolderOpen,
    'This backup is not open',
    html`<p>Opening starts a small pod that reads the repository. It changes nothing, and ends by itself.</p>${control}`,
  );
}

const CHANGES: Record<Change['change'], [tone: string, word: string]> = {
  added: ['good', '+ added'],
  removed: ['bad', '− removed'],
  changed: ['warn', '≠ changed'],
  attributes: ['idle', '~ mode or owner'],
};

async function compared(tree: Tree, other: Tree, isOlder: boolean, path: string): Promise<Row[]> {
  const changes = await (isOlder ? diffTrees(tree, other, path) : diffTrees(other, tree, path));
  return changes.map(({ change, path: where, before, after }) => {
    const own = isOlder ? before : after;
    const [tone, word] = CHANGES[change];
    const cells = [html`<span class="badge ${tone}">${word}</span>`, size(before?.size), size(after?.size)];
    return {
      path: where,
      label: where || '/',
      type: (own ?? before ?? after)?.type ?? '',
      isHere: own !== undefined,
      cells,
    };
  });
}

async function listed(tree: Tree, path: string): Promise<Row[]> {
  return (await entriesAt(tree, path)).map((entry) => ({
    path: path ? `${path}/${entry.name}` : entry.name,
    label: entry.name,
    type: typeOf(entry),
    isHere: true,
    cells: [size(sizeOf(entry)), html`<span class="muted">${moment(Date.parse(entry.mtime))}</span>`],
  }));
}

function fileForm(visit: Visit, snapshot: Snapshot, path: string, titles: string[], rows: Row[]): Html {
  const api = apiOf(visit, snapshot);
  const to = (where: string): string =>
    href(visit, '/browse', {
      snapshot: snapshot.metadata.name,
      compare: visit.query.compare,
      path: where,
    } satisfies Query);
  const parts = path.split('/').filter(Boolean);
  const crumbs = parts.map(
    (name, index) =>
      html`<span aria-hidden="true">/</span><a href="${to(parts.slice(0, index + 1).join('/'))}"><bdi>${name}</bdi></a>`,
  );
  const lines = rows.map(({ path: where, label, type, isHere, cells }) => {
    const name = html`${icon(type === 'dir' ? Folder : type === 'symlink' ? FileSymlink : File)}<bdi>${label}</bdi>`;
    const address =
      type === 'dir' ? to(where) : type === 'file' && `${api}/file?${new URLSearchParams({ path: where })}`;
    return html`<tr><td>${isHere && html`<input type="checkbox" name="path" value="${where}" aria-label="Tick ${label}">`}</td>
      <td>${isHere && address ? html`<a class="file" href="${address}" ${type === 'file' && 'data-download'}>${name}</a>` : html`<span class="file">${name}</span>`}</td>
      ${cells.map((cell) => html`<td>${cell ?? '–'}</td>`)}</tr>`;
  });
  return html`<form class="card files" action="${api}/archive" data-files>
    <header><nav aria-label="Folder"><a href="${to('')}">Top</a>${crumbs}</nav>
      <div class="actions"><output class="muted">Tick files to get them back</output>
        <button class="button">${icon(Download)}Download</button>${restoreButton(visit, snapshot, 'Restore')}</div></header>
    <table><thead><tr><td><input type="checkbox" data-all aria-label="Tick all"></td>${['Name', ...titles].map((title) => html`<th scope="col">${title}</th>`)}</tr></thead>
    <tbody>${lines}</tbody></table></form>`;
}

async function files(
  visit: Visit,
  snapshot: Snapshot,
  other: Snapshot | undefined,
  path: string,
  offset: number,
  gone: AbortSignal,
): Promise<Content> {
  if ((await refusalOf(visit, ABILITIES.browse.right, snapshot.metadata.namespace)) && !visit.host.readOnly)
    return closed(visit, snapshot, false);
  const source = await sessions.sourceOf(visit, snapshot);
  const session = await sessions.find(visit, source).catch((failure) => problemOf(failure));
  // Opening it again ends a session whose pod cannot start.
  if (session instanceof Problem)
    return [notice('bad', `${session.message} ${session.fix}`), closed(visit, snapshot, false)];
  if (!session?.read) return closed(visit, snapshot, session !== undefined);
  const read = sessions.guarded(visit, session.read, gone);
  const tree = await Tree.open(read, source.locator);
  const isOlder = other !== undefined && endTimeOf(snapshot) < endTimeOf(other);
  const rows = other
    ? await compared(tree, await Tree.open(read, (await sessions.sourceOf(visit, other)).locator), isOlder, path)
    : await listed(tree, path);
  if (other && rows.length === 0) return empty(GitCompare, 'No differences', 'Both backups hold the same files here.');
  return [
    other &&
      html`<p class="muted">What changed from the earlier backup to the later. Ticked files come from the one under Moment.</p>`,
    fileForm(
      visit,
      snapshot,
      path,
      other ? ['Change', 'Earlier', 'Later'] : ['Size', 'Modified'],
      rows.slice(offset, offset + PAGE_SIZE),
    ),
    rows.length > 0 ? pager(visit, rows.length, offset, PAGE_SIZE) : html`<p class="muted">This folder is empty.</p>`,
  ];
}

export async function browsePage(visit: Visit, gone: AbortSignal): Promise<Page> {
  const wish = parseOr('invalid-query', Wish, visit.query);
  const path = cleanPath(wish.path);
  const named = wish.snapshot === undefined ? undefined : await requireObject(visit.cluster, 'Snapshot', wish.snapshot);
  const { objects, gaps } = await listSnapshots(
    visit,
    { policy: named ? policyNameOf(named) : wish.policy },
    named?.metadata.namespace,
  );
  const histories = historiesOf(objects);
  const only = wish.policy && histories.length === 1 ? histories[0]?.backups[0] : undefined;
  const snapshot = named ?? only;
  if (!snapshot) return volumeChooser(visit, histories, gaps);

  const history = histories.find(({ backups }) =>
    backups.some(({ metadata }) => metadata.uid === snapshot.metadata.uid),
  );
  if (!history)
    throw new Problem(
      'not-found',
      `Snapshot ${snapshot.metadata.name} holds no backup that can be read.`,
      'Choose one that has succeeded.',
    );
  const other = history.backups.find(({ metadata }) => metadata.name === wish.compare);
  if (wish.compare && !other)
    throw new Problem('not-found', `${wish.compare} is no backup of this volume.`, 'Choose another to compare with.');
  // The choice of a moment stays, since another may hold what this one lacks.
  const content = await files(visit, snapshot, other, path, wish.offset, gone).catch((failure) => {
    const { message, fix } = problemOf(failure);
    return notice(
      'bad',
      html`${message} ${prose(fix)} <a href="${href(visit, '/browse', { snapshot: snapshot.metadata.name })}">Go to the top folder</a>`,
    );
  });
  return { title: TITLE, lead: history.title, body: [momentForm(visit, history, snapshot, path), content] };
}
