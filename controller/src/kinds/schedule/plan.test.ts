import { annotations, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../../kube/api.ts';
import { backup } from '../../testing/history.ts';
import { boundClaim, object, policy, readyRepository } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planSchedules } from './plan.ts';

const HOUR = 3600;

/** It is 10:00, and the schedule `hourly` first fires at 11:00. */
class ScheduleWorld extends World {
  static async start(schedule = {}, { spec, status, objects = [readyRepository(), policy()] } = {}) {
    const world = new ScheduleWorld([planSchedules]);
    world.add(
      object(
        'SnapshotSchedule',
        'hourly',
        { policyRef: { name: 'app' }, schedule: { cron: '0 * * * *', ...schedule }, ...spec },
        { status },
      ),
      ...objects,
    );
    await world.pass();
    return world;
  }

  /** The times in the names of the children. */
  async after(seconds) {
    this.advance(seconds);
    await this.pass();
    return this.children().map(({ metadata }) => /\d{8}(\d{4})\d\d/.exec(metadata.name)[1]);
  }

  children() {
    return this.all('Snapshot').filter(({ metadata }) => metadata.ownerReferences && !metadata.deletionTimestamp);
  }

  endRuns(status = { phase: 'Succeeded' }) {
    for (const child of this.children())
      if (!child.status || child.status.phase === 'Pending') this.api.edit(child, { status });
  }

  get status() {
    return this.get('SnapshotSchedule', 'hourly').status;
  }

  has(type = 'Ready') {
    return this.condition('SnapshotSchedule', 'hourly', type);
  }
}

const pendingFor = (type, reason) => ({
  phase: 'Pending',
  conditions: [{ type, status: 'False', reason, message: '', lastTransitionTime: '2026-03-02T11:00:00Z' }],
});

describe('a slot', () => {
  it("fires once, with the policy's deletion default and the schedule as owner", async () => {
    const world = await ScheduleWorld.start(
      {},
      { objects: [readyRepository(), policy({ defaultDeletionPolicy: 'Retain' })] },
    );
    expect(await world.after(HOUR - 1)).toEqual([]);
    expect(await world.after(1)).toEqual(['1100']);
    expect(world.children()[0]).toMatchObject({
      metadata: {
        name: 'hourly-20260302110000',
        labels: { [labels.origin]: 'scheduled', [labels.schedule]: 'hourly', [labels.config]: 'app' },
      },
      spec: { deletionPolicy: 'Retain', onScheduleDelete: 'Retain' },
    });
    expect(world.status).toMatchObject({
      lastSchedule: { at: '2026-03-02T11:00:00Z', snapshotRef: { name: 'hourly-20260302110000' } },
      nextSchedule: { at: '2026-03-02T12:00:00Z' },
    });
  });

  it.each(['Forbid', 'Replace'])(
    'gets no second Snapshot under %s when a pass died just after creating it',
    async (concurrencyPolicy) => {
      const world = await ScheduleWorld.start({ concurrencyPolicy });
      world.api.intercept = (verb) => {
        if (verb === 'status') throw new ApiError(0, 'killed');
      };
      world.advance(HOUR);
      await world.pass({ faults: true });
      world.api.intercept = () => {};
      expect(await world.after(60)).toEqual(['1100']);
      expect(world.status.nextSchedule.at).toBe('2026-03-02T12:00:00Z');
    },
  );

  it('is caught up exactly once after downtime', async () => {
    const world = await ScheduleWorld.start({ concurrencyPolicy: 'Allow' });
    expect(await world.after(6.5 * HOUR)).toEqual(['1100']);
    expect(await world.after(60)).toEqual(['1100']);
  });

  it('is not fired again by a clock that was set back', async () => {
    const world = await ScheduleWorld.start({ concurrencyPolicy: 'Allow' });
    await world.after(HOUR);
    world.api.edit(world.children()[0], { metadata: { finalizers: null } });
    world.remove('Snapshot', 'hourly-20260302110000');
    world.edit('SnapshotSchedule', 'hourly', { spec: { schedule: { timezone: 'Europe/Oslo' } } });
    await world.after(-600);
    expect(await world.after(600)).toEqual([]);
  });

  it.each([
    [10, 59, ['1100']],
    [10, 71, []],
    [600, 601, []],
  ])(
    'with a deadline of %i s, seen %i s late, fires %j and moves on',
    async (startingDeadlineSeconds, late, expected) => {
      const world = await ScheduleWorld.start({ startingDeadlineSeconds });
      expect(await world.after(HOUR + late)).toEqual(expected);
      expect([world.status.nextSchedule.at, world.events()]).toEqual([
        '2026-03-02T12:00:00Z',
        expected.length ? [] : ['MissedSchedule'],
      ]);
    },
  );

  it('waits for its policy, even under runOnCreate', async () => {
    const world = await ScheduleWorld.start(
      { runOnCreate: true, startingDeadlineSeconds: 5 },
      { objects: [readyRepository()] },
    );
    expect([await world.after(600), world.has()]).toEqual([[], 'False/MissingDependency']);
    world.add(policy());
    expect(await world.after(1)).toEqual(['1000']);
  });

  it('is passed over for a suspended policy, and kept for a suspended schedule', async () => {
    const world = await ScheduleWorld.start({}, { objects: [readyRepository(), policy({ suspend: true })] });
    expect(await world.after(HOUR)).toEqual([]);
    world.add(policy());
    world.edit('SnapshotSchedule', 'hourly', { spec: { schedule: { suspend: true } } });
    expect([await world.after(3 * HOUR), world.has()]).toEqual([[], 'True/Suspended']);
    world.edit('SnapshotSchedule', 'hourly', { spec: { schedule: { suspend: false } } });
    expect(await world.after(1)).toEqual(['1200']);
  });

  it('runs every policy of a selector, and says so when one backs up nothing', async () => {
    const policies = [
      policy(),
      policy(
        { sources: [{ pvcSelector: { labelSelector: { matchLabels: { a: 'b' } } } }] },
        { metadata: { name: 'many' } },
      ),
    ];
    const world = await ScheduleWorld.start(
      {},
      { spec: { policyRef: undefined, policySelector: {} }, objects: [readyRepository(), ...policies] },
    );
    await world.after(HOUR);
    expect([world.children().map(({ metadata }) => metadata.name), world.has('Stalled')]).toEqual([
      ['hourly-app-20260302110000'],
      'True/NoClaimMatched',
    ]);
    world.endRuns();
    world.add(boundClaim('data', {}, { metadata: { labels: { a: 'b' } } }));
    expect([await world.after(HOUR), world.has()]).toEqual([['1100', '1200', '1200'], 'True/Scheduled']);
  });
});

describe('the pin', () => {
  const oslo = readyRepository({ scheduleDefaults: { timezone: 'Europe/Oslo' } });
  const daily = { cron: '0 12 * * *' };

  it("follows the repository's zone, stays while the repository is gone, and moves with an edit", async () => {
    const world = await ScheduleWorld.start(daily, { objects: [oslo, policy()] });
    world.remove('Repository', 'main');
    await world.pass();
    expect(world.status.nextSchedule.at).toBe('2026-03-02T11:00:00Z');
    world.edit('SnapshotSchedule', 'hourly', { spec: { schedule: { cron: '0 13 * * *' } } });
    expect([await world.after(HOUR), world.status.nextSchedule.at]).toEqual([[], '2026-03-02T12:00:00Z']);
  });

  it("uses the schedule's own zone before the policy exists", async () => {
    const world = await ScheduleWorld.start({ ...daily, timezone: 'Asia/Tokyo' }, { objects: [] });
    expect(world.status.nextSchedule.at).toBe('2026-03-03T03:00:00Z');
  });

  it('falls back to UTC when the repositories disagree', async () => {
    const objects = [
      oslo,
      readyRepository({}, { metadata: { name: 'far' } }),
      policy({ repositories: [{ name: 'main' }, { name: 'far' }] }),
    ];
    const world = await ScheduleWorld.start(daily, { objects });
    expect([world.status.nextSchedule.timezone, world.has('TimezoneDefaultAmbiguous')]).toEqual([
      'UTC',
      'True/RepositoryDefaultsDisagree',
    ]);
  });

  it('of the Rust operator is honoured, with its jitter compared by value', async () => {
    const status = { nextSchedule: { scheduledAt: '2026-03-02T09:07:00Z', timezone: 'UTC', jitter: '600s' } };
    expect(await (await ScheduleWorld.start({ jitter: '10m' }, { status })).after(0)).toEqual(['0907']);
  });
});

describe('while a run is still going', () => {
  it('Forbid keeps one active, and catches up once', async () => {
    const world = await ScheduleWorld.start();
    await world.after(HOUR);
    expect(await world.after(3.5 * HOUR)).toEqual(['1100']);
    world.endRuns();
    expect(await world.after(60)).toEqual(['1100', '1200']);
    world.endRuns();
    expect(await world.after(60)).toEqual(['1100', '1200']);
  });

  it.each([
    ['an outage', 'RepositoryNotReady', {}],
    ['a suspension', 'RepositorySuspended', {}],
    ['a first connect that failed', 'RepositoryNotReady', { status: { phase: 'Failed' } }],
  ])('Forbid runs once after %s, and goes on backing up to the other repository', async (_, reason, far) => {
    const objects = [
      readyRepository(),
      readyRepository({}, { metadata: { name: 'far' }, ...far }),
      policy({ repositories: [{ name: 'main' }, { name: 'far' }] }),
    ];
    const world = await ScheduleWorld.start({}, { objects });
    for (let hour = 0; hour < 6; hour += 1) {
      await world.after(HOUR);
      for (const child of world.children()) {
        world.api.edit(child, {
          status: child.spec.repository.name === 'far' ? pendingFor('Ready', reason) : { phase: 'Succeeded' },
        });
      }
    }
    world.endRuns();
    await world.after(60);
    expect(
      world
        .children()
        .map(({ spec }) => spec.repository.name)
        .sort(),
    ).toEqual(['far', ...Array(6).fill('main')]);
  });

  it('Replace cancels it, unless it is only queued', async () => {
    const world = await ScheduleWorld.start({ concurrencyPolicy: 'Replace' });
    await world.after(HOUR);
    expect(await world.after(HOUR)).toEqual(['1200']);
    expect(world.get('Snapshot', 'hourly-20260302110000').metadata.annotations).toEqual({
      [annotations.prunedBy]: 'replaced-run',
    });
    world.endRuns(pendingFor('RepositorySlotAvailable', 'WaitingForSlot'));
    expect([await world.after(HOUR), world.has('ReplacementHeld')]).toEqual([
      ['1200'],
      'True/WaitingForRepositorySlot',
    ]);
  });

  it('Replace spares a run that finishes at that moment', async () => {
    const world = await ScheduleWorld.start({ concurrencyPolicy: 'Replace' });
    await world.after(HOUR);
    world.api.intercept = (verb, { kind }) => verb === 'patch' && kind === 'Snapshot' && world.endRuns();
    expect(await world.after(HOUR)).toEqual(['1100', '1200']);
  });

  it('a phase from a newer release blocks the schedule, and so does a manual run of the policy', async () => {
    const world = await ScheduleWorld.start();
    await world.after(HOUR);
    world.endRuns({ phase: 'Hibernating' });
    expect([await world.after(HOUR), world.has('ScheduleRunnable')]).toEqual([
      ['1100'],
      'False/BlockedOnUnreadableRun',
    ]);
    world.api.edit(world.children()[0], { status: { phase: 'Succeeded' } });
    world.add(backup('manual', undefined, { status: { phase: 'Running' } }));
    expect([await world.after(60), world.has('HeldByOtherRun')]).toEqual([['1100'], 'True/OtherRunActive']);
  });
});

it('keeps the newest failures, and every failure that holds a backup', async () => {
  const world = await ScheduleWorld.start({}, { spec: { failedJobsHistoryLimit: 1 } });
  await world.after(HOUR);
  world.endRuns({ phase: 'Failed', snapshot: backup('a').status.snapshot });
  for (let hour = 0; hour < 3; hour += 1) {
    await world.after(HOUR);
    world.endRuns({ phase: 'Failed' });
  }
  expect(await world.after(60)).toEqual(['1100', '1400']);
  expect(world.status.consecutiveFailures).toBeGreaterThan(0);
  await world.after(HOUR);
  world.endRuns({ phase: 'Unchanged' });
  await world.after(60);
  expect(world.status.consecutiveFailures).toBe(0);
});

it('passes an edit of onScheduleDelete on to its children', async () => {
  const world = await ScheduleWorld.start();
  await world.after(HOUR);
  world.edit('SnapshotSchedule', 'hourly', { spec: { deletion: { onScheduleDelete: 'Delete' } } });
  await world.pass();
  expect(world.children()[0].spec.onScheduleDelete).toBe('Delete');
});

describe('a backup that an outage failed', () => {
  const time = (world) => new Date(world.now).toISOString();
  const names = (world) => world.children().map(({ metadata }) => metadata.name.replace('hourly-20260302', ''));

  function fail(world, failure = { kopiaErrorClass: 'RepositoryUnavailable' }) {
    world.advance(10);
    world.endRuns({
      phase: 'Failed',
      failure: { message: '503', retryRecommended: true, ...failure },
      timing: { endTime: time(world) },
      resolved: { repository: { kind: 'Repository', name: 'main', namespace: 'shop' } },
    });
  }

  async function heal(world, seconds = 300) {
    world.advance(1);
    world.edit('Repository', 'main', { status: { health: { lastHealthyAt: time(world) } } });
    await world.after(seconds);
  }

  async function failed(failure, schedule) {
    const world = await ScheduleWorld.start(schedule, { spec: { failedJobsHistoryLimit: 9 } });
    await world.after(HOUR);
    fail(world, failure);
    return world;
  }

  it.each([undefined, { kopiaErrorClass: 'NotFound', op: 'repository connect' }])(
    'is taken again once the repository is back, and only once (%j)',
    async (failure) => {
      const world = await failed(failure);
      expect(await world.after(600)).toHaveLength(1);
      await heal(world);
      expect(names(world)).toEqual(['110000', '110000-retry']);
      world.endRuns();
      await heal(world);
      expect([names(world).length, world.status.nextSchedule.at]).toEqual([2, '2026-03-02T12:00:00Z']);
    },
  );

  it('has its history read in each pass only until it has been taken again', async () => {
    const world = await failed();
    await world.after(60);
    expect((await world.pass()).history).toEqual([{ namespace: 'shop' }]);
    await heal(world);
    world.endRuns();
    await world.after(1);
    await world.after(1);
    expect((await world.pass()).history).toEqual([]);
  });

  it('is given up after three more, until the next slot', async () => {
    const world = await failed();
    await heal(world, 30);
    expect(names(world)).toHaveLength(1);
    for (let turn = 0; turn < 5; turn++) {
      await heal(world);
      fail(world);
    }
    expect(names(world)).toHaveLength(4);
    await world.after(HOUR / 2 + 300);
    fail(world);
    await heal(world);
    expect(names(world).slice(4)).toEqual(['120000', expect.stringMatching(/^12.*-retry$/)]);
  });

  it.each([
    ['for another failure', { kopiaErrorClass: 'PermissionDenied' }, {}],
    ['past the starting deadline', undefined, { startingDeadlineSeconds: 120 }],
  ])('is not repeated %s', async (_, failure, schedule) => {
    const world = await failed(failure, schedule);
    await heal(world);
    expect(names(world)).toEqual(['110000']);
  });
});

describe('one policy of a schedule', () => {
  const start = (schedule, other = policy({}, { metadata: { name: 'asleep' } }), more = []) =>
    ScheduleWorld.start(schedule, {
      spec: { policyRef: undefined, policySelector: {} },
      objects: [readyRepository(), policy(), other, ...more],
    });
  const made = (world, name) =>
    world.children().flatMap(({ metadata, spec }) => (spec.policyRef.name === name ? metadata.name.slice(-6, -2) : []));

  /** Three slots, in which the runs that `waits` picks never end. */
  async function threeSlots(world, waits = ({ policyRef }) => policyRef.name === 'asleep') {
    for (let hour = 0; hour < 3; hour += 1) {
      await world.after(HOUR);
      for (const child of world.children())
        world.api.edit(child, {
          status: waits(child.spec) ? pendingFor('Ready', 'MissingDependency') : { phase: 'Succeeded' },
        });
    }
  }

  it('that waits holds up no other, says so, and catches up once', async () => {
    const world = await start();
    await threeSlots(world);
    expect([made(world, 'app'), made(world, 'asleep'), world.has()]).toEqual([
      ['1100', '1200', '1300'],
      ['1100'],
      'False/WaitingForActiveRun',
    ]);
    world.endRuns();
    await world.after(60);
    world.endRuns();
    await world.after(60);
    expect([made(world, 'app').length, made(world, 'asleep'), world.has()]).toEqual([
      3,
      ['1100', '1300'],
      'True/Scheduled',
    ]);
  });

  it('does not catch up past the starting deadline', async () => {
    const world = await start({ startingDeadlineSeconds: 300 });
    await threeSlots(world);
    world.endRuns();
    await world.after(301);
    expect([made(world, 'asleep'), world.events()]).toEqual([['1100'], ['MissedSchedule']]);
  });

  it.each([
    ['cannot be read', policy({ sources: 7 }, { metadata: { name: 'asleep' } })],
    ['has a name that is no label', policy({}, { metadata: { name: 'a'.repeat(64) } })],
  ])('that %s holds up no other', async (_, other) => {
    const world = await start({}, other);
    await threeSlots(world);
    expect([made(world, 'app'), world.children().length, world.has('Stalled').slice(0, 4)]).toEqual([
      ['1100', '1200', '1300'],
      3,
      'True',
    ]);
  });

  it('whose repository cannot be read holds up no other', async () => {
    const broken = readyRepository({ backend: 7 }, { metadata: { name: 'broken' } });
    const world = await start({}, policy({ repository: { name: 'broken' } }, { metadata: { name: 'asleep' } }), [
      broken,
    ]);
    await threeSlots(world);
    expect(made(world, 'app')).toHaveLength(3);
  });

  it('goes on with its other claims while one waits', async () => {
    const sources = ['a', 'b'].map((name) => ({ pvc: { name } }));
    const world = await ScheduleWorld.start({}, { objects: [readyRepository(), policy({ sources })] });
    await threeSlots(world, ({ source }) => source.target.pvc.name === 'a');
    expect(
      world
        .children()
        .map(({ spec }) => spec.source.target.pvc.name)
        .sort(),
    ).toEqual(['a', 'b', 'b', 'b']);
  });
});

it('warns once of a cron that never fires', async () => {
  const world = await ScheduleWorld.start({ cron: '0 0 31 2 *' });
  expect([await world.after(HOUR), world.has(), world.events()]).toEqual([[], 'True/NeverFires', ['NeverFires']]);
});
