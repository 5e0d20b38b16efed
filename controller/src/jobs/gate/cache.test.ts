import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { planMaintenance } from '../../kinds/maintenance/plan.ts';
import { planPolicies } from '../../kinds/policy/plan.ts';
import { planRepositories } from '../../kinds/repository/plan.ts';
import { planRestores } from '../../kinds/restore/plan.ts';
import { planResolveJobs } from '../../kinds/restore/resolver.ts';
import { created, snapshot } from '../../kinds/snapshot/testing/backup.ts';
import { CsiWorld, storageClass } from '../../kinds/snapshot/testing/csi.ts';
import { ApiError } from '../../kube/api.ts';
import { boundClaim, object, policy, readyRepository, repositorySecret, workload } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { STOPPED_BY } from '../run/limits.ts';
import { planSuspectCaches } from '../run/suspect-caches.ts';

const CLAIM = 'kopiur-cache-app';
const cache = { mode: 'Persistent', capacity: '2Gi', storageClassName: 'fast' };

const mounted = (world, job) =>
  world.get('Job', job).spec.template.spec.volumes.find(({ name }) => name === 'cache').persistentVolumeClaim
    ?.claimName;
const claimOf = (world) => world.get('PersistentVolumeClaim', CLAIM);
const cacheEvents = (world) => world.events().filter((reason) => reason.startsWith('Cache'));

/** The backup `first` runs with the cache. */
async function inUse() {
  const world = new CsiWorld({ copyMethod: 'Direct', mover: { cache } });
  world.planners = [...world.planners, planPolicies, planSuspectCaches];
  await world.pass();
  await world.bound(CLAIM, 'Retain');
  return world;
}

async function idle() {
  const world = await inUse();
  await world.finish();
  return world;
}

/** Runs a backup to its end, and says which cache claim it had. */
async function backUp(world, name) {
  world.add(snapshot(name));
  await world.pass();
  const claim = mounted(world, name);
  await world.finish(created({ id: name }), name);
  expect(world.status(name).resolved.cache.claim?.name).toBe(claim);
  return claim;
}

describe("clearing others' files off the volume", () => {
  const isOrdered = (world, job) => world.order(job).repository.cache.isOwn;

  it("is ordered only once the claim is known to have no stranger's volume", async () => {
    const world = await idle();
    await backUp(world, 'second');
    expect([isOrdered(world, 'first'), isOrdered(world, 'second')]).toEqual([undefined, true]);
  });

  it.each([
    ['named after the claim', (uid) => `pvc-${uid}`, true],
    ['of another name', () => 'theirs', undefined],
  ])('in a namespaced install, with a volume %s', async (_, nameOf, expected) => {
    const world = new CsiWorld(
      { copyMethod: 'Direct', mover: { cache } },
      {},
      { scope: 'namespaced', namespace: 'shop' },
    );
    await world.pass();
    const volumeName = nameOf(claimOf(world).metadata.uid);
    world.edit('PersistentVolumeClaim', CLAIM, { spec: { volumeName }, status: { phase: 'Bound' } });
    await world.finish();
    expect([await backUp(world, 'second'), isOrdered(world, 'second')]).toEqual([CLAIM, expected]);
  });
});

describe('a new capacity', () => {
  it.each([
    ['4Gi', true, '4Gi', 'CachePvcExpanded'],
    ['4Gi', false, '2Gi', 'CachePvcExpansionNotAllowed'],
    ['1Gi', true, '2Gi', 'CachePvcShrinkRefused'],
  ])(
    'of %s, with allowVolumeExpansion %s, gives %s and one %s',
    async (capacity, allowVolumeExpansion, size, reason) => {
      const world = await idle();
      world.add(storageClass('fast', { allowVolumeExpansion }));
      world.edit('SnapshotPolicy', 'app', { spec: { mover: { cache: { capacity } } } });
      expect([await backUp(world, 'second'), await backUp(world, 'third')]).toEqual([CLAIM, CLAIM]);
      expect(claimOf(world).spec.resources.requests.storage).toBe(size);
      expect(cacheEvents(world)).toEqual(['CachePvcCreated', reason]);
    },
  );

  it('that a quota refuses stops no run', async () => {
    const world = await idle();
    world.add(storageClass('fast', { allowVolumeExpansion: true }));
    world.edit('SnapshotPolicy', 'app', { spec: { mover: { cache: { capacity: '4Gi' } } } });
    world.api.intercept = (verb, { name }) => {
      if (verb === 'patch' && name === CLAIM) throw new ApiError(403, 'exceeded quota');
    };
    expect([await backUp(world, 'second'), cacheEvents(world)]).toEqual([CLAIM, ['CachePvcCreated']]);
  });
});

describe('a reset', () => {
  async function reset(world, value = 'monday') {
    world.edit('SnapshotPolicy', 'app', { metadata: { annotations: { [annotations.cacheResetRequestedAt]: value } } });
    await world.pass();
  }
  const honored = (world) => world.get('SnapshotPolicy', 'app').status.cache?.resetRequestHonored;

  it('marks the claim, deletes it a minute later, and acts once on each value', async () => {
    const world = await idle();
    world.add(boundClaim('kopiur-cache-theirs'));
    await reset(world);
    expect(await backUp(world, 'second')).toBeUndefined();
    await world.after(59);
    expect([claimOf(world).metadata.annotations[annotations.cacheRetiredAt], honored(world)]).toEqual([
      '2026-03-02T10:00:00Z',
      undefined,
    ]);
    await world.after(1);
    expect([world.names('PersistentVolumeClaim'), honored(world)]).toEqual([['data', 'kopiur-cache-theirs'], 'monday']);
    expect(world.get('PersistentVolume', `pv-${CLAIM}`).spec.persistentVolumeReclaimPolicy).toBe('Delete');
    expect(await backUp(world, 'third')).toBe(CLAIM);
    await world.after(3600);
    expect(cacheEvents(world)).toEqual(['CachePvcCreated', 'CacheResetPending', 'CacheReset', 'CachePvcCreated']);
    await reset(world, 'tuesday');
    await world.after(60);
    expect([claimOf(world), honored(world)]).toEqual([undefined, 'tuesday']);
  });

  it('waits for the Job that mounts the claim, and says so', async () => {
    const world = await inUse();
    await reset(world);
    await world.after(600);
    expect(world.get('SnapshotPolicy', 'app').status.conditions).toContainEqual(
      expect.objectContaining({
        type: 'CacheResetPending',
        message: expect.stringContaining('once Job first has ended'),
      }),
    );
    await world.finish();
    expect([claimOf(world), world.condition('SnapshotPolicy', 'app', 'CacheResetPending')]).toEqual([
      undefined,
      undefined,
    ]);
  });
});

describe('a later run does without the claim', () => {
  it('while a pod on a dead node holds it', async () => {
    const world = await idle();
    world.add(workload('stranded', { claim: CLAIM }));
    expect(await backUp(world, 'second')).toBeUndefined();
    expect(world.all('Event').map(({ note }) => note)).toContainEqual(expect.stringContaining('held by pod stranded'));
    world.remove('Pod', 'stranded');
    expect(await backUp(world, 'third')).toBe(CLAIM);
  });

  it('once it was on a node that was lost, until it is replaced', async () => {
    const world = await inUse();
    const { uid } = claimOf(world).metadata;
    world.edit('Job', 'first', { metadata: { annotations: { [STOPPED_BY]: 'MoverNodeLost' } } });
    await world.finishJob('first', undefined);
    await world.pass();
    world.advance(60);
    expect([await backUp(world, 'second'), await backUp(world, 'third')]).toEqual([undefined, CLAIM]);
    expect(claimOf(world).metadata.uid).not.toBe(uid);
  });

  it.each([
    ['node2', undefined],
    ['node1.example.com', CLAIM],
  ])('if its volume lies on node1 and the source on %s', async (nodeName, expected) => {
    const world = await idle();
    const nodeSelectorTerms = [
      { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: ['node1'] }] },
    ];
    world.edit('PersistentVolume', `pv-${CLAIM}`, { spec: { nodeAffinity: { required: { nodeSelectorTerms } } } });
    world.add(workload('db', { nodeName }));
    expect(await backUp(world, 'second')).toBe(expected);
  });
});

it("a Maintenance and a repository's own Jobs each keep a claim", async () => {
  const world = new World([planRepositories, planMaintenance, planRestores, planResolveJobs]);
  const metadata = { annotations: { [annotations.runRequested]: '2026-03-02T09:59:00Z' } };
  const schedule = { quick: { cron: '0 1 * * *' }, full: { cron: '0 2 * * *' } };
  world.add(
    readyRepository({ moverDefaults: { cache }, maintenance: { enabled: false } }),
    repositorySecret(),
    policy(),
    object('Maintenance', 'main', { repository: { name: 'main' }, schedule, ownership: { owner: 'me' } }, { metadata }),
    object('Restore', 'back', {
      source: { fromPolicy: { name: 'app' } },
      target: { pvc: { name: 'copy', capacity: '1Gi' } },
    }),
  );
  await world.pass();
  const owners = world
    .all('PersistentVolumeClaim')
    .map(({ metadata: { name, ownerReferences } }) => [name, ownerReferences[0].kind]);
  expect(owners.sort()).toEqual([
    ['kopiur-cache-main-maintenance', 'Maintenance'],
    ['kopiur-cache-main-repository', 'Repository'],
  ]);
  const used = world.all('Job').flatMap((job) => mounted(world, job.metadata.name) ?? []);
  expect(used.sort()).toEqual(owners.map(([name]) => name));
});
