import { cap, capJob } from '@kopiur/shared/hash';
import { expect, it } from 'vitest';
import { BackupWorld, snapshot } from '../../kinds/snapshot/testing/backup.ts';

const LONG = 'a'.repeat(60);

/** A backup of a long name is running, under the name that is given. */
async function runningAs(name) {
  const world = new BackupWorld();
  world.remove('Snapshot', 'first');
  world.add(snapshot(LONG));
  await world.pass();
  const job = world.get('Job', capJob(LONG));
  world.api.remove(job);
  world.add({ ...job, metadata: { ...job.metadata, name } });
  return world;
}

it('shortens a name of over 57 characters to its first 40 and a hash', () => {
  expect([capJob(LONG.slice(3)), capJob(LONG.slice(2))]).toEqual([
    LONG.slice(3),
    expect.stringMatching(/^a{40}-[0-9a-f]{16}$/),
  ]);
});

it.each([
  ['the former name', cap(LONG), null],
  ['the name on record', 'shortened-otherwise', { name: 'shortened-otherwise' }],
])('follows a Job under %s, and starts no second', async (_, name, job) => {
  const world = await runningAs(name);
  world.edit('Snapshot', LONG, { status: { job } });
  await world.pass();
  await world.finish(undefined, name);
  expect([world.names('Job'), world.status(LONG).phase]).toEqual([[name], 'Succeeded']);
});

it('waits for the pod of a deleted Job of the former name', async () => {
  const world = await runningAs(LONG);
  const pod = world.startPod(LONG, { phase: 'Running' });
  world.remove('Job', LONG);
  await world.pass();
  expect(world.names('Job')).toEqual([]);
  world.api.remove(pod);
  await world.pass();
  expect(world.names('Job')).toEqual([capJob(LONG)]);
});
