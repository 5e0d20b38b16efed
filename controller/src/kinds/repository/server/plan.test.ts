import { decodeOrder } from '@kopiur/shared/mover/protocol';
import { finalizers } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { forEach } from '../../../pass/planner.ts';
import {
  boundClaim,
  object,
  readyClusterRepository,
  readyRepository,
  repositorySecret,
  secret,
} from '../../../testing/objects.ts';
import { World } from '../../../testing/world.ts';
import { keepServer } from './plan.ts';

const NAME = 'main-kopia-ui';

async function planned(objects, kopiaUi = true) {
  const world = new World([forEach('Repository', keepServer), forEach('ClusterRepository', keepServer)], {
    features: { kopiaUi },
  });
  world.add(repositorySecret(), ...objects);
  await world.pass();
  return world;
}

const served = (server = {}, spec = {}, objects = []) => planned([readyRepository({ server, ...spec }), ...objects]);
const condition = (world) => world.condition('Repository', 'main', 'ServerReady');
const templateOf = (world, name = NAME, namespace = 'shop') => world.get('Deployment', name, namespace).spec.template;
const orderOf = (world) => decodeOrder(templateOf(world).spec.containers[0].env[0].value);
const secretsOf = (template) => [
  ...new Set(template.spec.containers[0].env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef.name ?? [])),
];
const inventory = (world) =>
  ['Deployment', 'Service', 'Secret'].flatMap((kind) =>
    world.all(kind).map(({ metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`),
  );

async function change(world, spec, kind = 'Repository', name = 'main') {
  world.edit(kind, name, { spec });
  await world.pass();
}

it('runs the server with a password that is made once, and removes it all again', async () => {
  const world = await served();
  const { password } = world.get('Secret', `${NAME}-auth`).data;
  expect(world.get('Repository', 'main').status.server).toEqual({
    endpoint: `${NAME}.shop.svc:51515`,
    namespace: 'shop',
    authMode: 'Generate',
    readOnly: false,
    generatedSecretRef: { name: `${NAME}-auth`, namespace: 'shop' },
  });
  expect(templateOf(world).spec.automountServiceAccountToken).toBe(false);
  expect(JSON.stringify([templateOf(world), world.logLines])).not.toContain(atob(password));
  expect(await world.plan()).toEqual([]);

  await change(world, { server: { auth: { generate: { username: 'admin' } } } });
  expect(world.get('Secret', `${NAME}-auth`).data).toEqual({ username: btoa('admin'), password });
  await change(world, { server: null });
  expect([inventory(world), world.get('Repository', 'main').status.server]).toEqual([['Secret shop/keys'], undefined]);
});

it('gives the pod the backend Secret as well as the password, and restarts it when either changes', async () => {
  const backend = { s3: { bucket: 'vault', auth: { secretRef: { name: 'cloud' } } } };
  const world = await served({}, { backend }, [
    secret('cloud', { AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' }),
  ]);
  const before = templateOf(world);
  expect(secretsOf(before)).toEqual(['keys', 'cloud', `${NAME}-auth`]);
  world.edit('Secret', 'cloud', { data: { AWS_SECRET_ACCESS_KEY: btoa('c') } });
  await world.pass();
  expect(templateOf(world).metadata.annotations).not.toEqual(before.metadata.annotations);
});

it('stops the old server when the login changes, and starts the new one once its Secret exists', async () => {
  const world = await served();
  await change(world, { server: { auth: { secretRef: { name: 'login', usernameKey: 'u', passwordKey: 'p' } } } });
  expect([condition(world), world.all('Deployment')]).toEqual(['False/MissingLoginSecret', []]);
  world.add(secret('login', { u: 'ann', p: 'pw' }));
  await world.pass();
  expect([secretsOf(templateOf(world)), world.get('Secret', `${NAME}-auth`)]).toEqual([['keys', 'login'], undefined]);
});

it("keeps the server's cache off claims, which could bind a free volume whenever its pod is replaced", async () => {
  const world = await served({}, { moverDefaults: { cache: { capacity: '2Gi' } } });
  expect(templateOf(world).spec.volumes).toContainEqual({ name: 'cache', emptyDir: { sizeLimit: '2Gi' } });
});

it('says how to reach a server that has no login', async () => {
  const world = await served({ auth: { insecure: { acknowledgeInsecure: true } } });
  const { generation } = world.get('Deployment', NAME).metadata;
  world.edit('Deployment', NAME, {
    status: { observedGeneration: generation, updatedReplicas: 1, availableReplicas: 1 },
  });
  await world.pass();
  expect([orderOf(world).login, condition(world)]).toEqual([false, 'True/ServerLoopbackOnly']);
});

it.each([
  [{ readOnly: true }, {}],
  [{}, { mode: 'ReadOnly' }],
])('connects read-only for %j %j', async (server, spec) => {
  expect(orderOf(await served(server, spec)).repository.readOnly).toBe(true);
});

it("keeps the Service in step, and a load balancer's annotations on it", async () => {
  const world = await served({ service: { annotations: { old: '1' } } });
  world.edit('Service', NAME, { metadata: { annotations: { balancer: 'x' } } });
  await change(world, {
    server: { service: { type: 'LoadBalancer', port: 80, annotations: { old: null, new: '2' } } },
  });
  const { metadata, spec } = world.get('Service', NAME);
  expect(metadata.annotations).toEqual({ balancer: 'x', new: '2' });
  expect(spec).toMatchObject({ type: 'LoadBalancer', ports: [{ port: 80, targetPort: orderOf(world).port }] });
});

describe('no server starts', () => {
  const onClaim = { server: {}, backend: { filesystem: { path: '/repo', volume: { pvc: { name: 'data' } } } } };

  it.each([
    ['without the chart feature', [readyRepository({ server: {} })], 'ServerFeatureDisabled'],
    ['before the repository is Ready', [readyRepository({ server: {} }, { status: {} })], 'WaitingForRepository'],
    ['on a ReadWriteOnce claim', [readyRepository(onClaim), boundClaim()], 'ServerNeedsSharedVolume'],
    [
      'as root, unless allowed',
      [readyRepository({ server: { securityContext: { runAsUser: 0 } } })],
      'PrivilegedMoverNotPermitted',
    ],
    ["over a stranger's Secret", [readyRepository({ server: {} }), secret(`${NAME}-auth`, {})], 'ServerNameTaken'],
  ])('%s', async (_, objects, reason) => {
    const world = await planned(objects, reason !== 'ServerFeatureDisabled');
    expect([condition(world), world.all('Deployment')]).toEqual([`False/${reason}`, []]);
  });

  it("and a stranger's Deployment is neither changed nor removed", async () => {
    const world = await served({}, {}, [object('Deployment', NAME, { replicas: 3 })]);
    expect(condition(world)).toBe('False/ServerNameTaken');
    await change(world, { server: null });
    expect(world.get('Deployment', NAME).spec).toEqual({ replicas: 3 });
  });
});

it("copies a ClusterRepository's keys to the server, moves with its namespace, and cleans up", async () => {
  const keys = secret(
    'keys',
    { KOPIA_PASSWORD: 'a', AWS_ACCESS_KEY_ID: 'b', AWS_SECRET_ACCESS_KEY: 'c', UNRELATED: 'd' },
    'kopiur-system',
  );
  const world = await planned([readyClusterRepository({ server: { namespace: 'tools' } }), keys]);
  const name = 'central-kopia-ui';
  const ours = () => inventory(world).filter((each) => each.includes(name));
  expect(secretsOf(templateOf(world, name, 'tools'))).toEqual([`${name}-creds-0`, `${name}-auth`]);
  expect(Object.keys(world.get('Secret', `${name}-creds-0`, 'tools').data)).toEqual([
    'KOPIA_PASSWORD',
    'AWS_ACCESS_KEY_ID',
    'AWS_SECRET_ACCESS_KEY',
  ]);
  expect(world.get('ClusterRepository', 'central').metadata.finalizers).toEqual([finalizers.serverCleanup]);

  await change(world, { server: { namespace: 'ops' } }, 'ClusterRepository', 'central');
  expect(ours()).toEqual(Array(4).fill(expect.stringContaining(' ops/')));
  world.remove('ClusterRepository', 'central');
  await world.pass();
  expect([ours(), world.get('ClusterRepository', 'central')]).toEqual([[], undefined]);
});
