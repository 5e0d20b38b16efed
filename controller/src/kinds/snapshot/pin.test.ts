import { expect, it } from 'vitest';
import { BackupWorld, created, failure, IDENTITY } from './testing/backup.ts';

async function setPin(world, pin) {
  world.edit('Snapshot', 'first', { spec: { pin } });
  await world.pass();
}

async function pinning() {
  const world = new BackupWorld();
  await world.pass();
  await world.finish();
  world.remove('SnapshotPolicy', 'app');
  await setPin(world, true);
  return world;
}

const endPin = async (world, result) => {
  await world.finishJob('first-pin', result);
  await world.pass();
};

it('pins a new backup as it is written, with no second Job', async () => {
  const world = new BackupWorld({}, { pin: true });
  await world.pass();
  expect(world.order('first').pin).toBe(true);
  await world.finish(created({ pinned: true }));
  expect([world.status().pinned, world.names('Job')]).toEqual([true, ['first']]);
});

it('pins without the policy, records the new id, and stays Ready for the new generation', async () => {
  const world = await pinning();
  const locator = { id: 'k1', identity: IDENTITY, startTime: '2026-03-02T10:00:01.123456789Z' };
  expect(world.order('first-pin')).toMatchObject({ pin: true, snapshot: locator });
  expect(world.has('Pinned')).toBe('Unknown/PinJobRunning');
  await endPin(world, created({ id: 'k2', pinned: true }));
  const { generation } = world.get('Snapshot', 'first').metadata;
  expect(world.status()).toMatchObject({
    pinned: true,
    snapshot: { kopiaSnapshotID: 'k2' },
    observedGeneration: generation,
  });
  expect(world.get('Job', 'first-pin').spec.ttlSecondsAfterFinished).toBe(3600);
  expect(await world.plan()).toEqual([]);
});

it('records what the Job did when the spec has changed back, and then unpins', async () => {
  const world = await pinning();
  await setPin(world, false);
  await endPin(world, created({ id: 'k2', pinned: true }));
  expect(world.order('first-pin')).toMatchObject({ pin: false, snapshot: { id: 'k2' } });
  await endPin(world, created({ id: 'k3' }));
  expect(world.status()).toMatchObject({ pinned: false, snapshot: { kopiaSnapshotID: 'k3' } });
});

it('asks kopia again if a Job vanished unread, although spec and status agree', async () => {
  const world = await pinning();
  world.remove('Job', 'first-pin');
  await setPin(world, false);
  expect(world.order('first-pin').pin).toBe(false);
});

it('tries a failed pin again later, and the backup stays a success', async () => {
  const world = await pinning();
  await endPin(world, failure());
  await world.after(899);
  expect([world.has('Pinned'), world.state()]).toEqual(['False/PinJobFailed', 'Succeeded/SnapshotCreated']);
  await world.after(2);
  expect(world.has('Pinned')).toBe('Unknown/PinJobRunning');
});

it('repeats a Job whose result is lost only twice, and then pauses as after a failure', async () => {
  const world = await pinning();
  const states = [];
  for (let round = 0; round < 3; round++) {
    await world.finishJob('first-pin', undefined, { complete: true });
    await world.pass();
    states.push(world.has('Pinned'));
  }
  expect(states).toEqual(['Unknown/PinJobRunning', 'Unknown/PinJobRunning', 'False/PinResultLost']);
  // kopia may hold the pin, so asking for none needs a Job too.
  await setPin(world, false);
  await world.after(899);
  expect(world.has('Pinned')).toBe('False/PinResultLost');
  await world.after(2);
  expect([world.has('Pinned'), world.order('first-pin').pin]).toEqual(['Unknown/PinJobRunning', false]);
});

it('hands a deleted Snapshot to the finalizer only with its new id', async () => {
  const world = await pinning();
  world.remove('Snapshot', 'first');
  await world.pass();
  expect(world.status().phase).toBe('Succeeded');
  await endPin(world, created({ id: 'k2', pinned: true }));
  expect(world.status()).toMatchObject({ phase: 'Deleting', snapshot: { kopiaSnapshotID: 'k2' } });
});
