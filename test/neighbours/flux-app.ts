// A cluster's git repository, laid out as people do: a Component gives each app its claim and its backups.
import { BUSYBOX } from '../cluster/images.ts';
import { kopiur } from './flux.ts';

// biome-ignore lint/suspicious/noTemplateCurlyInString: Flux fills it in.
const APP = '${APP}';
const projected = { credentialProjection: { enabled: true } };
export const NEVER = '0 0 29 2 *';
export const SHARED = { kind: 'ClusterRepository', name: 'nas' };

export const values = ({ server, path }) => ({
  extraVolumes: [{ name: 'repo', nfs: { server, path } }],
  extraVolumeMounts: [{ name: 'repo', mountPath: '/repo' }],
  features: projected,
  monitoring: {
    dashboards: { enabled: true, grafanaOperator: { enabled: true, matchLabels: { dashboards: 'grafana' } } },
    prometheusRule: { enabled: true },
    serviceMonitor: { enabled: true },
  },
  podSecurityContext: { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, fsGroupChangePolicy: 'OnRootMismatch' },
  resources: { requests: { cpu: '10m' }, limits: { memory: '2Gi' } },
});

/** Stand-ins with no schema, for the kinds that those values ask for. */
export const MONITORING_CRDS = [
  ['monitoring.coreos.com', 'v1', 'ServiceMonitor'],
  ['monitoring.coreos.com', 'v1', 'PrometheusRule'],
  ['grafana.integreatly.org', 'v1beta1', 'GrafanaDashboard'],
].map(([group, name, kind]) => {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name, served: true, storage: true, schema }];
  return {
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
});

export function clusterRepository(s) {
  const { backend, ...spec } = s.repositorySpec();
  return kopiur('ClusterRepository', SHARED.name, {
    ...spec,
    backend: { s3: { ...backend.s3, auth: undefined } },
    encryption: { passwordSecretRef: { name: 'keys', namespace: s.namespace } },
    allowedNamespaces: { all: true },
    credentialProjection: { allowed: true },
  });
}

export const claim = (spec, metadata) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: APP, ...metadata },
  spec: {
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'late',
    resources: { requests: { storage: '1Gi' } },
    ...spec,
  },
});

export const schedule = (more) =>
  kopiur('SnapshotSchedule', APP, { policyRef: { name: APP }, schedule: { cron: NEVER, ...more } });

export const policy = (name, spec) =>
  kopiur('SnapshotPolicy', name, {
    repository: SHARED,
    sources: [{ pvc: { name } }],
    copyMethod: 'Direct',
    retention: { keepLatest: 3, keepDaily: 7 },
    ...projected,
    ...spec,
  });

export const populator = (name) =>
  kopiur('Restore', name, {
    source: { fromPolicy: { name, offset: 0 } },
    target: { populator: {} },
    policy: { onMissingSnapshot: 'Continue' },
    ...projected,
  });

export const component = (...resources) => ({
  apiVersion: 'kustomize.config.k8s.io/v1alpha1',
  kind: 'Component',
  resources,
});

const labels = { app: 'wiki' };
const pod = {
  terminationGracePeriodSeconds: 0,
  containers: [{ name: 'wiki', image: BUSYBOX, volumeMounts: [{ name: 'data', mountPath: '/data' }] }],
  volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'wiki' } }],
};

export const APP_FILES = {
  'backup/kustomization.yaml': [component('claim.yaml', 'kopiur.yaml', 'schedule.yaml')],
  'backup/claim.yaml': [
    claim({ dataSourceRef: { apiGroup: 'kopiur.home-operations.com', kind: 'Restore', name: APP } }),
  ],
  'backup/kopiur.yaml': [policy(APP), populator(APP)],
  'backup/schedule.yaml': [schedule()],
  'wiki/deployment.yaml': [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'wiki' },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    },
  ],
};
