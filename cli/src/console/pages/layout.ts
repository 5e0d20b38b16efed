// What surrounds every page.
import { html } from 'hono/html';
import {
  ArchiveRestore,
  CalendarClock,
  Camera,
  Check,
  CircleUser,
  Database,
  FolderOpen,
  type IconNode,
  LayoutDashboard,
  Menu,
  Network,
  OctagonPause,
  RefreshCw,
  ScrollText,
  ShieldCheck,
  Stethoscope,
  SunMoon,
  Wrench,
  X,
} from 'lucide';
import { passesOf } from '../reports/passes.ts';
import { abilitiesOf, type Host, type Visit } from '../request/visit.ts';
import { href } from '../widgets/links.ts';
import { ago, type Content, facts, type Html, icon, TONE_ICONS } from '../widgets/markup.ts';

export interface Page {
  title: string;
  /** One line under the title. The overview has none, and brings its own heading. */
  lead?: Content;
  body: Content;
}

const NAVIGATION: Record<string, [path: string, label: string, shape: IconNode][]> = {
  Backups: [
    ['/', 'Overview', LayoutDashboard],
    ['/snapshots', 'Snapshots', Camera],
    ['/browse', 'Browse files', FolderOpen],
    ['/restores', 'Restores', ArchiveRestore],
  ],
  Setup: [
    ['/policies', 'Policies', ScrollText],
    ['/schedules', 'Schedules', CalendarClock],
    ['/repositories', 'Repositories', Database],
    ['/replications', 'Replications', RefreshCw],
    ['/maintenance', 'Maintenance', Wrench],
    ['/topology', 'Topology', Network],
  ],
  Health: [
    ['/doctor', 'Doctor', Stethoscope],
    ['/gates', 'Gates', OctagonPause],
  ],
};

const FAVICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#4f46e5"/><path d="m7 12.500 3.500 3.500 6.500-7.500" fill="none" stroke="#fff" stroke-width="2.500"/></svg>',
)}`;

/** The script is not deferred, so that the chosen theme is set before anything is drawn. */
export function document({ base, assets }: Host, title: string, body: Content): Html {
  return html`<!doctype html><html lang="en"><head>
    <meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="color-scheme" content="light dark"><title>${title} · Kopiur</title>
    <link rel="icon" href="${FAVICON}">
    <link rel="stylesheet" href="${base}/assets/page.css?v=${assets.version}">
    <script src="${base}/assets/page.js?v=${assets.version}"></script>
  </head><body>${body}</body></html>`;
}

function navigation(visit: Visit): Html {
  const groups = Object.entries(NAVIGATION).map(
    ([group, links]) =>
      html`<p>${group}</p>${links.map(
        ([path, label, shape]) =>
          html`<a href="${href(visit, path)}" ${path === visit.path && html`aria-current="page"`}>${icon(shape)}${label}</a>`,
      )}`,
  );
  return html`<nav id="menu" class="sidebar" aria-label="Main" popover>${groups}</nav>`;
}

export function namespaceForm(visit: Visit, id: string, hint = 'All namespaces'): Html {
  return html`<form class="scope" action="${visit.host.base}${visit.path}">
    <input id="${id}" name="namespace" value="${visit.namespace}" placeholder="${hint}" aria-label="Namespace"
      list="namespaces" autocomplete="off" autocapitalize="none" pattern="[a-z0-9\\-]*">
    <button class="button">Go</button>
  </form>`;
}

async function lastPass(visit: Visit): Promise<Awaited<Html>> {
  const {
    lastGood,
    symptoms: [symptom],
  } = await passesOf(visit);
  const tone = symptom ? (symptom.level === 'fail' ? 'bad' : 'unknown') : 'good';
  const text = lastGood
    ? html`Last pass ${ago(lastGood, visit.now)}`
    : tone === 'bad'
      ? 'No pass seen'
      : 'Last pass unknown';
  return html`<a id="pass" class="badge ${tone}" href="${href(visit, '/doctor')}" title="${symptom?.why}">${icon(TONE_ICONS[tone])}<span>${text}</span></a>`;
}

async function userMenu(visit: Visit): Promise<Awaited<Html>> {
  const { user, groups, droppedGroups, email } = visit.identity;
  const abilities = (await abilitiesOf(visit)).map(
    ({ label, can }) =>
      html`<li class="${can ? 'good' : 'idle'}">${icon(can ? Check : X)}${label}: ${can ? 'yes' : 'no'}</li>`,
  );
  return html`<button class="button quiet" popovertarget="user" aria-label="User: ${user}">${icon(CircleUser)}<span class="wide">${user}</span></button>
    <div id="user" class="card" popover>
      ${facts({ User: user, Email: email, Groups: groups.join(', '), 'Dropped groups': droppedGroups.join(', ') })}
      <strong>${visit.namespace ? `In ${visit.namespace}` : 'Across the cluster'}${visit.host.readOnly && ', read-only'}</strong>
      <ul class="plain">${abilities}</ul>
    </div>`;
}

export function layout(visit: Visit, { title, lead, body }: Page, inspector?: Content): Html {
  return document(
    visit.host,
    title,
    html`<a class="skip button primary" href="#main">Skip to the content</a>
    <header class="top">
      <button class="button quiet narrow" popovertarget="menu" aria-label="Menu">${icon(Menu)}</button>
      <a class="brand" href="${href(visit, '/')}" aria-label="Kopiur">${icon(ShieldCheck)}<span>Kopiur</span></a>
      ${namespaceForm(visit, 'scope')}<datalist id="namespaces" data-source="${visit.host.base}/api/v1/namespaces"></datalist>
      ${lastPass(visit)}
      <button class="button quiet" data-theme-switch aria-label="Switch between light and dark">${icon(SunMoon)}</button>
      ${userMenu(visit)}
    </header>
    ${navigation(visit)}
    <main id="main" tabindex="-1">${lead && html`<hgroup><h1>${title}</h1><p>${lead}</p></hgroup>`}${body}</main>
    <aside id="inspector" aria-label="Details" data-source="${visit.host.base}/parts/inspector">${inspector}</aside>
    <dialog aria-labelledby="dialog-title"></dialog><div id="toast" role="status"></div>`,
  );
}
