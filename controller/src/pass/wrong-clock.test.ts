// One pass runs with a clock that is 30 days off, and the passes after it have the right time again.
import { X509Certificate } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { failed, finishRun, HOUR, running } from '../flows/recur/testing/runs.ts';
import { planWebhookCertificate } from '../kinds/certificate/plan.ts';
import { planMaintenance } from '../kinds/maintenance/plan.ts';
import { planRepositories } from '../kinds/repository/plan.ts';
import { planSchedules } from '../kinds/schedule/plan.ts';
import { publishing } from '../metrics/testing/published.ts';
import { answer, connected, connects, newRepository, refused } from '../testing/discovery.ts';
import { object, policy, readyRepository, repositorySecret } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { runPass } from './pass.ts';
import { timestamp } from './round.ts';

const MONTH = 30 * 24 * HOUR;

async function offBy(world, seconds, work = () => world.pass()) {
  world.advance(seconds);
  await work();
  world.advance(-seconds);
}

describe('a schedule', () => {
  async function hourly(status?) {
    const world = new World([planSchedules]);
    const spec = { policyRef: { name: 'app' }, schedule: { cron: '0 * * * *', concurrencyPolicy: 'Allow' } };
    world.add(readyRepository(), policy(), object('SnapshotSchedule', 'hourly', spec, { status }));
    await world.pass();
    return world;
  }

  /** How many Snapshots each of the next three hours brings. */
  async function nextHours(world) {
    await world.pass();
    const counts = [];
    for (let hour = 0; hour < 3; hour += 1) {
      const before = world.all('Snapshot').length;
      world.advance(HOUR);
      await world.pass();
      counts.push(world.all('Snapshot').length - before);
    }
    return counts;
  }

  it.each([MONTH, -MONTH])('takes a backup in every slot after a pass that was off by %i s', async (seconds) => {
    const world = await hourly();
    await offBy(world, seconds);
    expect(await nextHours(world)).toEqual([1, 1, 1]);
    expect(world.get('SnapshotSchedule', 'hourly').status.lastSchedule.at).toBe(timestamp(world.now));
  });

  it('says that it moved its slot', async () => {
    const world = await hourly();
    await offBy(world, MONTH);
    await world.pass();
    expect(world.events()).toEqual(['ScheduleRewound']);
  });

  it('neither floods the history nor uses up its slots while every other pass is ahead', async () => {
    const world = await hourly();
    for (let turn = 0; turn < 10; turn += 1) {
      await offBy(world, MONTH);
      await world.pass();
    }
    expect(world.all('Snapshot')).toHaveLength(2);
    expect((await nextHours(world)).slice(1)).toEqual([1, 1]);
  });

  it('mends a slot that an earlier release pinned a month ahead', async () => {
    const world = await hourly({ nextSchedule: { at: '2026-04-01T11:00:00Z' } });
    expect(await nextHours(world)).toEqual([1, 1, 1]);
  });

  it('counts failures after a success that bears a date to come', async () => {
    const world = await hourly({ lastSuccessfulSchedule: { at: '2026-04-01T11:00:00Z' } });
    world.advance(HOUR);
    await world.pass();
    world.api.edit(world.all('Snapshot')[0], { status: { phase: 'Failed' } });
    await world.pass();
    expect(world.get('SnapshotSchedule', 'hourly').status.consecutiveFailures).toBe(1);
  });
});

describe('a recurring run', () => {
  function maintained() {
    const world = new World([planMaintenance]);
    const schedule = { quick: { cron: '0 */6 * * *' }, full: { cron: '0 3 * * *' } };
    const spec = { repository: { name: 'main' }, schedule, ownership: { owner: 'kopiur/shop/main' } };
    world.add(readyRepository(), repositorySecret(), object('Maintenance', 'care', spec));
    return world;
  }
  const nextQuick = (world) => world.get('Maintenance', 'care').status.quick.nextScheduledAt;

  it.each([
    ['succeeded', { ok: true }, { ok: true }],
    ['failed', failed(), { ok: true }],
    ['succeeded, and yields now', { ok: true }, { ok: true, yieldedTo: 'other@host' }],
  ])('that %s a month ahead runs once more, and then on its cron', async (_, early, result) => {
    const world = maintained();
    await offBy(world, MONTH, async () => {
      await finishRun(world, early);
      if (running(world).length > 0) await finishRun(world, early);
    });
    await finishRun(world, result);
    expect([running(world), nextQuick(world)]).toEqual([[], '2026-03-02T12:00:00Z']);
  });

  it('whose Job is dated a month ahead is not run over and over', async () => {
    const world = maintained();
    await world.pass();
    await offBy(world, MONTH, () => world.finishJob(running(world)[0], { ok: true }));
    await world.pass();
    expect([running(world), nextQuick(world)]).toEqual([[], '2026-03-02T12:00:00Z']);
  });
});

it.each([
  ['probed', connected()],
  ['tried again', refused('AuthFailure')],
])('a repository whose last connect is dated a month ahead is %s', async (_, result) => {
  const world = new World([planRepositories]);
  world.add(newRepository(), repositorySecret());
  await offBy(world, MONTH, () => answer(world, result));
  await world.pass();
  expect(connects(world)).toHaveLength(1);
});

it.each([
  ['a month behind', -MONTH],
  ['ten months ahead', 10 * MONTH],
  ['twenty years ahead', 240 * MONTH],
])("the webhook's certificate is valid again after a pass that ran %s", async (_, seconds) => {
  const webhookCertificate = { secretName: 'tls', configurationName: 'validating', dnsNames: ['webhook.svc'] };
  const world = new World([planWebhookCertificate], { webhookCertificate });
  await world.pass();
  await offBy(world, seconds);
  await world.pass();
  const { data } = world.get('Secret', 'tls', 'kopiur-system');
  const [serving, ...authorities] = (atob(data['tls.crt']) + atob(data['ca.crt']))
    .split(/(?=-----BEGIN)/)
    .map((pem) => new X509Certificate(pem));
  const isValid = ({ validFrom, validTo }) => Date.parse(validFrom) <= world.now && world.now < Date.parse(validTo);
  expect(isValid(serving)).toBe(true);
  expect(authorities.some((ca) => isValid(ca) && serving.verify(ca.publicKey))).toBe(true);
});

describe('the Lease', () => {
  const heldAt = (time) =>
    object(
      'Lease',
      'kopiur-controller',
      { holderIdentity: 'other', renewTime: timestamp(time), leaseDurationSeconds: 30 },
      { metadata: { namespace: 'kopiur-system' } },
    );

  function ticking(world) {
    const options = world.options();
    let elapsed = 0;
    const sleep = async (ms) => {
      elapsed += ms;
    };
    return { ...options, clock: { ...options.clock, elapsed: () => elapsed, sleep } };
  }

  it('is not taken from a live pass by one that is a month ahead', async () => {
    const world = new World([]);
    const renewed = heldAt(world.now);
    world.add(renewed);
    world.api.intercept = (verb, { kind }) => verb === 'get' && kind === 'Lease' && world.add(renewed);
    world.advance(MONTH);
    expect(await runPass(ticking(world))).toBeUndefined();
  });

  it('is taken from a dead pass that was a month ahead, however short the budget', async () => {
    const world = new World([], { budgetSeconds: 5 });
    world.add(heldAt(world.now + MONTH * 1000));
    expect(await runPass(ticking(world))).toBeDefined();
  });

  it("gives the pass the API server's time if its own is far off, and the metrics say so", async () => {
    const world = new World([planSchedules]);
    const { series } = publishing(world);
    const spec = { policyRef: { name: 'app' }, schedule: { cron: '0 * * * *' } };
    const lease = heldAt(world.now - 60_000);
    lease.spec.holderIdentity = undefined;
    lease.metadata.managedFields = [{ time: timestamp(world.now), fieldsV1: { 'f:spec': { 'f:renewTime': {} } } }];
    world.add(readyRepository(), policy(), object('SnapshotSchedule', 'hourly', spec), lease);
    await offBy(world, MONTH);
    expect(world.get('SnapshotSchedule', 'hourly').status.nextSchedule.at).toBe('2026-03-02T11:00:00Z');
    expect(series('pass_clock_offset_seconds')).toEqual({ '': MONTH });
  });
});
