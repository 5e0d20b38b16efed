// Small valid objects for tests, and a way to validate them.
import { writeYaml } from '../base/yaml.ts';
import { folderWith, kopiur } from './cli.ts';

export const API = 'kopiur.home-operations.com/v1alpha1';

export const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
const ours =
  (kind, usual, usualName = 'app') =>
  (spec = {}, metadata = {}) =>
    object(API, kind, usualName, { spec: { ...usual, ...spec } }, metadata);

const storage = { backend: { s3: { bucket: 'backups' } }, encryption: { passwordSecretRef: { name: 'keys' } } };
export const SHARED = { repository: { kind: 'ClusterRepository', name: 'nas' } };

export const repository = ours('Repository', storage, 'nas');
export const clusterRepository = ours('ClusterRepository', { ...storage, allowedNamespaces: { all: true } }, 'nas');
export const policy = ours('SnapshotPolicy', { repository: { name: 'nas' }, sources: [{ pvc: { name: 'app' } }] });
export const schedule = ours('SnapshotSchedule', { policyRef: { name: 'app' }, schedule: { cron: 'H 3 * * *' } });
export const restore = ours('Restore', { source: { fromPolicy: { name: 'app' } }, target: { populator: {} } });

export const namespace = (name, labels?) => object('v1', 'Namespace', name, {}, { labels });
export const KEYS = { KOPIA_PASSWORD: 'hunter2', AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'key' };
export const secret = (stringData: object = KEYS, metadata = {}) =>
  object('v1', 'Secret', 'keys', { stringData }, metadata);
export const claim = (restoreName?, metadata = {}) =>
  object(
    'v1',
    'PersistentVolumeClaim',
    'app',
    {
      spec: {
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: '1Gi' } },
        dataSourceRef: restoreName && { apiGroup: 'kopiur.home-operations.com', kind: 'Restore', name: restoreName },
      },
    },
    metadata,
  );

export const stream = (...objects) =>
  objects.map((each) => (typeof each === 'string' ? each : writeYaml(each))).join('---\n');

/** `brief` has a line for each finding: severity, code, kind and field. */
export async function validate(objects, args: string[] = [], existing?) {
  const cluster = existing ? ['--existing', folderWith({ 'cluster.yaml': stream(...existing) })('cluster.yaml')] : [];
  const result = await kopiur(['validate', '-f', '-', '-o', 'json', ...cluster, ...args], {
    stdin: stream(...objects),
  });
  if (!result.stdout) throw new Error(result.stderr);
  const { valid, findings } = JSON.parse(result.stdout);
  const brief = findings.map(({ severity, code, kind, field }) =>
    [severity, code, kind, field].filter(Boolean).join(' '),
  );
  return { ...result, valid, findings, brief, errors: brief.filter((line) => line.startsWith('error')) };
}
