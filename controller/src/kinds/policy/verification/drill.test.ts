import { expect, it } from 'vitest';
import { failed, finishRun, HOUR, running } from '../../../flows/recur/testing/runs.ts';
import { ApiError } from '../../../kube/api.ts';
import { policyGauges } from '../../../metrics/backups.ts';
import { backup } from '../../../testing/history.ts';
import { boundClaim, policy, readyRepository, repositorySecret } from '../../../testing/objects.ts';
import { World } from '../../../testing/world.ts';
import { planPolicies } from '../plan.ts';

const schedule = { cron: '5 12 * * *' };
const podSpec = { containers: [{ name: 'ask', image: 'db' }], initContainers: [{ name: 'db', image: 'db' }] };
const restored = (...paths) => ({
  ok: true,
  verified: (paths.length > 0 ? paths : ['/pvc/data']).map((path) => ({ path, id: 'abc', files: 3, bytes: 100 })),
  restoreSeconds: 42,
});

function worldWith(drill = { podSpec }, spec = {}) {
  const world = new World([planPolicies]);
  const app = policy({ verification: { deep: { schedule, drill } }, adoption: 'Ignore', ...spec });
  const first = backup('first', undefined, { status: { stats: { sizeBytes: 2 ** 31 } } });
  world.add(readyRepository(), repositorySecret(), app, first);
  return world;
}

const statusOf = (world) => world.get('SnapshotPolicy', 'app').status;
const verified = (world) => statusOf(world).conditions.find(({ type }) => type === 'Verified');
const claims = (world) => world.all('PersistentVolumeClaim');
const drillJob = (world) => world.all('Job').find(({ metadata }) => metadata.name.startsWith('app-drill-'));
const podOf = (job) => job.spec.template.spec;

async function failDrill(world) {
  await finishRun(world, restored());
  const { name } = drillJob(world).metadata;
  await world.finishJob(name, undefined);
  const terminated = { exitCode: 3, reason: 'Error', message: 'no such table\n' };
  world.startPod(name, { phase: 'Failed', initContainerStatuses: [{ name: 'db', state: { terminated } }] });
  await world.pass();
}

it('passes only once the pod has, which gets the restored files and nothing of the mover', async () => {
  const world = worldWith();
  const { order, job } = await finishRun(world, restored());
  const [claim] = claims(world);
  expect([order.check.keep, claim.spec.resources.requests.storage]).toEqual([['/pvc/data'], '4096Mi']);
  expect(JSON.stringify(podOf(job).volumes)).toContain(claim.metadata.name);
  expect([statusOf(world).lastVerified, statusOf(world).lastProven]).toEqual([undefined, undefined]);
  const volumeMounts = [{ name: 'kopiur-restored', mountPath: '/data', subPath: 'source-0' }];
  expect(podOf(drillJob(world))).toEqual({
    containers: [{ name: 'ask', image: 'db', volumeMounts }],
    initContainers: [{ name: 'db', image: 'db', volumeMounts }],
    volumes: [{ name: 'kopiur-restored', persistentVolumeClaim: { claimName: claim.metadata.name } }],
    securityContext: { runAsUser: 65532 },
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    restartPolicy: 'Never',
    activeDeadlineSeconds: 600,
  });

  await world.finishJob(drillJob(world).metadata.name, undefined, { complete: true });
  await world.pass();
  expect(statusOf(world)).toMatchObject({ lastProven: '2026-03-02T10:00:00Z', lastRestoreSeconds: 42 });
  expect([verified(world).status, claims(world), drillJob(world)]).toEqual(['True', [], undefined]);
  expect(await world.plan()).toEqual([]);
  const round = { now: world.now, view: { records: () => ({ all: [] }) } };
  expect(policyGauges(round, world.get('SnapshotPolicy', 'app'))).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: 'policy_last_proven_timestamp_seconds', value: world.now / 1000 }),
      expect.objectContaining({ name: 'policy_last_restore_duration_seconds', value: 42 }),
    ]),
  );
});

it('fails with the pod, keeps it for a look, and gives the next try a new claim', async () => {
  const world = worldWith();
  await failDrill(world);
  expect(verified(world)).toMatchObject({
    status: 'False',
    message: expect.stringContaining('Container db exited with code 3: no such table.'),
  });
  expect([statusOf(world).lastVerified, statusOf(world).lastProven]).toEqual([undefined, undefined]);
  expect([drillJob(world).spec.ttlSecondsAfterFinished, await world.plan()]).toEqual([3600, []]);
  const [used] = claims(world);
  world.advance(HOUR);
  await world.pass();
  expect([running(world), drillJob(world)]).toEqual([[expect.stringContaining('vfy-d')], undefined]);
  expect(claims(world).map(({ metadata }) => metadata.uid === used.metadata.uid)).toEqual([false]);
});

it.each([
  ['the restore fails', (world) => finishRun(world, failed())],
  [
    'verification is turned off midway',
    async (world) => {
      await finishRun(world, restored());
      world.edit('SnapshotPolicy', 'app', { spec: { verification: null } });
    },
  ],
  [
    'the Job of a failed drill expires',
    async (world) => {
      await failDrill(world);
      world.api.remove(drillJob(world));
    },
  ],
])('leaves no claim and proves nothing if %s', async (_, act) => {
  const world = worldWith();
  await act(world);
  await world.pass();
  expect([claims(world), drillJob(world), statusOf(world).lastProven]).toEqual([[], undefined, undefined]);
  expect(Object.keys(statusOf(world).pass ?? {}).filter((key) => key.startsWith('drill'))).toEqual([]);
});

it("fails with the API server's words if that refuses the pod", async () => {
  const world = worldWith();
  await world.pass();
  await world.finishJob(running(world)[0], restored());
  const create = world.api.create.bind(world.api);
  world.api.create = async (made) =>
    made.kind === 'Job' ? Promise.reject(new ApiError(422, 'ports[0] is invalid')) : create(made);
  await world.pass({ faults: true });
  await world.pass();
  expect([verified(world).message, claims(world)]).toEqual([expect.stringContaining('ports[0] is invalid'), []]);
});

it('runs at once when it is added, and a deep run without it is no proof', async () => {
  const world = worldWith(undefined, { verification: { deep: { schedule } } });
  await finishRun(world, restored());
  expect([statusOf(world).lastProven, statusOf(world).lastRestoreSeconds]).toEqual([undefined, 42]);
  world.edit('SnapshotPolicy', 'app', { spec: { verification: { deep: { drill: { podSpec } } } } });
  await finishRun(world, restored());
  expect(drillJob(world)).toBeDefined();
});

it("restores as the drill's user, and mounts several sources each under its path", async () => {
  const sources = ['data', 'new', 'logs'].map((name) => ({ pvc: { name } }));
  const world = worldWith(
    { podSpec: { ...podSpec, securityContext: { runAsUser: 999 } }, mountPath: '/r' },
    { sources },
  );
  const { job, order } = await finishRun(world, restored('/pvc/data', '/pvc/logs'));
  expect(podOf(job).containers[0].securityContext.runAsUser).toBe(999);
  expect(podOf(drillJob(world)).containers[0].volumeMounts).toMatchObject(
    ['/pvc/data', '/pvc/logs'].map((each) => ({
      mountPath: `/r${each}`,
      subPath: `source-${order.check.keep.indexOf(each)}`,
    })),
  );
});

it("neither writes to nor deletes a user's claim of its name", async () => {
  const probe = worldWith();
  await probe.pass();
  const world = worldWith();
  world.add(boundClaim(claims(probe)[0].metadata.name));
  await world.pass();
  expect([running(world), claims(world).length, verified(world).status]).toEqual([[], 1, 'Unknown']);
});

it('starts no pod that mounts a live volume which a selector backs up', async () => {
  const volumes = [{ name: 'live', persistentVolumeClaim: { claimName: 'data' } }];
  const sources = [{ pvcSelector: {}, sourcePathStrategy: 'PvcName' }];
  const world = worldWith({ podSpec: { ...podSpec, volumes } }, { sources });
  world.add(boundClaim());
  await finishRun(world, restored());
  expect(drillJob(world)).toBeUndefined();
  expect(verified(world)).toMatchObject({ status: 'False', message: expect.stringContaining('live claim data') });
});

it('gives no second pod the files that a deleted one has worked on', async () => {
  const world = worldWith();
  await finishRun(world, restored());
  world.remove('Job', drillJob(world).metadata.name);
  await world.pass();
  expect(drillJob(world)).toBeUndefined();
  expect(verified(world)).toMatchObject({ status: 'False', message: expect.stringContaining('was deleted') });
});
