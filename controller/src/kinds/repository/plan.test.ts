import { annotations, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { requestReverify } from '../../flows/requests/reverify.ts';
import { once } from '../../pass/planner.ts';
import { answer, answerOnce, connected, connects, newRepository, refused, UNIQUE_ID } from '../../testing/discovery.ts';
import { object, readyClusterRepository, readyRepository, repositorySecret } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planRepositories } from './plan.ts';

const JOB = 'main-discovery';

function fresh(spec = {}) {
  const world = new World([planRepositories]);
  world.add(newRepository(spec), repositorySecret());
  return world;
}

async function bootstrapped(spec = {}) {
  const world = fresh(spec);
  await answer(world, connected());
  return world;
}

const status = (world) => world.get('Repository', 'main').status;
const condition = (world, type?) => world.condition('Repository', 'main', type);
const message = (world, type = 'Ready') => status(world).conditions.find((each) => each.type === type).message;
const annotate = (world, key, value) =>
  world.edit('Repository', 'main', { metadata: { annotations: { [key]: value } } });
const deadline = (world) => world.get('Job', JOB).spec.template.spec.activeDeadlineSeconds;

async function probe(world, result) {
  world.advance(1800);
  return answer(world, result);
}

/** How long the next connect takes to start, to the nearest 30 seconds. */
async function secondsToNextConnect(world) {
  let seconds = 0;
  for (await world.pass(); connects(world).length === 0 && seconds < 4000; await world.pass()) {
    world.advance(30);
    seconds += 30;
  }
  return seconds;
}

async function passDeadline(world, terminated: object = { exitCode: 143, startedAt: '2026-03-02T10:00:00Z' }) {
  await world.pass();
  const containerStatuses = [{ name: 'mover', state: { terminated } }];
  world.startPod(JOB, { phase: 'Failed', reason: 'DeadlineExceeded', containerStatuses });
  world.edit('Job', JOB, { status: { conditions: [{ type: 'Failed', status: 'True' }] } });
  await world.pass();
}

it('soon tries again a repository that kopia has locked, and does not fail it', async () => {
  const world = await bootstrapped();
  world.edit('Repository', 'main', { spec: { health: { indexBlobWarnThreshold: 5 } } });
  await answer(world, refused('Locked'));
  expect([status(world).phase, await secondsToNextConnect(world)]).toEqual(['Degraded', 120]);
});

describe('a first bootstrap', () => {
  it('may create, and is Ready only once the mover has said so', async () => {
    const world = fresh({ create: { splitter: 'FIXED-4M' } });
    await world.pass();
    expect(status(world).phase).toBe('Initializing');
    expect(await answer(world, connected({ created: true }))).toMatchObject({
      create: { splitter: 'FIXED-4M' },
      maintenanceOwner: { owner: 'kopiur@kopiur-shop-main', replaces: 'any' },
    });
    expect(status(world)).toMatchObject({ phase: 'Ready', backend: 'S3', uniqueId: UNIQUE_ID });
    expect(status(world).storageStats.totalSize).toBe('1.5 KiB');
    expect([condition(world), connects(world)]).toEqual(['True/Bootstrapped', []]);
  });

  it.each([
    ['at first', () => {}],
    ['after an outage', (world) => answer(world, refused('RepositoryUnavailable')).then(() => world.advance(30))],
  ])('is Ready %s before anything lists the snapshots, which follows at once', async (_, before) => {
    const world = fresh();
    await before(world);
    expect(await answerOnce(world, connected())).not.toHaveProperty('scan');
    expect([condition(world), world.order(JOB).scan.skipIds, deadline(world)]).toEqual(['True/Bootstrapped', [], 120]);
    expect(world.events()).not.toContain('CatalogScanFailed');
  });

  it.each([
    ['create is off', { create: { enabled: false } }, 'spec.create.enabled'],
    ['the object is ReadOnly', { mode: 'ReadOnly' }, 'ReadOnly'],
  ])('does not create when %s', async (_, spec, hint) => {
    const world = fresh(spec);
    expect((await answer(world, refused('RepositoryNotInitialized'))).create).toBeUndefined();
    expect(condition(world, 'Bootstrapped')).toBe('False/RepositoryNotInitialized');
    expect(message(world)).toContain(hint);
  });

  it('never opens a ReadOnly repository for writing', async () => {
    const world = fresh({ mode: 'ReadOnly' });
    const order = await answer(world, connected());
    expect(order.repository.readOnly).toBe(true);
    expect(order).not.toHaveProperty('maintenanceOwner');
  });

  it('waits for a missing Secret without a Job, and starts when it appears', async () => {
    const world = new World([planRepositories]);
    world.add(newRepository());
    await world.pass();
    expect([status(world).phase, condition(world)]).toEqual(['Pending', 'False/MissingCredentialsSecret']);
    expect(world.all('Job')).toEqual([]);
    world.add(repositorySecret());
    await answer(world, connected());
    expect(condition(world, 'CredentialsAvailable')).toBe('True/Available');
  });

  it('tries a wrong password again after growing pauses, and at once when the Secret changes', async () => {
    const world = fresh();
    await answer(world, refused('AuthFailure'));
    expect([status(world).phase, condition(world, 'Stalled')]).toEqual(['Failed', 'True/AuthFailure']);
    expect(await secondsToNextConnect(world)).toBe(60);
    await answer(world, refused('AuthFailure'));
    expect(await secondsToNextConnect(world)).toBe(120);
    await answer(world, refused('AuthFailure'));
    expect(world.events()).toEqual(['AuthFailure']);
    world.add(repositorySecret('shop', 'the right one'));
    await answer(world, connected());
    expect(status(world).phase).toBe('Ready');
  });

  it('recovers within minutes from a bucket that was down', async () => {
    const world = fresh();
    const waits = [];
    for (let tries = 0; tries < 6; tries += 1) {
      await answer(world, refused('RepositoryUnavailable'));
      waits.push(await secondsToNextConnect(world));
    }
    expect(waits).toEqual([30, 60, 120, 240, 300, 300]);
    expect((await answer(world, connected())).create).toBeDefined();
  });

  it('does not take a Job that is complete without a result for success', async () => {
    const world = fresh();
    await world.pass();
    await world.finishJob(JOB, undefined, { complete: true });
    await world.pass();
    expect(condition(world)).toBe('False/BootstrapJobFailed');
    expect(await secondsToNextConnect(world)).toBe(30);
  });

  it('stops the Job of an older spec, and discards its result', async () => {
    const world = fresh();
    await world.pass();
    world.edit('Repository', 'main', { spec: { backend: { s3: { bucket: 'other' } } } });
    await world.pass();
    expect(world.get('Job', JOB).spec.activeDeadlineSeconds).toBe(1);
    await world.finishJob(JOB, connected());
    await world.pass();
    expect(status(world).uniqueId).toBeUndefined();
    expect(world.order(JOB).repository.backend.s3.bucket).toBe('other');
  });

  it('lets two objects on one storage create one after the other, whatever they call the server', async () => {
    const world = fresh();
    world.add(newRepository({ backend: { s3: { bucket: 'vault', endpoint: 'alias:9000' } } }, { name: 'twin' }));
    await world.pass();
    const [first, ...others] = connects(world);
    expect(others).toEqual([]);
    await world.finishJob(first.metadata.name, connected({ created: true }));
    await answer(world, connected());
    expect(world.all('Repository').map((each) => each.status.phase)).toEqual(['Ready', 'Ready']);
  });

  it('goes on showing its failure while the next try waits for its turn', async () => {
    const world = fresh();
    await answer(world, refused('RepositoryUnavailable'));
    world.add(newRepository({}, { name: 'same' }));
    await world.pass();
    world.advance(60);
    await world.pass();
    expect(connects(world).map(({ metadata }) => metadata.name)).toEqual(['same-discovery']);
    expect([status(world).phase, condition(world, 'Stalled')]).toEqual(['Failed', 'True/RepositoryUnavailable']);
  });

  it('waits out a long seed only if that fills the very same storage', async () => {
    const world = fresh();
    await world.pass();
    world.remove('Repository', 'main');
    world.edit('Job', JOB, { metadata: { labels: { [labels.op]: 'seed' } } });
    world.add(newRepository({}, { name: 'same' }));
    world.add(newRepository({ backend: { s3: { bucket: 'other', prefix: 'vault/' } } }, { name: 'alike' }));
    world.advance(3600);
    await world.pass();
    expect(connects(world).map(({ metadata }) => metadata.name)).toEqual([JOB, 'alike-discovery']);
    expect(world.condition('Repository', 'same')).toBe('False/WaitingToCreate');
  });

  it("runs a ClusterRepository's Job where its password is, and counts its namespaces", async () => {
    const world = new World([planRepositories]);
    const spec = {
      encryption: { passwordSecretRef: { name: 'keys', namespace: 'vault' } },
      allowedNamespaces: { selector: { matchLabels: { backup: 'yes' } } },
    };
    world.add(readyClusterRepository(spec, { status: undefined }), repositorySecret('vault'));
    world.add(object('Namespace', 'gold', undefined, { metadata: { labels: { backup: 'yes' } } }));
    await answer(world, connected());
    expect(world.get('Job', 'central-discovery', 'vault')).toBeDefined();
    expect(world.get('ClusterRepository', 'central').status).toMatchObject({
      phase: 'Ready',
      allowedNamespaceCount: 1,
    });
  });
});

describe('a Ready repository', () => {
  it('costs nothing while idle, even when its Job has expired', async () => {
    const world = await bootstrapped();
    world.remove('Job', JOB);
    world.api.requests.length = 0;
    expect(await world.plan()).toEqual([]);
    expect(world.api.requests.filter((request) => /Secret|Pod\b/.test(request))).toEqual([]);
  });

  it('is taken over from the Rust operator without a Job, and is never created again', async () => {
    const world = new World([planRepositories]);
    world.add(readyRepository({}, { status: { phase: 'Ready', observedGeneration: 1 } }), repositorySecret());
    await world.pass();
    expect([world.all('Job'), condition(world)]).toEqual([[], 'True/Bootstrapped']);
    world.edit('Repository', 'main', { spec: { onNamespaceDelete: 'Delete' } });
    expect((await answer(world, refused('RepositoryNotInitialized'))).create).toBeUndefined();
  });

  it('is probed without a create and without a listing', async () => {
    const world = await bootstrapped({ parameters: { epoch: { advanceOnCount: 30 } } });
    expect(await secondsToNextConnect(world)).toBe(1800);
    expect(status(world).health.probeAttemptAt).toBeDefined();
    const order = await answer(world, connected({ catalog: undefined }));
    expect(order).toMatchObject({ repository: { uniqueId: UNIQUE_ID }, parameters: { epoch: { advanceOnCount: 30 } } });
    expect([order.create, order.scan, status(world).health.probeAttemptAt]).toEqual([undefined, undefined, undefined]);
  });

  it('starts nothing while suspended, and keeps its phase', async () => {
    const world = await bootstrapped();
    world.edit('Repository', 'main', { spec: { suspend: true } });
    world.advance(7200);
    await world.pass();
    expect([status(world).phase, condition(world), connects(world)]).toEqual(['Ready', 'False/Suspended', []]);
    world.edit('Repository', 'main', { spec: { suspend: false } });
    await answer(world, connected());
    expect(condition(world)).toBe('True/Bootstrapped');
  });

  it('warns once of too many index blobs and of refused parameters, and stays Ready', async () => {
    const world = await bootstrapped();
    const warnings = [{ reason: 'ParametersNotApplied', message: 'no object lock' }];
    await probe(world, connected({ indexBlobCount: 3000, warnings }));
    await probe(world, connected({ indexBlobCount: 3001, warnings }));
    expect(world.events().sort()).toEqual(['ParametersNotApplied', 'TooManyIndexBlobs']);
    expect(message(world, 'IndexBlobHealth')).toContain('3001');
    await probe(world, connected({ warnings: [{ reason: 'IndexBlobsNotCounted', message: 'timed out' }] }));
    expect(message(world, 'IndexBlobHealth')).toBe('timed out');
    await probe(world, connected({ indexBlobCount: 10 }));
    expect(
      status(world)
        .conditions.filter((each) => each.status === 'False')
        .map(({ type }) => type)
        .sort(),
    ).toEqual(['MassDeletionHeld', 'Reconciling', 'Stalled']);
  });
});

describe('the circuit breaker', () => {
  const down = refused('RepositoryUnavailable');
  const touchy = { health: { probe: { failureThreshold: 1 } } };

  it('opens at the threshold, backs off, warns once and closes unaided', async () => {
    const world = await bootstrapped();
    await probe(world, down);
    await probe(world, down);
    expect([condition(world), condition(world, 'BackendReachable')]).toEqual(['True/Bootstrapped', 'True/Reachable']);
    await probe(world, down);
    const waits = [];
    for (let tries = 0; tries < 6; tries += 1) {
      waits.push(await secondsToNextConnect(world));
      expect([status(world).phase, condition(world, 'Reconciling')]).toEqual(['Degraded', 'True/BackendUnreachable']);
      await answer(world, tries < 5 ? down : connected());
    }
    expect(waits).toEqual([120, 240, 480, 960, 1800, 1800]);
    expect(status(world)).toMatchObject({ phase: 'Ready', health: { consecutiveProbeFailures: 0 } });
    expect([world.events(), world.all('Job').length]).toEqual([['BackendUnreachable'], 1]);
  });

  it('only reports under onFailure: Alert', async () => {
    const world = await bootstrapped({ health: { probe: { failureThreshold: 1, onFailure: 'Alert' } } });
    await probe(world, down);
    expect([status(world).phase, condition(world, 'BackendReachable')]).toEqual(['Ready', 'False/BackendUnreachable']);
  });

  it('calls a slow repository slow, and gives it more time from then on', async () => {
    const world = await bootstrapped();
    for (let tries = 0; tries < 3; tries += 1) {
      world.advance(1800);
      await passDeadline(world);
    }
    expect(condition(world, 'BackendReachable')).toBe('False/ProbeDeadlineExceeded');
    expect(message(world)).toContain('spec.bootstrap.failurePolicy.activeDeadlineSeconds');
    expect(message(world)).not.toMatch(/network|credential/i);
    world.advance(120);
    await answer(world, connected());
    expect([deadline(world), status(world).phase]).toEqual([240, 'Ready']);
    await probe(world, connected());
    expect(deadline(world)).toBe(240);
  });

  it('does not call a volume that cannot be mounted slow', async () => {
    const world = await bootstrapped(touchy);
    world.advance(1800);
    await passDeadline(world, { exitCode: 137, reason: 'ContainerStatusUnknown' });
    expect(condition(world, 'BackendReachable')).toBe('False/BackendUnreachable');
  });

  it('counts a probe that cannot start, and recovers when the Secret is back', async () => {
    const world = await bootstrapped(touchy);
    world.remove('Secret', 'keys');
    world.advance(1800);
    await world.pass();
    expect([status(world).phase, condition(world)]).toEqual(['Degraded', 'False/MissingCredentialsSecret']);
    world.add(repositorySecret());
    await answer(world, connected());
    expect(status(world).phase).toBe('Ready');
  });

  it('opens on the first connect that a wave of failed backups asks for', async () => {
    const world = await bootstrapped();
    const fail = (name) => once(name, (plan) => requestReverify(plan, plan.round.view.repositories()[0]));
    world.planners = [planRepositories, fail('one'), fail('two')];
    await answer(world, down);
    expect(status(world).phase).toBe('Degraded');
    expect(world.api.requests.filter((request) => request.startsWith('patch Repository'))).toHaveLength(1);
    expect(status(world).lastReverifyAt).toBe('2026-03-02T10:00:00Z');
    expect(connects(world)).toEqual([]);
  });
});

describe('a repository that has vanished', () => {
  const empty = refused('RepositoryNotInitialized');

  it('is reported, and created again only when the user names its id', async () => {
    const world = await bootstrapped({ health: { probe: { failureThreshold: 1 } } });
    await probe(world, empty);
    expect([status(world).phase, condition(world)]).toEqual(['Degraded', 'False/RepositoryVanished']);
    expect((await probe(world, empty)).create).toBeUndefined();
    expect([status(world).phase, condition(world)]).toEqual(['Failed', 'False/RepositoryReinitializeBlocked']);
    expect(message(world)).toContain(`${annotations.allowReinitialize}=${UNIQUE_ID}`);

    annotate(world, annotations.allowReinitialize, 'yes');
    await world.pass();
    expect(connects(world)).toEqual([]);
    annotate(world, annotations.allowReinitialize, UNIQUE_ID);
    const order = await answer(world, connected({ created: true, uniqueId: 'new' }));
    expect(order).toMatchObject({ reinitialize: true, create: {} });
    expect(status(world)).toMatchObject({ phase: 'Ready', uniqueId: 'new' });
    expect(world.events().filter((reason) => reason === 'InvalidReinitializeAck')).toHaveLength(1);

    await probe(world, empty);
    expect((await probe(world, empty)).reinitialize).toBeUndefined();
  });

  it('is not assumed from an outage, although the annotation is there', async () => {
    const world = await bootstrapped({ health: { probe: { failureThreshold: 1 } } });
    annotate(world, annotations.allowReinitialize, UNIQUE_ID);
    await probe(world, refused('RepositoryUnavailable'));
    const order = await probe(world, refused('AccessDenied'));
    expect([order.create, order.reinitialize]).toEqual([undefined, undefined]);
    expect(world.events()).toEqual(
      expect.arrayContaining(['ReinitializeAckIgnoredRepositoryPresent', 'ReinitializeAckDormant']),
    );
  });

  it('does not loop on an annotation that cannot help', async () => {
    const world = await bootstrapped();
    world.edit('Repository', 'main', { spec: { create: { enabled: false } } });
    await answer(world, empty);
    annotate(world, annotations.allowReinitialize, UNIQUE_ID);
    expect((await answer(world, empty)).create).toBeUndefined();
    expect(connects(world)).toEqual([]);
  });
});
