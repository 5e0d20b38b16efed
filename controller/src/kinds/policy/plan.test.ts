import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { backup, dailyBackups } from '../../testing/history.ts';
import { policy, readyClusterRepository, readyRepository } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planPolicies } from './plan.ts';

async function planned(spec, objects, repository = readyRepository()) {
  const world = new World([planPolicies]);
  world.add(repository, policy({ adoption: 'Ignore', ...spec }), ...objects);
  await world.pass();
  const pruned = world.all('Snapshot').flatMap(({ metadata }) => (metadata.deletionTimestamp ? [metadata.name] : []));
  return { world, pruned, status: world.get('SnapshotPolicy', 'app').status };
}

const keepTwo = { retention: { keepLatest: 2 } };

describe('retention', () => {
  it('marks what it prunes before it deletes it, and keeps a pin', async () => {
    const { world, pruned, status } = await planned(keepTwo, [
      ...dailyBackups(3),
      backup('pinned', '2020-01-01T00:00:00Z', { spec: { pin: true } }),
    ]);
    expect(pruned).toEqual(['day3']);
    expect(world.api.requests.filter((request) => request.endsWith('/day3'))).toEqual([
      'patch Snapshot/shop/day3',
      'delete Snapshot/shop/day3',
    ]);
    expect(world.get('Snapshot', 'day3').metadata.annotations).toEqual({ [annotations.prunedBy]: 'retention' });
    expect(status.retention).toEqual({
      activeSnapshotCount: 3,
      lastPruneAt: '2026-03-02T10:00:00Z',
      lastPruneDeleted: 1,
    });
  });

  it('keeps the histories apart when one of two repositories is dropped', async () => {
    const into = (name, time) => backup(name, time, { spec: { repository: { name } } });
    const rows = [into('main', '2026-03-01T00:00:00Z'), into('far', '2026-03-01T00:30:00Z')];
    expect((await planned({ retention: { keepDaily: 7 } }, rows)).pruned).toEqual([]);
  });

  it('counts each claim in each repository by itself', async () => {
    const repositories = [{ name: 'main' }, { name: 'far' }];
    const rows = repositories.flatMap((repository) =>
      ['a', 'b'].flatMap((name) =>
        dailyBackups(
          3,
          { spec: { repository, source: { sourceIndex: 0, target: { pvc: { namespace: 'shop', name } } } } },
          `${repository.name}-${name}`,
        ),
      ),
    );
    expect((await planned({ ...keepTwo, repositories }, rows)).pruned).toEqual([
      'main-a3',
      'main-b3',
      'far-a3',
      'far-b3',
    ]);
  });

  it('gives no place to a run that holds no backup or is being deleted', async () => {
    const later = '2026-03-02T00:00:00Z';
    const others = [
      backup('unchanged', later, { status: { phase: 'Unchanged', snapshot: undefined } }),
      backup('failed', later, { status: { phase: 'Failed' } }),
      backup('going', later, { metadata: { deletionTimestamp: later } }),
      backup('strange', '2020-01-01T00:00:00Z', { status: { origin: 'teleported' } }),
    ];
    expect((await planned(keepTwo, [...dailyBackups(2), ...others])).pruned).toEqual(['going']);
  });

  it.each([
    ['there is no retention', {}, []],
    ['it keeps nothing', { retention: { keepDaily: 0 } }, []],
    ['the policy is suspended', { ...keepTwo, suspend: true }, []],
    ['one of its Snapshots cannot be read', keepTwo, [backup('odd', undefined, { spec: { pin: 'maybe' } })]],
    ['the repository is not Ready', keepTwo, [], readyRepository({}, { status: { phase: 'Degraded' } })],
  ])('prunes nothing when %s', async (_, spec, extra, repository = readyRepository()) => {
    expect((await planned(spec, [...dailyBackups(5), ...extra], repository)).pruned).toEqual([]);
  });

  it('keeps ten Unchanged runs, with or without a retention', async () => {
    expect(
      (await planned({}, dailyBackups(11, { status: { phase: 'Unchanged', snapshot: undefined } }))).pruned,
    ).toEqual(['day11']);
  });

  it('takes its mark back from a Snapshot that it keeps after all', async () => {
    const { world } = await planned(keepTwo, [
      backup('a', undefined, { metadata: { annotations: { [annotations.prunedBy]: 'retention' } } }),
    ]);
    expect(world.get('Snapshot', 'a').metadata.annotations).toEqual({});
  });
});

describe("a policy's status", () => {
  it('shows the identity of the next backup, and a last success that never moves back', async () => {
    const { world, status } = await planned(
      {},
      dailyBackups(2),
      readyRepository({ identityDefaults: { cluster: 'east' } }),
    );
    expect(status.resolved.identity).toEqual({ username: 'app', hostname: 'shop.east', sourcePath: '/pvc/data' });
    world.edit('Snapshot', 'day1', { metadata: { labels: null } });
    await world.pass();
    expect(world.get('SnapshotPolicy', 'app').status.lastSuccessfulSnapshot).toBe('2026-03-01T00:00:00Z');
  });

  it('stalls a newer policy that has the identity of an older one', async () => {
    const older = policy(
      { identity: { username: 'app' } },
      { metadata: { name: 'older', creationTimestamp: '2020-01-01T00:00:00Z' } },
    );
    const { world } = await planned({}, [older]);
    expect(['app', 'older'].map((name) => world.condition('SnapshotPolicy', name))).toEqual([
      'False/IdentityCollision',
      'True/Reconciled',
    ]);
  });

  it('writes the repository into older Snapshots once there are several', async () => {
    const { world } = await planned({ repositories: [{ name: 'main' }, { name: 'far' }] }, [backup('a')]);
    expect(world.get('Snapshot', 'a').spec.repository).toEqual({ kind: 'Repository', name: 'main', namespace: 'shop' });
    expect(world.condition('SnapshotPolicy', 'app', 'RepositoriesReady')).toBe('False/RepositoryNotReady');
  });

  it.each([
    ['NamespaceNotAllowed', { allowedNamespaces: { list: ['other'] } }],
    ['MissingCredentialsSecret', {}],
  ])('names what a ClusterRepository refuses: %s', async (reason, spec) => {
    const consumer = {
      repository: { kind: 'ClusterRepository', name: 'central' },
      credentialProjection: { enabled: true },
    };
    const { world } = await planned(consumer, [], readyClusterRepository(spec));
    expect(world.condition('SnapshotPolicy', 'app', 'Stalled')).toBe(`True/${reason}`);
  });
});

describe('a policy that cannot back up is not Ready', () => {
  it.each([
    ['InvalidSpec', { files: { ignoreRules: Array(7000).fill('/cache/0123456789') } }],
    ['SourcePathCollision', { sources: ['a', 'b'].map((name) => ({ pvc: { name }, sourcePathOverride: '/data' })) }],
    ['SelectorNotSupported', { sources: [{ pvcSelector: { namespaceSelector: { matchNames: ['other'] } } }] }],
  ])('for %s', async (reason, spec) => {
    expect((await planned(spec, [])).world.condition('SnapshotPolicy', 'app')).toBe(`False/${reason}`);
  });

  it.each([
    ['InvalidSpec', 'n'.repeat(64), {}],
    ['StagingNeedsClusterScope', 'app', { scope: 'namespaced', namespace: 'shop' }],
  ])('for %s, by its name or the install', async (reason, name, settings) => {
    const world = new World([planPolicies], settings);
    world.add(readyRepository(), policy({ copyMethod: 'Snapshot' }, { metadata: { name } }));
    await world.pass();
    expect(world.condition('SnapshotPolicy', name)).toBe(`False/${reason}`);
  });
});
