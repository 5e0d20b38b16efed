import { annotations, finalizers, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../../../kube/api.ts';
import {
  answer,
  answerOnce,
  connected,
  connects,
  kopiaId,
  listing,
  newRepository,
  refused,
  stored,
} from '../../../testing/discovery.ts';
import { object, readyClusterRepository, repositorySecret } from '../../../testing/objects.ts';
import { World } from '../../../testing/world.ts';
import { planRepositories } from '../plan.ts';

const JOB = 'main-discovery';
const found = (numbers, rest = {}) =>
  connected({
    catalog: listing(
      numbers.map((number) => stored(number)),
      rest,
    ),
  });
const status = (world) => world.get('Repository', 'main').status;
const rowName = (number) => `main-disc-${kopiaId(number).slice(0, 16)}`;

function fresh(spec = {}) {
  const world = new World([planRepositories]);
  world.add(newRepository(spec), repositorySecret());
  return world;
}

/** The numbers of the snapshots that have a complete row. */
function rows(world) {
  return world
    .all('Snapshot')
    .filter((each) => each.status?.phase === 'Discovered')
    .map((each) => Number.parseInt(each.status.snapshot.kopiaSnapshotID.slice(0, 16), 16))
    .sort((a, b) => a - b);
}

function requestScan(world, token = `at ${world.api.requests.length}`) {
  world.edit('Repository', 'main', { metadata: { annotations: { [annotations.catalogScanRequestedAt]: token } } });
}

function backup(number, status = {}, spec = {}) {
  const { id, identity, startTime, endTime } = stored(number);
  return object('Snapshot', `run-${number}`, spec, {
    metadata: { finalizers: [finalizers.snapshotCleanup] },
    status: {
      phase: 'Succeeded',
      origin: 'scheduled',
      snapshot: { kopiaSnapshotID: id, identity },
      timing: { startTime, endTime },
      resolved: { repository: { kind: 'Repository', name: 'main' } },
      recorded: { schema: 1, src: 'defaults' },
      ...status,
    },
  });
}

describe('a scan', () => {
  it('mirrors each snapshot as a row that the repository owns and that never erases', async () => {
    const world = fresh();
    await answer(world, found([1, 2]));
    const { uid } = world.get('Repository', 'main').metadata;
    expect(world.get('Snapshot', rowName(1))).toMatchObject({
      metadata: {
        labels: { [labels.snapshotId]: kopiaId(1), [labels.repositoryUid]: uid },
        ownerReferences: [{ uid }],
      },
      spec: { deletionPolicy: 'Retain' },
      status: { origin: 'discovered', stats: { sizeBytes: 1024 } },
    });
    expect(status(world).catalog).toMatchObject({ discoveredBackupCount: 2, coverage: 'Complete' });
    expect(await world.plan()).toEqual([]);
  });

  it('does not keep the repository from being Ready', async () => {
    const world = fresh();
    const phases = new Set();
    world.api.intercept = (verb, { kind }) =>
      verb === 'create' && kind === 'Snapshot' && phases.add(status(world).phase);
    await answer(world, found(Array.from({ length: 450 }, (_, index) => index + 1)));
    expect([[...phases], rows(world).length]).toEqual([['Ready'], 450]);
  });

  it('leaves out what other Snapshots hold, by id, by tag or under an id that a pin has replaced', async () => {
    const world = fresh();
    const running = world.add(backup(2, { phase: 'Running', snapshot: undefined, timing: undefined }));
    world.add(backup(1), backup(3), backup(5, { stats: 'unreadable' }));
    const snapshots = [
      stored(1),
      stored(2, { snapshotUid: running.metadata.uid }),
      stored(3, { id: kopiaId(33) }),
      stored(4),
      stored(5),
    ];
    const order = await answer(world, connected({ catalog: listing(snapshots) }));
    expect(order.scan.skipIds).toEqual([kopiaId(1), kopiaId(3)]);
    expect(rows(world)).toEqual([4]);
  });

  it('fills in who an earlier backup ran as', async () => {
    const world = fresh();
    world.add(backup(1, { recorded: undefined }));
    const recorded = { schema: 1, src: 'explicit', uid: 2000 };
    const order = await answer(world, connected({ catalog: listing([stored(1, { recorded })]) }));
    expect([order.scan.skipIds, world.get('Snapshot', 'run-1').status.recorded]).toEqual([[], recorded]);
  });

  it('fits its order into a Job at any size of history', async () => {
    const world = fresh();
    world.add(...Array.from({ length: 4000 }, (_, index) => backup(index)));
    await answerOnce(world, connected());
    expect(world.order(JOB).scan.skipIds.length).toBeGreaterThan(3000);
  }, 60_000);

  it('applies tighter bounds on that change of spec', async () => {
    const world = fresh();
    await answer(world, found([1, 2, 3, 4]));
    world.edit('Repository', 'main', { spec: { catalog: { retain: { maxAgeDays: 4 } } } });
    await answer(world, found([1, 2, 3, 4]));
    expect(rows(world)).toEqual([1, 2, 3]);
    world.edit('Repository', 'main', { spec: { catalog: { retain: { perIdentity: 1 } } } });
    await answer(world, found([1], { coverage: 'Partial', ids: undefined }));
    expect(rows(world)).toEqual([1]);
  });

  it.each([
    ['Complete', [1], [1]],
    ['Capped', [1, 2], [1, 2]],
    ['Partial', undefined, [1, 2, 3]],
  ])('expires rows by absence only as far as coverage %s proves it', async (coverage, present, left) => {
    const world = fresh();
    await answer(world, found([1, 2, 3]));
    requestScan(world, 'again');
    await answer(world, found([1], { coverage, ids: present?.map(kopiaId) }));
    expect(rows(world)).toEqual(left);
    expect(status(world).catalog).toMatchObject({ scanRequestHonored: 'again', coverage });
    expect(connects(world)).toEqual([]);
  });

  it('runs on a timer only if asked to', async () => {
    const world = fresh({ catalog: { periodicRefresh: true, refreshInterval: '5m' } });
    await answer(world, found([]));
    world.advance(300);
    await answer(world, found([1]));
    expect(rows(world)).toEqual([1]);
  });

  it.each([
    [
      'the listing',
      connected({ catalog: undefined, warnings: [{ reason: 'CatalogScanFailed', message: 'too slow' }] }),
      240,
    ],
    ['the connect', refused('RepositoryUnavailable'), 120],
  ])('stays owed when %s fails, and is not tried again at once', async (_, result, deadline) => {
    const world = fresh();
    await answer(world, found([1]));
    requestScan(world);
    await answer(world, result);
    expect([status(world).phase, rows(world), connects(world)]).toEqual(['Ready', [1], []]);
    world.advance(120);
    await answer(world, found([1, 2]));
    expect([rows(world), world.get('Job', JOB).spec.template.spec.activeDeadlineSeconds]).toEqual([[1, 2], deadline]);
  });

  it('completes a row whose pass died before its status', async () => {
    const world = fresh();
    await world.pass();
    await world.finishJob(JOB, found([1, 2, 3]));
    world.api.intercept = (verb, { name }) => {
      if (verb === 'status' && name === rowName(2)) throw new ApiError(0, 'connection reset');
    };
    await world.pass({ faults: true });
    expect(rows(world)).toEqual([1]);
    world.api.intercept = () => {};
    await world.pass();
    expect(rows(world)).toEqual([1, 2, 3]);
  });

  it('goes on past a row that the API server refuses, and says so', async () => {
    const world = fresh();
    world.api.intercept = (verb, { name }) => {
      if (verb === 'create' && name === rowName(1)) throw new ApiError(403, 'exceeded quota');
    };
    await answer(world, found([1, 2]));
    expect([rows(world), world.events()]).toEqual([[2], ['DiscoveredSnapshotSkipped']]);
  });

  it('does not bring back a snapshot that was erased while it ran, but does one that was retained', async () => {
    const world = fresh();
    world.add(backup(1, { recorded: undefined }), backup(2, { recorded: undefined }, { deletionPolicy: 'Retain' }));
    await answerOnce(world, connected());
    for (const name of ['run-1', 'run-2']) world.remove('Snapshot', name);
    await world.pass();
    for (const name of ['run-1', 'run-2']) world.edit('Snapshot', name, { metadata: { finalizers: null } });
    await answer(world, found([1, 2]));
    expect(rows(world)).toEqual([2]);
  });

  describe.each([
    ['is not admitted', 'outsider', 'correct horse', [1, 2]],
    ['has another password', 'guest', 'a guess', [1, 2]],
    ['could open the repository', 'guest', 'correct horse', [2]],
    ['is the one that the snapshot belongs in', 'shop', 'a guess', [2]],
  ])('meets a Snapshot in a namespace that %s', (_, namespace, password, shown) => {
    it.each(['stays', 'is being deleted'])('and which %s', async (fate) => {
      const world = new World([planRepositories]);
      const spec = { allowedNamespaces: { list: ['shop', 'guest'] } };
      world.add(readyClusterRepository(spec, { status: undefined }), repositorySecret('kopiur-system'));
      const claim = backup(1, { resolved: { repository: { kind: 'ClusterRepository', name: 'central' } } });
      world.add({ ...claim, metadata: { ...claim.metadata, namespace } }, repositorySecret(namespace, password));
      if (fate === 'is being deleted') world.remove('Snapshot', 'run-1', namespace);
      const { scan } = await answer(world, found([1, 2]));
      expect(rows(world)).toEqual(shown);
      expect(shown.map(kopiaId).filter((id) => scan.skipIds.includes(id))).toEqual([]);
    });
  });

  it("places a ClusterRepository's rows, moves them when their namespace appears, and counts other clusters'", async () => {
    const world = new World([planRepositories]);
    const spec = { identityDefaults: { cluster: 'east' } };
    world.add(readyClusterRepository(spec, { status: undefined }), repositorySecret('kopiur-system'));
    const snapshots = ['shop.east', 'blog.east', 'shop.west', 'laptop'].map((hostname, index) =>
      stored(index, { identity: { hostname } }),
    );
    const rescan = async (catalog) => {
      world.edit('ClusterRepository', 'central', { spec: { catalog } });
      expect((await answer(world, connected({ catalog: listing(snapshots) }))).scan.cluster).toBe('east');
      return world
        .all('Snapshot')
        .map(({ metadata }) => metadata.namespace)
        .sort();
    };
    expect(await rescan({})).toEqual(['shop']);
    expect(world.all('Event').map(({ note }) => note)).toEqual([expect.stringContaining('blog.east')]);
    expect(world.get('ClusterRepository', 'central').status.catalog.foreignSnapshotCount).toBe(2);
    expect(await rescan({ fallbackNamespace: 'shop', foreignSnapshots: 'Ignore' })).toEqual(['shop', 'shop']);
    world.add(object('Namespace', 'blog'));
    expect(await rescan({ refreshInterval: '2h' })).toEqual(['blog', 'shop']);
  });
});
