import { annotations, finalizers, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../kube/api.ts';
import { publishMetrics } from '../metrics/publish.ts';
import { planners } from '../planners.ts';
import { dailyBackups } from '../testing/history.ts';
import { object, policy, readyRepository, repositorySecret } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { BOOKMARK, FULL_READ_EVERY_MS } from './bookmark.ts';
import { runPass } from './pass.ts';
import { managedObject } from './plan.ts';
import { once } from './planner.ts';

const LEASE = ['Lease', 'kopiur-controller', 'kopiur-system'];
const METRICS = ['ConfigMap', 'kopiur-metrics', 'kopiur-system'];
const moved = (each, namespace) => JSON.parse(JSON.stringify(each).replaceAll('shop', namespace));

/** Two namespaces, each with a repository, a policy, a schedule and two backups, all at rest. */
class Settled extends World {
  static async with(spec = {}) {
    const world = new Settled(planners);
    const quiet = { maintenance: { enabled: false }, health: { probe: { enabled: false } } };
    const app = [
      { kind: 'Namespace', metadata: { name: 'shop' } },
      readyRepository(quiet),
      repositorySecret(),
      policy({ retention: { keepLatest: 5 }, ...spec }),
      object('SnapshotSchedule', 'nightly', { policyRef: { name: 'app' }, schedule: { cron: '0 3 * * *' } }),
      ...dailyBackups(2, { status: { observedGeneration: 1 } }),
    ];
    world.add(...app, ...app.map((each) => moved(each, 'lab')));
    await world.pass();
    await world.pass();
    return world;
  }

  options() {
    return { ...super.options(), publish: (report, writer) => publishMetrics(this.settings, report, writer) };
  }

  /** Runs a pass, and gives the namespaces whose history it listed, with `*` for all. */
  async reads(options) {
    this.api.requests = [];
    await this.pass(options);
    const lists = this.api.requests.flatMap((request) => /^list Snapshot\/(?:(.+)\/)?$/.exec(request)?.slice(1) ?? []);
    return [...new Set(lists.map((namespace) => namespace ?? '*'))];
  }

  get metrics() {
    return this.get(...METRICS).data.metrics;
  }

  pin(name) {
    this.edit('Snapshot', name, { spec: { pin: true } });
  }

  get hasSeenPin() {
    return this.get('Snapshot', 'day1').status.observedGeneration === this.get('Snapshot', 'day1').metadata.generation;
  }

  loseHints() {
    this.api.changesSince = async () => [];
  }
}

describe('an idle pass', () => {
  it('reads no history, and writes only its Lease', async () => {
    const world = await Settled.with();
    world.advance(60);
    expect(await world.reads()).toEqual([]);
    expect(world.api.requests.filter((each) => !/^(get|list) |Lease/.test(each))).toEqual([]);
  });

  it('reads none for a receiver of notices either, until a backup may be overdue', async () => {
    const world = await Settled.with();
    const age = Math.round(
      (world.now - Date.parse(world.get('SnapshotPolicy', 'app').status.lastSuccessfulSnapshot)) / 1000,
    );
    const notify = [{ url: 'https://receiver.example/hook', overdueAfter: `${age + 300}s` }];
    world.edit('SnapshotPolicy', 'app', { spec: { notify } });
    await world.pass();
    await world.pass();
    expect(await world.reads()).toEqual([]);
    world.advance(400);
    expect(await world.reads()).toEqual(['shop']);
    const [{ waiting }] = Object.values(world.get('SnapshotPolicy', 'app').status.pass.notify);
    expect(waiting.map(({ event }) => event)).toEqual(['Overdue']);
  });

  it('writes nothing for a policy that has lost its backups, and the password too', async () => {
    const world = await Settled.with();
    const repository = { kind: 'Repository', name: 'main', namespace: 'shop' };
    const lastTransitionTime = '2026-03-02T09:00:00Z';
    const conditions = [{ type: 'Lost', status: 'True', reason: 'BackupsLost', message: '', lastTransitionTime }];
    world.edit('SnapshotPolicy', 'app', { spec: { repository } }, 'lab');
    for (const name of ['day1', 'day2'])
      world.edit('Snapshot', name, { status: { conditions, resolved: { repository } } }, 'lab');
    world.remove('Secret', 'keys', 'lab');
    await world.pass();
    await world.pass();
    expect(world.get('SnapshotPolicy', 'app', 'lab').status.lastSuccessfulSnapshot).toBeUndefined();
    expect([(await world.pass()).applied, (await world.pass()).applied]).toEqual([[], []]);
  });

  it('keeps the metrics of what it did not read, as a full read would write them', async () => {
    const world = await Settled.with();
    world.edit('Snapshot', 'day1', { status: { stats: { sizeBytes: 777_777_777 } } });
    expect(await world.reads()).toEqual(['shop']);
    const partial = world.metrics;
    expect(partial).toMatch(/^kopiur_policy_last_backup_size_bytes\{namespace="shop".* 777777777$/m);
    expect(partial).toMatch(/^kopiur_snapshots_live\{namespace="lab",name="app"\} 2$/m);
    world.advance(FULL_READ_EVERY_MS / 1000);
    expect([await world.reads(), world.metrics]).toEqual([['*'], partial]);
  });

  it('reads everything to make the metrics again, if they were deleted', async () => {
    const world = await Settled.with();
    world.remove(...METRICS);
    expect(await world.reads()).toEqual(['*']);
    expect(world.metrics).toMatch(/^kopiur_snapshots_live\{namespace="lab",name="app"\} 2$/m);
  });
});

describe('the history of one namespace is read', () => {
  it('when a finished Snapshot there has changed', async () => {
    const world = await Settled.with();
    world.pin('day1');
    expect([await world.reads(), world.hasSeenPin]).toEqual([['shop'], true]);
  });

  it('when a run is under way there, or another object there has changed, with no hint', async () => {
    const world = await Settled.with();
    world.loseHints();
    world.remove('SnapshotSchedule', 'nightly', 'lab');
    expect(await world.reads()).toEqual(['lab']);
    world.add(object('Snapshot', 'now', { policyRef: { name: 'app' } }));
    expect(await world.reads()).toEqual(['shop']);
  });

  it('in every pass while a finished Snapshot there has work left', async () => {
    const world = await Settled.with();
    world.pin('day1');
    await world.pass();
    world.loseHints();
    expect([await world.reads(), await world.reads()]).toEqual([['shop'], ['shop']]);
  });
});

describe('everything is read', () => {
  const causes = {
    'once the hints have expired': (world) => world.api.forgetChanges(),
    'if the hints are forbidden': (world) => {
      world.api.changesSince = () => Promise.reject(new ApiError(403, 'cannot watch'));
    },
    'after a pass that failed': async (world) => {
      world.api.intercept = (_, { kind }) => {
        if (kind === 'Restore') throw new ApiError(500, 'etcd is away');
      };
      await expect(world.pass()).rejects.toThrow('etcd');
      world.api.intercept = () => {};
    },
    'after a policy was edited': (world) => world.edit('SnapshotPolicy', 'app', { spec: { collapseGuard: false } }),
    'after an upgrade': (world) => Object.assign(world.settings.mover, { image: 'kopiur:next' }),
    'when the clock has gone back': (world) => world.advance(-1),
    'when the bookmark is junk': (world) =>
      world.edit('Lease', LEASE[1], { metadata: { annotations: { [BOOKMARK]: '{"version' } } }, LEASE[2]),
  };
  it.each(Object.keys(causes))('%s', async (cause) => {
    const world = await Settled.with();
    await causes[cause](world);
    expect(await world.reads()).toEqual(['*']);
  });

  it('now and then, which finds a change whose hint was lost', async () => {
    const world = await Settled.with();
    world.loseHints();
    world.pin('day1');
    world.advance(FULL_READ_EVERY_MS / 1000 - 1);
    expect([await world.reads(), world.hasSeenPin]).toEqual([[], false]);
    world.advance(1);
    expect([await world.reads(), world.hasSeenPin]).toEqual([['*'], true]);
  });

  it('before an erasure, so that an owner of which no hint has told keeps the backup', async () => {
    const world = await Settled.with();
    const told = world.api.changesSince.bind(world.api);
    world.api.changesSince = async (...args) => (await told(...args)).filter(({ namespace }) => namespace === 'shop');
    const { spec, status, metadata } = world.get('Snapshot', 'day1');
    const heir = {
      name: 'heir',
      namespace: 'attic',
      labels: metadata.labels,
      finalizers: [finalizers.snapshotCleanup],
    };
    world.add({ kind: 'Namespace', metadata: { name: 'attic' } }, repositorySecret('attic'));
    world.add({ kind: 'Snapshot', metadata: heir, spec, status });
    world.remove('Snapshot', 'day1');
    expect(await world.reads()).toContain('*');
    world.advance(30);
    await world.pass();
    expect(world.all('Job').filter(({ metadata }) => metadata.labels[labels.op]?.includes('delete'))).toEqual([]);
    expect(world.get('Snapshot', 'day1')).toBeUndefined();
  });
});

it('applies no plan of a round in which history was missing, even if the planner went on without it', async () => {
  const world = await Settled.with();
  const seen = [];
  world.planners = [
    once('careless', (plan) => {
      let count = 0;
      try {
        count = plan.round.view.records({ namespace: 'lab' }).all.length;
      } catch {}
      seen.push(count);
      if (!world.get('ConfigMap', `saw-${count}`))
        plan.create(managedObject('ConfigMap', { name: `saw-${count}`, namespace: 'shop' }));
    }),
  ];
  await runPass(world.options());
  expect([seen[0], world.get('ConfigMap', 'saw-0'), world.get('ConfigMap', 'saw-2')?.kind]).toEqual([
    0,
    undefined,
    'ConfigMap',
  ]);
  expect(world.get(...LEASE).metadata.annotations[annotations.lastPassFaults]).toBe('0');
});
