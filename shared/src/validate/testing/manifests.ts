// The smallest valid manifest of some kinds, to lay a test's own fields over.
import { memoryReader } from '../../kube/reader.ts';
import { API_VERSION } from '../../kube/resources.ts';
import { admit } from '../admit.ts';

const builder =
  (kind, base) =>
  (spec = {}, metadata = {}, status = undefined) => ({
    apiVersion: API_VERSION,
    kind,
    metadata: { name: 'main', ...(kind !== 'ClusterRepository' && { namespace: 'shop' }), ...metadata },
    spec: { ...base, ...spec },
    status,
  });

const storage = { backend: { s3: { bucket: 'b' } }, encryption: { passwordSecretRef: { name: 'password' } } };
const schedule = { cron: 'H 2 * * *' };

export const repository = builder('Repository', storage);
export const clusterRepository = builder('ClusterRepository', { ...storage, allowedNamespaces: { all: true } });
export const policy = builder('SnapshotPolicy', { repository: { name: 'main' }, sources: [{ pvc: { name: 'data' } }] });
export const snapshot = builder('Snapshot', { policyRef: { name: 'main' } });
export const snapshotSchedule = builder('SnapshotSchedule', { policyRef: { name: 'main' }, schedule });
export const restore = builder('Restore', { source: { fromPolicy: { name: 'main' } }, target: { populator: {} } });
export const mirror = builder('RepositoryReplication', {
  sourceRef: { name: 'main' },
  destination: { s3: { bucket: 'mirror' } },
  schedule,
});

/** The findings of a request, each as `code field`. */
export async function findingsOf(object, { old = undefined, existing = [], reader = memoryReader(existing) } = {}) {
  return (await admit({ object, old }, reader)).findings.map(({ code, field }) => `${code} ${field}`);
}
