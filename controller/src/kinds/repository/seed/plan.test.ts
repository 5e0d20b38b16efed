import { describe, expect, it } from 'vitest';
import { answer, connected, connects, newRepository, refused } from '../../../testing/discovery.ts';
import { readyClusterRepository, readyRepository, repositorySecret } from '../../../testing/objects.ts';
import { World } from '../../../testing/world.ts';
import { planRepositories } from '../plan.ts';

const fromMirror = { from: { backend: { s3: { bucket: 'mirror' } } } };
const fromOld = { from: { repository: { name: 'old' } }, migrate: { latestOnly: true } };
const found = (what, rest) => ({ ok: true, found: what, ...rest });

function seeding(seed) {
  const world = new World([planRepositories]);
  world.add(newRepository({ seed }), repositorySecret());
  return world;
}
const standing = (world) => [
  world.get('Repository', 'main').status.phase,
  world.condition('Repository', 'main', 'Seeded'),
];

describe('a seed', () => {
  it('looks, copies and only then connects, and never creates an empty repository', async () => {
    const world = seeding(fromMirror);
    expect((await answer(world, found('empty'))).from).toBeUndefined();
    expect(standing(world)).toEqual(['Initializing', 'False/Seeding']);
    const copy = await answer(world, found('seeded', { snapshotCount: 4 }));
    expect(copy).toMatchObject({
      from: { mode: 'blob', source: { readOnly: true } },
      maintenanceOwner: 'kopiur@kopiur-shop-main',
    });
    const connect = await answer(world, connected());
    expect([connect.op, connect.create]).toEqual(['bootstrap', undefined]);
    expect(standing(world)).toEqual(['Ready', 'True/Seeded']);
    expect(world.get('Repository', 'main').status.seed).toMatchObject({ mode: 'blob', source: 'S3', snapshotCount: 4 });
    expect(world.events().filter((reason) => reason === 'RepositorySeeded')).toHaveLength(1);
  });

  it('copies nothing into a repository that is there, even after an outage and with its source gone', async () => {
    const world = seeding(fromOld);
    await answer(world, refused('RepositoryUnavailable'));
    world.advance(121);
    expect((await answer(world, found('initialized'))).from).toBeUndefined();
    await answer(world, connected());
    expect(standing(world)).toEqual(['Ready', 'True/AlreadyInitialized']);
  });

  it.each([
    ['that has no locks', { backend: { webDav: { url: 'https://nas' } } }, true],
    ['where the spec disables them', { parameters: { blobRetention: { disabled: true } } }, true],
    ['that may have locks', {}, undefined],
  ])("knows whether to drop the mirror's lock setting on storage %s", async (_, spec, dropLock) => {
    const world = new World([planRepositories]);
    const keys = repositorySecret();
    Object.assign(keys.data, { KOPIA_WEBDAV_USERNAME: 'dQ==', KOPIA_WEBDAV_PASSWORD: 'cA==' });
    world.add(newRepository({ seed: fromMirror, ...spec }), keys);
    await answer(world, found('empty'));
    expect((await answer(world, found('seeded', { snapshotCount: 1 }))).dropLock).toBe(dropLock);
  });

  it('pauses, and says why, when a result gets lost', async () => {
    const world = seeding(fromMirror);
    await world.pass();
    await world.finishJob('main-discovery', undefined, { complete: true });
    await world.pass();
    expect([...standing(world), connects(world)]).toEqual(['Degraded', 'False/MoverResultLost', []]);
  });

  it('resumes when its Job is lost or fails, and is not Ready meanwhile', async () => {
    const world = seeding(fromMirror);
    await answer(world, found('empty'));
    world.remove('Job', 'main-discovery');
    expect((await answer(world, refused('SeedIncomplete'))).from.mode).toBe('blob');
    expect([...standing(world), connects(world)]).toEqual(['Degraded', 'False/SeedIncomplete', []]);
    world.advance(121);
    await world.pass();
    expect([...standing(world), world.order('main-discovery').from.mode]).toEqual([
      'Degraded',
      'False/SeedIncomplete',
      'blob',
    ]);
  });

  it('waits for a person after a wrong password, and goes on once the Secret changes', async () => {
    const world = seeding(fromMirror);
    await answer(world, found('empty'));
    await answer(world, refused('AuthFailure'));
    // The node may have given the pod a Secret that was mended a moment before.
    world.advance(61);
    await answer(world, refused('AuthFailure'));
    world.advance(100);
    await world.pass();
    expect([...standing(world), connects(world)]).toEqual(['Failed', 'False/AuthFailure', []]);
    world.edit('Secret', 'keys', { data: { KOPIA_PASSWORD: btoa('right') } });
    await world.pass();
    expect(connects(world)).toHaveLength(1);
  });

  it('is not made Ready half-copied by removing spec.seed', async () => {
    const world = seeding(fromMirror);
    await answer(world, found('empty'));
    await answer(world, refused('SeedIncomplete'));
    world.edit('Repository', 'main', { spec: { seed: null } });
    await world.pass();
    expect([...standing(world), connects(world)]).toEqual(['Failed', 'False/SeedIncomplete', []]);
  });

  it('drops the result of an older spec', async () => {
    const world = seeding(fromMirror);
    await answer(world, found('empty'));
    world.edit('Repository', 'main', { spec: { seed: { from: { backend: { s3: { bucket: 'better' } } } } } });
    await answer(world, found('seeded', { snapshotCount: 1 }));
    expect(standing(world)).toEqual(['Initializing', 'False/Seeding']);
    expect(world.order('main-discovery').from.source.backend.s3.bucket).toBe('better');
  });

  it('waits for a source repository, which must admit its namespace', async () => {
    const world = seeding(fromOld);
    await answer(world, found('empty'));
    expect(standing(world)).toEqual(['Pending', 'False/WaitingForSeedSource']);
    world.add(readyRepository({ backend: { s3: { bucket: 'old' } } }, { metadata: { name: 'old' } }));
    await world.pass();
    expect(world.order('main-discovery').from).toMatchObject({
      mode: 'migrate',
      options: { selection: { latestOnly: true } },
    });

    const tenant = seeding({ from: { repository: { kind: 'ClusterRepository', name: 'central' } } });
    tenant.add(readyClusterRepository({ backend: { s3: { bucket: 'old' } }, allowedNamespaces: { list: ['other'] } }));
    await answer(tenant, found('empty'));
    expect([...standing(tenant), connects(tenant)]).toEqual(['Pending', 'False/NamespaceNotAllowed', []]);
  });
});
