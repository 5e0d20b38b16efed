import { describe, expect, it } from 'vitest';
import { ApiError } from '../kube/api.ts';
import { object, policy } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { describeAction } from './actions.ts';
import { ready, stalled, waiting } from './conditions.ts';
import { planUnreadable } from './faults.ts';
import { mergePatch } from './merge-patch.ts';
import { runPass } from './pass.ts';
import { managedObject } from './plan.ts';
import { forEach, once } from './planner.ts';

const makeReady = forEach('SnapshotPolicy', (draft) => draft.conclude(ready('Reconciled', 'fine')));
const named = (name) => policy({}, { metadata: { name } });
const writes = (world) => world.api.requests.filter((request) => !/^(get|list) /.test(request));
const lease = (world) => world.get('Lease', 'kopiur-controller', 'kopiur-system');

function worldWith(planners, ...objects) {
  const world = new World(planners);
  world.add(...objects);
  return world;
}

describe('a pass', () => {
  it('writes nothing but its Lease when there is nothing to do', async () => {
    const world = worldWith([makeReady], policy());
    await world.pass();
    world.api.requests = [];
    world.advance(60);
    expect((await world.pass()).rounds).toBe(1);
    expect(new Set(writes(world))).toEqual(new Set(['patch Lease/kopiur-system/kopiur-controller']));
    expect(lease(world).spec.holderIdentity).toBeUndefined();
  });

  it('stores intent before the act, and stops at the first failure', async () => {
    const planner = forEach('SnapshotPolicy', (draft) => {
      draft.status.repositorySummary = 'intent';
      draft.create(managedObject('ConfigMap', { name: 'act', namespace: 'shop' }));
      draft.status.lastVerified = 'after';
      draft.event('Normal', 'Done', 'never sent');
    });
    const world = worldWith([planner], policy());
    world.api.intercept = (verb, { kind }) => {
      if (verb === 'create' && kind === 'ConfigMap') throw new ApiError(500, 'etcd is away');
    };
    await world.pass({ faults: true });
    expect(world.get('SnapshotPolicy', 'app').status).toEqual({ repositorySummary: 'intent' });
    expect(world.events()).toEqual([]);
  });

  it('lets one bad object harm only itself, says so once, and takes that back when it is mended', async () => {
    let broken = true;
    const planner = forEach('SnapshotPolicy', (draft) => {
      if (broken && draft.object.metadata.name === 'bad') throw new ApiError(403, 'user cannot create jobs');
      draft.conclude(ready('Reconciled', 'fine'));
    });
    const world = worldWith([planner], named('bad'), named('good'));
    await world.pass({ faults: true });
    await world.pass({ faults: true });
    expect(world.condition('SnapshotPolicy', 'good')).toBe('True/Reconciled');
    expect(world.condition('SnapshotPolicy', 'bad', 'Reconciled')).toBe('False/BlockedOnGrant');
    expect(world.events()).toEqual(['BlockedOnGrant']);
    broken = false;
    await world.pass();
    expect(world.condition('SnapshotPolicy', 'bad', 'Reconciled')).toBeUndefined();
  });

  it('plans again when an object changed under it, and never overwrites the change', async () => {
    const planner = forEach('SnapshotPolicy', (draft) => {
      if (!draft.object.spec.suspend) draft.delete(draft.object);
    });
    const world = worldWith([planner], policy());
    world.api.intercept = (verb) =>
      verb === 'delete' && world.edit('SnapshotPolicy', 'app', { spec: { suspend: true } });
    await world.pass();
    expect(world.get('SnapshotPolicy', 'app')).toBeDefined();
  });

  it('plans nothing from a list that failed, and does not count as a good pass', async () => {
    const world = worldWith([makeReady], policy());
    world.api.intercept = (verb, { kind }) => {
      if (verb === 'list' && kind === 'Snapshot') throw new ApiError(410, 'the list expired');
    };
    await expect(world.pass()).rejects.toThrow('the list expired');
    expect(world.get('SnapshotPolicy', 'app').status).toBeUndefined();
    expect(lease(world).metadata.annotations ?? {}).toEqual({});
  });

  it('writes nothing at all under outdated CRDs', async () => {
    const world = worldWith([makeReady], policy());
    world.edit('CustomResourceDefinition', 'restores.kopiur.home-operations.com', { metadata: { annotations: null } });
    await expect(world.pass()).rejects.toThrow(/outdated: restores\./);
    expect(writes(world)).toEqual([]);
  });

  it('never takes an unreadable object for an absent one', async () => {
    const lookup = once('lookup', ({ round }) => void round.view.find('SnapshotPolicy', 'app', 'shop'));
    const world = worldWith([planUnreadable, lookup], policy({ sources: 'all' }));
    const { faults } = await world.pass({ faults: true });
    expect(faults).toMatchObject([{ task: 'lookup', message: expect.stringContaining('spec.sources') }]);
    expect(world.condition('SnapshotPolicy', 'app', 'Stalled')).toBe('True/InvalidSpec');
  });

  it('reads finished Snapshots once, unless a planner asks for them again', async () => {
    const seen = [];
    const watcher = once('watcher', (plan) => {
      const records = plan.round.view.records('everywhere');
      seen.push([records.isCurrent, records.all.length]);
      if (seen.length === 1) world.add(object('Snapshot', 'late', {}, { status: { phase: 'Succeeded' } }));
      if (seen.length === 2) plan.requireHistory(records);
    });
    const world = worldWith(
      [makeReady, watcher],
      policy(),
      object('Snapshot', 'old', {}, { status: { phase: 'Succeeded' } }),
    );
    await world.pass();
    expect(seen).toEqual([
      [true, 1],
      [false, 1],
      [true, 2],
    ]);
  });

  it('writes nothing in a dry run, and says what it would do', async () => {
    const world = worldWith([makeReady], policy());
    expect((await world.plan()).map(describeAction)).toEqual([
      'status SnapshotPolicy/shop/app: Ready=True/Reconciled, observedGeneration',
    ]);
    expect(writes(world)).toEqual([]);
  });
});

describe('a pass that plans slowly', () => {
  /** Planning each of five policies for the first time takes 25 s. */
  function slowPass(meanwhile = () => {}) {
    let spent = 0;
    const slow = forEach('SnapshotPolicy', async (draft) => {
      if (!draft.object.status) spent += 25_000;
      meanwhile(world);
      draft.conclude(ready('Reconciled', 'fine'));
    });
    const world = worldWith([slow], ...[...'abcde'].map(named));
    const options = world.options();
    const clock = { ...options.clock, now: () => world.now + spent, elapsed: () => spent };
    return { world, pass: { ...options, clock } };
  }

  it('still writes what it planned, long after its budget', async () => {
    const { world, pass } = slowPass();
    expect((await runPass(pass)).applied).toHaveLength(5);
    expect(world.condition('SnapshotPolicy', 'e')).toBe('True/Reconciled');
  });

  it('is no good pass if it is stopped before it could write', async () => {
    const stop = new AbortController();
    const { world, pass } = slowPass(() => stop.abort());
    await expect(runPass({ ...pass, signal: stop.signal })).rejects.toThrow('stopped before');
    expect(lease(world).metadata.annotations ?? {}).toEqual({});
    expect(lease(world).spec.holderIdentity).toBeUndefined();
  });

  it('renews its Lease between plans, so that the next tick does not take it', async () => {
    const renewals = new Set();
    const { world, pass } = slowPass((seen) => renewals.add(lease(seen).spec.renewTime));
    world.add(...[...'fghijklmnopq'].map(named));
    await runPass(pass);
    expect(renewals.size).toBeGreaterThan(1);
  });

  it('renews its Lease while it waits for a list, and not once it has ended', async () => {
    const world = worldWith([]);
    let [elapsed, beat, renewTime] = [0];
    const pages = world.api.pages.bind(world.api);
    world.api.pages = async function* (kind, options) {
      if (kind === 'Snapshot') {
        elapsed += 20_000;
        world.advance(20);
        await beat?.();
        renewTime = lease(world).spec.renewTime;
      }
      yield* pages(kind, options);
    };
    const heartbeat = (renew) => {
      beat = renew;
      return () => (beat = undefined);
    };
    const options = world.options();
    await runPass({ ...options, clock: { ...options.clock, elapsed: () => elapsed }, heartbeat });
    expect([renewTime, beat]).toEqual(['2026-03-02T10:00:20.000000Z', undefined]);
  });
});

describe('the Lease', () => {
  const heldLease = (renewTime) =>
    object(
      'Lease',
      'kopiur-controller',
      { holderIdentity: 'other', renewTime, leaseDurationSeconds: 30 },
      { metadata: { namespace: 'kopiur-system' } },
    );

  it('keeps a second pass out while its holder renews it', async () => {
    const world = worldWith([makeReady], policy(), heldLease('2026-03-02T10:00:00Z'));
    world.api.intercept = (_, { kind }) => kind === 'Lease' && world.add(heldLease('2026-03-02T10:00:00Z'));
    expect(await runPass(world.options())).toBeUndefined();
    expect(writes(world)).toEqual([]);
  });

  it.each(['2026-03-02T09:59:00Z', '2031-01-01T00:00:00Z'])(
    'is taken from a dead pass that last renewed it at %s',
    async (renewTime) => {
      const world = worldWith([makeReady], policy(), heldLease(renewTime));
      await world.pass();
      expect(world.condition('SnapshotPolicy', 'app')).toBe('True/Reconciled');
    },
  );

  it('stops a pass that has lost it before its next write', async () => {
    let elapsed = 0;
    const slow = forEach('SnapshotPolicy', (draft) => {
      elapsed += 40_000;
      world.edit('Lease', 'kopiur-controller', { spec: { holderIdentity: 'other' } }, 'kopiur-system');
      draft.conclude(ready('Reconciled', 'fine'));
    });
    const world = worldWith([slow], policy());
    const options = world.options();
    await expect(runPass({ ...options, clock: { ...options.clock, elapsed: () => elapsed } })).rejects.toThrow(
      'stops writing',
    );
    expect(world.get('SnapshotPolicy', 'app').status).toBeUndefined();
    expect(lease(world).spec.holderIdentity).toBe('other');
  });
});

describe('conditions', () => {
  it('have exactly one of three true, keep the others, and warn once on entry', async () => {
    let outcome = stalled('Broken', 'é'.repeat(2000));
    const conditions = [
      { type: 'Theirs', status: 'True', reason: 'Kept', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' },
    ];
    const world = worldWith(
      [forEach('SnapshotPolicy', (draft) => draft.conclude(outcome))],
      policy({}, { status: { conditions } }),
    );
    const states = () =>
      world
        .get('SnapshotPolicy', 'app')
        .status.conditions.map(({ type, status, reason }) => `${type}=${status}/${reason}`);
    await world.pass();
    world.advance(60);
    await world.pass();
    expect(states()).toEqual([
      'Theirs=True/Kept',
      'Ready=False/Broken',
      'Reconciling=False/Settled',
      'Stalled=True/Broken',
    ]);
    expect(world.all('Event').map(({ note }) => Buffer.byteLength(note))).toEqual([1023]);

    outcome = waiting('Mending', '');
    await world.pass();
    expect(states()).toEqual([
      'Theirs=True/Kept',
      'Ready=False/Mending',
      'Reconciling=True/Mending',
      'Stalled=False/NotStalled',
    ]);
    expect(world.get('SnapshotPolicy', 'app').status.conditions[1].lastTransitionTime).toBe('2026-03-02T10:00:00Z');
  });

  it('are not written again when a plan turns one over and back', async () => {
    const planner = forEach('SnapshotPolicy', (draft) => {
      draft.clear('Gate', 'Open', '');
      draft.conclude(waiting('Shut', '', { blocks: 'Gate' }));
    });
    const world = worldWith([planner], policy());
    await world.pass();
    world.advance(60);
    expect(await world.plan()).toEqual([]);
  });
});

it('clears a field only with an explicit null, and replaces lists whole', () => {
  expect(mergePatch({ a: 1, b: { c: 1, d: 2 }, e: [1, 2] }, { a: undefined, b: { c: 1 }, e: [1] })).toEqual({
    a: null,
    b: { d: null },
    e: [1],
  });
  expect(mergePatch({ list: [{ a: 1 }] }, { list: [{ a: 1, b: undefined }], none: undefined })).toBeUndefined();
});
