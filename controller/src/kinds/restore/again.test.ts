import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { encodeResult } from '@kopiur/shared/mover/protocol';
import { NOT_WRITING_YET, PREPARE_STEP } from '@kopiur/shared/mover/restore';
import { describe, expect, it } from 'vitest';
import { UNFINISHED } from '../../model/claims/unfilled.ts';
import { backup } from '../../testing/history.ts';
import { boundClaim, object } from '../../testing/objects.ts';
import { populatedClaim, RestoreWorld, stored } from './testing/world.ts';

const failed = (kopiaErrorClass, op, exitCode) => ({
  ok: false,
  failure: { kopiaErrorClass, message: 'it broke', retryRecommended: false, op, exitCode },
});
const ended = (terminated) => ({ phase: 'Failed', containerStatuses: [{ name: 'mover', state: { terminated } }] });
const killed = (message) => ended({ exitCode: 137, reason: 'OOMKilled', message });
const said = async (result) => ended({ exitCode: 1, message: (await encodeResult(result)).message });

/** Fails the open Job, with these pods, the oldest first. `undefined` is one that is gone. */
async function failWith(world, ...pods) {
  const { name } = world.open('restore')[0].metadata;
  for (const [index, status] of pods.entries()) {
    world.advance(1);
    if (!status) continue;
    const pod = world.startPod(name, status);
    const { namespace, labels, ownerReferences } = pod.metadata;
    world.api.remove(pod);
    world.add({ ...pod, metadata: { name: `${pod.metadata.name}-${index}`, namespace, labels, ownerReferences } });
  }
  world.edit('Job', name, { status: { conditions: [{ type: 'Failed', status: 'True' }], failed: pods.length } });
  await world.pass();
  world.collectGarbage();
}

async function wedge(world) {
  const { name } = world.open('restore')[0].metadata;
  world.edit('Job', name, { status: { startTime: new Date(world.now).toISOString() } });
  const pod = world.startPod(name, { phase: 'Pending' });
  world.edit('Job', name, { status: { ready: 0 } });
  await world.after(301);
  world.api.remove(pod);
  await failWith(world, undefined);
}

describe('a restore into a claim', () => {
  const spec = { source: { snapshotRef: { name: 'a' } }, target: { pvcRef: { name: 'data' } } };
  const start = () => RestoreWorld.start(spec, [backup('a'), boundClaim()]);
  const isMarked = (world) => world.get('PersistentVolumeClaim', 'data').metadata.annotations?.[UNFINISHED] === 'back';

  it.each([
    ['meets unknown words at connect', () => said(failed('Unknown', CONNECT_STEP, 1)), 'RepositoryNotReady'],
    ['meets a 404 at connect', () => said(failed('NotFound', CONNECT_STEP, 1)), 'RepositoryNotReady'],
    ['has the wrong password', () => said(failed('AuthFailure', CONNECT_STEP, 1)), 'RepositoryNotReady'],
    ['meets a 404 as it lists the files', () => said(failed('NotFound', PREPARE_STEP, 1)), 'RestoreRetrying'],
    ['is killed before it writes', () => killed(NOT_WRITING_YET), 'RestoreRetrying'],
    ['is turned away by the kubelet', () => ({ phase: 'Failed', reason: 'OutOfmemory' }), 'RestoreRetrying'],
  ])('is tried again if its pod %s', async (_, pod, reason) => {
    const world = await start();
    await failWith(world, await pod());
    expect([world.state, isMarked(world)]).toEqual([`Pending/${reason}`, false]);
    await world.after(30);
    await world.endRestores();
    expect(world.state).toBe('Completed/RestoreSucceeded');
  });

  it('is tried again if its pod cannot be scheduled', async () => {
    const world = await start();
    await wedge(world);
    expect(world.state).toBe('Pending/MoverPodWedged');
    await world.after(30);
    expect(world.open('restore')).toHaveLength(1);
  });

  it.each([
    ['waits for', true, 0],
    ['ignores', false, 1],
  ])('%s a pod on a silent node if it is %s that the node had taken it up', async (_, isTakenUp, jobs) => {
    const world = await start();
    const { name } = world.open('restore')[0].metadata;
    const startTime = isTakenUp ? new Date(world.now).toISOString() : undefined;
    const pod = world.startPod(name, { phase: 'Pending', startTime });
    await world.after(301);
    world.api.remove(world.api.edit(pod, { metadata: { finalizers: ['kubernetes.io/held'] } }));
    world.advance(61);
    await failWith(world, undefined);
    await world.after(30);
    expect(world.open('restore')).toHaveLength(jobs);
    if (isTakenUp) expect(world.state).toBe('Pending/MoverNodeLost');
    world.edit('Pod', pod.metadata.name, { status: { phase: 'Failed' } });
    await world.pass();
    expect(world.open('restore')).toHaveLength(1);
  });

  it.each([
    ['is killed as it writes', () => [killed(undefined)], true],
    ['is gone, after one that wrote nothing', () => [killed(NOT_WRITING_YET), undefined], true],
    [
      'is killed as it writes, after one that could not connect',
      async () => [await said(failed('RepositoryUnavailable', CONNECT_STEP, 1)), killed(undefined)],
      true,
    ],
    ['finds that the snapshot is not there', async () => [await said(failed('NotFound', 'snapshot list'))], false],
  ])('fails if its pod %s', async (_, pods, marked) => {
    const world = await start();
    await failWith(world, ...(await pods()));
    expect([world.state, isMarked(world)]).toEqual(['Failed/MoverJobFailed', marked]);
  });

  it('keeps the claim marked while it waits, if an earlier pod has written', async () => {
    const world = await start();
    await failWith(world, killed(undefined), await said(failed('RepositoryUnavailable', CONNECT_STEP, 1)));
    expect([world.state, isMarked(world)]).toEqual(['Pending/RepositoryNotReady', true]);
    await world.after(30);
    await world.endRestores();
    expect([world.status.phase, isMarked(world)]).toEqual(['Completed', false]);
  });

  it('pauses twice as long after each failure', async () => {
    const world = await start();
    for (const seconds of [30, 60, 120]) {
      await failWith(world, killed(NOT_WRITING_YET));
      await world.after(seconds - 1);
      expect(world.open('restore')).toEqual([]);
      await world.after(1);
    }
    expect(world.open('restore')).toHaveLength(1);
  });
});

describe('a populator', () => {
  const primeOf = (world) =>
    world.all('PersistentVolumeClaim').find(({ metadata }) => metadata.name.startsWith('prime-')).metadata.uid;

  it('removes a pod by force that keeps the prime from going, but only once its node has given no word', async () => {
    const world = await RestoreWorld.start({ target: { populator: {} } }, [populatedClaim()]);
    await world.answer(stored('a'));
    const [job] = world.open('restore');
    const prime = world.all('PersistentVolumeClaim').find(({ metadata }) => metadata.uid === primeOf(world));
    for (const held of [world.startPod(job.metadata.name, { phase: 'Running' }), prime])
      world.api.remove(world.api.edit(held, { metadata: { finalizers: ['kubernetes.io/held'] } }));
    const graces = () => world.all('Pod').flatMap(({ metadata }) => metadata.deletionGracePeriodSeconds ?? []);
    await world.after(59);
    expect(graces()).toEqual([]);
    await world.after(2);
    expect([graces(), await world.plan()]).toEqual([[0], []]);
  });

  it.each([
    ['fails', 'Retain', 'Delete', (world) => failWith(world, killed(undefined))],
    ['loses its claim', 'Retain', 'Delete', (world) => world.remove('PersistentVolumeClaim', 'data')],
    ['loses its claim', 'Delete', 'Retain', (world) => world.remove('PersistentVolumeClaim', 'data')],
  ])('that %s on a %s class leaves the retained volume of its prime as %s', async (_, reclaimPolicy, left, end) => {
    const objects = [
      populatedClaim('data', { storageClassName: 'fast' }),
      object('StorageClass', 'fast', undefined, { provisioner: 'csi.example', reclaimPolicy }),
    ];
    const world = await RestoreWorld.start({ target: { populator: {} } }, objects);
    await world.answer(stored('a'));
    const volume = `pv-${primeOf(world)}`;
    world.edit('PersistentVolume', volume, { spec: { persistentVolumeReclaimPolicy: 'Retain' } });
    await end(world);
    await world.pass();
    expect(world.get('PersistentVolume', volume).spec.persistentVolumeReclaimPolicy).toBe(left);
  });

  it.each([
    ['cannot be scheduled', wedge, false],
    ['is killed as it writes', (world) => failWith(world, killed(undefined)), false],
    ['is killed before it writes', (world) => failWith(world, killed(NOT_WRITING_YET)), true],
  ])('fills its claim although a pod %s', async (_, fail, keepsPrime) => {
    const world = await RestoreWorld.start({ target: { populator: {} } }, [populatedClaim()]);
    await world.answer(stored('a'));
    const first = primeOf(world);
    await fail(world);
    expect(world.status.phase).toBe('Pending');
    await world.after(30);
    world.bindVolumes();
    await world.pass();
    expect(primeOf(world) === first).toBe(keepsPrime);
    await world.endRestores();
    world.bindVolumes();
    await world.pass();
    expect(world.state).toBe('Completed/RestoreSucceeded');
  });
});
