import { describe, expect, it } from 'vitest';
import { BackupWorld, snapshot } from '../../kinds/snapshot/testing/backup.ts';
import { ApiError } from '../../kube/api.ts';
import { timestamp } from '../../pass/round.ts';
import { shareSlots } from './slots.ts';

/** `aX1` is a run in pool a, of tenant X. */
const runs = (...uids) => uids.map((uid) => ({ uid, pool: uid[0], tenant: uid[1] }));
const share = (active, queue, { pools = {}, cluster = 0, tenant = 0 }, lastStarts = {}) => [
  ...shareSlots(
    runs(...active),
    runs(...queue),
    { pools: new Map(Object.entries(pools)), cluster, tenant },
    new Map(Object.entries(lastStarts)),
  ),
];

describe('slots', () => {
  it("go in order, and a full repository does not hold up another's runs", () => {
    const queue = ['aX1', 'aX2', 'bX1', 'bX2', 'bX3'];
    expect(share([], queue, { pools: { a: 1 } })).toEqual(['aX1', 'bX1', 'bX2', 'bX3']);
    expect(share(['aX0'], queue, { pools: { a: 1 }, cluster: 3 })).toEqual(['bX1', 'bX2']);
  });

  it("go to one tenant's single run ahead of another's many", () => {
    const queue = [...Array.from({ length: 199 }, (_, index) => `aX${index}`), 'aY1'];
    expect(share([], queue, { pools: { a: 2 } })).toEqual(['aX0', 'aY1']);
    expect(share([], queue, { pools: { a: 1 } }, { X: '2026-03-02T10:00:00Z' })).toEqual(['aY1']);
  });

  it('are left over for others by a tenant that has reached its own cap', () => {
    expect(share(['aX1', 'bX2'], ['aX3', 'aY1'], { cluster: 4, tenant: 2 })).toEqual(['aY1']);
  });
});

describe('a run whose Job is refused', () => {
  function two() {
    const world = new BackupWorld({}, {}, { maxConcurrentJobs: 1 });
    world.add(snapshot('second'));
    return world;
  }

  it('gives its slot up, and takes its turn again once the quota allows', async () => {
    const world = two();
    world.api.intercept = (verb, { kind, name }) => {
      if (verb === 'create' && kind === 'Job' && name === 'first') throw new ApiError(403, 'exceeded quota');
    };
    await world.pass({ faults: true });
    expect(world.names('Job')).toEqual(['second']);
    world.api.intercept = () => {};
    await world.pass();
    expect([world.state(), world.names('Job')]).toEqual(['Pending/WaitingForSlot', ['second']]);
    await world.finish(undefined, 'second');
    expect(world.state()).toBe('Running/MoverJobRunning');
  });

  it('its pod keeps nobody waiting either, and says what it waits for', async () => {
    const world = two();
    await world.pass();
    world.edit('Job', 'first', { status: { startTime: timestamp(world.now) } });
    await world.after(20);
    expect(world.names('Job')).toEqual(['first']);
    await world.after(50);
    expect([world.names('Job'), world.message('MoverRunning')]).toEqual([
      ['first', 'second'],
      expect.stringContaining('quota'),
    ]);
  });
});
