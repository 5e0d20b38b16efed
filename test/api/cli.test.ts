// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux placeholders
// validate --live and apply, against a real API server that calls the real webhook.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { folderWith, kopiur } from '../../cli/src/testing/cli.ts';
import {
  claim,
  clusterRepository,
  KEYS,
  namespace,
  object,
  policy,
  repository,
  restore,
  SHARED,
  schedule,
  secret,
  stream,
  validate,
} from '../../cli/src/testing/manifests.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { freePort } from '../tools/daemon.ts';
import { startWebhook } from '../webhook/host.ts';
import {
  HOME,
  installChart,
  localhostCertificate,
  lookupEnvironment,
  mountCertificate,
  untilWebhookAnswers,
} from '../webhook/install.ts';

const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-cli-'));
afterAll(() => rm(folder, { recursive: true }));
const api = await startApiServer();
afterAll(api.stop);

const [port, certificate] = await Promise.all([freePort(), localhostCertificate()]);
const url = `https://localhost:${port}/validate`;
await installChart(api, { webhook: { hosting: 'external', url, caBundle: certificate.caBundle, timeoutSeconds: 30 } });
const webhook = await startWebhook(
  { ...(await lookupEnvironment(api)), ...(await mountCertificate(folder, certificate)) },
  { port },
);
afterAll(webhook.stop);
await api.kube.create(namespace('shop'));
await untilWebhookAnswers(api);

const target = (name) => ['--kubeconfig', api.kubeconfig, '-n', name];
const live = (name, objects) => validate(objects, ['--live', ...target(name)]);
const apply = (name, objects, ...args) =>
  kopiur(['apply', '-f', '-', ...target(name), ...args], { stdin: stream(...objects) });

async function newNamespace(name, ...objects) {
  await api.kube.create(namespace(name));
  for (const each of objects) await api.kube.in(name).create(each);
  return api.kube.in(name);
}

describe('validate --live', () => {
  it('demands Secrets and their keys, claims, classes and namespaces, and writes nothing', async () => {
    const kube = await newNamespace('live', secret({ KOPIA_PASSWORD: 'x' }));
    const app = [repository(), policy({ staging: { storageClassName: 'fast' } }), schedule()];
    const { errors, findings } = await live('live', [...app, repository({}, { namespace: 'nowhere' })]);
    expect(errors).toEqual([
      'error key-missing Repository spec.encryption.passwordSecretRef.name',
      'error object-missing SnapshotPolicy spec.sources[0].pvc.name',
      'error object-missing SnapshotPolicy spec.staging.storageClassName',
      'error dry-run Repository',
      'error object-missing Repository metadata.namespace',
      'error object-missing Repository spec.encryption.passwordSecretRef.name',
    ]);
    expect(new Set(findings.map(({ layer }) => layer))).toEqual(new Set(['provider']));

    await kube.patch('Secret', 'keys', { stringData: KEYS });
    await kube.create(claim());
    await kube.create(object('storage.k8s.io/v1', 'StorageClass', 'fast', { provisioner: 'example.com/none' }));
    expect(await live('live', app)).toMatchObject({ exitCode: 0, brief: [] });
    expect(await kube.list('Repository')).toEqual([]);
  });

  it("judges against the cluster's objects, and reads valueFrom from any kind there", async () => {
    const taken = policy({ identity: { username: 'u', hostname: 'h' } });
    const kube = await newNamespace(
      'update',
      secret(),
      claim(),
      repository({ create: { hash: 'BLAKE3-256' } }),
      taken,
      schedule(),
    );
    await kube.create({ kind: 'Role', metadata: { name: 'r', labels: { bucket: 'made' } } });
    const bucket = { valueFrom: { kind: 'Role', name: 'r', fieldPath: 'metadata.labels.bucket' } };
    const changed = [
      repository({ backend: { s3: { bucket } }, create: { hash: 'HMAC-SHA256' } }),
      { ...taken, metadata: { name: 'twin' } },
    ];
    expect((await live('update', changed)).errors).toEqual([
      'error create-immutable Repository spec.create.hash',
      'error identity-collision SnapshotPolicy spec.identity',
    ]);
  });

  it('reports what only the API server refuses', async () => {
    await newNamespace('dry', secret());
    const { findings } = await live('dry', [repository({}, { finalizers: ['not a name'] })]);
    expect(findings).toMatchObject([
      { severity: 'error', layer: 'provider', code: 'dry-run', field: 'metadata.finalizers', line: 5 },
    ]);
  });

  it('says what it may not read, and fails without a cluster', async () => {
    await newNamespace('meek', object('v1', 'ServiceAccount', 'nobody'));
    const meek = await validate(
      [repository()],
      ['--live', '-n', 'meek', '--kubeconfig', await api.kubeconfigOf('meek', 'nobody')],
    );
    expect(meek.findings.map(({ code }) => code)).toContain('provider-unchecked');

    const config = {
      clusters: [{ name: 'c', cluster: { server: `https://127.0.0.1:${await freePort()}` } }],
      contexts: [{ name: 'c', context: { cluster: 'c' } }],
      'current-context': 'c',
    };
    const args = [
      'validate',
      '-f',
      '-',
      '--live',
      '--kubeconfig',
      folderWith({ config: JSON.stringify(config) })('config'),
    ];
    expect(await kopiur(args, { stdin: stream(repository()) })).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining('did not answer'),
    });
  });
});

describe('apply', () => {
  it('applies a whole app in dependency order, starts a pass, and can be repeated', async () => {
    const shared = clusterRepository({
      allowedNamespaces: { selector: { matchLabels: { backup: 'on' } } },
      maintenance: { enabled: false },
    });
    const bucket = object('v1', 'ConfigMap', 'bucket', { data: { name: '${BUCKET}' } });
    shared.spec.backend = {
      s3: { bucket: { valueFrom: { kind: 'ConfigMap', name: 'bucket', fieldPath: 'data.name' } } },
    };
    const app = [
      schedule(),
      claim('app'),
      restore(),
      policy(SHARED),
      shared,
      bucket,
      secret(),
      namespace('new', { backup: 'on' }),
    ];

    expect(await apply('new', app, '--var', 'BUCKET=b1', '--dry-run')).toMatchObject({ exitCode: 0 });
    expect(await api.kube.get('Namespace', 'new')).toBeUndefined();

    const { exitCode, stdout, stderr } = await apply('new', app, '--var', 'BUCKET=b1');
    expect([exitCode, stderr]).toEqual([0, '']);
    expect(stdout.match(/^\w+(?=\S* applied$)/gm)).toEqual([
      'namespace',
      'secret',
      'configmap',
      'clusterrepository',
      'snapshotpolicy',
      'restore',
      'persistentvolumeclaim',
      'snapshotschedule',
    ]);
    const stored = await api.kube.get('ClusterRepository', 'nas');
    expect(stored.spec.backend.s3.bucket).toBe('b1');
    expect(stored.metadata.managedFields).toMatchObject([{ manager: 'kubectl-kopiur', operation: 'Apply' }]);

    const pass = await api.kube.in(HOME).get('Job', /started a pass: Job \S+\/(\S+)/.exec(stdout)[1]);
    const [cronJob] = await api.kube.in(HOME).list('CronJob');
    expect(pass.spec.template.spec).toEqual(cronJob.spec.jobTemplate.spec.template.spec);
    expect([pass.spec.ttlSecondsAfterFinished, pass.metadata.ownerReferences]).toEqual([300, undefined]);

    expect((await apply('new', app, '--var', 'BUCKET=b1')).exitCode).toBe(0);
    // The resourceVersion does change, since a first update stores the default of a status that nobody has written.
    const again = await api.kube.get('ClusterRepository', 'nas');
    expect(again).toEqual({ ...stored, metadata: { ...stored.metadata, resourceVersion: expect.any(String) } });
  });

  it.each([
    ['a rule', schedule({ schedule: { cron: 'never' } })],
    ['a placeholder without a value', object('v1', 'ConfigMap', 'c', { data: { a: '${UNSET}' } })],
    ['the dry run of another kind', object('v1', 'ConfigMap', 'c', { dtaa: {} })],
    ['the dry run of a Secret', object('v1', 'Secret', 's', { stringData: { a: ['hunter2'] } })],
    ['a kind that the cluster lacks', object('example.com/v1', 'Widget', 'w')],
    ['being there twice', repository()],
  ])('touches nothing if one object fails %s', async (_, bad) => {
    const { exitCode, stdout, stderr } = await apply('untouched', [namespace('untouched'), repository(), bad]);
    expect([exitCode, stderr]).toEqual([1, 'error: Nothing was applied.\n']);
    expect(stdout).not.toContain('hunter2');
    expect(await api.kube.get('Namespace', 'untouched')).toBeUndefined();
  });

  it("takes another manager's fields only when told to", async () => {
    const kube = await newNamespace('owned', repository({ mode: 'ReadOnly' }));
    const change = [repository({ mode: 'ReadWrite' })];
    expect(await apply('owned', change)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('--force-conflicts'),
    });
    expect((await apply('owned', change, '--force-conflicts')).exitCode).toBe(0);
    expect((await kube.get('Repository', 'nas')).spec.mode).toBe('ReadWrite');
  });
});

it('reads YAML as kubectl sends it to the cluster', async () => {
  const spec = `
  nodes: &nodes {a: "1", b: "1"}
  scalars: [yes, On, n, yEs, ~, 0644, 0o17, 08, 0X1f, 0b11, 1_000, 1e3, .5, -0o7, 1:30, 2024-01-01, =, !!binary aGk=, !x 1]
  keys: {on: 1, 0644: 2, twice: 1, twice: 2}
  merged: {a: "2", <<: *nodes, b: "2"}
  loose: [
  1
  ]
`;
  const stdin = `apiVersion: kopiur.home-operations.com/v1alpha1\nkind: Repository\nmetadata: {name: yaml, namespace: shop}\nspec:
 backend: {s3: {bucket: b}}
 encryption: {passwordSecretRef: {name: keys}}
 moverDefaults:
  affinity:${spec.replaceAll('\n', '\n ')}`;
  const theirs = JSON.parse(
    (await api.kubectl(['apply', '-f', '-', '--dry-run=server', '-o', 'json'], { input: stdin })).stdout,
  );
  const ours = JSON.parse((await kopiur(['render', '-f', '-', '-o', 'json'], { stdin })).stdout).items[0];
  expect(ours.spec.moverDefaults.affinity).toEqual(theirs.spec.moverDefaults.affinity);
});

it("applies what migrate volsync makes of the cluster's sources, unless something is left to fill in", async () => {
  const keys = { ...KEYS, KOPIA_REPOSITORY: 's3://b', RESTIC_REPOSITORY: 's3:host/b' };
  const kube = await newNamespace('volsync', secret(keys));
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const definition = object(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    'replicationsources.volsync.backube',
    {
      spec: {
        group: 'volsync.backube',
        scope: 'Namespaced',
        names: { kind: 'ReplicationSource', plural: 'replicationsources' },
        versions: [{ name: 'v1alpha1', served: true, storage: true, schema }],
      },
    },
  );
  const sources = ['kopia', 'restic'].map((mover) =>
    object('volsync.backube/v1alpha1', 'ReplicationSource', mover, {
      spec: { sourcePVC: 'data', [mover]: { repository: 'keys' } },
    }),
  );
  // A CRD and its objects go in with one apply.
  expect(await apply('volsync', [...sources, definition])).toMatchObject({ exitCode: 0 });

  const migrate = (name) =>
    kopiur(['migrate', 'volsync', '--resolve-secrets', '--apply', '--name', name, ...target('volsync')]);
  expect(await migrate('restic')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('nothing was applied'),
  });
  expect(await migrate('kopia')).toMatchObject({ exitCode: 0 });
  expect(await kube.list('SnapshotPolicy')).toMatchObject([
    { spec: { identity: { username: 'kopia', hostname: 'volsync' } } },
  ]);
});
