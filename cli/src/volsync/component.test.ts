// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux placeholders
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { folderWith, kopiur } from '../testing/cli.ts';
import { object, stream } from '../testing/manifests.ts';

const VOLSYNC = 'volsync.backube/v1alpha1';
const SECRET = '${APP}-volsync-secret';
const KEYS = { AWS_ACCESS_KEY_ID: '{{ .id }}', AWS_SECRET_ACCESS_KEY: '{{ .key }}' };
const KOPIA = { ...KEYS, KOPIA_REPOSITORY: 's3://backups/volsync', KOPIA_PASSWORD: '{{ .password }}' };
const RESTIC = {
  ...KEYS,
  RESTIC_REPOSITORY: 's3:https://s3.example.com/backups/${APP}',
  RESTIC_PASSWORD: '{{ .password }}',
};

function component(mover, data) {
  const settings = { repository: SECRET, copyMethod: 'Snapshot', moverSecurityContext: { runAsUser: '${PUID:=568}' } };
  const identity = mover === 'kopia' ? { sourceIdentity: { sourceName: '${APP}' } } : {};
  return {
    'old/kustomization.yaml': stream({
      apiVersion: 'kustomize.config.k8s.io/v1alpha1',
      kind: 'Component',
      resources: ['all.yaml'],
    }),
    'old/all.yaml': stream(
      object(VOLSYNC, 'ReplicationSource', '${APP}', {
        spec: { sourcePVC: '${APP}', trigger: { schedule: '0 * * * *' }, [mover]: settings },
      }),
      object(VOLSYNC, 'ReplicationDestination', '${APP}-dst', {
        spec: { [mover]: { ...settings, ...identity, capacity: '5Gi' } },
      }),
      object('v1', 'PersistentVolumeClaim', '${APP}', {
        spec: {
          dataSourceRef: { apiGroup: 'volsync.backube', kind: 'ReplicationDestination', name: '${APP}-dst' },
          resources: { requests: { storage: '${CAPACITY:=5Gi}' } },
        },
      }),
      object('external-secrets.io/v1', 'ExternalSecret', '${APP}-volsync', {
        spec: { target: { name: SECRET, template: { data } }, dataFrom: [{ extract: { key: 'volsync' } }] },
      }),
    ),
    'app/kustomization.yaml': 'resources: []\n',
    'shared/kustomization.yaml': 'resources: [../new/_shared.yaml]\n',
    'clusters/home/apps.yaml': stream(
      ...[
        { path: 'shared' },
        { path: 'app', targetNamespace: 'media', components: ['../new'], postBuild: { substitute: { APP: 'photos' } } },
      ].map((spec) =>
        object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', spec.path, {
          spec: { ...spec, sourceRef: { name: 'flux-system' } },
        }),
      ),
    ),
  };
}

async function migrate(files, ...flags) {
  const at = folderWith(files);
  const result = await kopiur([
    'migrate',
    'volsync',
    '-f',
    at('old'),
    '--resolve-secrets',
    '--out-dir',
    at('new'),
    ...flags.map((each) => (each.endsWith('.yaml') ? at(each) : each)),
  ]);
  const built = async () => {
    const { stdout, stderr } = await kopiur(['render', '--gitops', at(), '--strict', '-o', 'json']);
    expect(stderr).toBe('');
    return Object.fromEntries(JSON.parse(stdout).items.map((each) => [each.kind, each]));
  };
  return {
    ...result,
    built,
    text: () => ['_shared', 'APP'].map((name) => readFileSync(at(`new/${name}.yaml`), 'utf8')).join(''),
  };
}

it.each([
  ['kopia', KOPIA, 'volsync/', false],
  ['restic', RESTIC, 'kopia/', true],
])('turns a %s Component into one that is ready for an app', async (mover, data, prefix, creates) => {
  const { exitCode, stderr, built, text } = await migrate(component(mover, data));
  expect(exitCode).toBe(0);
  expect(stderr + text()).not.toContain('REPLACE_ME');
  expect(stderr).toMatch(/stop the app, and take another backup.*Retain.*delete the claim.*delete the old volume/s);
  expect(await built()).toMatchObject({
    ClusterRepository: {
      metadata: { name: 'volsync' },
      spec: { backend: { s3: { bucket: 'backups', prefix } }, create: { enabled: creates } },
    },
    SnapshotPolicy: { spec: { repository: { kind: 'ClusterRepository', name: 'volsync' } } },
    Restore: { spec: { source: { fromPolicy: { name: 'photos' } }, target: { populator: {} } } },
    PersistentVolumeClaim: {
      metadata: { name: 'photos', labels: { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' } },
      spec: { dataSourceRef: { kind: 'Restore', name: 'photos' } },
    },
  });
});

it("takes a location that is not in git from one app's Secret, and copies none of its credentials", async () => {
  const stringData = { RESTIC_REPOSITORY: 's3:https://s3.example.com/vault/photos', RESTIC_PASSWORD: 'hunter2' };
  const files = {
    ...component('restic', { ...RESTIC, RESTIC_REPOSITORY: '{{ .url }}/${APP}' }),
    'one.yaml': stream(object('v1', 'Secret', 'photos-volsync-secret', { stringData })),
  };
  expect(await migrate(files)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('with --secrets') });
  const { built, text } = await migrate(files, '--secrets', 'one.yaml');
  expect((await built()).ClusterRepository.spec.backend.s3).toMatchObject({ bucket: 'vault', prefix: 'kopia/' });
  expect(text()).not.toContain('hunter2');
});

it('does not make one repository of the kopia repositories of several apps', async () => {
  const { exitCode, stderr } = await migrate(component('kopia', { ...KOPIA, KOPIA_REPOSITORY: 's3://backups/${APP}' }));
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('one ClusterRepository cannot serve them')]);
});
