import { expect, it } from 'vitest';
import { BackupWorld } from '../../kinds/snapshot/testing/backup.ts';
import { ApiError } from '../../kube/api.ts';
import { timestamp } from '../../pass/round.ts';
import { object } from '../../testing/objects.ts';

const cacheOf = (world) => world.get('Job', 'first').spec.template.spec.volumes.find(({ name }) => name === 'cache');
const isStopped = (world) => world.get('Job', 'first').spec.activeDeadlineSeconds === 1;

async function pending(claim, storageClass) {
  const world = new BackupWorld({ mover: { cache: { capacity: '50Gi', storageClassName: 'slow' } } });
  if (storageClass) world.add(object('StorageClass', 'slow', undefined, storageClass));
  await world.pass();
  const pod = world.startPod('first', { phase: 'Pending' });
  if (claim)
    world.add(object('PersistentVolumeClaim', `${pod.metadata.name}-cache`, { storageClassName: 'slow' }, claim));
  await world.after(119);
  expect(isStopped(world)).toBe(false);
  await world.after(2);
  return { world, pod };
}

it.each([
  ['is refused', undefined, undefined],
  ['names no class that exists', {}, undefined],
  ['is never provisioned', {}, { volumeBindingMode: 'Immediate' }],
])('backs up without a cache claim that %s, and says so', async (_, claim, storageClass) => {
  const { world, pod } = await pending(claim, storageClass);
  expect(isStopped(world)).toBe(true);
  world.api.remove(pod);
  const conditions = [{ type: 'Failed', status: 'True', lastTransitionTime: timestamp(world.now) }];
  world.edit('Job', 'first', { status: { conditions } });
  await world.after(5);
  expect(cacheOf(world).emptyDir).toEqual({});
  expect(world.order('first').repository.cache.capacityBytes).toBeUndefined();
  await world.finish();
  expect([world.state(), world.status().pass]).toEqual(['Succeeded/SnapshotCreated', undefined]);
  expect(world.events().filter((reason) => reason === 'CacheUnavailable')).toHaveLength(1);
});

it.each([
  ['is bound', { status: { phase: 'Bound' } }, undefined],
  ['only waits for its pod to get a node', {}, { volumeBindingMode: 'WaitForFirstConsumer' }],
])('does not blame a cache claim that %s', async (_, claim, storageClass) => {
  expect(isStopped((await pending(claim, storageClass)).world)).toBe(false);
});

it('creates the Job although its persistent claim is refused', async () => {
  const world = new BackupWorld({ mover: { cache: { capacity: '1Gi', mode: 'Persistent' } } });
  const create = world.api.create.bind(world.api);
  world.api.create = (made) =>
    made.kind === 'PersistentVolumeClaim' ? Promise.reject(new ApiError(403, 'exceeded quota')) : create(made);
  await world.pass();
  world.startPod('first', { phase: 'Pending' });
  await world.after(121);
  expect(isStopped(world)).toBe(true);
});
