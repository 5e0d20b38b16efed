// What each action will do to the data, said before it is done. The script sends the form as JSON.
import { endTimeOf, type KopiurObject, type ObjectOf, policyNameOf, type Snapshot } from '@kopiur/controller/kube';
import type { KopiurKind } from '@kopiur/shared/api';
import { nameStamp } from '@kopiur/shared/fan-out';
import { cap } from '@kopiur/shared/hash';
import { policyRepositories, refTo } from '@kopiur/shared/repository-key';
import { html } from 'hono/html';
import * as v from 'valibot';
import { listBuiltIn, nameOf, onStatus, requireObject } from '../../cluster/read.ts';
import { isSuspended } from '../../commands/suspend.ts';
import { SCAN_EFFECTS } from '../../life-cycle/scan.ts';
import { mayBeUndone } from '../actions/controls.ts';
import { foretellDeletion, whyKept } from '../actions/deletion.ts';
import { draftProtection } from '../actions/protection.ts';
import { planRollback } from '../actions/runs.ts';
import { cleanPath } from '../files/paths.ts';
import { LISTS, listKinds } from '../reports/lists.ts';
import { counted } from '../reports/overview.ts';
import { Name, Target } from '../request/fields.ts';
import { Problem, parseOr } from '../request/problem.ts';
import type { Visit } from '../request/visit.ts';
import { href } from '../widgets/links.ts';
import { type Content, code, type Html, moment, notice, prose, size } from '../widgets/markup.ts';

/** What a Restore's `selection` takes. */
const MAX_PATHS = 64;

interface Action {
  label: string;
  path: string;
  body?: object;
  isDangerous?: boolean;
}

/** Without a body, the action is a DELETE. */
function dialog({ host }: Visit, title: string, content: Content, action?: Action): Html {
  const target =
    action &&
    html`data-action="${host.base}/api/v1/${action.path}" ${action.body && html`data-body="${JSON.stringify(action.body)}"`}`;
  return html`<form class="card" ${target}><h2 id="dialog-title">${title}</h2>${content}<p role="alert"></p>
    <footer><button type="button" class="button" data-close autofocus>${action ? 'Cancel' : 'Close'}</button>
    ${action && html`<button class="button ${action.isDangerous ? 'destroy' : 'primary'}">${action.label}</button>`}</footer></form>`;
}

function objectIn<Kind extends KopiurKind>(visit: Visit, ...kinds: Kind[]): Promise<ObjectOf<Kind>> {
  const target = parseOr('invalid-query', Target, visit.query.object);
  const kind = kinds.find((each) => each === target.kind);
  if (!kind) throw new Problem('invalid-query', `That cannot be done to a ${target.kind}.`, 'Choose another object.');
  return requireObject(visit.cluster, kind, target.name, target.namespace);
}

function placeOf({ kind, metadata: { name, namespace } }: KopiurObject): object {
  return { kind, name, namespace };
}

function takenAt(snapshot: Snapshot): string {
  return [moment(endTimeOf(snapshot)), size(snapshot.status?.stats?.sizeBytes)].filter(Boolean).join(', ');
}

async function backUp(visit: Visit): Promise<Content> {
  const policy = await objectIn(visit, 'SnapshotPolicy');
  const { name, namespace } = policy.metadata;
  const into = policyRepositories(policy)
    .map((ref) => ref.name)
    .join(' and ');
  const content = html`<p>A new backup goes into ${into}. Nothing in the volume changes.</p>
    <p>Unless you pin it, it counts for the policy's retention, which may then prune an older backup.</p>
    ${policy.spec.hooks && notice('warn', "The policy's hooks run, and may pause the app meanwhile.")}
    ${policy.spec.suspend && notice('warn', 'The policy is suspended. This backup is made anyway.')}
    <label>Description<input name="description" placeholder="Optional, such as: before the upgrade"></label>
    <label><input type="checkbox" name="pin">Pin it, so that retention never erases it</label>`;
  return dialog(visit, `Back up ${name} now`, content, {
    label: 'Back up now',
    path: 'actions/snapshot-now',
    body: { namespace, policy: name },
  });
}

async function restore(visit: Visit, given: string[]): Promise<Content> {
  const snapshot = await objectIn(visit, 'Snapshot');
  const { name, namespace } = snapshot.metadata;
  const cleaned = given.map(cleanPath);
  // A ticked folder brings all that is in it.
  const paths = cleaned.includes('')
    ? []
    : cleaned.filter((path) => !cleaned.some((above) => path.startsWith(`${above}/`)));
  const title = `Restore ${paths.length > 0 ? counted(paths.length, 'item') : 'the whole volume'}`;
  if (paths.length > MAX_PATHS)
    return dialog(
      visit,
      title,
      notice('warn', `One restore takes at most ${MAX_PATHS} paths. Tick their folder instead.`),
    );

  const claims = await listBuiltIn(visit.cluster, 'PersistentVolumeClaim', { namespace }).catch(onStatus([403], []));
  const { spec, status } = snapshot;
  const named =
    spec.source?.target.pvc.name ??
    status?.resolved?.sources?.[0]?.pvc?.split('/').at(-1) ??
    status?.snapshot?.identity.sourcePath?.replace(/^\/pvc\//, '');
  const own = claims.find(({ metadata }) => metadata.name === named);
  const newName = cap(`${own?.metadata.name ?? policyNameOf(snapshot) ?? 'volume'}-restored-${nameStamp(visit.now)}`);
  const capacity =
    own?.spec?.resources?.requests?.storage ?? `${Math.ceil(((status?.stats?.sizeBytes ?? 0) * 1.2 + 1) / 2 ** 30)}Gi`;
  // A whole volume goes back in place by a rollback, which stops the app and saves what is there.
  const inPlace = paths.length > 0 ? own?.metadata.name : undefined;
  const choice = (value: string, label: string, isChosen: boolean): Html =>
    html`<label><input type="radio" name="_into" value="${value}" ${isChosen && 'checked'}>${label}</label>`;
  const content = html`<p>From the backup of ${takenAt(snapshot)}.</p>
    ${paths.length > 0 && code('The paths', paths.join('\n'))}
    ${
      inPlace &&
      html`<fieldset><legend>Where to</legend>${choice('own', `Back into ${inPlace}`, true)}${choice('new', 'Into a new volume', false)}</fieldset>
      <fieldset data-when="own"><input type="hidden" name="target.pvcRef.name" value="${inPlace}">
        ${notice('warn', `Files at these paths in ${inPlace} are overwritten, and no copy of them is kept. All other files stay. The app is not stopped.`)}</fieldset>`
    }
    <fieldset data-when="new" ${inPlace && 'disabled'}>
      ${notice('good', `A new volume is made, and no existing data changes.${own && !inPlace ? ` To take ${named} itself back, use Roll back.` : ''}`)}
      <label>Name of the new claim<input name="target.pvc.name" value="${newName}" required></label>
      <div class="grid"><label>Size<input name="target.pvc.size" value="${capacity}" required></label>
      <label>Storage class<input name="target.pvc.storageClassName" value="${own?.spec?.storageClassName}" placeholder="The default"></label></div>
    </fieldset>`;
  const body = { namespace, source: { snapshotRef: { name } }, paths: paths.length > 0 ? paths : undefined };
  return dialog(visit, title, content, { label: 'Restore', path: 'actions/restore', body });
}

async function rollBack(visit: Visit): Promise<Content> {
  const snapshot = await objectIn(visit, 'Snapshot');
  const {
    claim,
    lines: [first, ...rest],
  } = await planRollback(visit.cluster, snapshot);
  const steps = rest
    .join('')
    .split(/ {2}\d\. /)
    .filter(Boolean);
  const body = { namespace: snapshot.metadata.namespace, snapshot: snapshot.metadata.name, pvc: claim };
  const content = html`<p>${first}</p><ol>${steps.map((step) => html`<li>${step}</li>`)}</ol>`;
  return dialog(visit, `Roll back ${claim}`, content, {
    label: 'Roll back',
    path: 'actions/rollback',
    body,
    isDangerous: true,
  });
}

async function remove(visit: Visit): Promise<Content> {
  const { name, namespace } = (await objectIn(visit, 'Snapshot')).metadata;
  const verdict = await foretellDeletion({ ...visit.cluster, namespace }, name);
  const { fate, why, snapshot } = verdict;
  const title = `Delete ${name}`;
  if (fate === 'keep') return dialog(visit, title, notice('idle', prose(whyKept(verdict))));
  const action = { path: `snapshots/${namespace}/${name}?fate=${fate}`, isDangerous: true };
  if (fate === 'release')
    return dialog(
      visit,
      title,
      notice('good', `Only the Snapshot object goes. No kopia snapshot is erased (${why}).`),
      { ...action, label: 'Delete the object' },
    );
  const content = html`${notice('bad', `The kopia snapshot of ${takenAt(snapshot)} will be erased for good.`)}
    ${why && notice('warn', why.startsWith('the') ? `It is ${why}.` : `After that, ${why}.`)}
    <p>Mirrors follow at their next run. If many are deleted at once, the deletion breaker holds them until someone agrees.</p>`;
  return dialog(visit, title, content, { ...action, label: 'Erase the backup' });
}

async function suspend(visit: Visit): Promise<Content> {
  const object = await objectIn(
    visit,
    ...LISTS.policies,
    ...LISTS.schedules,
    ...LISTS.repositories,
    ...LISTS.replications,
  );
  const wanted = !isSuspended(object);
  const label = wanted ? 'Suspend' : 'Resume';
  const effect = wanted
    ? 'It starts no new work until it is resumed. No backup is erased.'
    : 'It takes up its work again, and with that any pruning that is due.';
  const body = { ...placeOf(object), suspend: wanted };
  return dialog(
    visit,
    `${label} ${object.metadata.name}`,
    html`<p>${effect}</p>${notice('warn', mayBeUndone(object))}`,
    { label, path: 'actions/suspend', body },
  );
}

async function scan(visit: Visit): Promise<Content> {
  const object = await objectIn(visit, ...LISTS.repositories);
  const content = SCAN_EFFECTS.map((line) => html`<p>${line}</p>`);
  return dialog(visit, `Scan ${object.metadata.name}`, content, {
    label: 'Scan',
    path: 'actions/scan-catalog',
    body: placeOf(object),
  });
}

async function maintain(visit: Visit): Promise<Content> {
  const { name, namespace } = (await objectIn(visit, 'Maintenance')).metadata;
  const content = html`<p>No backup that is kept is touched.</p><fieldset><legend>Mode</legend>
    <label><input type="radio" name="mode" value="quick" checked>Quick: compacts the indexes</label>
    <label><input type="radio" name="mode" value="full">Full: also frees the space of erased backups</label></fieldset>`;
  return dialog(visit, `Run ${name}`, content, {
    label: 'Run now',
    path: 'actions/maintenance-run',
    body: { name, namespace },
  });
}

async function replicate(visit: Visit): Promise<Content> {
  const object = await objectIn(visit, ...LISTS.replications);
  const content = html`<p>What the destination lacks is copied. If this replication prunes or mirrors deletions, it does that too. The source does not change.</p>`;
  return dialog(visit, `Run ${object.metadata.name}`, content, {
    label: 'Run now',
    path: 'actions/replication-run',
    body: placeOf(object),
  });
}

async function protect(visit: Visit): Promise<Content> {
  const { claim } = parseOr('invalid-query', v.object({ claim: Name }), visit.query);
  const title = `A policy for ${claim}`;
  const repositories = (await listKinds(visit, LISTS.repositories)).objects.filter(
    ({ spec }) => spec.mode !== 'ReadOnly',
  );
  const chosen = repositories.find((each) => nameOf(each) === visit.query.repository) ?? repositories[0];
  if (!chosen)
    return dialog(
      visit,
      title,
      notice('warn', `Namespace ${visit.namespace} has no repository that you can see. Create one first.`),
    );
  const { yaml, findings, preview } = await draftProtection(visit.cluster, claim, refTo(chosen));
  const choices = repositories.map(
    (
      each,
    ) => html`<button type="button" class="button ${each === chosen && 'primary'}" aria-pressed="${String(each === chosen)}"
    data-dialog="${href(visit, '/parts/dialog/protect', { claim, repository: nameOf(each) })}">${each.metadata.name}</button>`,
  );
  return dialog(
    visit,
    title,
    html`<p>The console changes nothing here. Copy this into Git, or apply it.</p>
    ${repositories.length > 1 && html`<p class="actions">Into ${choices}</p>`}
    ${code('The manifests', yaml)}<p><button type="button" class="button" data-copy="${yaml}">Copy</button></p>
    ${findings.length > 0 ? findings.map((each) => notice('warn', each)) : notice('good', 'It passes the rules that need no lookup.')}
    ${preview.length > 0 && html`<details><summary>What the next pass would do</summary>${code('The preview', preview.join('\n'))}</details>`}`,
  );
}

export const DIALOGS: Record<string, (visit: Visit, paths: string[]) => Promise<Content>> = {
  'back-up': backUp,
  restore,
  'roll-back': rollBack,
  delete: remove,
  suspend,
  scan,
  maintain,
  replicate,
  protect,
};
