// A table for each kind.
import type { KopiurObject } from '@kopiur/controller/kube';
import { html } from 'hono/html';
import { Camera, Inbox } from 'lucide';
import * as v from 'valibot';
import { nameOf } from '../../cluster/read.ts';
import { historiesOf } from '../reports/history.ts';
import { LISTS, listKinds, listSnapshots, SNAPSHOT_FILTERS } from '../reports/lists.ts';
import { stateOf } from '../reports/state.ts';
import { parseOr } from '../request/problem.ts';
import type { Visit } from '../request/visit.ts';
import { href, objectCell, pager, targetOf } from '../widgets/links.ts';
import { badge, type Content, empty, type Html, hidden, notice, notices, options, table } from '../widgets/markup.ts';
import { sizeChart } from '../widgets/size-chart.ts';
import { describe } from './columns.ts';
import type { Page } from './layout.ts';

const TEXTS: Record<keyof typeof LISTS, [title: string, lead: string, ifEmpty: string]> = {
  repositories: [
    'Repositories',
    'Where backups go.',
    'A Repository names a bucket, a share or a server, and the Secret with its password.',
  ],
  policies: [
    'Policies',
    'What is backed up, and for how long it is kept.',
    'The overview lists the volumes that have none, and writes one for you.',
  ],
  schedules: [
    'Schedules',
    'When backups run.',
    'Without a SnapshotSchedule, a policy backs up only when someone asks.',
  ],
  restores: [
    'Restores',
    'Files and volumes that were brought back.',
    'To restore, open a snapshot, or tick files under Browse files.',
  ],
  maintenance: [
    'Maintenance',
    'Compacts each repository, and frees the space of erased backups.',
    'Each repository gets one, unless its spec turns that off.',
  ],
  replications: [
    'Replications',
    'Second copies. The lag is the time since the last good run.',
    'A RepositoryReplication mirrors a whole repository, and a SnapshotReplication copies chosen backups.',
  ],
};

const CHARTS = 3;
const ORIGINS = ['scheduled', 'manual', 'discovered', 'adopted', 'replicated'];
const PHASES = ['Pending', 'Running', 'Succeeded', 'Unchanged', 'Failed', 'Deleting', 'Discovered'];

function objectTable(visit: Visit, label: string, objects: readonly KopiurObject[]): Html {
  const rows = objects.map(
    (object): Record<string, Content> => ({
      Name: objectCell(visit, targetOf(object)),
      State: badge(stateOf(object)),
      ...describe(visit, object).columns,
    }),
  );
  const columns = Object.keys(rows[0] ?? {}).map((title) => [title, (row: Record<string, Content>) => row[title]]);
  return table(`Table of ${label}`, Object.fromEntries(columns), rows);
}

function where({ namespace }: Visit): string {
  return namespace ? ` in ${namespace}` : '';
}

export async function listPage(visit: Visit, name: keyof typeof LISTS): Promise<Page> {
  const [title, lead, ifEmpty] = TEXTS[name];
  const { objects, gaps } = await listKinds(visit, LISTS[name]);
  const age = ({ metadata }: KopiurObject): string => metadata.creationTimestamp ?? '';
  const sorted = objects.toSorted((a, b) =>
    name === 'restores' ? age(b).localeCompare(age(a)) : nameOf(a).localeCompare(nameOf(b)),
  );
  const content =
    objects.length > 0 ? objectTable(visit, name, sorted) : empty(Inbox, `No ${name}${where(visit)}`, ifEmpty);
  return { title, lead, body: [notices(gaps), content] };
}

async function filterForm(visit: Visit): Promise<Awaited<Html>> {
  // A user who may list only Snapshots can still filter by origin and phase.
  const { objects } = await listKinds(visit, [...LISTS.policies, ...LISTS.repositories]).catch(() => ({ objects: [] }));
  const select = (label: string, values: string[], show = (value: string): string => value): Html => {
    const name = label.toLowerCase();
    const chosen = visit.query[name];
    const all = [...new Set([...values, ...(chosen ? [chosen] : [])])];
    return html`<label>${label}<select name="${name}">${options([['', 'Any'], ...all.map((each) => [each, show(each)] as const)], chosen)}</select></label>`;
  };
  const policies = objects.flatMap(({ kind, metadata }) => (kind === 'SnapshotPolicy' ? metadata.name : []));
  const repositories = objects.filter(({ kind }) => kind !== 'SnapshotPolicy').map(nameOf);
  return html`<form class="filters" action="${visit.host.base}/snapshots">${hidden({ namespace: visit.namespace })}
    ${select('Policy', policies.sort())}${select('Repository', repositories, (key) => key.replace(/^\w+\//, ''))}
    ${select('Origin', ORIGINS)}${select('Phase', PHASES)}<button class="button">Filter</button></form>`;
}

export async function snapshotsPage(visit: Visit): Promise<Page> {
  const filters = parseOr('invalid-query', v.object(SNAPSHOT_FILTERS), visit.query);
  const { offset, limit } = filters;
  const [{ objects: all, gaps }, form] = await Promise.all([listSnapshots(visit, filters), filterForm(visit)]);
  const objects = all.slice(0, visit.host.limits.snapshotListCap);
  const histories = historiesOf(all).filter(({ backups }) => backups.length > 1);
  const isFiltered = [filters.policy, filters.repository, filters.origin, filters.phase].some(Boolean);
  const none = isFiltered
    ? empty(Camera, 'No snapshot matches', html`<a href="${href(visit, '/snapshots')}">Clear the filters</a>`)
    : empty(
        Camera,
        `No snapshots${where(visit)}`,
        html`Open a <a href="${href(visit, '/policies')}">policy</a>, and choose Back up now.`,
      );
  const body = html`${form}${notices(gaps)}
    ${objects.length < all.length && notice('warn', `Only the newest ${objects.length} of ${all.length} are listed. Filter to see the others.`)}
    ${
      histories.length > 0 &&
      html`<section><header><h2>Size over time</h2>
      ${!filters.policy && histories.length > CHARTS && html`<span>${CHARTS} of ${histories.length} volumes. Choose a policy for the others.</span>`}</header>
      <div class="charts">${histories.slice(0, filters.policy ? undefined : CHARTS).map((each) => html`<div class="card">${sizeChart(each)}</div>`)}</div></section>`
    }
    ${objects.length === 0 ? none : [objectTable(visit, 'snapshots', objects.slice(offset, offset + limit)), pager(visit, objects.length, offset, limit)]}`;
  return { title: 'Snapshots', lead: 'Every backup, the newest first.', body };
}
