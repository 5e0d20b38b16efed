// Builders for tests. Each makes a valid object in the namespace `shop`; pass only what matters to the test.
import { resources } from '@kopiur/shared/resources';
import { NAMESPACE } from './world.ts';

export function object(kind, name, spec, { metadata, ...rest } = {}) {
  const namespace = resources[kind].namespaced ? NAMESPACE : undefined;
  return { apiVersion: resources[kind].apiVersion, kind, metadata: { name, namespace, ...metadata }, spec, ...rest };
}

export function secret(name, values, namespace = NAMESPACE) {
  const data = Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]),
  );
  return object('Secret', name, undefined, { metadata: { namespace }, data });
}

export function repositorySecret(namespace = NAMESPACE, password = 'correct horse') {
  return secret('keys', { KOPIA_PASSWORD: password, AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'key' }, namespace);
}

const repositorySpec = { backend: { s3: { bucket: 'vault' } }, encryption: { passwordSecretRef: { name: 'keys' } } };
const ready = { phase: 'Ready', uniqueId: 'f'.repeat(64), observedGeneration: 1 };

/** Repository `main`. */
export function readyRepository(spec = {}, rest = {}) {
  return object('Repository', 'main', { ...repositorySpec, ...spec }, { status: ready, ...rest });
}

/** ClusterRepository `central`, whose Secret `keys` belongs in kopiur-system. */
export function readyClusterRepository(spec = {}, rest = {}) {
  return object(
    'ClusterRepository',
    'central',
    { ...repositorySpec, allowedNamespaces: { all: true }, ...spec },
    { status: ready, ...rest },
  );
}

/** SnapshotPolicy `app`: claim `data` into Repository `main`. */
export function policy(spec = {}, rest = {}) {
  const repository = spec.repositories ? undefined : { name: 'main' };
  return object(
    'SnapshotPolicy',
    'app',
    { repository, sources: [{ pvc: { name: 'data' } }], copyMethod: 'Direct', ...spec },
    rest,
  );
}

export function boundClaim(name = 'data', spec = {}, rest = {}) {
  const base = {
    accessModes: ['ReadWriteOnce'],
    volumeName: `pv-${name}`,
    resources: { requests: { storage: '1Gi' } },
  };
  return object('PersistentVolumeClaim', name, { ...base, ...spec }, { status: { phase: 'Bound' }, ...rest });
}

/** A running workload that mounts `claim`. */
export function workload(name, { claim = 'data', labels, securityContext, ...spec } = {}) {
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: claim } }];
  const containers = [{ name: 'app', securityContext, volumeMounts: [{ name: 'data', mountPath: '/data' }] }];
  return object(
    'Pod',
    name,
    { nodeName: 'node1', containers, volumes, ...spec },
    { metadata: { labels }, status: { phase: 'Running' } },
  );
}
