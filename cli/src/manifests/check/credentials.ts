// Will a mover find the repository's Secrets, with the keys that it needs, in the namespace where it runs?
import type { AnyRepository, Backend, KopiurObject, ObjectRef } from '@kopiur/shared/api';
import { credentialSecret } from '@kopiur/shared/backend';
import { type Finding, quote, warning } from '@kopiur/shared/finding';
import { credentialKeys, PASSWORD_KEY } from '@kopiur/shared/mover/connection';
import { Path } from '@kopiur/shared/path';
import type { KubeObject } from '@kopiur/shared/reader';
import { valueAt } from '../input/steps.ts';
import { isExpected, lookUp } from './references.ts';
import { policyOf, type Use } from './repositories.ts';
import { isVague } from './stand-ins.ts';
import type { World } from './world.ts';

interface Need {
  kind: 'Secret' | 'ConfigMap';
  ref: ObjectRef;
  at: Path;
  /** Of each group, one key must be there. */
  keys: string[][];
}

const PASSWORD_REF = Path.spec.key('encryption', 'passwordSecretRef');
const PROJECTION = Path.spec.key('credentialProjection', 'enabled');

function secretsOf({ spec }: AnyRepository): Need[] {
  const ref = spec.encryption.passwordSecretRef;
  const password: Need = { kind: 'Secret', ref, at: PASSWORD_REF.key('name'), keys: [[ref.key || PASSWORD_KEY]] };
  return [password, ...backendSecrets(spec.backend, Path.spec.key('backend'), password)];
}

/** A backend that names no Secret has its keys in `fallback`. */
function backendSecrets(backend: Backend, at: Path, fallback?: Need): Need[] {
  const { required, anyOf } = credentialKeys(backend);
  const keys = [...required.map((key) => [key]), ...(anyOf.length > 0 ? [anyOf] : [])];
  const named = credentialSecret(backend);
  if (named) return [{ kind: 'Secret', ref: named.ref, at: at.key(...named.keys, 'name'), keys }];
  return fallback && keys.length > 0 ? [{ ...fallback, keys }] : [];
}

/** The keys of the Secrets and ConfigMaps that an object names itself. That they exist is checked with its references. */
export async function checkKeys(object: KopiurObject, world: World): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [need, namespace] of ownNeeds(object, world)) {
    const { found } = await lookUp({ ...need, name: need.ref.name, namespace }, object, world);
    if (found) findings.push(...missingKeys(found, need, need.at));
  }
  return findings;
}

function ownNeeds(object: KopiurObject, world: World): [Need, string | undefined][] {
  if (object.kind === 'RepositoryReplication') {
    return backendSecrets(object.spec.destination, Path.spec.key('destination')).map((need) => [need, undefined]);
  }
  if (object.kind !== 'Repository' && object.kind !== 'ClusterRepository') return [];
  // An unknown backend has S3 for a stand-in, whose keys it may not need.
  if (world.isUnknown(object, 'spec', 'backend', 's3', 'auth')) return [];
  const { backend, seed, server } = object.spec;
  const source =
    seed && 'backend' in seed.from ? backendSecrets(seed.from.backend, Path.spec.key('seed', 'from', 'backend')) : [];
  const needs = [...secretsOf(object), ...source].map((need): [Need, string | undefined] => [
    need,
    world.homeOf(object),
  ]);

  const bundle = 's3' in backend ? backend.s3.tls?.caBundleRef : undefined;
  if (bundle?.configMapName) {
    const at = Path.spec.key('backend', 's3', 'tls', 'caBundleRef', 'configMapName');
    const need: Need = { kind: 'ConfigMap', ref: { name: bundle.configMapName }, at, keys: [[bundle.key ?? 'ca.crt']] };
    needs.push([need, object.metadata.namespace ?? world.operatorNamespace]);
  }
  if (server?.auth && 'secretRef' in server.auth) {
    const ref = server.auth.secretRef;
    const at = Path.spec.key('server', 'auth', 'secretRef', 'name');
    const namespace = object.kind === 'ClusterRepository' ? object.spec.server?.namespace : undefined;
    needs.push([{ kind: 'Secret', ref, at, keys: [[ref.usernameKey], [ref.passwordKey]] }, namespace]);
  }
  return needs;
}

function missingKeys(found: KubeObject, { kind, keys }: Need, at: Path): Finding[] {
  const has = (key: string): boolean =>
    isVague(key) || ['data', 'stringData'].some((where) => valueAt(found, [where, key]));
  const missing = keys.filter((group) => !group.some(has)).map((group) => group.join(' or '));
  if (missing.length === 0) return [];
  const { name, namespace } = found.metadata;
  return [
    warning(
      'key-missing',
      at,
      `${kind} ${quote(name)} of namespace ${namespace} has no value for ${missing.join(', ')}. Add it.`,
    ),
  ];
}

/** Away from the repository's home, its Secrets must be copied: by hand, or by projection that both sides enable. */
export async function checkAccess(consumer: KopiurObject, { repository, at }: Use, world: World): Promise<Finding[]> {
  if (world.homeOf(repository) === consumer.metadata.namespace || isVague(consumer.metadata.namespace)) return [];
  if ([consumer, repository].some((each) => world.isUnknown(each, 'spec', 'credentialProjection'))) return [];
  if (isVague(world.homeOf(repository)) || (repository.kind === 'Repository' && world.assumesNamespace(repository)))
    return [];
  const enabled = valueAt(consumer.spec, ['credentialProjection', 'enabled']) === true;
  const allowed = repository.kind === 'ClusterRepository' && repository.spec.credentialProjection?.allowed === true;
  if (allowed && (await projectsLikeItsPolicy(consumer, world))) return [];
  const name = `${repository.kind} ${quote(repository.metadata.name)}`;
  if (enabled === allowed && (enabled || !isExpected('Secret', world))) return [];
  if (enabled) {
    const fix =
      repository.kind === 'ClusterRepository'
        ? 'Set spec.credentialProjection.allowed: true there, or turn this off and copy its Secrets here.'
        : "Only a ClusterRepository's Secrets are projected: turn this off and copy its Secrets here.";
    return [
      warning(
        'projection-not-allowed',
        PROJECTION,
        `is on, but ${name} does not allow it, so no mover would start. ${fix}`,
      ),
    ];
  }

  const findings: Finding[] = [];
  for (const need of secretsOf(repository)) {
    const { found, missing } = await lookUp({ kind: 'Secret', name: need.ref.name, at }, consumer, world);
    const mayBeThere = world.mayProvide('Secret', { name: need.ref.name, namespace: world.knownNamespace(consumer) });
    if (found) findings.push(...missingKeys(found, need, at));
    else if (allowed && consumer.kind !== 'RepositoryReplication' && !mayBeThere) {
      const message = `is off although ${name} allows it, so the mover needs a Secret ${quote(need.ref.name)} in this namespace, and none is ${world.among}. Set it to true, or provide the Secret.`;
      return [
        warning('projection-not-enabled', PROJECTION, message),
        ...(world.isComplete && missing ? [missing] : []),
      ];
    } else if (missing)
      return [{ ...missing, message: `A mover needs the Secrets of ${name} where it runs. ${missing.message}` }];
  }
  return findings;
}

export async function projectsLikeItsPolicy(consumer: KopiurObject, world: World): Promise<boolean> {
  if (consumer.kind !== 'Restore' || consumer.spec.credentialProjection?.enabled !== undefined) return false;
  return (await policyOf(consumer, world))?.spec.credentialProjection?.enabled === true;
}
