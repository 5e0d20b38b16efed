import { annotations, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { planDeleteBatches } from '../../flows/erase/batches.ts';
import { finalizeSnapshot } from '../../flows/erase/finalize.ts';
import { forEach } from '../../pass/planner.ts';
import { kopiaId, refused, stored } from '../../testing/discovery.ts';
import { backup } from '../../testing/history.ts';
import { object, policy, readyClusterRepository, readyRepository, repositorySecret } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planMigrations } from './migration.ts';
import { planMirrors } from './mirror.ts';

const schedule = { cron: '0 * * * *' };
const LOST = [{ type: 'Lost', status: 'True', reason: 'Lost', message: '', lastTransitionTime: stored(1).endTime }];
const running = (world) => world.all('Job').filter(({ status }) => !status?.conditions);

/** Runs a pass, ends the one Job that it starts, runs another, and returns that Job's order. */
async function run(world, result, meanwhile = () => undefined) {
  await world.pass();
  expect(running(world)).toHaveLength(1);
  const { name } = running(world)[0].metadata;
  meanwhile();
  await world.finishJob(name, result);
  await world.pass();
  world.advance(3700);
  return world.order(name);
}

describe('a RepositoryReplication', () => {
  const destination = { s3: { bucket: 'mirror', auth: { secretRef: { name: 'mirror-keys' } } } };
  function mirroring(spec = {}, source = readyRepository()) {
    const world = new World([planMirrors]);
    const keys = repositorySecret();
    const sourceRef = { kind: source.kind, name: source.metadata.name };
    world.add(source, keys, { ...keys, metadata: { ...keys.metadata, name: 'mirror-keys' } });
    world.add(object('RepositoryReplication', 'off', { sourceRef, destination, schedule, ...spec }));
    return world;
  }
  const readiness = (world) => world.condition('RepositoryReplication', 'off');
  const destinationEnv = (world) =>
    world
      .all('Job')[0]
      .spec.template.spec.containers[0].env.filter(({ name }) => name.startsWith('KOPIUR_DEST_'))
      .map(({ valueFrom: { secretKeyRef } }) => `${secretKeyRef.name}/${secretKeyRef.key}`);

  it('runs at once, reads its source read-only, and gives each side its own keys', async () => {
    const world = mirroring({ sync: { deleteExtra: true } });
    const order = await run(world, { ok: true, blobs: 7, bytes: 900 });
    expect(order).toMatchObject({ source: { readOnly: true }, options: { deleteExtra: true } });
    expect(destinationEnv(world).filter((key) => key.startsWith('keys/'))).toEqual([
      'keys/KOPIA_PASSWORD',
      'keys/KOPIA_PASSWORD_PREVIOUS',
    ]);
    expect(world.get('RepositoryReplication', 'off').status).toMatchObject({
      phase: 'Succeeded',
      destinationBackend: 'S3',
      lastReplicatedBlobs: 7,
      nextScheduledAt: '2026-03-02T11:00:00Z',
    });
  });

  it("never sends the source's keys to a destination that names none", async () => {
    const needy = mirroring({ destination: { s3: { bucket: 'mirror' } } });
    await needy.pass();
    expect([readiness(needy), needy.all('Job')]).toEqual(['False/MissingCredentialsSecret', []]);
    const anonymous = mirroring({ destination: { webDav: { url: 'https://dav.example' } } });
    await anonymous.pass();
    expect(destinationEnv(anonymous)).toEqual(['keys/KOPIA_PASSWORD', 'keys/KOPIA_PASSWORD_PREVIOUS']);
  });

  it('reports a failed run, and does not call it a success', async () => {
    const world = mirroring();
    await run(world, refused('AccessDenied'));
    const { phase, lastReplicated } = world.get('RepositoryReplication', 'off').status;
    expect([phase, lastReplicated, readiness(world)]).toEqual(['Failed', undefined, 'False/ReplicationFailed']);
  });

  it('fails a run that would pass on a loss, remembers why, and hands on what a person accepts', async () => {
    const world = mirroring();
    world.add(backup('lost', undefined, { status: { conditions: LOST } }), backup('there'));
    const refusal = { message: 'It is ahead.', tokens: ['ahead-1', 'lost-2'], index: 'xn0_a' };
    const first = await run(world, { ok: true, blobs: 0, bytes: 0, refusal });
    expect(first.guard.lost.map(({ id }) => id)).toEqual(['id-lost']);
    const { status } = world.get('RepositoryReplication', 'off');
    expect([status.phase, status.lastReplicated, readiness(world)]).toEqual([
      'Failed',
      undefined,
      'False/MirrorProtected',
    ]);

    const [, key, value] = /(\S+accept-loss)=(\S+)/.exec(
      status.conditions.find(({ type }) => type === 'Ready').message,
    );
    world.edit('RepositoryReplication', 'off', { metadata: { annotations: { [key]: value } } });
    const second = await run(world, { ok: true, blobs: 1, bytes: 1 });
    expect(second.guard).toMatchObject({ index: 'xn0_a', accepted: refusal.tokens });
    expect((await run(world, { ok: true, blobs: 1, bytes: 1 })).guard.index).toBeUndefined();
  });

  it.each([
    ['Suspended', { suspend: true }, undefined],
    ['InvalidSpec', { destination: { s3: { ...destination.s3, bucket: 'vault' } } }, undefined],
    ['WaitingForRepository', {}, readyRepository({}, { status: { phase: 'Degraded' } })],
    ['NamespaceNotAllowed', {}, readyClusterRepository({ allowedNamespaces: { list: ['other'] } })],
  ])('starts nothing while %s', async (reason, spec, source) => {
    const world = mirroring(spec, source);
    await world.pass();
    expect([readiness(world), world.all('Job')]).toEqual([`False/${reason}`, []]);
  });
});

describe('a SnapshotReplication', () => {
  const VANISHED = 'kopiur.home-operations.com/original-vanished';
  const isGoing = ({ metadata }) => metadata.name === 'original' && metadata.deletionTimestamp;
  const finalizeOriginals = forEach('Snapshot', finalizeSnapshot, isGoing);
  function copying(spec = {}, destinationSpec = {}) {
    const world = new World([planMigrations, finalizeOriginals, planDeleteBatches]);
    const status = { phase: 'Ready', uniqueId: 'e'.repeat(64) };
    const far = readyRepository(
      { backend: { s3: { bucket: 'far' } }, ...destinationSpec },
      { status, metadata: { name: 'far' } },
    );
    const refs = { sourceRef: { name: 'main' }, destinationRef: { name: 'far' } };
    world.add(
      readyRepository(),
      far,
      repositorySecret(),
      object('SnapshotReplication', 'off', { ...refs, schedule, ...spec }),
    );
    return world;
  }
  const migrated = (snapshots, rest = {}) => ({
    ok: true,
    identitiesSelected: 1,
    snapshotsCopied: snapshots.length,
    alreadyPresent: 0,
    incompleteSkipped: 0,
    failed: 0,
    copies: snapshots.map((snapshot) => ({ sourceId: 'a'.repeat(32), snapshot })),
    notAtSource: [],
    ...rest,
  });
  const statusOf = (world) => world.get('SnapshotReplication', 'off').status;
  const idOf = ({ status }) => Number.parseInt(status.snapshot.kopiaSnapshotID.slice(0, 16), 16);
  const copy = (world, number) => world.all('Snapshot').find((each) => idOf(each) === number);
  const deleted = (world) =>
    world
      .all('Snapshot')
      .flatMap((each) =>
        each.metadata.deletionTimestamp ? [[idOf(each), each.metadata.annotations?.[annotations.prunedBy]]] : [],
      );

  it('gives each copy one ownerless object, in place of its discovered row', async () => {
    const world = copying();
    const far = { kind: 'Repository', name: 'far', namespace: 'shop' };
    const snapshot = { kopiaSnapshotID: kopiaId(1), identity: stored(1).identity };
    const status = { phase: 'Discovered', origin: 'discovered', resolved: { repository: far }, snapshot };
    world.add(object('Snapshot', 'far-disc', {}, { status }));
    const many = Array.from({ length: 250 }, (_, index) => stored(index + 1));
    await run(world, migrated(many));
    await run(world, migrated(many));
    expect(world.all('Snapshot')).toHaveLength(250);
    expect(copy(world, 1)).toMatchObject({
      metadata: {
        name: expect.stringMatching(/^off-copy-0{15}1-[0-9a-f]{8}$/),
        labels: { [labels.origin]: 'replicated' },
      },
      spec: { repository: far, deletionPolicy: 'Delete' },
      status: { phase: 'Succeeded', copiedFrom: { repository: { name: 'main' }, sourceManifestId: 'a'.repeat(32) } },
    });
    expect(copy(world, 1).metadata.ownerReferences).toBeUndefined();
    expect(statusOf(world)).toMatchObject({ phase: 'Succeeded', lastRun: { pruned: 0 } });
  });

  it('mends an object whose status was never written, and one whose copy has a new id', async () => {
    const world = copying();
    await run(world, migrated([stored(1), stored(2)]));
    world.edit('Snapshot', copy(world, 1).metadata.name, { status: null });
    await run(world, migrated([stored(1), stored(2, { id: kopiaId(9) })]));
    expect(world.all('Snapshot').map(idOf).sort()).toEqual([1, 9]);
  });

  it('prunes by retention for each identity, past the breaker, and never a pinned copy', async () => {
    const world = copying({ pruning: { retention: { keepLatest: 1 } } });
    const order = await run(world, migrated([stored(3), stored(4, { identity: { username: 'other' } })]));
    expect(order.options.retention).toEqual({ keepLatest: 1 });
    world.edit('Snapshot', copy(world, 3).metadata.name, { spec: { pin: true } });
    await run(world, migrated([stored(1), stored(2), stored(3)]));
    expect(deleted(world)).toEqual([[2, 'replication-retention']]);
    expect(statusOf(world).lastRun.pruned).toBe(1);
  });

  it('prunes by retention neither around a collapse, nor by a wrong date, nor for the sake of a lost copy', async () => {
    const world = copying({ pruning: { retention: { keepLatest: 1 } } });
    const empty = { files: 0, sizeBytes: 0 };
    const last = stored(9, { ...empty, orderTime: stored(0).endTime });
    await run(world, migrated([stored(8, { orderTime: '2026-03-02T09:30:00Z' })]));
    world.edit('Snapshot', copy(world, 8).metadata.name, { status: { conditions: LOST } });
    await run(world, migrated([last, stored(3, empty), stored(4), stored(5)]));
    expect(deleted(world).map(([id]) => id)).toEqual([5]);
  });

  describe('under mirrorSource', () => {
    const allGone = migrated([], { notAtSource: [1, 2, 3].map(kopiaId) });
    const held = (world) => world.condition('SnapshotReplication', 'off', 'CopiesHeld');
    const labelled = (world) =>
      world.all('Snapshot').flatMap((each) => (each.metadata.labels[VANISHED] ? idOf(each) : []));
    async function following(copies = [stored(1), stored(2), stored(3)]) {
      const world = copying({ pruning: { mirrorSource: {} } });
      await run(world, migrated(copies));
      return world;
    }

    /** Deletes the Snapshot of an original, and has its batch report that outcome. */
    async function deleteOriginal(world, number, outcome) {
      const original = backup('original', stored(number).startTime);
      world.add(original);
      world.api.remove(world.get('Snapshot', 'original'));
      await world.pass();
      world.advance(11);
      await world.pass();
      const { name } = running(world).find(({ metadata }) => metadata.name.startsWith('snapdel-')).metadata;
      await world.finishJob(name, {
        ok: true,
        members: world.order(name).members.map(({ key }) => ({ key, outcome })),
      });
      await world.pass();
      expect(world.get('Snapshot', 'original')).toBeUndefined();
    }

    it('keeps the copies of a source that was rolled back, and says so until they are dealt with', async () => {
      const world = await following();
      await run(world, allGone);
      expect([deleted(world), labelled(world), held(world)]).toEqual([[], [1, 2, 3], 'True/OriginalVanished']);
      await run(world, migrated([stored(1)], { notAtSource: [kopiaId(2), kopiaId(3)] }));
      world.edit('Snapshot', copy(world, 2).metadata.name, { spec: { pin: true } });
      await world.pass();
      expect(labelled(world)).toEqual([3]);
      world.api.remove(copy(world, 3));
      await world.pass();
      expect(held(world)).toBeUndefined();
    });

    it('deletes, unmarked, the copy of what was erased on purpose, but not of what was gone already', async () => {
      const world = await following();
      await deleteOriginal(world, 1, 'deleted');
      await deleteOriginal(world, 2, 'deleted');
      await deleteOriginal(world, 3, 'absent');
      world.edit('Snapshot', copy(world, 2).metadata.name, { spec: { pin: true } });
      await run(world, allGone);
      expect([deleted(world), labelled(world)]).toEqual([[[1, undefined]], [3]]);
    });

    it('follows a deletion that came while the copy was being made', async () => {
      const world = await following([]);
      await world.pass();
      await deleteOriginal(world, 1, 'deleted');
      await run(world, migrated([stored(1)]));
      await run(world, allGone);
      expect([deleted(world), held(world)]).toEqual([[[1, undefined]], undefined]);
    });
  });

  it('under mirrorSource keeps what came from a source that has since been replaced', async () => {
    const world = copying({ pruning: { mirrorSource: {} } });
    await run(world, migrated([stored(1)]));
    world.edit('Repository', 'main', { status: { uniqueId: 'd' } });
    await run(world, migrated([], { notAtSource: [kopiaId(1)] }));
    expect([statusOf(world).phase, deleted(world)]).toEqual(['Succeeded', []]);
  });

  it('refuses one repository under two addresses', async () => {
    const world = copying();
    world.edit('Repository', 'far', { status: { uniqueId: world.get('Repository', 'main').status.uniqueId } });
    await world.pass();
    expect([world.condition('SnapshotReplication', 'off'), world.all('Job')]).toEqual(['False/InvalidSpec', []]);
  });

  it('takes no result from a namespace that lacks the password of the destination', async () => {
    const world = copying({ destinationRef: { kind: 'ClusterRepository', name: 'central' } });
    const central = readyClusterRepository(
      { backend: { s3: { bucket: 'c' } } },
      { status: { phase: 'Ready', uniqueId: 'c' } },
    );
    world.add(central, repositorySecret('kopiur-system', 'the real one'));
    await run(world, migrated([stored(1)]));
    expect([statusOf(world).phase, world.all('Snapshot')]).toEqual(['Failed', []]);
  });

  it('fails when a copy is missing, records the others, and prunes nothing', async () => {
    const world = copying({ pruning: { retention: { keepLatest: 1 } } });
    await run(world, migrated([stored(1), stored(2)], { failed: 1, problem: 'One is damaged.' }));
    expect(statusOf(world)).toMatchObject({ phase: 'Failed', lastRun: { failed: 1 } });
    expect([statusOf(world).lastReplicated, world.all('Snapshot').length, deleted(world)]).toEqual([undefined, 2, []]);
  });

  it('sets a result aside if the destination has become another repository', async () => {
    const world = copying();
    await run(world, migrated([stored(1)]), () => world.edit('Repository', 'far', { status: { uniqueId: 'd' } }));
    expect([statusOf(world).phase, world.all('Snapshot')]).toEqual(['Failed', []]);
  });

  it('stalls on a read-only destination, and under mirrorSource on an identity that a policy writes there', async () => {
    const readOnly = copying({}, { mode: 'ReadOnly' });
    const mixed = copying({ pruning: { mirrorSource: {} } });
    mixed.add(policy({ repository: { name: 'far' } }));
    for (const [world, reason] of [
      [readOnly, 'DestinationReadOnly'],
      [mixed, 'ReplicationIdentityOverlap'],
    ]) {
      await world.pass();
      expect([world.condition('SnapshotReplication', 'off', 'Stalled'), world.all('Job')]).toEqual([
        `True/${reason}`,
        [],
      ]);
    }
  });
});
