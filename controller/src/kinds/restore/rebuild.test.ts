// Restores that are applied together with their repository.
import { MAX_ORDER_BYTES, ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { describe, expect, it } from 'vitest';
import { dryRun } from '../../pass/pass.ts';
import { connected, newRepository, refused } from '../../testing/discovery.ts';
import { object, policy, repositorySecret } from '../../testing/objects.ts';
import { planRepositories } from '../repository/plan.ts';
import { planRestores } from './plan.ts';
import { planResolveJobs } from './resolver.ts';
import { fromPolicy, populatedClaim, RestoreWorld, stored } from './testing/world.ts';

const CONNECT = 'main-discovery';
const populator = (spec) => object('Restore', 'back', { source: fromPolicy, target: { populator: {} }, ...spec });
const primes = (world) => world.all('PersistentVolumeClaim').filter(({ metadata }) => metadata.name !== 'data');
const orders = (world, op) => world.open(op).map(({ metadata }) => world.order(metadata.name));

async function rebuild(objects = [repositorySecret(), populator(), populatedClaim()]) {
  const world = new RestoreWorld([planRepositories, planRestores, planResolveJobs]);
  world.add(newRepository(), policy(), ...objects);
  await world.pass();
  return world;
}

/** Ends the connect, which gives every question this answer. */
async function connect(world, answer, { pass = true } = {}) {
  const answers = world.order(CONNECT).questions.map(({ key }) => ({ key, ...answer }));
  await world.finishJob(CONNECT, connected({ resolved: answer && { answers } }));
  if (pass) await world.pass();
}

const found = { outcome: 'found', snapshot: stored('a'), rootObject: 'k1' };

describe('the first connect', () => {
  it('chooses and scans too, so the restore is the second Job and the last', async () => {
    const world = await rebuild();
    expect([world.state, world.status.resolved]).toEqual(['Pending/RepositoryNotReady', undefined]);
    world.bindVolumes();
    await connect(world, found);
    expect(world.all('Job').map(({ metadata }) => world.order(metadata.name).op)).toEqual(['bootstrap', 'restore']);
    expect(orders(world, 'restore')).toMatchObject([{ snapshot: { id: 'a' }, known: { rootObject: 'k1' } }]);
    expect(world.get('Repository', 'main').status.catalog.coverage).toBe('Complete');
  });

  it('answers a direct Restore, also if it had to wait for its Secret', async () => {
    const world = await rebuild([populator({ target: { pvc: { name: 'data', capacity: '1Gi' } } })]);
    world.add(repositorySecret());
    await world.pass();
    await connect(world, found);
    expect(world.state).toBe('Restoring/MoverJobRunning');
  });

  it('keeps the pass from leaving while Restores wait for it', async () => {
    const isAttended = async (world) => (await dryRun(world.options())).some(({ planned }) => planned.atStake);
    expect([await isAttended(await rebuild()), await isAttended(await rebuild([repositorySecret()]))]).toEqual([
      true,
      false,
    ]);
  });

  it('leaves the choice to a resolve Job if it could not list everything, or the mover is an older one', async () => {
    const world = await rebuild();
    await connect(world, undefined);
    expect([world.state, world.open('resolve').length]).toEqual(['Resolving/ResolvingSource', 1]);
  });

  it('gives no empty volume if it fails, and does not list when it is tried again', async () => {
    const world = await rebuild();
    world.bindVolumes();
    await world.finishJob(CONNECT, refused('RepositoryUnavailable'));
    await world.pass();
    await world.after(600);
    expect([world.state, world.status.resolved]).toEqual(['Pending/RepositoryNotReady', undefined]);
    expect(world.order(CONNECT)).not.toHaveProperty('scan');
    expect(world.order(CONNECT)).not.toHaveProperty('questions');
  });

  it('gives no empty volume where the request missed a history', async () => {
    const world = await rebuild();
    const [{ key, identity }] = world.order(CONNECT).questions;
    const time = '2026-03-01T00:00:00Z';
    const histories = [{ identity, count: 1, first: time, last: time, holdsFiles: true }];
    await world.finishJob(CONNECT, connected({ resolved: { answers: [{ key, outcome: 'none' }], histories } }));
    await world.pass();
    expect(world.state).toBe('Pending/HistoryNotMatched');
  });

  it.each([
    ['Restore', 'back', { source: { fromPolicy: { name: 'app', offset: 1 } } }],
    ['Repository', 'main', { backend: { s3: { bucket: 'mirror' } } }],
  ])('is not believed once the %s has been edited', async (kind, name, spec) => {
    const world = await rebuild();
    await connect(world, found, { pass: false });
    world.edit(kind, name, { spec });
    await world.pass();
    expect(world.status.resolved).toBeUndefined();
  });

  it('is not asked for a claim that waits for its pod, whose choice would grow old', async () => {
    const late = object('StorageClass', 'late', undefined, { volumeBindingMode: 'WaitForFirstConsumer' });
    const claim = populatedClaim('data', { storageClassName: 'late' });
    const world = await rebuild([repositorySecret(), late, populator(), claim]);
    expect([world.order(CONNECT).questions, world.order(CONNECT).scan, primes(world)]).toEqual([
      undefined,
      undefined,
      [],
    ]);
  });

  it('takes as many questions as fit its order', async () => {
    const restores = Array.from({ length: 12 }, (_, index) =>
      object('Restore', `back${index}`, {
        source: { identity: { username: 'app', hostname: 'shop', sourcePath: `/${'x'.repeat(15_000)}` } },
        repository: { name: 'main' },
        target: { pvc: { name: `data${index}`, capacity: '1Gi' } },
      }),
    );
    const world = await rebuild([repositorySecret(), ...restores]);
    const { env } = world.get('Job', CONNECT).spec.template.spec.containers[0];
    expect(env.find(({ name }) => name === ORDER_ENV).value.length).toBeLessThan(MAX_ORDER_BYTES);
    await connect(world, found);
    expect([world.open('restore').length, orders(world, 'resolve')[0].questions.length]).toEqual([8, 4]);
  });
});

describe('a prime that is made before the choice', () => {
  const start = (spec) => RestoreWorld.start({ target: { populator: {} }, ...spec }, [populatedClaim()]);

  it('is not handed over until there is one', async () => {
    const world = await start();
    world.bindVolumes();
    await world.pass();
    const holders = world.all('PersistentVolume').map(({ spec }) => spec.claimRef.name);
    expect([world.state, holders]).toEqual(['Resolving/ResolvingSource', [primes(world)[0].metadata.name]]);
  });

  it('goes if the Restore fails for want of a snapshot', async () => {
    const world = await start({ policy: { onMissingSnapshot: 'Fail' } });
    expect(primes(world)).toHaveLength(1);
    await world.answer(undefined);
    expect([world.status.phase, primes(world)]).toEqual(['Failed', []]);
  });

  it('goes if the claim is bound elsewhere meanwhile', async () => {
    const world = await start();
    world.edit('PersistentVolumeClaim', 'data', { spec: { volumeName: 'other' }, status: { phase: 'Bound' } });
    await world.answer(stored('a'));
    expect([world.state, primes(world)]).toEqual(['Failed/PopulateHijacked', []]);
  });
});
