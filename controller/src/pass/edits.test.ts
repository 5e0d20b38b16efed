// A health check waits for as long as status.observedGeneration is not the object's generation.
import { expect, it } from 'vitest';
import { RestoreWorld } from '../kinds/restore/testing/world.ts';
import { backup } from '../testing/history.ts';
import { policy } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { planUnreadable } from './faults.ts';

it('acknowledges the edit of a Restore that has ended, says that it does nothing, and runs nothing', async () => {
  const world = await RestoreWorld.start({ source: { snapshotRef: { name: 'a' } } }, [backup('a'), backup('b')]);
  await world.endRestores();
  await world.pass();
  expect(world.state).toBe('Completed/RestoreSucceeded');
  world.edit('Restore', 'back', { spec: { source: { snapshotRef: { name: 'b' } } } });
  await world.pass();
  await world.pass();
  expect(world.status).toMatchObject({ phase: 'Completed', observedGeneration: 2 });
  expect(world.all('Event').filter(({ reason }) => reason === 'EditIgnored')).toHaveLength(1);
  expect(world.open('restore')).toEqual([]);
});

it('gives its generation to the verdict on an object that cannot be read', async () => {
  const world = new World([planUnreadable]);
  world.add(policy({ sources: 'all' }, { status: { observedGeneration: -1 } }));
  await world.pass();
  expect(world.get('SnapshotPolicy', 'app').status.observedGeneration).toBe(1);
});
