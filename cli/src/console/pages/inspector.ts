// One object, beside the page.
import { type KopiurObject, policyNameOf, type Snapshot, type SnapshotPolicy } from '@kopiur/controller/kube';
import { html } from 'hono/html';
import { X } from 'lucide';
import { writeYaml } from '../../base/yaml.ts';
import { findObject, requireObject } from '../../cluster/read.ts';
import { isFinished, recordedFailure } from '../../cluster/work.ts';
import { asPrinted } from '../../commands/output.ts';
import { copiesOf, eventsOf, fateOf, moverLog } from '../reports/details.ts';
import { historiesOf, isReadable } from '../reports/history.ts';
import { listSnapshots } from '../reports/lists.ts';
import { gateIn } from '../reports/reasons.ts';
import { stateOf } from '../reports/state.ts';
import type { Target } from '../request/fields.ts';
import { problemOf } from '../request/problem.ts';
import type { Visit } from '../request/visit.ts';
import { buttonsFor } from '../widgets/buttons.ts';
import { calendar } from '../widgets/calendar.ts';
import { href, inspectLink, listPageOf, targetOf } from '../widgets/links.ts';
import { ago, badge, type Content, code, facts, type Html, icon, notice, notices, prose } from '../widgets/markup.ts';
import { progress } from '../widgets/progress.ts';
import { sizeChart } from '../widgets/size-chart.ts';
import { describe } from './columns.ts';

const EVENTS = 10;

/** A part that cannot be read says so, and leaves the others standing. */
async function section(title: string, content: Content | Promise<Content>): Promise<Awaited<Html>> {
  const shown = await Promise.resolve(content).catch((failure) =>
    notice('unknown', `Not known: ${problemOf(failure).message}`),
  );
  return html`${shown && html`<section><h3>${title}</h3>${shown}</section>`}`;
}

async function history(visit: Visit, { metadata: { name, namespace } }: SnapshotPolicy): Promise<Content> {
  const { objects, gaps } = await listSnapshots(visit, { policy: name }, namespace);
  const charts = historiesOf(objects)
    .filter(({ backups }) => backups.length > 1)
    .map(sizeChart);
  const all = html`<p><a href="${href(visit, '/snapshots', { namespace, policy: name })}">All ${objects.length} snapshots</a></p>`;
  return [notices(gaps), calendar(visit, objects), charts, objects.length > 0 && all];
}

async function retention(visit: Visit, snapshot: Snapshot): Promise<Content> {
  const name = policyNameOf(snapshot);
  const policy = name
    ? await findObject(visit.cluster, 'SnapshotPolicy', name, snapshot.metadata.namespace)
    : undefined;
  const fate = policy && (await fateOf(visit, policy, snapshot));
  if (!fate) return html`<p>No retention rule applies to it, so it stays until it is deleted.</p>`;
  if (fate.fate === 'keep')
    return html`<p class="actions">Kept by ${fate.keptBy.map((rule) => html`<span class="badge idle">${rule}</span>`)}</p>`;
  return notice(
    'warn',
    `No rule keeps it. Retention will ${fate.fate === 'erase' ? 'erase it' : 'remove the Snapshot, and leave its data'}.`,
  );
}

async function copies(visit: Visit, snapshot: Snapshot): Promise<Content> {
  const found = await copiesOf(visit, snapshot);
  if (found.length === 0) return html`<p>None is on record where you may look. A mirror's copies have no record.</p>`;
  return html`<ul class="plain">${found.map((copy) => html`<li>${inspectLink(visit, targetOf(copy))} in ${copy.status?.resolved?.repository?.name} ${badge(stateOf(copy))}</li>`)}</ul>`;
}

async function log(visit: Visit, work: Parameters<typeof moverLog>[1]): Promise<Content> {
  const lines = recordedFailure(work);
  const shown = lines.length > 0 ? lines : ((await moverLog(visit, work))?.lines ?? []);
  return shown.length > 0 && code('The end of the log', shown.join('\n'));
}

function conditions(visit: Visit, { status }: KopiurObject): Content {
  const rows = status?.conditions?.map(({ type, status: holds, reason, message, lastTransitionTime }) => {
    const fix = gateIn(reason)?.fix;
    return html`<li><div><strong>${type}: ${holds}</strong><span class="muted">${reason}, ${ago(lastTransitionTime, visit.now)}</span></div>
      ${message && html`<p>${message}</p>`}${fix && html`<p class="fix"><b>Fix</b> ${prose(fix)}</p>`}</li>`;
  });
  return rows ? html`<ul class="plain entries">${rows}</ul>` : html`<p>No pass has seen it yet.</p>`;
}

async function events(visit: Visit, target: Target): Promise<Content> {
  const all = await eventsOf(visit, target);
  if (all.length === 0) return html`<p>None. Kubernetes keeps them for about an hour.</p>`;
  const rows = all
    .slice(0, EVENTS)
    .map(
      ({ type, reason, note, time }) =>
        html`<li><div><strong>${reason}</strong><span class="muted">${type}, ${ago(time, visit.now)}</span></div><p>${note}</p></li>`,
    );
  return html`<ul class="plain entries">${rows}</ul>${all.length > EVENTS && html`<p class="muted">The newest ${EVENTS} of ${all.length}.</p>`}`;
}

function details(visit: Visit, object: KopiurObject): Content {
  const { columns, more } = describe(visit, object);
  const isRun = object.kind === 'Snapshot' || object.kind === 'Restore';
  return html`<div class="actions">${buttonsFor(visit, object)}</div>
    ${isRun && progress(visit, object, true)}
    ${facts({ ...columns, ...more })}
    ${object.kind === 'SnapshotPolicy' && section('Backups', history(visit, object))}
    ${isRun && isFinished(object) && section(object.status?.phase === 'Failed' ? 'Failure' : 'Log', log(visit, object))}
    ${object.kind === 'Snapshot' && isReadable(object) && [section('Retention', retention(visit, object)), section('Copies', copies(visit, object))]}
    ${section('Conditions', conditions(visit, object))}
    ${section('Events', events(visit, targetOf(object)))}
    <details><summary>Manifest</summary>${code('The manifest', writeYaml(JSON.parse(JSON.stringify(asPrinted(object)))))}</details>`;
}

export async function inspector(visit: Visit, target: Target): Promise<Awaited<Html>> {
  const { kind, name, namespace } = target;
  const found = await requireObject(visit.cluster, kind, name, namespace).catch((failure) => problemOf(failure));
  return html`<header>
      <div><small>${kind}${namespace && ` in ${namespace}`}</small><h2 tabindex="-1">${name}</h2>${!(found instanceof Error) && badge(stateOf(found))}</div>
      <a class="button quiet" href="${href(visit, listPageOf(target))}" data-inspect="" aria-label="Close the details">${icon(X)}</a>
    </header>
    ${found instanceof Error ? notice('unknown', `${found.message} ${found.fix}`) : details(visit, found)}`;
}
