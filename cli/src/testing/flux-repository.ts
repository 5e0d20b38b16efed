// A Flux repository as home clusters keep them: one Component, a folder for each namespace, and two clusters.

const OURS = 'apiVersion: kopiur.home-operations.com/v1alpha1';
const FLUX = 'apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization';
const COMPONENT = 'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component';
const NAMESPACES = ['media', 'home', 'tools'];

export const BACKUP = 'kubernetes/components/backup';
export const OPERATOR = 'kubernetes/apps/kopiur-system/kopiur';

const flux = (name, path, rest = '') => `---
${FLUX}
metadata:
  name: ${name}
spec:
  path: ./${path}
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
${rest}`;

const externalSecret = `apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: kopiur
spec:
  target:
    name: nas-keys
    template:
      data:
        KOPIA_PASSWORD: "{{ .password }}"
  dataFrom:
    - extract: {key: kopiur}
`;

const projection = '  credentialProjection:\n    enabled: true\n';
const mover = `  mover:
    cache:
      capacity: \${CAPACITY:=5Gi}
    securityContext:
      runAsUser: \${PUID:=1000}
`;

const shared = (projects) => ({
  [`${BACKUP}/kustomization.yaml`]: `${COMPONENT}\nresources:\n  - policy.yaml\n  - schedule.yaml\n  - restore.yaml\n  - pvc.yaml\n`,
  [`${BACKUP}/policy.yaml`]: `${OURS}
kind: SnapshotPolicy
metadata:
  name: \${APP}
spec:
  repository:
    kind: ClusterRepository
    name: nas
  retention:
    keepHourly: 24
    keepDaily: \${KEEP_DAILY:=7}
  sources:
    - pvc:
        name: \${CLAIM:=\${APP}}
${mover}${projects ? projection : ''}`,
  [`${BACKUP}/schedule.yaml`]: `${OURS}
kind: SnapshotSchedule
metadata:
  name: "\${APP}"
spec:
  policyRef:
    name: \${APP}
  schedule:
    cron: H * * * *
    timezone: \${TIMEZONE}
`,
  [`${BACKUP}/restore.yaml`]: `${OURS}
kind: Restore
metadata:
  name: \${APP}
spec:
  source:
    fromPolicy:
      name: \${APP}
  target:
    populator: {}
${mover}${projects ? projection : ''}`,
  [`${BACKUP}/pvc.yaml`]: `apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: \${CLAIM:=\${APP}}
spec:
  accessModes: [ReadWriteOnce]
  dataSourceRef:
    apiGroup: kopiur.home-operations.com
    kind: Restore
    name: \${APP}
  resources:
    requests:
      storage: \${CAPACITY:=5Gi}
  storageClassName: \${STORAGE_CLASS:=block}
`,
  'kubernetes/components/namespace/kustomization.yaml': `${COMPONENT}\nresources:\n  - namespace.yaml\n`,
  'kubernetes/components/namespace/namespace.yaml': 'apiVersion: v1\nkind: Namespace\nmetadata:\n  name: not-used\n',
  'kubernetes/components/keys/kustomization.yaml': `${COMPONENT}\nresources:\n  - externalsecret.yaml\n`,
  'kubernetes/components/keys/externalsecret.yaml': externalSecret,
  'kubernetes/apps/kopiur-system/kustomization.yaml':
    'namespace: kopiur-system\ncomponents:\n  - ../../components/namespace\n  - ../../components/keys\nresources:\n  - kopiur/ks.yaml\n',
  [`${OPERATOR}/ks.yaml`]: flux('kopiur', `${OPERATOR}/app`, '  targetNamespace: kopiur-system\n'),
  [`${OPERATOR}/app/helmrelease.yaml`]: `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: kopiur
spec:
  chartRef: {kind: OCIRepository, name: kopiur}
  values:
    features:
      credentialProjection:
        enabled: ${projects}
`,
  [`${OPERATOR}/app/repository/nas.yaml`]: `${OURS}
kind: ClusterRepository
metadata:
  name: nas
spec:
  allowedNamespaces:
    all: true
  backend:
    s3:
      bucket: \${BUCKET}
  encryption:
    passwordSecretRef:
      name: nas-keys
      namespace: kopiur-system
  identityDefaults:
    cluster: \${CLUSTER}
  credentialProjection:
    allowed: ${projects}
`,
});

const cluster = (name) => ({
  [`kubernetes/clusters/${name}/flux-system/kustomization.yaml`]: 'resources:\n  - sync.yaml\n',
  [`kubernetes/clusters/${name}/flux-system/sync.yaml`]: flux(
    'flux-system\n  namespace: flux-system',
    `kubernetes/clusters/${name}`,
  ),
  [`kubernetes/clusters/${name}/settings.yaml`]: ['kopiur-system', ...NAMESPACES]
    .map(
      (namespace) => `---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: ${namespace}}
data:
  CLUSTER: ${name}
  TIMEZONE: ${name === 'east' ? 'Asia/Tokyo' : 'Europe/Lisbon'}
---
apiVersion: v1
kind: Secret
metadata: {name: secrets, namespace: ${namespace}}
stringData:
  BUCKET: backups-${name}
`,
    )
    .join(''),
  [`kubernetes/clusters/${name}/apps.yaml`]: flux(
    'apps\n  namespace: flux-system',
    'kubernetes/apps',
    `  patches:
    - target: {group: kustomize.toolkit.fluxcd.io, kind: Kustomization}
      patch: |-
        ${FLUX.replace('\n', '\n        ')}
        metadata:
          name: not-used
        spec:
          postBuild:
            substituteFrom:
              - {kind: ConfigMap, name: settings}
              - {kind: Secret, name: secrets}
    - target: {kind: Kustomization, name: app-.*2}
      patch: |-
        - op: add
          path: /spec/patches
          value:
            - target: {kind: SnapshotPolicy}
              patch: |-
                - op: add
                  path: /spec/retention/keepWeekly
                  value: ${name.length}
`,
  ),
});

/** Each tenth app has another of the things that apps do. */
const EXTRAS = {
  3: '      CLAIM: data-INDEX\n',
  4: '      PUID: "568"\n      KEEP_DAILY: "30"\n',
  5: '  commonMetadata:\n    labels:\n      tier: gold\n    annotations:\n      owner: me\n',
  6: `  patches:
    - target: {kind: SnapshotSchedule}
      patch: |-
        - op: replace
          path: /spec/schedule/jitter
          value: 10m
`,
};

const OWN_PATCHES = `labels:
  - pairs: {team: blue}
patches:
  - path: policy-patch.yaml
    target: {kind: SnapshotPolicy, labelSelector: "!team"}
replacements:
  - source: {kind: HelmRelease, fieldPath: metadata.name}
    targets:
      - select: {kind: SnapshotPolicy}
        fieldPaths: [spec.identity.username]
        options: {create: true}
`;

export const appFolder = (index) => `kubernetes/apps/${NAMESPACES[index % 3]}/app-${index}`;

function app(index) {
  const [name, folder] = [`app-${index}`, appFolder(index)];
  const rest = `  targetNamespace: ${NAMESPACES[index % 3]}
  components:
    - ../../../../components/backup
  postBuild:
    substitute:
      APP: ${name}
      CAPACITY: ${index + 1}Gi
${(EXTRAS[index % 10] ?? '').replace('INDEX', index)}`;
  const patched = {
    [`${folder}/app/kustomization.yaml`]: `resources:\n  - helmrelease.yaml\n${OWN_PATCHES}`,
    [`${folder}/app/policy-patch.yaml`]: `${OURS}\nkind: SnapshotPolicy\nmetadata:\n  name: any\nspec:\n  compression:\n    compressor: zstd\n  retention:\n    keepHourly: null\n`,
  };
  return {
    [`${folder}/ks.yaml`]: flux(name, `${folder}/app`, rest),
    [`${folder}/app/helmrelease.yaml`]: `apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: ${name}\n`,
    ...(index % 10 === 7 && patched),
  };
}

/** Its files. Without `projects`, each namespace has the repository's ExternalSecret. */
export function fluxRepository({ apps = 9, projects = true } = {}): Record<string, string> {
  const indexes = Array.from({ length: apps }, (_, index) => index);
  const namespaces = NAMESPACES.map((namespace, nth) => [
    `kubernetes/apps/${namespace}/kustomization.yaml`,
    `namespace: ${namespace}\ncomponents:\n  - ../../components/namespace\n${projects ? '' : '  - ../../components/keys\n'}resources:\n${indexes
      .filter((index) => index % 3 === nth)
      .map((index) => `  - app-${index}/ks.yaml\n`)
      .join('')}`,
  ]);
  return Object.assign(
    shared(projects),
    cluster('east'),
    cluster('western'),
    Object.fromEntries(namespaces),
    ...indexes.map(app),
  );
}
