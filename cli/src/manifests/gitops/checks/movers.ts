// What a mover needs from the rest of git: the operator's settings, its Namespace's consent, and the Secrets.

import { mergeSecurity, privilegesOf } from '@kopiur/controller/pods';
import type { AnyRepository } from '@kopiur/shared/api';
import { closest } from '@kopiur/shared/api/suggest';
import { credentialSecret } from '@kopiur/shared/backend';
import { error, quote, warning } from '@kopiur/shared/finding';
import { PASSWORD_KEY } from '@kopiur/shared/mover/connection';
import { annotations } from '@kopiur/shared/names';
import { Path } from '@kopiur/shared/path';
import { projectsLikeItsPolicy } from '../../check/credentials.ts';
import { repositoriesUsedBy } from '../../check/repositories.ts';
import { isVague } from '../../check/stand-ins.ts';
import { type Remark, remarkOn } from '../build.ts';
import type { Resource } from '../resource.ts';
import { type Provided, providedBy } from '../secrets.ts';
import { parentOf } from '../tree.ts';
import type { Parsed, View } from '../view.ts';

type Consumer = Parsed<'SnapshotPolicy' | 'Restore'>;

const FEATURE = ['spec', 'values', 'features', 'credentialProjection', 'enabled'];

export async function checkMovers(view: View): Promise<Remark[]> {
  const { world } = view;
  const remarks: Remark[] = [];
  for (const consumer of [...view.all('SnapshotPolicy'), ...view.all('Restore')]) {
    const { object, resource } = consumer;
    const namespace = world.knownNamespace(object);
    if (!namespace) continue;
    const repositories = (await repositoriesUsedBy(object, world)).map(({ repository }) => repository);
    remarks.push(...checkPrivileges(consumer, repositories[0], namespace, view));
    for (const repository of repositories.filter((each) => world.homeOf(each) !== namespace)) {
      if (resource.at('spec', 'credentialProjection').isUnknown) continue;
      if (object.spec.credentialProjection?.enabled) remarks.push(...checkFeature(resource, view));
      else if (!(await projectsLikeItsPolicy(object, world)))
        remarks.push(...checkSecrets(resource, repository, namespace, view));
    }
  }
  for (const { object, resource } of [...view.all('Repository'), ...view.all('ClusterRepository')])
    remarks.push(...checkSecrets(resource, object, world.homeOf(object), view));
  return remarks;
}

function checkFeature(consumer: Resource, { release }: View): Remark[] {
  const feature = release?.at(...FEATURE);
  if (!release || !feature || feature.value === true || feature.isUnknown) return [];
  if (feature.value === undefined && release.at('spec', 'valuesFrom').value) return [];
  const message = `enables credentialProjection, but the operator's HelmRelease does not, so no mover would start. Set ${FEATURE.join('.')}: true here.`;
  const finding = error('projection-disabled', Path.root, `${consumer.kind} ${consumer.name} ${message}`);
  return [{ ...finding, about: consumer, spot: feature.variable?.spot ?? feature.origin }];
}

function checkPrivileges(
  { object, resource }: Consumer,
  repository: AnyRepository | undefined,
  name: string,
  view: View,
): Remark[] {
  const namespace = view.find('Namespace', name);
  const consent = namespace?.at('metadata', 'annotations', annotations.privilegedMovers);
  if (!namespace || consent?.value === 'true' || consent?.isUnknown) return [];
  if (view.release?.at('spec', 'values', 'installScope').text === 'namespaced') return [];
  const { mover = {} } = object.spec;
  // What is inherited at run time replaces the repository's defaults.
  const defaults = mover.inheritSecurityContextFrom ? undefined : repository?.spec.moverDefaults;
  const security = mergeSecurity([
    { ...defaults, source: 'defaults' },
    { ...mover, source: 'explicit' },
  ]);
  const privileges = [...(mover.privilegedMode ? ['privilegedMode: true'] : []), ...privilegesOf(security)];
  const block = resource.at('spec', 'mover');
  const root = ['securityContext', 'podSecurityContext']
    .map((key) => block.at(key, 'runAsUser'))
    .find(({ value }) => value === 0);
  if (privileges.length === 0 || (!root && block.isUnknown)) return [];
  const message = `makes the mover privileged (${privileges.join(', ')}), and Namespace ${name} has not opted in, so it would never start. Give that Namespace the annotation ${annotations.privilegedMovers}: "true", or run the mover as the app's user.`;
  return [remarkOn(root ?? block, view.severity, 'mover-not-permitted', message)];
}

/** A Secret that git makes nowhere is taken to be made by hand. */
function checkSecrets(user: Resource, repository: AnyRepository, namespace: string, view: View): Remark[] {
  const { kind, metadata, spec } = repository;
  // Where projection is the custom, the missing piece is the switch, and another check says so.
  const source =
    repository.kind === 'ClusterRepository' && repository.spec.credentialProjection?.allowed
      ? view.world.homeOf(repository)
      : undefined;
  const { passwordSecretRef } = spec.encryption;
  const secrets = view.world.once('secrets in git', () =>
    view.cluster.resources.flatMap((resource) => providedBy(resource, 'Secret') ?? []),
  );
  const here = secrets.filter(({ name, isShared }) => isShared || name.resource.namespace === namespace);
  const names = new Set([passwordSecretRef.name, credentialSecret(spec.backend)?.ref.name ?? passwordSecretRef.name]);
  return [...names].flatMap((wanted): Remark[] => {
    if (isVague(wanted) || isVague(namespace) || view.world.mayProvide('Secret', { name: wanted, namespace }))
      return [];
    const need = `${kind} ${quote(metadata.name)} needs a Secret ${quote(wanted)} in namespace ${namespace}`;
    const key = wanted === passwordSecretRef.name ? passwordSecretRef.key || PASSWORD_KEY : undefined;
    const unused = here.filter(({ name }) => !isInUse(name.text, view));
    const renamed = formerly(wanted, key, unused) ?? besideRepository(user, unused, view);
    if (renamed) {
      const message = `${need}, but this ${renamed.name.resource.kind} makes ${quote(renamed.name.text ?? '')}, so no mover would start there. Give both the same name.`;
      return [{ ...warning('secret-missing', Path.root, message), about: user, spot: renamed.name.origin }];
    }
    const elsewhere = secrets.find(({ name }) => name.text === wanted && name.resource.namespace !== source)?.name
      .resource;
    if (!elsewhere) return [];
    const message = `${need}, and nothing in git makes one there, so no mover would start. Add the ${elsewhere.kind} of ${elsewhere.trail[0]} to this namespace.`;
    const spot = (view.find('Namespace', namespace)?.at('metadata', 'name') ?? user.at('metadata', 'namespace')).origin;
    return [{ ...warning('secret-missing', Path.root, message), about: user, spot }];
  });
}

function formerly(wanted: string, key: string | undefined, candidates: Provided[]): Provided | undefined {
  const similar = closest(
    wanted,
    candidates.flatMap(({ name }) => name.text ?? []),
  );
  return (
    candidates.find(({ name }) => name.resource.name === wanted || name.text === similar) ??
    candidates.find(({ name, values }) => !/volsync/.test(name.text ?? '') && values.some((each) => each.name === key))
  );
}

/** The only Secret of a repository's own folder, if git does not show its keys and no other object names it. */
function besideRepository(user: Resource, candidates: Provided[], { cluster }: View): Provided | undefined {
  if (!user.kind.endsWith('Repository') || !cluster.isWhole) return undefined;
  const folderOf = ({ trail }: Resource): string => parentOf(trail[0] ?? '');
  const [only, another] = candidates.filter(({ name }) => folderOf(name.resource) === folderOf(user));
  if (!only?.isOpen || another) return undefined;
  const isNamed = cluster.resources.some(
    (each) => each !== only.name.resource && JSON.stringify(each.value.spec ?? {}).includes(`"${only.name.text}"`),
  );
  return isNamed ? undefined : only;
}

/** Another repository's Secret was not renamed. */
function isInUse(name: string | undefined, view: View): boolean {
  const used = view.world.once('secrets in use', () =>
    [...view.all('Repository'), ...view.all('ClusterRepository')].flatMap(({ object: { spec } }) => [
      spec.encryption.passwordSecretRef.name,
      credentialSecret(spec.backend)?.ref.name,
    ]),
  );
  return used.includes(name);
}
