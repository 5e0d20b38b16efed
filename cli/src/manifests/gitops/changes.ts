// What a change to git does to data: one cluster before it, and after.

import { isDeepStrictEqual } from 'node:util';
import { quote, warning } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { Path } from '@kopiur/shared/path';
import { parseQuantity } from '@kopiur/shared/quantity';
import { pathOf, type Step } from '../input/steps.ts';
import { FLUX_GROUP, isFlux } from './apps.ts';
import { type Remark, remarkOn } from './build.ts';
import { STORAGE } from './checks/claims.ts';
import { type History, type Protection, protectionsIn } from './protection.ts';
import type { Field, Resource } from './resource.ts';
import type { View } from './view.ts';

const IMMUTABLE = ['dataSourceRef', 'dataSource', 'storageClassName', 'accessModes', 'volumeMode', 'selector'].map(
  (key) => ['spec', key],
);

export async function checkChanges(before: View, after: View): Promise<Remark[]> {
  const [old, now] = [await protectionsIn(before), await protectionsIn(after)];
  const byHistory = groupBy(now, ({ histories }) => histories.map(({ key }) => key));
  const byKey = groupBy(now, keysOf);
  const oldVolumes = new Set(old.map((each) => keysOf(each)[0]));
  const unreadable = new Set(
    after.world
      .inputsOf('SnapshotPolicy')
      .flatMap(({ object }) =>
        after.world.parse('SnapshotPolicy', object) ? [] : `${object.metadata.namespace}/${object.metadata.name}`,
      ),
  );
  const remarks = old.flatMap((was) => {
    const [sameVolume = [], ...related] = keysOf(was).map((key) => byKey.get(key) ?? []);
    const heirs = [...sameVolume, ...related.flat().filter((each) => !oldVolumes.has(keysOf(each)[0]))];
    const continued = was.histories.flatMap(({ key }) => byHistory.get(key) ?? []);
    const successors = [...continued, ...heirs];
    const next = successors.find(({ state }) => state === 'scheduled') ?? successors[0];
    // A policy that does not fit its schema has an error of its own, and tells nothing yet.
    if (unreadable.has(`${was.namespace}/${was.policy.resource.name}`)) return [];
    if (!next) return [lost(was, after)];
    const ended = was.histories.filter(({ key }) => !byHistory.has(key));
    return [
      ...(was.state === 'scheduled' && next.state !== 'scheduled' ? [stopped(next)] : []),
      ...ended.map((history) => parted(history, was, next)),
      ...[...new Set(continued)].flatMap((each) => shortened(was.policy.resource, each.policy.resource)),
    ];
  });
  return [...remarks, ...before.claims.flatMap((claim) => checkClaim(claim, before, after))];
}

/** How a protection is recognised after a change: by its volume, by its policy, or by its place in an app. */
function keysOf({ namespace, volume, policy: { resource } }: Protection): string[] {
  return [`volume ${namespace}/${volume}`, `policy ${namespace}/${resource.name}`, ...placesOf(resource)];
}

function placesOf({ app, trail }: Resource): string[] {
  return app
    ? [`${app.namespace}/${app.name}`, app.at('spec', 'path').text].map((each) => `app ${each} ${trail[0]}`)
    : [];
}

/** A finding about what is gone stands at its app, if that is left, and otherwise in the old file. */
function whereGone(old: Resource, after: View): Pick<Remark, 'about' | 'spot'> {
  const app = after.cluster.deliveries.find((each) => each.app && isSameApp(each.app, old.app))?.app;
  return { about: old, spot: (app ?? old.app ?? old).at('metadata', 'name').origin };
}

function lost({ policy: { resource }, namespace, volume, histories }: Protection, after: View): Remark {
  const isVolumeLeft = after.find('PersistentVolumeClaim', volume, namespace) !== undefined;
  const kept = histories.map(({ identity, repository }) => `${identity} in ${repository}`).join(' and ');
  const erases =
    resource.at('spec', 'deletion', 'onPolicyDelete').text === 'Delete' &&
    !after.find('SnapshotPolicy', resource.name, namespace);
  const fate = erases
    ? 'is erased with the policy, under onPolicyDelete: Delete'
    : 'stays, but nothing adds to it or prunes it';
  const message = `No policy backs up ${namespace}/${volume} any more${isVolumeLeft ? ', though its claim stays' : ''}. Its history ${kept} ${fate}. If the app still runs, put SnapshotPolicy ${resource.name} back.`;
  return { ...warning('backup-lost', Path.root, message), ...whereGone(resource, after) };
}

function stopped({ policy: { resource }, namespace, volume, state }: Protection): Remark {
  const cause =
    state === 'suspended' ? 'its policy or schedule is suspended. Resume it' : 'no schedule runs its policy. Add one';
  const at = resource.at('spec', 'suspend').value ? resource.at('spec', 'suspend') : resource.at('kind');
  return remarkOn(at, 'warning', 'backup-lost', `${namespace}/${volume} is no longer backed up: ${cause}.`);
}

function parted(history: History, was: Protection, next: Protection): Remark {
  const { resource } = next.policy;
  const known = new Set(was.histories.map(({ key }) => key));
  const fresh = next.histories.filter(({ key }) => !known.has(key));
  const fork = fresh.find(({ repository }) => repository === history.repository) ?? fresh[0];
  const old = `${history.identity} in ${history.repository}`;
  const ofPolicy = [
    ['metadata', 'name'],
    ['metadata', 'namespace'],
    ...['identity', 'sources', 'repository', 'repositories'].map((key) => ['spec', key]),
  ];
  const cause =
    changeAmong(was.policy.resource, resource, ofPolicy) ??
    changeAmong(history.definition, fork?.definition, [
      ['spec', 'identityDefaults'],
      ['spec', 'backend'],
    ]) ??
    resource.at('kind');
  // If the variable is as it was, the text around it was edited.
  const former = (cause.resource === resource ? was.policy.resource : history.definition)?.at(...cause.steps).variable;
  const variable = former?.value === cause.variable?.value ? undefined : cause.variable;
  const place = { about: resource, spot: variable?.spot ?? cause.origin };
  if (!fork) {
    const message = `The history ${old} is no longer written to or pruned. If that is a slip, undo it.`;
    return { ...warning('history-stranded', pathOf(cause.steps), message), ...place };
  }
  const moved = fork.identity === history.identity;
  const message = moved
    ? `Backups go to other storage, so restores no longer find the history ${old}. Undo this, or copy the repository there first.`
    : `Backups start a new history, ${fork.identity}, so restores no longer find ${old}. Undo this, or keep the old one with spec.identity and sourcePathOverride.`;
  return { ...warning(moved ? 'history-stranded' : 'history-forked', pathOf(cause.steps), message), ...place };
}

/** The first field, at any depth below one of `fields`, that differs. */
function changeAmong(old: Resource | undefined, now: Resource | undefined, fields: Step[][]): Field | undefined {
  const steps = fields.find((each) => !isDeepStrictEqual(old?.at(...each).value, now?.at(...each).value));
  if (!steps || !old || !now) return undefined;
  const field = now.at(...steps);
  const below = [...field.items, ...field.entries.map(([, each]) => each)].map((each) => each.steps);
  return changeAmong(old, now, below) ?? field;
}

function shortened(old: Resource, now: Resource): Remark[] {
  const [before, after] = [old.at('spec', 'retention'), now.at('spec', 'retention')];
  if (!after.value || before.isUnknown || after.isUnknown) return [];
  const effect =
    'so backups that are kept today will be erased. Pin those that you need first; kopiur plan lists them.';
  const remark = (field: Field, change: string): Remark =>
    remarkOn(field, 'warning', 'retention-shortened', `${change}, ${effect}`);
  if (!before.value) return [remark(after, 'is new, and until now nothing was pruned')];
  return before.entries.flatMap(([key, { value }]) => {
    const count = after.at(key).value ?? 0;
    return Number(count) < Number(value) ? [remark(after.at(key), `goes from ${value} to ${count}`)] : [];
  });
}

function checkClaim(old: Resource, before: View, after: View): Remark[] {
  const name = `${old.namespace}/${old.name}`;
  const now = after.find('PersistentVolumeClaim', old.name, old.namespace ?? after.world.setting.namespace);
  if (now) return [...checkEditedClaim(old, now, name), ...checkOwner(old, now, name, after)];
  const isNew = (each: Resource): boolean => !before.find('PersistentVolumeClaim', each.name, each.namespace);
  const heir = after.claims.find(
    (each) => placesOf(each).some((place) => placesOf(old).includes(place)) && isNew(each),
  );
  const renamed = changeAmong(old, heir, [
    ['metadata', 'name'],
    ['metadata', 'namespace'],
  ]);
  const isKept = hasMark(old, 'prune', 'disabled') || old.app?.at('spec', 'prune').value === false;
  const fate = isKept ? 'is left behind' : 'is deleted when its app is pruned';
  if (!heir || !renamed) {
    const message = `Claim ${name} leaves git, and ${fate}. If you need its data, check its last backup first.`;
    return [{ ...warning('claim-removed', Path.root, message), ...whereGone(old, after) }];
  }
  const message = `Claim ${name} ${fate}, and ${heir.namespace}/${heir.name} is made in its place. That starts empty unless its Restore finds a backup. Undo this, or take a backup and keep the history first.`;
  return [{ ...remarkOn(renamed, 'warning', 'claim-recreated', message), spot: renamed.variable?.spot }];
}

/** Flux prunes what a Kustomization held, unless another has happened to take it over by then. */
function checkOwner(old: Resource, now: Resource, name: string, after: View): Remark[] {
  const [from, to] = [old.app, now.app];
  if (!from || !to || !isFlux(from) || isSameApp(from, to) || hasMark(old, 'prune', 'disabled')) return [];
  const left = after.cluster.deliveries.find(({ app }) => isSameApp(app, from))?.app;
  const deletion = left ? undefined : from.at('spec', 'deletionPolicy').text;
  const mirrorsPrune = deletion === undefined || deletion === 'MirrorPrune';
  if (mirrorsPrune ? (left ?? from).at('spec', 'prune').value !== true : deletion === 'Orphan') return [];
  const message = `Claim ${name} passes from Kustomization ${from.namespace}/${from.name} to ${to.namespace}/${to.name}, so Flux may prune it with its data and make it again. First merge the label ${FLUX_GROUP}/prune: disabled on the claim.`;
  return [{ ...warning('claim-recreated', Path.root, message), about: now, spot: to.at('metadata', 'name').origin }];
}

function isSameApp(one: Resource | undefined, other: Resource | undefined): boolean {
  return one?.name === other?.name && one?.namespace === other?.namespace;
}

function checkEditedClaim(old: Resource, now: Resource, name: string): Remark[] {
  if (hasMark(now, 'ssa', 'IfNotPresent')) return [];
  const [was = 0, is = was] = [old, now].map((each) => parseQuantity(String(each.at(...STORAGE).value)));
  const changed = changeAmong(old, now, IMMUTABLE) ?? (is < was ? now.at(...STORAGE) : undefined);
  if (!changed) return [];
  const isForced = hasMark(now, 'force', 'enabled') || now.app?.at('spec', 'force').value === true;
  const effect = isForced
    ? 'Flux deletes it with its data and makes it again'
    : 'the change fails until the claim is deleted and made again';
  const message = `cannot change like this on claim ${quote(name)}, so ${effect}. Undo it, or stop the app and take a backup first.`;
  return [remarkOn(changed, 'warning', 'claim-recreated', message)];
}

function hasMark(resource: Resource, key: string, value: string): boolean {
  return ['labels', 'annotations'].some(
    (block) => resource.at('metadata', block, `${FLUX_GROUP}/${key}`).text?.toLowerCase() === value.toLowerCase(),
  );
}
