import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { planPolicies } from '../../kinds/policy/plan.ts';
import { ApiError } from '../../kube/api.ts';
import { controllerReference } from '../../pass/plan.ts';
import { forEach } from '../../pass/planner.ts';
import { timestamp } from '../../pass/round.ts';
import { backup, dailyBackups } from '../../testing/history.ts';
import { object, policy, readyClusterRepository, readyRepository, repositorySecret } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planDeleteBatches } from './batches.ts';
import { reportMassDeletion } from './breaker.ts';
import { decideDeletion } from './decide.ts';
import { finalizeSnapshot } from './finalize.ts';

class DeletionWorld extends World {
  constructor(objects, repository = readyRepository(), settings = {}) {
    const finalize = forEach('Snapshot', finalizeSnapshot, ({ metadata }) => metadata.deletionTimestamp);
    super([finalize, planDeleteBatches, planPolicies, forEach('Repository', reportMassDeletion)], settings);
    this.add(repository, repositorySecret(), ...objects);
  }

  deleteAll() {
    for (const snapshot of this.all('Snapshot')) this.api.remove(snapshot);
  }

  /** Lets the deletions gather, and returns the delete Jobs that are then open. */
  async batches() {
    await this.pass();
    this.advance(11);
    await this.pass();
    return this.all('Job').filter(({ status }) => !status);
  }

  ids({ metadata }) {
    return this.order(metadata.name, metadata.namespace).members.map(({ id }) => id);
  }

  async erase({ metadata: { name, namespace } }, outcome = { outcome: 'deleted' }) {
    const members = this.order(name, namespace).members.map(({ key }) => ({ key, ...outcome }));
    await this.finishJob(name, { ok: true, members }, { namespace });
    await this.pass();
  }

  acknowledge(time) {
    this.edit('Repository', 'main', { metadata: { annotations: { [annotations.allowMassDeletion]: time } } });
  }
}

const marked = (by) => ({ metadata: { annotations: { [annotations.prunedBy]: by } } });

it.each([
  ['orphan', { metadata: { annotations: { [annotations.skipSnapshotCleanup]: '' } } }, {}],
  ['orphan', marked('retention'), { namespaceTerminating: true, onNamespaceDelete: 'Orphan' }],
  ['orphan', {}, { namespaceTerminating: true, onNamespaceDelete: undefined }],
  ['retain', { spec: { deletionPolicy: 'Retain' }, ...marked('retention') }, {}],
  ['orphan', { spec: { deletionPolicy: 'Orphan' } }, {}],
  ['retain', { status: { origin: 'discovered' } }, {}],
  ['retain', { status: { origin: 'teleported' } }, {}],
  ['retain', marked('replaced-run'), {}],
  ['prune', marked('retention'), { scheduleGone: true }],
  ['erase', marked('policy-cascade'), { namespaceTerminating: true, onNamespaceDelete: 'Delete', scheduleGone: true }],
  ['retain', marked('policy-cascade'), {}],
  ['retain', {}, { scheduleGone: true }],
  ['erase', { spec: { onScheduleDelete: 'Delete' } }, { scheduleGone: true }],
  ['erase', marked('someone-else'), {}],
])('the deletion table says %s for %j in %j', (expected, snapshot, around) => {
  const decision = decideDeletion(backup('a', undefined, snapshot), around);
  expect(decision.external === false ? 'prune' : decision.outcome).toBe(expected);
});

describe('deleting a Snapshot', () => {
  it('keeps the object until kopia has erased it, even without a policy', async () => {
    const world = new DeletionWorld([backup('a')]);
    world.deleteAll();
    const [job] = await world.batches();
    expect([world.ids(job), world.get('Snapshot', 'a').status.phase]).toEqual([['id-a'], 'Deleting']);
    await world.erase(job);
    expect(world.all('Snapshot')).toEqual([]);
    expect(world.all('Job')[0].spec.ttlSecondsAfterFinished).toBe(3600);
  });

  it.each([
    ['the mover refuses it', (world, job) => world.erase(job, { outcome: 'refused', message: 'another identity' })],
    ['the Job leaves no result', (world, job) => world.finishJob(job.metadata.name, undefined, { complete: true })],
  ])('says so and tries again later when %s', async (_, end) => {
    const world = new DeletionWorld([backup('a')]);
    world.deleteAll();
    await end(world, (await world.batches())[0]);
    expect(await world.batches()).toEqual([]);
    expect(world.condition('Snapshot', 'a')).toBe('False/SnapshotDeleteFailed');
    world.advance(30);
    expect(await world.batches()).toHaveLength(1);
  });

  it('stays until a scan under way has noted it, whose listing would otherwise bring it back', async () => {
    const world = new DeletionWorld([backup('a')]);
    const scanning = (erased) =>
      world.edit('Repository', 'main', { status: { pass: { scan: { cursor: 0, erased } } } });
    scanning([]);
    world.deleteAll();
    await world.erase((await world.batches())[0]);
    expect(world.all('Snapshot')).toHaveLength(1);
    scanning(['id-a']);
    await world.pass();
    expect(world.all('Snapshot')).toEqual([]);
  });

  it('erases nothing that another Snapshot owns', async () => {
    const world = new DeletionWorld([backup('a'), backup('twin', undefined, { status: backup('a').status })]);
    world.remove('Snapshot', 'a');
    expect([await world.batches(), world.get('Snapshot', 'a')]).toEqual([[], undefined]);
  });

  it('waits for a Restore that has chosen it', async () => {
    const spec = { source: { snapshotRef: { name: 'a' } }, target: { pvcRef: { name: 'data' } } };
    const world = new DeletionWorld([
      backup('a'),
      object('Restore', 'r', spec, { status: { phase: 'Restoring', resolved: { kopiaSnapshotID: 'id-a' } } }),
    ]);
    world.deleteAll();
    expect(await world.batches()).toEqual([]);
    world.edit('Restore', 'r', { status: { phase: 'Completed' } });
    expect(await world.batches()).toHaveLength(1);
  });

  it('does not wait for the Restore of a namespace that could not read it', async () => {
    const spec = { source: { snapshotRef: { name: 'a', namespace: 'shop' } }, target: { pvcRef: { name: 'data' } } };
    const status = { phase: 'Pending', resolved: { kopiaSnapshotID: 'id-a' } };
    const world = new DeletionWorld([
      backup('a'),
      object('Restore', 'r', spec, { metadata: { namespace: 'b' }, status }),
    ]);
    world.deleteAll();
    expect(await world.batches()).toHaveLength(1);
  });

  it('erases nothing that an unreadable Snapshot may own', async () => {
    const snapshot = { ...backup('a').status.snapshot, kopiaSnapshotID: 'c'.repeat(32) };
    const twin = backup('twin', undefined, { status: { snapshot, stats: 'odd' } });
    const world = new DeletionWorld([backup('a', undefined, { status: { snapshot } }), twin]);
    world.remove('Snapshot', 'a');
    expect([await world.batches(), world.condition('Snapshot', 'a')]).toEqual([[], 'False/MissingDependency']);
  });

  it.each([
    ['SnapshotErased', (world, job) => world.erase(job)],
    ['SnapshotMayBeErased', (world, job) => world.finishJob(job.metadata.name, undefined)],
    ['SnapshotOrphaned', (world, job) => world.erase(job, { outcome: 'refused', message: 'no' })],
  ])('stops the Job when told late to keep the data, and reports what came of it: %s', async (event, end) => {
    const world = new DeletionWorld([backup('a')]);
    world.deleteAll();
    const [job] = await world.batches();
    world.edit('Snapshot', 'a', { metadata: { annotations: { [annotations.skipSnapshotCleanup]: 'true' } } });
    await world.pass();
    expect([world.all('Snapshot').length, world.all('Job')[0].spec.activeDeadlineSeconds]).toEqual([1, 1]);
    await end(world, job);
    await world.pass();
    expect([world.all('Snapshot'), world.events()]).toEqual([[], [event]]);
  });

  it('waits for a repository that is gone, until the user gives up', async () => {
    const world = new DeletionWorld([backup('a')]);
    world.remove('Repository', 'main');
    world.deleteAll();
    await world.pass();
    expect(world.condition('Snapshot', 'a', 'Stalled')).toBe('True/MissingDependency');
    world.edit('Snapshot', 'a', { metadata: { annotations: { [annotations.skipSnapshotCleanup]: 'true' } } });
    await world.pass();
    expect([world.all('Snapshot'), world.events().at(-1)]).toEqual([[], 'SnapshotOrphaned']);
  });

  it('does nothing while its namespace cannot be read', async () => {
    const world = new DeletionWorld([backup('a')]);
    world.deleteAll();
    world.api.intercept = (_, { kind }) => {
      if (kind === 'Namespace') throw new ApiError(500, 'away');
    };
    await world.pass({ faults: true });
    world.advance(11);
    await world.pass({ faults: true });
    expect([world.all('Job'), world.all('Snapshot').length]).toEqual([[], 1]);
  });

  const central = { status: { resolved: { repository: { kind: 'ClusterRepository', name: 'central' } } } };

  it('is not done for a tenant that lacks the password', async () => {
    const world = new DeletionWorld(
      [backup('a', undefined, central), repositorySecret('kopiur-system', 'another')],
      readyClusterRepository(),
    );
    world.deleteAll();
    expect([await world.batches(), world.condition('Snapshot', 'a')]).toEqual([[], 'False/NamespaceNotAllowed']);
  });

  it.each([
    ['Delete', 1],
    ['Orphan', 0],
  ])(
    'with its namespace, under onNamespaceDelete: %s, takes %i Job in the home namespace',
    async (onNamespaceDelete, count) => {
      const world = new DeletionWorld(
        [backup('a', undefined, central), repositorySecret('kopiur-system')],
        readyClusterRepository({ onNamespaceDelete }),
      );
      world.add(
        { kind: 'Namespace', metadata: { name: 'kopiur-system' } },
        { kind: 'Namespace', metadata: { name: 'shop' }, status: { phase: 'Terminating' } },
      );
      world.deleteAll();
      expect((await world.batches()).map(({ metadata }) => metadata.namespace)).toEqual(
        Array(count).fill('kopiur-system'),
      );
    },
  );
});

describe('700 scheduled Snapshots', () => {
  function scheduled() {
    const world = new DeletionWorld([]);
    const schedule = object('SnapshotSchedule', 'hourly', {
      policyRef: { name: 'app' },
      schedule: { cron: '@hourly' },
    });
    const ownerReferences = [controllerReference(world.add(schedule))];
    world.add(...dailyBackups(700, { metadata: { ownerReferences }, status: { origin: 'scheduled' } }));
    return { world, schedule };
  }

  it('keep their data when the schedule is deleted and made again', async () => {
    const { world, schedule } = scheduled();
    world.remove('SnapshotSchedule', 'hourly');
    world.add(schedule);
    world.collectGarbage();
    expect([await world.batches(), world.all('Snapshot')]).toEqual([[], []]);
  });

  it('are held when a person deletes them, and then go in a few Jobs', async () => {
    const { world } = scheduled();
    world.deleteAll();
    expect(await world.batches()).toEqual([]);
    world.acknowledge(timestamp(world.now));
    for (let jobs = await world.batches(); jobs.length > 0; jobs = await world.batches()) await world.erase(jobs[0]);
    expect(world.all('Snapshot')).toEqual([]);
    expect(world.all('Job').length).toBeLessThanOrEqual(2);
  });
});

describe('the breaker', () => {
  async function held(count = 10, extra = [], staying = []) {
    const world = new DeletionWorld([...dailyBackups(count), ...extra]);
    world.deleteAll();
    world.add(...staying);
    return { world, jobs: await world.batches() };
  }

  it('lets nine deletions through, and holds ten with the command that releases them', async () => {
    expect((await held(9)).jobs).toHaveLength(1);
    const { world, jobs } = await held(10);
    expect([jobs, world.condition('Snapshot', 'day1', 'DeletionHeld')]).toEqual([[], 'True/MassDeletionBreaker']);
    expect(world.get('Repository', 'main').status.conditions[0]).toMatchObject({
      type: 'MassDeletionHeld',
      status: 'True',
      message: expect.stringContaining(
        `kubectl -n shop annotate repository/main ${annotations.allowMassDeletion}="2026-03-02T10:00:00Z" --overwrite`,
      ),
    });
    world.acknowledge('2026-03-02T10:00:00Z');
    expect(world.ids((await world.batches())[0])).toHaveLength(10);
    expect(world.condition('Snapshot', 'day1', 'DeletionHeld')).toBe('False/Acknowledged');
  });

  it.each([
    ['an older wave', '2026-03-02T09:59:59Z', 0],
    ['a date in the future', '2030-01-01T00:00:00Z', 1],
    ['something that is no time', 'yes', 1],
  ])('is not released by %s, nor by time', async (_, value, warnings) => {
    const { world } = await held();
    world.acknowledge(value);
    world.advance(30 * 86_400);
    expect(await world.batches()).toEqual([]);
    expect(world.events().filter((reason) => reason === 'InvalidMassDeletionAck')).toHaveLength(warnings);
  });

  it('does not erase the rest of a held wave while a person is rescuing it one by one', async () => {
    const { world } = await held(12);
    for (const name of ['day1', 'day2', 'day3']) {
      world.edit('Snapshot', name, { metadata: { annotations: { [annotations.skipSnapshotCleanup]: 'true' } } });
    }
    expect([await world.batches(), world.all('Snapshot').length]).toEqual([[], 9]);
    world.acknowledge(timestamp(world.now));
    expect(world.ids((await world.batches())[0])).toHaveLength(9);
  });

  it('does not erase the last few of a held wave while the deletion of their policy retains them', async () => {
    const { world } = await held(55, [policy()]);
    world.remove('SnapshotPolicy', 'app');
    expect([await world.batches(), world.all('Snapshot')]).toEqual([[], []]);
  });

  it('is released by a threshold above the count', async () => {
    const { world } = await held();
    world.edit('Repository', 'main', { spec: { deletionProtection: { threshold: 11 } } });
    expect(await world.batches()).toHaveLength(1);
  });

  it("lets the operator's own prune through, and takes no held deletion along", async () => {
    const { world, jobs } = await held(
      10,
      [backup('old', '2020-01-01T00:00:00Z', marked('retention')), policy({ retention: { keepLatest: 1 } })],
      [backup('new')],
    );
    expect(jobs.map((job) => world.ids(job))).toEqual([['id-old']]);
  });

  it('sees the rest of a wave that arrives while the first deletions gather', async () => {
    const world = new DeletionWorld(dailyBackups(20));
    world.remove('Snapshot', 'day1');
    const options = world.options();
    const sleep = async (ms) => {
      world.deleteAll();
      world.advance(Math.max(ms / 1000, 3));
    };
    world.options = () => ({ ...options, clock: { ...options.clock, sleep, elapsed: () => world.now } });
    await world.pass();
    expect([world.all('Job'), world.condition('Snapshot', 'day1', 'DeletionHeld')]).toEqual([
      [],
      'True/MassDeletionBreaker',
    ]);
  });
});

describe('deleting a policy', () => {
  async function deleted(spec) {
    const world = new DeletionWorld([
      policy(spec),
      ...dailyBackups(120),
      backup('detached', undefined, { metadata: { labels: { 'kopiur.home-operations.com/config': undefined } } }),
    ]);
    await world.pass();
    world.remove('SnapshotPolicy', 'app');
    return { world, jobs: await world.batches() };
  }

  it('removes its Snapshot objects and keeps their data', async () => {
    const { world, jobs } = await deleted({});
    expect([jobs, world.all('SnapshotPolicy'), world.all('Snapshot').map(({ metadata }) => metadata.name)]).toEqual([
      [],
      [],
      ['detached'],
    ]);
  });

  it('under onPolicyDelete: Delete meets the breaker, and does not wait for it', async () => {
    const { world, jobs } = await deleted({ deletion: { onPolicyDelete: 'Delete' } });
    expect([jobs, world.all('SnapshotPolicy'), world.condition('Snapshot', 'day1', 'DeletionHeld')]).toEqual([
      [],
      [],
      'True/MassDeletionBreaker',
    ]);
  });
});
