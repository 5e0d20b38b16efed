import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { encodeResult } from '@kopiur/shared/mover/protocol';
import { NOT_WRITING_YET, PREPARE_STEP } from '@kopiur/shared/mover/restore';
import { describe, expect, it } from 'vitest';
import { UNFINISHED } from '../../model/claims/unfilled.ts';
import { backup } from '../../testing/history.ts';
import { boundClaim } from '../../testing/objects.ts';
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
  for (const status of pods) {
    world.advance(1);
    if (status) world.startPod(name, status);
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
    ['is killed as it writes', () => [killed(undefined)], true],
    ['is gone, after one that wrote nothing', () => [killed(NOT_WRITING_YET), undefined], true],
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
