import { annotations, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../kube/api.ts';
import { planners } from '../planners.ts';
import { backup, dailyBackups } from '../testing/history.ts';
import { boundClaim, object, policy, readyRepository, repositorySecret } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { restBefore } from './linger.ts';
import { runPass } from './pass.ts';
import { once } from './planner.ts';
import { timestamp } from './round.ts';

/** A world whose clock runs while a pass rests. */
class Timed extends World {
  /** What happens at a second of the next pass. */
  at = new Map();

  constructor(own = planners, settings = {}) {
    super(own, { staySeconds: 90, warmSeconds: 300, ...settings });
  }

  static async cold(...args) {
    const world = new Timed(...args);
    await world.pass();
    world.advance(3600);
    return world;
  }

  /** How many seconds the next pass stays. */
  async stay(options = {}) {
    const started = this.now;
    const sleep = async (ms) => {
      this.now += ms || 1;
      for (const [second, act] of this.at) if (this.now - started >= second * 1000 && this.at.delete(second)) act();
    };
    const clock = { now: () => this.now, elapsed: () => this.now, sleep };
    await runPass({ ...this.options(), clock, podName: 'own', ...options });
    return Math.round((this.now - started) / 1000);
  }

  passPod(name, state, createdAt = this.now) {
    const own = { 'app.kubernetes.io/name': 'kopiur', 'app.kubernetes.io/component': 'controller' };
    const metadata = { name, namespace: 'kopiur-system', labels: own, creationTimestamp: timestamp(createdAt) };
    this.add({ kind: 'Pod', metadata, status: { containerStatuses: [{ name: 'controller', state }] } });
  }
}

const attending = once('attending', (plan) => plan.attend(1000));
const RUNNING = { running: {} };

describe('with something at stake, a pass', () => {
  it('stays until the next one runs, and no longer', async () => {
    const world = await Timed.cold([attending]);
    world.at.set(58, () => world.passPod('next', { waiting: {} })).set(63, () => world.passPod('next', RUNNING));
    expect(await world.stay()).toBe(63);
  });

  it('ends at its limit if none comes, and is not fooled by an earlier one on a dead node', async () => {
    const world = new Timed([attending]);
    world.passPod('dead', RUNNING, world.now - 60_000);
    world.passPod('own', RUNNING);
    expect(await world.stay()).toBe(89);
  });

  it('does not keep one who waits for its end until a rare tick', async () => {
    const world = await Timed.cold([]);
    Object.assign(world, { planners: [attending] }).settings.staySeconds = 150;
    expect([await world.stay(), await world.stay({ warmLimitSeconds: 60 })]).toEqual([149, 89]);
  });

  it('keeps to its budget if it may not stay', async () => {
    expect(await new Timed([attending], { staySeconds: 0 }).stay()).toBe(49);
  });
});

describe('when a request fails, a pass', () => {
  const SECRET = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'thaw', namespace: 'shop' } };
  const CALLS = { read: 'get', write: 'create', list: 'pages' };

  /** From the tenth second on, its one task has a Secret to make. Calls of one sort then fail for a while. */
  async function troubled(sort, { seconds = 5, code = 500, isAtStake = true } = {}) {
    const world = await Timed.cold([], { warmSeconds: 0 });
    const due = world.now + 10_000;
    const thaw = once('thaw', async (plan) => {
      if (await plan.round.view.get('Secret', 'thaw', 'shop')) return;
      if (isAtStake) plan.attend(1000);
      else plan.recheckAt(world.now + 1000);
      if (world.now >= due) plan.create(SECRET);
    });
    world.planners = [thaw];
    const call = world.api[CALLS[sort]].bind(world.api);
    world.api[CALLS[sort]] = (what, ...rest) => {
      const fails = world.now >= due && world.now < due + seconds * 1000 && what.kind !== 'Lease';
      if (!fails) return call(what, ...rest);
      if (sort === 'list') throw new ApiError(code, 'unwell');
      return Promise.reject(new ApiError(code, 'unwell'));
    };
    return world;
  }
  const faultsOf = (world) =>
    world.get('Lease', 'kopiur-controller', 'kopiur-system').metadata.annotations[annotations.lastPassFaults];

  it.each(Object.keys(CALLS))('tries a %s again within seconds if something is at stake', async (sort) => {
    const world = await troubled(sort);
    expect(await world.stay()).toBe(16);
    expect([world.all('Secret').length, faultsOf(world)]).toEqual([1, '0']);
  });

  it('gives up at the end of its stay, and reports the fault', async () => {
    const world = await troubled('write', { seconds: 600 });
    expect([await world.stay(), faultsOf(world)]).toEqual([88, '1']);
    await expect((await troubled('list', { seconds: 600 })).stay()).rejects.toThrow('unwell');
  });

  it.each([{ isAtStake: false }, { code: 403 }])('leaves it to the next pass with %j', async (options) => {
    const world = await troubled('write', options);
    expect([await world.stay(), world.all('Secret')]).toEqual([10, []]);
    await expect((await troubled('list', options)).stay()).rejects.toThrow('unwell');
  });
});

describe('what is at stake', () => {
  async function runningForLong(spec, ...start) {
    const world = await Timed.cold(planners, { warmSeconds: 0 });
    const quiet = { maintenance: { enabled: false }, health: { probe: { enabled: false } } };
    world.add(
      readyRepository(quiet),
      repositorySecret(),
      boundClaim(),
      policy({ copyMethod: 'Direct', ...spec }),
      ...start,
    );
    world.settings.staySeconds = 0;
    await world.pass();
    for (const { metadata } of world.all('Job')) world.startPod(metadata.name, { phase: 'Running' });
    world.advance(600);
    world.settings.staySeconds = 90;
    return world;
  }
  const run = object('Snapshot', 'long', { policyRef: { name: 'app' } });

  it('is a thaw that is owed, however old the backup', async () => {
    const hooks = { afterSnapshot: [{ httpRequest: { url: 'http://app/thaw' } }] };
    const world = await runningForLong({ hooks }, run);
    expect([world.get('Snapshot', 'long').status.phase, await world.stay()]).toEqual(['Running', 89]);
  });

  it('is not a long backup that froze nothing', async () => {
    const world = await runningForLong({}, run);
    expect([world.get('Snapshot', 'long').status.phase, await world.stay()]).toEqual(['Running', 0]);
  });

  it('is a restore that runs, however old', async () => {
    const spec = { source: { snapshotRef: { name: 'day1' } }, target: { pvc: { name: 'copy', capacity: '1Gi' } } };
    const world = await runningForLong({}, object('Restore', 'back', spec), ...dailyBackups(1));
    expect([world.get('Restore', 'back').status.phase, await world.stay()]).toEqual(['Restoring', 89]);
  });
});

describe('passes are warm', () => {
  it('after an install, for the set time', async () => {
    const world = new Timed();
    expect([await world.stay(), await world.stay(), await world.stay()]).toEqual([88, 88, 88]);
    expect([await world.stay(), await world.stay()]).toEqual([36, 0]);
  });

  it('after a person has made an object, and take up the next one at once', async () => {
    const world = await Timed.cold();
    world.add(policy());
    world.at.set(20, () => world.add(policy({}, { metadata: { name: 'second' } })));
    world.at.set(24, () => expect(world.get('SnapshotPolicy', 'second').status).toBeDefined());
    expect([await world.stay(), world.at.size]).toEqual([88, 0]);
  });

  it('after an edit, but not after a run that a schedule made', async () => {
    const world = await Timed.cold();
    world.add(policy());
    await world.stay();
    world.advance(3600);
    const metadata = { labels: { [labels.managedBy]: 'kopiur', [labels.origin]: 'scheduled' } };
    world.add(object('Snapshot', 'nightly', { policyRef: { name: 'app' } }, { metadata }));
    expect([await world.stay(), world.get('Snapshot', 'nightly').status.observedGeneration > 0]).toEqual([0, true]);
    world.edit('SnapshotPolicy', 'app', { spec: { suspend: true } });
    expect(await world.stay()).toBe(88);
  });

  it('not after a prune', async () => {
    const world = await Timed.cold();
    const quiet = { maintenance: { enabled: false }, health: { probe: { enabled: false } } };
    world.add(readyRepository(quiet), repositorySecret(), policy({ retention: { keepLatest: 1 } }));
    await world.stay();
    world.advance(3600);
    // The API server raises the generation of an object as it marks it for deletion.
    const metadata = {
      labels: { [labels.managedBy]: 'kopiur' },
      annotations: { [annotations.prunedBy]: 'retention' },
      generation: 2,
    };
    world.add(
      ...dailyBackups(1),
      backup('old', '2026-02-01T00:00:00Z', { metadata, status: { observedGeneration: 1 } }),
    );
    world.remove('Snapshot', 'old');
    await world.stay();
    expect(world.get('Snapshot', 'old').status).toMatchObject({ phase: 'Deleting', observedGeneration: 2 });
    expect(await world.stay()).toBeLessThanOrEqual(world.settings.budgetSeconds);
  });

  it('always on standby, but not one whose end someone waits for', async () => {
    const world = await Timed.cold(planners, { standby: true });
    expect([await world.stay(), await world.stay({ warmLimitSeconds: 0 })]).toEqual([88, 0]);
  });

  it('and see a change to a finished Snapshot without waiting for the next', async () => {
    const world = await Timed.cold(planners, { standby: true });
    world.add(object('Snapshot', 'old', {}, { status: { phase: 'Failed', observedGeneration: 1 } }));
    world.at.set(20, () => world.edit('Snapshot', 'old', { spec: { deletionPolicy: 'Retain' } }));
    await world.stay();
    expect(world.get('Snapshot', 'old').status.observedGeneration).toBe(2);
  });
});

it('rests longer on a slow API server, the more so if it only waits for a person', () => {
  const rest = (outlook) => restBefore({ recheckInMs: Infinity, warm: false, roundMs: 800, ...outlook }).restMs;
  expect([rest({ recheckInMs: 500 }), rest({ warm: true }), rest({ warm: true, roundMs: 9000 })]).toEqual([
    800, 3200, 4000,
  ]);
});
