// Maintenance has two tiers and manual runs, so these also cover the mechanism in recurring/.
import { annotations, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { failed, finishRun, HOUR, requestRun, running } from '../../flows/recur/testing/runs.ts';
import { ApiError } from '../../kube/api.ts';
import { object, readyRepository, repositorySecret } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planMaintenance } from './plan.ts';

const schedule = { quick: { cron: '0 */6 * * *' }, full: { cron: '0 3 * * *' } };
const ranAt = (time) => ({ status: { quick: { lastRunAt: time }, full: { lastRunAt: time } } });
const fresh = ranAt('2026-03-02T09:00:00Z');

function maintenance(spec = {}, rest = {}, name = 'care') {
  const ownership = { owner: 'kopiur/east/shop/main', ownerAliases: ['kopiur/shop/main'] };
  return object('Maintenance', name, { repository: { name: 'main' }, schedule, ownership, ...spec }, rest);
}

function worldWith(...objects) {
  const world = new World([planMaintenance]);
  world.add(readyRepository(), repositorySecret(), ...objects);
  return world;
}

const statusOf = (world) => world.get('Maintenance', 'care').status;
const condition = (world, type) => world.condition('Maintenance', 'care', type);
const request = (world, time, mode) => requestRun(world, 'Maintenance', 'care', time, mode);

describe('the schedule', () => {
  it('runs a new object in full at once, which moves both clocks', async () => {
    const world = worldWith(maintenance());
    const { name, order, job } = await finishRun(world, { ok: true, reclaimedBytes: 42, indexBlobCount: 7 });
    expect(name).toMatch(/^care-f-\d{10}$/);
    expect(job.metadata.labels).toMatchObject({ [labels.appComponent]: 'maintenance', [labels.maintenance]: 'care' });
    expect(order).toMatchObject({
      owner: 'kopiur@kopiur.east.shop.main',
      aliases: ['kopiur@kopiur-shop-main'],
      force: false,
    });
    expect(statusOf(world)).toMatchObject({
      quick: { lastRunAt: '2026-03-02T10:00:00Z', nextScheduledAt: '2026-03-02T12:00:00Z' },
      full: { lastContentReclaimedBytes: 42, nextScheduledAt: '2026-03-03T03:00:00Z' },
      ownership: { owner: 'kopiur/east/shop/main' },
      observedIndexBlobs: { count: 7 },
    });
    expect([condition(world), condition(world, 'LeaseOwned')]).toEqual(['True/Reconciled', 'True/LeaseClaimed']);
    expect(world.get('Job', name).spec.ttlSecondsAfterFinished).toBe(3600);
    expect(running(world)).toEqual([]);
  });

  it('makes no request of its own and no write while nothing is due', async () => {
    const world = worldWith(maintenance({}, fresh));
    await world.pass();
    world.advance(HOUR);
    world.api.requests = [];
    expect(await world.plan()).toEqual([]);
    expect(world.api.requests.filter((each) => /Secret|Pod/.test(each))).toEqual([]);
  });

  it('catches up once after downtime, and then goes on with quick', async () => {
    const world = worldWith(maintenance({}, ranAt('2026-02-01T00:00:00Z')));
    expect((await finishRun(world)).order.mode).toBe('full');
    expect(running(world)).toEqual([]);
    world.advance(2 * HOUR);
    expect((await finishRun(world)).name).toBe('care-q-1772452800');
  });

  it("takes the cron's zone, then the schedule's, then the repository's", async () => {
    const own = { quick: { cron: '0 20 * * *', timezone: 'Asia/Tokyo' }, full: { cron: '0 20 * * *' } };
    const world = worldWith(
      readyRepository({ scheduleDefaults: { timezone: 'Europe/Oslo' } }),
      maintenance({ schedule: own }, fresh),
    );
    const next = () => [statusOf(world).quick.nextScheduledAt, statusOf(world).full.nextScheduledAt];
    await world.pass();
    expect(next()).toEqual(['2026-03-02T11:00:00Z', '2026-03-02T19:00:00Z']);
    world.edit('Maintenance', 'care', { spec: { schedule: { timezone: 'UTC' } } });
    await world.pass();
    expect(next()).toEqual(['2026-03-02T11:00:00Z', '2026-03-02T20:00:00Z']);
  });

  it('retries a failed slot after an hour, asks for a probe, and lets quick run meanwhile', async () => {
    const world = worldWith(maintenance());
    const { name } = await finishRun(world, failed());
    expect(world.get('Repository', 'main').metadata.annotations).toHaveProperty([annotations.reverifyRequestedAt]);
    expect((await finishRun(world)).order.mode).toBe('quick');
    expect([condition(world, 'Stalled'), condition(world, 'LeaseOwned')]).toEqual([
      'True/MaintenanceFailed',
      'False/MaintenanceFailed',
    ]);
    expect(statusOf(world).full).toMatchObject({ consecutiveFailures: 1 });
    world.advance(HOUR - 1);
    await world.pass();
    expect(running(world)).toEqual([]);
    world.advance(1);
    expect((await finishRun(world)).name).toBe(name);
    expect(condition(world)).toBe('True/Reconciled');
    expect(world.events()).toEqual(['MaintenanceFailed']);
  });

  it('does not count a success whose result is gone, and does not repeat it back to back', async () => {
    const world = worldWith(maintenance());
    await world.pass();
    const [name] = running(world);
    await world.finishJob(name, undefined, { complete: true });
    await world.pass();
    expect([statusOf(world).full.lastRunAt, world.events()]).toEqual([undefined, ['MoverResultLost']]);
    expect((await finishRun(world)).order.mode).toBe('quick');
    world.advance(1.5 * HOUR);
    await world.pass();
    expect(running(world)).toEqual([name]);
  });

  it.each([1, 2, 3, 4, 5, 6, 7])('runs a request once if write %i fails', async (doomed) => {
    const world = worldWith(maintenance({}, fresh));
    let writes = 0;
    world.api.intercept = (verb, { kind }) => {
      if (/create|patch/.test(verb) && kind !== 'Lease' && ++writes === doomed) throw new ApiError(500, 'lost');
    };
    request(world, '2026-03-02T10:00:00Z');
    let runs = 0;
    for (let pass = 0; pass < 5; pass += 1) {
      await world.pass({ faults: true });
      for (const name of running(world)) runs += await world.finishJob(name, { ok: true }).then(() => 1);
    }
    expect(runs).toBe(1);
    expect(statusOf(world).manualRun.phase).toBe('Succeeded');
    expect(world.all('Job').map(({ spec }) => spec.ttlSecondsAfterFinished)).toEqual([3600]);
  });
});

describe('a manual run', () => {
  it('goes before a due slot, is answered once, and a new request clears the old end', async () => {
    const world = worldWith(maintenance({}, ranAt('2026-03-02T04:00:00Z')));
    request(world, '2026-03-02T10:00:00+00:00', 'full');
    expect((await finishRun(world)).name).toBe('care-mf-1772445600');
    const answer = { requestedAt: '2026-03-02T10:00:00+00:00', mode: 'full', phase: 'Succeeded' };
    expect(statusOf(world).manualRun).toEqual({ ...answer, completedAt: '2026-03-02T10:00:00Z' });
    expect(running(world)).toEqual([]);
    request(world, '2026-03-02T10:05:00Z');
    await world.pass();
    expect(statusOf(world).manualRun).toEqual({ requestedAt: '2026-03-02T10:05:00Z', mode: 'quick', phase: 'Running' });
  });

  it('is not repeated after a failure, or when its Job vanishes', async () => {
    const world = worldWith(maintenance({}, fresh));
    request(world, '2026-03-02T10:00:00Z');
    await finishRun(world, failed());
    expect(statusOf(world).manualRun.phase).toBe('Failed');
    request(world, '2026-03-02T10:05:00Z');
    await world.pass();
    world.remove('Job', running(world)[0]);
    world.advance(1.5 * HOUR);
    await world.pass();
    expect([statusOf(world).manualRun.phase, condition(world)]).toEqual(['Failed', 'False/ManualRunOutcomeLost']);
    expect(running(world)).toEqual([]);
  });

  it.each([['now'], ['2026-03-02T10:00:00Z', 'Full']])(
    'is refused for %s %s, and the schedule goes on',
    async (time, mode) => {
      const world = worldWith(maintenance());
      request(world, time, mode);
      expect((await finishRun(world)).name).toMatch(/^care-f-/);
      expect(condition(world)).toBe('False/InvalidRunRequest');
    },
  );
});

describe('the lease', () => {
  it.each([
    ['Never', 'LeaseHeldByOther'],
    ['PromptCondition', 'LeaseTakeoverPrompt'],
  ])('under %s is yielded, which uses up the slot and stalls until Force takes it', async (takeoverPolicy, reason) => {
    const world = worldWith(maintenance({ ownership: { owner: 'east', takeoverPolicy } }));
    await finishRun(world, { ok: true, yieldedTo: 'kopiur@west' });
    world.advance(1.5 * HOUR);
    await world.pass();
    expect(running(world)).toEqual([]);
    expect([condition(world, 'Stalled'), condition(world, 'LeaseOwned')]).toEqual([
      'True/MaintenanceYielding',
      `False/${reason}`,
    ]);
    expect(statusOf(world).ownership).toEqual({ owner: 'kopiur@west' });
    expect(statusOf(world).full.lastRunAt).toBeUndefined();

    world.edit('Maintenance', 'care', { spec: { ownership: { takeoverPolicy: 'Force' } } });
    expect((await finishRun(world)).order).toMatchObject({ force: true, mode: 'full' });
    expect([condition(world), condition(world, 'LeaseOwned')]).toEqual(['True/Reconciled', 'True/LeaseClaimed']);
  });
});

describe('one repository', () => {
  it('has one run at a time, even through two repository objects', async () => {
    const twin = readyRepository({}, { metadata: { name: 'twin' } });
    const world = worldWith(twin, maintenance(), maintenance({ repository: { name: 'twin' } }, {}, 'second'));
    const names = [(await finishRun(world)).name, (await finishRun(world)).name];
    expect(names.map((name) => name.split('-')[0]).sort()).toEqual(['care', 'second']);
  });

  it('waits for the pod of a Job that was deleted', async () => {
    const world = worldWith(maintenance({}, {}, 'first'));
    await world.pass();
    const [name] = running(world);
    const pod = world.startPod(name, { phase: 'Running' });
    world.remove('Maintenance', 'first');
    world.remove('Job', name);
    world.add(maintenance());
    await world.pass();
    expect([running(world), condition(world)]).toEqual([[], 'False/WaitingForOtherMaintenance']);
    world.remove('Pod', pod.metadata.name);
    await world.pass();
    expect(running(world)).toHaveLength(1);
  });

  it.each([
    ['f'.repeat(64), 1],
    ['another', 2],
  ])("beside the Rust operator's Job on repository %s has %i running", async (uniqueId, count) => {
    const other = readyRepository({ suspend: true }, { metadata: { name: 'other' }, status: { uniqueId } });
    const own = { [labels.managedBy]: 'kopiur', [labels.maintenance]: 'theirs' };
    const job = object('Job', 'theirs-f-1', { template: {} }, { metadata: { labels: own } });
    const world = worldWith(other, job, maintenance({ repository: { name: 'other' } }, {}, 'theirs'), maintenance());
    await world.pass();
    expect(running(world)).toHaveLength(count);
  });

  it('waits for a Job that the Rust operator started', async () => {
    const world = worldWith(maintenance());
    const { uid } = world.get('Maintenance', 'care').metadata;
    const own = { [labels.managedBy]: 'kopiur', [labels.appComponent]: 'maintenance' };
    world.add(object('Job', 'care-f-1', { template: {} }, { metadata: { labels: own, ownerReferences: [{ uid }] } }));
    await world.pass();
    expect([running(world), condition(world)]).toEqual([['care-f-1'], 'False/MoverJobRunning']);
  });
});

describe('the repository', () => {
  const degraded = (reason) => ({
    phase: 'Degraded',
    uniqueId: 'f',
    conditions: [{ type: 'BackendReachable', status: 'False', reason, message: '', lastTransitionTime: '' }],
  });

  it.each([
    ['slow', {}, degraded('ProbeDeadlineExceeded'), 'MoverJobRunning'],
    ['unreachable', {}, degraded('BackendUnreachable'), 'WaitingForRepository'],
    ['vanished', {}, degraded('RepositoryVanished'), 'WaitingForRepository'],
    ['failed', {}, { phase: 'Failed', uniqueId: 'f' }, 'WaitingForRepository'],
    ['new', {}, { phase: 'Initializing' }, 'WaitingForRepository'],
    ['suspended', { suspend: true }, { phase: 'Ready', uniqueId: 'f' }, 'RepositorySuspended'],
    ['read-only', { mode: 'ReadOnly' }, { phase: 'Ready', uniqueId: 'f' }, 'RepositoryReadOnly'],
    [
      'elevated',
      { moverDefaults: { securityContext: { runAsUser: 0 } } },
      { phase: 'Ready', uniqueId: 'f' },
      'PrivilegedMoverNotPermitted',
    ],
  ])('when %s', async (_, spec, status, reason) => {
    const world = worldWith(readyRepository(spec, { status }), maintenance());
    await world.pass();
    expect(condition(world)).toBe(`False/${reason}`);
    expect(running(world)).toHaveLength(reason === 'MoverJobRunning' ? 1 : 0);
  });
});

it.each([
  ['47h', { cron: '0 * * * *' }, 'False/LockPeriodTooShort'],
  ['48h', { cron: '0 3 * * *' }, undefined],
  ['48h', { cron: '0 3 * * *', jitter: '1h' }, 'False/LockPeriodTooShort'],
  ['72h', { cron: '0 3 * * 1-5' }, 'False/LockPeriodTooShort'],
  ['96h', { cron: '0 3 * * 1-5' }, undefined],
])('says whether locks of %s can run out under %j', async (period, full, said) => {
  const world = worldWith(maintenance({ schedule: { ...schedule, full } }, fresh));
  const blobRetention = { enabled: true, mode: 'COMPLIANCE', period };
  world.edit('Repository', 'main', { status: { parameters: { blobRetention } } });
  await world.pass();
  expect(condition(world, 'LocksRenewed')).toBe(said);
});
