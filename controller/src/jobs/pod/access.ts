import type { AnyRepository, Backend, Throttle } from '@kopiur/shared/api';
import { workloadServiceAccount } from '@kopiur/shared/backend';
import {
  type Connection,
  credentialKeys,
  PASSWORD_KEY,
  PROXY_KEYS,
  previousKey,
} from '@kopiur/shared/mover/connection';
import { labels } from '@kopiur/shared/names';
import type { EnvVar, Secret, Volume } from '../../kube/objects.ts';
import type { Owner } from '../../pass/plan.ts';
import { cacheOrder } from './cache.ts';
import type { Mover } from './mover.ts';
import { overlay } from './security.ts';

export interface Mount {
  path: string;
  volume: Omit<Volume, 'name'>;
  readOnly?: boolean | undefined;
  /** A raw block device, which appears at `path`. */
  isDevice?: boolean;
}

export interface Copy {
  name: string;
  namespace: string;
  source: Secret;
  owner: Owner;
  /** The copy of an earlier run, if it is still there. */
  existing: Secret | undefined;
}

/** On each copy, and on each Job that loads one. */
export const PROJECTED = { [labels.credsScope]: 'cr' };

export interface Credentials {
  env: EnvVar[];
  copies: Copy[];
  /** The Secrets that are read, the password's first. Their resourceVersions tell when credentials change. */
  secrets: Secret[];
}

export interface Access extends Credentials {
  /** For the order. */
  connection: Connection;
  mounts: Mount[];
  /** Set for workload identity. */
  serviceAccountName: string | undefined;
  podLabels: Record<string, string>;
}

export interface Opening {
  repository: AnyRepository;
  mover: Mover;
  /** For work that only reads. A ReadOnly repository is never opened any other way. */
  readOnly?: boolean;
  /** Another storage with this repository's password, such as a mirror. */
  backend?: Backend;
  /** Laid over the repository's own. */
  throttle?: Throttle | undefined;
  /** Needed only for a second repository in one pod. */
  envPrefix?: string;
}

export const ENV_PREFIX = 'KOPIUR_REPO_';

export function buildAccess(opening: Opening, credentials: Credentials, caBundle: string | undefined): Access {
  const { repository, mover, backend = repository.spec.backend, envPrefix = ENV_PREFIX } = opening;
  const serviceAccountName = workloadServiceAccount(backend);
  return {
    ...credentials,
    mounts: repositoryMounts(backend),
    serviceAccountName,
    podLabels: serviceAccountName && 'azure' in backend ? { 'azure.workload.identity/use': 'true' } : {},
    connection: {
      backend,
      uniqueId: repository.status?.uniqueId,
      readOnly: opening.readOnly === true || (!opening.backend && repository.spec.mode === 'ReadOnly'),
      caBundle,
      throttle: overlay([repository.spec.moverDefaults?.throttle, opening.throttle]),
      noProgressSeconds: repository.spec.moverDefaults?.noProgressSeconds,
      cache: cacheOrder(mover.cache),
      envPrefix,
    },
  };
}

/** `keyring` names the Secret that holds the backend's keys. */
export function credentialEnv(
  backend: Backend,
  password: { name: string; key: string },
  keyring: string,
  envPrefix: string,
): EnvVar[] {
  const keys = credentialKeys(backend);
  const variable = (name: string, secret: string, key: string, optional?: boolean): EnvVar => ({
    name: envPrefix + name,
    valueFrom: { secretKeyRef: { name: secret, key, optional } },
  });
  return [
    variable(PASSWORD_KEY, password.name, password.key),
    variable(previousKey(PASSWORD_KEY), password.name, previousKey(password.key), true),
    ...keys.required.map((key) => variable(key, keyring, key)),
    ...[...keys.optional, ...keys.anyOf].map((key) => variable(key, keyring, key, true)),
  ];
}

/** Each of the proxy's keys, from the last of these Secrets that has it. One that was not read may have any. */
export function proxyEnv(secrets: readonly { name: string; secret?: Secret }[], envPrefix: string): EnvVar[] {
  return PROXY_KEYS.flatMap((key) => {
    const name = secrets.findLast(({ secret }) => !secret || secret.data?.[key])?.name;
    return name ? { name: envPrefix + key, valueFrom: { secretKeyRef: { name, key, optional: true } } } : [];
  });
}

function repositoryMounts(backend: Backend): Mount[] {
  if (!('filesystem' in backend) || !backend.filesystem.volume) return [];
  const { path, volume } = backend.filesystem;
  if ('nfs' in volume) return [{ path, volume: { nfs: volume.nfs } }];
  return [{ path, volume: { persistentVolumeClaim: { claimName: volume.pvc.name } } }];
}
