// The first page.
import { policyNameOf } from '@kopiur/controller/kube';
import { groupBy } from '@kopiur/shared/group';
import { statedOrigin } from '@kopiur/shared/origin';
import { html } from 'hono/html';
import { FilePlus2, ScrollText } from 'lucide';
import { ofKind } from '../../cluster/inventory.ts';
import { isInFlight } from '../../cluster/work.ts';
import type { Coverage } from '../../insight/coverage.ts';
import type { App } from '../../insight/morning.ts';
import { startOf } from '../../insight/snapshots.ts';
import { type Concern, counted, type Facts, gatherFacts, type Overview, overviewOf } from '../reports/overview.ts';
import { gateIn } from '../reports/reasons.ts';
import { type State, stateOf } from '../reports/state.ts';
import type { Visit } from '../request/visit.ts';
import { backUpButton } from '../widgets/buttons.ts';
import { legend, STRIP_DAYS, strips } from '../widgets/calendar.ts';
import { button, href, inspectAttributes, objectCell, targetOf } from '../widgets/links.ts';
import { ago, badge, type Content, empty, type Html, icon, prose, size, TONE_ICONS, table } from '../widgets/markup.ts';
import { progress } from '../widgets/progress.ts';
import type { Page } from './layout.ts';

/** The rest of a long list is folded, and counted. */
const UNFOLDED = 5;
const RECENT = 6;
const LONG_MESSAGE = 140;

function folded(rows: Html[]): Html {
  const rest = rows.slice(UNFOLDED);
  return html`<div class="card rows">${rows.slice(0, UNFOLDED)}${rest.length > 0 && html`<details><summary>${rest.length} more</summary>${rest}</details>`}</div>`;
}

function verdict({ verdict: { tone, sentence }, concerns, apps, coverage }: Overview, { claims }: Facts): Html {
  const volumes = [...groupBy(coverage, ({ namespace, claim }) => `${namespace}/${claim}`).values()];
  const covered = volumes.filter((rows) => rows.every(({ state }) => state === 'ok')).length;
  const figures = {
    'Volumes with a backup': claims.length > 0 ? `${covered} of ${volumes.length}` : '–',
    Apps: apps.length,
    'Latest backups hold': size(apps.reduce((sum, { sizeBytes = 0 }) => sum + sizeBytes, 0)),
    'To look at': concerns.length + coverage.filter(({ state }) => state === 'unprotected').length,
  };
  return html`<div class="verdict ${tone}"><div>${icon(TONE_ICONS[tone])}<h1>${sentence}</h1></div>
    <dl>${Object.entries(figures).map(([title, value]) => html`<div><dt>${title}</dt><dd>${value}</dd></div>`)}</dl></div>`;
}

/** A long message is folded under what its reason means. */
function problemLine(problem: string): Html {
  const gate = problem.length > LONG_MESSAGE ? gateIn(problem) : undefined;
  if (!gate) return html`<p>${problem}</p>`;
  return html`<details class="message"><summary>${prose(gate.means)} <span>The message</span></summary><p>${problem}</p></details>`;
}

function concernRow(visit: Visit, { tone, title, target, problems, fix }: Concern): Html {
  // A hold starts with its reason. Another backup of a volume that has collapsed would mend nothing.
  const isOnlyHeld = problems.every((problem) => /^\w+: /.test(problem));
  return html`<div class="row ${tone}">${icon(TONE_ICONS[tone])}
    <div><h3>${title}</h3>${problems.map(problemLine)}<p class="fix"><b>Fix</b> ${prose(fix)}</p></div>
    <div class="actions">
      ${target?.kind === 'SnapshotPolicy' && !isOnlyHeld && backUpButton(visit, target)}
      ${target ? html`<a class="button" ${inspectAttributes(visit, target)}>Details</a>` : html`<a class="button" href="${href(visit, '/doctor')}">Doctor</a>`}
    </div></div>`;
}

function unprotectedRow(visit: Visit, { namespace, claim }: Coverage): Html {
  const query = { namespace, claim };
  return html`<div class="row warn">${icon(TONE_ICONS.warn)}
    <div><h3>${namespace}/${claim}</h3><p>No policy backs up this volume.</p></div>
    <div class="actions">${button(visit, { label: 'Write a policy', shape: FilePlus2, dialog: 'protect', query, right: ['list', 'Repository'] })}</div></div>`;
}

function appsTable(visit: Visit, { apps, concerns }: Overview, { objects }: Facts): Html {
  const runs = groupBy(ofKind(objects, 'Snapshot'), (each) => `${each.metadata.namespace}/${policyNameOf(each)}`);
  const troubled = new Set(concerns.map(({ title }) => title));
  const keyOf = ({ namespace, policy }: App): string => `${namespace}/${policy}`;
  const strip = strips(visit.now);
  const stateOfApp = (app: App): State => {
    if (troubled.has(keyOf(app))) return { tone: 'bad', word: 'Needs attention' };
    if (app.schedule === 'active') return { tone: 'good', word: 'Backed up' };
    return { tone: 'idle', word: app.schedule === 'none' ? 'No schedule' : 'Suspended' };
  };
  return table<App>(
    'Table of apps',
    {
      App: ({ namespace, policy: name }) => objectCell(visit, { kind: 'SnapshotPolicy', namespace, name }),
      State: (app) => badge(stateOfApp(app)),
      [`Last ${STRIP_DAYS} days`]: (app) => strip(runs.get(keyOf(app)) ?? []),
      'Last backup': ({ lastBackup }) => ago(lastBackup, visit.now) ?? 'never',
      Size: ({ sizeBytes }) => size(sizeBytes),
    },
    apps,
  );
}

function runsOf(visit: Visit, { objects }: Facts): [running: Content, recent: Content] {
  const runs = ofKind(objects, 'Snapshot', 'Restore')
    .filter((work) => work.kind === 'Restore' || statedOrigin(work) !== 'discovered')
    .map((work) => ({
      work,
      time: work.kind === 'Snapshot' ? startOf(work) : Date.parse(work.metadata.creationTimestamp ?? ''),
    }))
    .sort((a, b) => b.time - a.time);
  const running = runs.filter(({ work }) => isInFlight(work));
  const rows = (some: typeof runs, isLive: boolean): Html =>
    html`<div class="card rows">${some.slice(0, RECENT).map(
      ({ work, time }) => html`<div class="run">
      ${objectCell(visit, targetOf(work))}<span class="muted">${work.kind === 'Snapshot' ? 'Backup' : 'Restore'}, ${ago(time, visit.now)}</span>
      ${badge(stateOf(work))}${isLive && progress(visit, work)}</div>`,
    )}</div>`;
  const all = html`<a href="${href(visit, '/snapshots')}">All snapshots</a>`;
  const ended = runs.filter(({ work }) => !isInFlight(work));
  return [
    running.length > 0 &&
      html`<section><header><h2>Running now</h2>${running.length > RECENT && html`<span>${RECENT} of ${running.length}</span>`}</header>${rows(running, true)}</section>`,
    ended.length > 0 && html`<section><header><h2>Recent runs</h2>${all}</header>${rows(ended, false)}</section>`,
  ];
}

export async function overviewPage(visit: Visit): Promise<Page> {
  const facts = await gatherFacts(visit);
  const overview = await overviewOf(facts, visit.now);
  const { concerns, coverage, apps } = overview;
  const unprotected = coverage.filter(({ state }) => state === 'unprotected');
  const [running, recent] = runsOf(visit, facts);
  const start = prose(
    'Create a Repository and a SnapshotPolicy, and each app shows here. `kopiur validate` checks them first.',
  );
  const body = html`${verdict(overview, facts)}
    ${concerns.length > 0 && html`<section><h2>Needs you</h2>${folded(concerns.map((each) => concernRow(visit, each)))}</section>`}
    ${unprotected.length > 0 && html`<section><h2>${counted(unprotected.length, 'volume')} without a policy</h2>${folded(unprotected.map((each) => unprotectedRow(visit, each)))}</section>`}
    ${running}
    ${apps.length > 0 ? html`<section><h2>Apps</h2>${appsTable(visit, overview, facts)}${legend()}</section>` : empty(ScrollText, 'No policies yet', start)}
    ${recent}`;
  return { title: 'Overview', body };
}
