import { annotations, finalizers, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../../../kube/api.ts';
import { forEach } from '../../../pass/planner.ts';
import { answer, connected, connects, kopiaId, listing, newRepository, stored } from '../../../testing/discovery.ts';
import { boundClaim, object, policy, readyClusterRepository, repositorySecret } from '../../../testing/objects.ts';
import { World } from '../../../testing/world.ts';
import { planRepositories } from '../../repository/plan.ts';
import { adoptDiscovered } from './plan.ts';

const days = (count) => Array.from({ length: count }, (_, index) => stored(index + 1));
const ofOrigin = (world, origin) => world.all('Snapshot').filter((each) => each.status?.origin === origin);
const adopted = (world) => ofOrigin(world, 'adopted');
const discovered = (world) => ofOrigin(world, 'discovered');
const adoption = (world) => world.get('SnapshotPolicy', 'app').status?.adoption;

async function scanned(snapshots, repository = newRepository()) {
  const world = new World([planRepositories, forEach('SnapshotPolicy', adoptDiscovered)]);
  world.add(repository, repositorySecret(repository.metadata.namespace ?? 'kopiur-system'));
  await answer(world, connected({ catalog: listing(snapshots) }));
  return world;
}

describe('adoption', () => {
  it('takes over the snapshots of its identity, without an owner, and no others', async () => {
    const others = [{ username: 'other' }, { hostname: 'blog' }, { sourcePath: '/pvc/logs' }];
    const world = await scanned([...days(60), ...others.map((identity, index) => stored(100 + index, { identity }))]);
    world.add(policy());
    await world.pass();
    expect([adopted(world).length, discovered(world).length]).toEqual([60, 3]);
    const [first] = adopted(world);
    expect(first).toMatchObject({
      metadata: { labels: { [labels.config]: 'app' }, finalizers: [finalizers.snapshotCleanup] },
      spec: { policyRef: { name: 'app' }, deletionPolicy: 'Delete' },
      status: {
        phase: 'Succeeded',
        snapshot: { kopiaSnapshotID: kopiaId(1) },
        resolved: { repository: { name: 'main' } },
      },
    });
    expect(first.metadata.name).toMatch(/^app-adopted-0{15}1-[0-9a-f]{8}$/);
    expect(first.metadata.ownerReferences).toBeUndefined();
    expect(adoption(world)).toMatchObject({ totalAdopted: 60, lastAdoptedCount: 10, lastScanUnmatched: 3 });
    expect(connects(world)).toHaveLength(1);
  });

  it('waits while the repository is suspended', async () => {
    const world = await scanned(days(1));
    world.edit('Repository', 'main', { spec: { suspend: true } });
    world.add(policy());
    await world.pass();
    expect([adopted(world).length, discovered(world).length]).toEqual([0, 1]);
  });

  it('keeps a pin that only kopia remembers', async () => {
    const world = await scanned([stored(1, { pinned: true })]);
    world.add(policy());
    await world.pass();
    expect(adopted(world)).toMatchObject([{ spec: { pin: true }, status: { pinned: true } }]);
  });

  it.each([
    [{ adoption: 'Ignore' }, {}, 0],
    [{}, { catalog: { adoption: 'Ignore' } }, 0],
    [{ adoption: 'Adopt' }, { catalog: { adoption: 'Ignore' } }, 1],
  ])('under the policy %j and the repository %j takes %i', async (policySpec, repositorySpec, count) => {
    const world = await scanned(days(1), newRepository(repositorySpec));
    world.add(policy(policySpec));
    await world.pass();
    expect(adopted(world)).toHaveLength(count);
  });

  it('files the snapshots of every source under their own volume', async () => {
    const paths = ['/pvc/data', '/pvc/a', '/pvc/unselected'];
    const world = await scanned(paths.map((sourcePath, index) => stored(index, { identity: { sourcePath } })));
    const selector = { pvcSelector: { labelSelector: { matchLabels: { backup: 'yes' } } } };
    world.add(boundClaim('a', {}, { metadata: { labels: { backup: 'yes' } } }), boundClaim('unselected'));
    world.add(policy({ sources: [selector, { pvc: { name: 'data' } }] }));
    await world.pass();
    expect(adopted(world).map(({ spec }) => [spec.source.sourceIndex, spec.source.target.pvc.name])).toEqual([
      [1, 'data'],
      [0, 'a'],
    ]);
  });

  it('under Retain leaves alone what retention would drop, and so comes to rest', async () => {
    const world = await scanned(days(10));
    world.add(policy({ defaultDeletionPolicy: 'Retain', retention: { keepDaily: 3 } }));
    await answer(world, connected({ catalog: listing(days(10)) }));
    expect(adopted(world).map(({ status }) => status.snapshot.kopiaSnapshotID)).toEqual([1, 2, 3].map(kopiaId));
    expect(adoption(world).skippedByRetention).toBe(7);
    expect(world.events().sort()).toEqual(['AdoptionSkippedByRetention', 'SnapshotsAdopted']);
    expect(await world.plan()).toEqual([]);
  });

  it.each(['status', 'delete'])('finishes after a pass that died at its %s', async (fatal) => {
    const world = await scanned(days(2));
    world.add(policy());
    world.api.intercept = (verb, { kind }) => {
      if (verb === fatal && kind === 'Snapshot') throw new ApiError(0, 'connection reset');
    };
    await world.pass({ faults: true });
    expect(world.all('Snapshot')).toHaveLength(3);
    world.api.intercept = () => {};
    await world.pass();
    expect([adopted(world).length, world.all('Snapshot').length]).toEqual([2, 2]);
  });

  it('ends the same from an empty cluster, whichever write a pass dies at', async () => {
    const snapshots = [...days(2), stored(9, { identity: { username: 'other' } })];
    for (let fatal = 1, died = true; died; fatal += 1) {
      const world = new World([planRepositories, forEach('SnapshotPolicy', adoptDiscovered)]);
      world.add(newRepository(), repositorySecret(), policy());
      let writes = 0;
      let dead = false;
      world.api.intercept = (verb, { kind }) => {
        if (['get', 'list', 'logs'].includes(verb) || kind === 'Lease') return;
        writes += 1;
        dead ||= writes === fatal;
        if (dead) throw new ApiError(0, 'connection reset');
      };
      for (let passes = 0; passes < 5; passes += 1) {
        await world.pass({ faults: true });
        dead = false;
        for (const { metadata } of connects(world))
          await world.finishJob(metadata.name, connected({ catalog: listing(snapshots) }));
      }
      died = writes >= fatal;
      expect([adopted(world).length, discovered(world).length, world.all('Snapshot').length], `write ${fatal}`).toEqual(
        [2, 1, 3],
      );
      expect(world.get('Repository', 'main').status.catalog.discoveredBackupCount, `write ${fatal}`).toBe(1);
      expect(await world.plan()).toEqual([]);
    }
  }, 60_000);

  it('gives one snapshot to one policy only', async () => {
    const world = await scanned(days(1));
    world.add(policy(), policy({ identity: { username: 'app' } }, { metadata: { name: 'rival' } }));
    await world.pass();
    expect(adopted(world)).toHaveLength(1);
  });

  it("never takes another cluster's snapshots", async () => {
    const spec = {
      identityDefaults: { cluster: 'east' },
      catalog: { foreignSnapshots: 'Fallback', fallbackNamespace: 'shop' },
    };
    const theirs = stored(1, { identity: { hostname: 'shop.west' } });
    const world = await scanned([theirs], readyClusterRepository(spec, { status: undefined }));
    const repository = { kind: 'ClusterRepository', name: 'central' };
    world.add(repositorySecret(), policy({ repository, identity: { hostname: 'shop.west' } }));
    await world.pass();
    expect([adopted(world).length, discovered(world).length]).toEqual([0, 1]);
  });

  it.each([
    ['is admitted and has the password', 'guest', 'correct horse', 1],
    ['has another password', 'guest', 'a guess', 0],
    ['is not admitted', 'outsider', 'correct horse', 0],
  ])('from another namespace that %s takes accordingly', async (_, namespace, password, count) => {
    const spec = { allowedNamespaces: { list: ['shop', 'guest'] } };
    const world = await scanned(days(1), readyClusterRepository(spec, { status: undefined }));
    const repository = { kind: 'ClusterRepository', name: 'central' };
    world.add(object('Namespace', namespace), repositorySecret(namespace, password));
    world.add(policy({ repository, identity: { hostname: 'shop' } }, { metadata: { namespace } }));
    await world.pass();
    expect([adopted(world).length, discovered(world).length]).toEqual([count, 1 - count]);
  });

  it('leaves a row as it is when a namespace without access claims its snapshot', async () => {
    const spec = { allowedNamespaces: { list: ['shop'] } };
    const world = await scanned(days(1), readyClusterRepository(spec, { status: undefined }));
    const repository = { kind: 'ClusterRepository', name: 'central' };
    const status = { ...discovered(world)[0].status, phase: 'Succeeded', origin: 'manual' };
    world.add(object('Snapshot', 'claimed', {}, { metadata: { namespace: 'outsider' }, status }));
    world.add(repositorySecret(), policy({ repository }));
    await world.pass();
    expect([adopted(world).length, discovered(world).length]).toEqual([0, 1]);
  });

  it('asks for one scan for a new policy without a past, unless the last scan is newer', async () => {
    const world = await scanned([]);
    world.add(policy({}, { metadata: { name: 'early' } }));
    await world.pass();
    expect(world.get('Repository', 'main').metadata.annotations?.[annotations.catalogScanRequestedAt]).toBeUndefined();
    world.advance(60);
    world.add(policy());
    await answer(world, connected());
    expect([adoption(world).scanRequestedIdentity, connects(world)]).toEqual(['app@shop:/pvc/data', []]);
    expect(world.events()).toEqual(['AdoptionScanRequested']);
  });
});
