import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { annotations } from '@kopiur/shared/names';
import { expect, it } from 'vitest';
import { ApiError } from '../../kube/api.ts';
import { MANAGED_BY } from '../../pass/view.ts';
import { object, workload } from '../../testing/objects.ts';
import { fromPolicy, populatedClaim, RestoreWorld, stored, unavailable } from './testing/world.ts';

const populator = { target: { populator: {} } };
const start = (...objects) => RestoreWorld.start(populator, objects.length > 0 ? objects : [populatedClaim()]);
const claimNames = (world) =>
  world.all('PersistentVolumeClaim').map(({ metadata }) => metadata.name.replace(/^prime-.*/, 'prime'));
const bound = (volumeName) => ({ spec: { volumeName }, status: { phase: 'Bound' } });

it('waits for a claim, and for its first pod where the class binds late', async () => {
  const world = await start(object('StorageClass', 'late', undefined, { volumeBindingMode: 'WaitForFirstConsumer' }));
  expect([world.state, world.has('AwaitingClaim')]).toEqual([
    'Pending/AwaitingPvcDataSourceRef',
    'True/AwaitingPvcDataSourceRef',
  ]);
  world.add(populatedClaim('data', { storageClassName: 'late' }));
  await world.pass();
  expect([world.state, world.all('Job')]).toEqual(['Pending/AwaitingPodSchedule', []]);
  const node = { 'volume.kubernetes.io/selected-node': 'node2' };
  world.edit('PersistentVolumeClaim', 'data', { metadata: { annotations: node } });
  await world.pass();
  await world.answer(stored('a'));
  expect(world.all('PersistentVolumeClaim')[1]).toMatchObject({
    metadata: { annotations: node },
    spec: { storageClassName: 'late' },
  });
});

it('is done when the claim is bound, not when the Job ends, and keeps the volume safe in between', async () => {
  const world = await start();
  await world.answer(stored('a'));
  world.bindVolumes();
  await world.endRestores();
  expect([world.state, claimNames(world)]).toEqual(['Restoring/PopulatingPrimePvc', ['data']]);
  expect(world.all('PersistentVolume')[0].spec).toMatchObject({
    persistentVolumeReclaimPolicy: 'Retain',
    claimRef: { name: 'data' },
  });
  world.edit('PersistentVolumeClaim', 'data', { status: { phase: 'Bound' } });
  await world.pass();
  expect(world.status.phase).toBe('Restoring');
  world.bindVolumes();
  await world.pass();
  expect([world.state, world.status.resolved.kopiaSnapshotID]).toEqual(['Completed/RestoreSucceeded', 'a']);
  expect(world.all('PersistentVolume')[0]).toMatchObject({
    metadata: { annotations: {} },
    spec: { persistentVolumeReclaimPolicy: 'Delete' },
  });
  world.api.requests = [];
  await world.pass();
  expect(world.api.requests.filter((request) => /Persistent|Secret|Pod/.test(request))).toEqual([
    'list PersistentVolumeClaim/',
  ]);
});

it.each([
  ['RestoreSucceeded', stored('a')],
  ['NoSnapshotContinue', undefined],
])('ends in %s, never early, when the pass is killed before any one write', async (reason, snapshot) => {
  for (let fatal = 1, killed = true; killed; fatal += 1) {
    const world = await start();
    await world.answer(snapshot, { pass: false });
    let writes = 0;
    killed = false;
    world.api.intercept = (verb, { kind }) => {
      if (world.status.phase === 'Completed')
        expect(world.get('PersistentVolumeClaim', 'data').status.phase).toBe('Bound');
      if (['get', 'list'].includes(verb) || kind === 'Lease' || ++writes !== fatal) return;
      killed = true;
      throw new ApiError(0, 'killed');
    };
    for (let step = 0; step < 6; step += 1) {
      const { faults } = await world.pass({ faults: true });
      expect(faults.filter(({ message }) => message !== 'killed')).toEqual([]);
      world.bindVolumes();
      await world.endRestores(undefined, { pass: false });
    }
    expect([world.state, claimNames(world), world.open('restore'), world.status.pass]).toEqual([
      `Completed/${reason}`,
      ['data'],
      [],
      undefined,
    ]);
    expect(world.all('PersistentVolume').map(({ spec }) => spec.persistentVolumeReclaimPolicy)).toEqual(['Delete']);
  }
});

it.each([
  ['restored', stored('a')],
  ['left empty', undefined],
])("gives a claim that is made again today's data, after it was %s", async (_, first) => {
  const world = await start();
  await world.populate(first);
  world.remove('PersistentVolumeClaim', 'data');
  world.add(populatedClaim());
  await world.pass();
  expect([world.status.phase, world.status.resolved]).toEqual(['Resolving', undefined]);
  await world.populate(stored('b'));
  expect([world.state, world.status.resolved.kopiaSnapshotID]).toEqual(['Completed/RestoreSucceeded', 'b']);
});

it('does nothing when 49 Restores are applied again over bound claims, even without their policy', async () => {
  const apps = Array.from({ length: 49 }, (_, index) => `app${index}`).flatMap((name) => [
    object('Restore', name, { source: { fromPolicy: { name } }, ...populator }),
    populatedClaim(name, { dataSourceRef: { ...populatedClaim().spec.dataSourceRef, name }, volumeName: 'pv' }),
  ]);
  const world = await start(...apps);
  const outcomes = world
    .all('Restore')
    .slice(1)
    .map(({ metadata, status }) => `${status.phase} ${world.condition('Restore', metadata.name)} ${status.resolved}`);
  expect(outcomes).toEqual(Array(49).fill('Completed True/TargetAlreadyBound undefined'));
  expect(world.api.requests.filter((request) => /^(create|patch|delete) (Job|Pers)/.test(request))).toEqual([]);
});

it('keeps a success that the Rust operator recorded', async () => {
  const conditions = [
    {
      type: 'Ready',
      status: 'True',
      reason: 'RestoreSucceeded',
      message: 'done',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    },
  ];
  const earlier = object(
    'Restore',
    'back',
    { source: fromPolicy, ...populator },
    { status: { phase: 'Completed', conditions, resolved: { kopiaSnapshotID: 'old' } } },
  );
  const world = await start(earlier, populatedClaim('data', { volumeName: 'pv' }));
  expect([world.state, world.status.resolved.kopiaSnapshotID]).toEqual(['Completed/RestoreSucceeded', 'old']);
});

it('keeps the failure and the prime of a claim that was hijacked under the Rust operator', async () => {
  const world = await start();
  await world.answer(stored('a'));
  world.api.remove(world.open('restore')[0]);
  world.edit('PersistentVolumeClaim', 'data', bound('stranger'));
  const ready = { ...world.status.conditions.find(({ type }) => type === 'Ready'), reason: 'PopulateHijacked' };
  world.edit('Restore', 'back', { status: { phase: 'Failed', conditions: [ready], claims: null, pass: null } });
  await world.pass();
  expect(world.state).toBe('Failed/PopulateHijacked');
  world.remove('PersistentVolumeClaim', 'data');
  await world.pass();
  expect(claimNames(world)).toEqual(['prime']);
});

it('reaps the prime that is left over beside a claim that needs none, and says so', async () => {
  const world = await start();
  await world.answer(stored('a'));
  await world.endRestores(undefined, { pass: false });
  world.edit('PersistentVolumeClaim', 'data', bound('stranger'));
  world.edit('Restore', 'back', { status: { claims: null } });
  await world.pass();
  expect([world.state, claimNames(world), world.events().at(-1)]).toEqual([
    'Completed/TargetAlreadyBound',
    ['data'],
    'OrphanedPrimePvcReaped',
  ]);
});

it('does not claim to have restored a volume that its predecessor handed over', async () => {
  const world = await start();
  await world.answer(undefined);
  world.bindVolumes();
  await world.pass();
  world.remove('Restore', 'back');
  world.add(object('Restore', 'back', { source: fromPolicy, ...populator }));
  world.bindVolumes();
  await world.pass();
  expect([world.state, world.all('PersistentVolume')[0].spec.persistentVolumeReclaimPolicy]).toEqual([
    'Completed/TargetAlreadyBound',
    'Delete',
  ]);
});

it("takes neither the volume nor the Job of an earlier claim for the new one's", async () => {
  const world = await start();
  await world.answer(stored('a'));
  world.bindVolumes();
  await world.endRestores();
  world.remove('PersistentVolumeClaim', 'data');
  world.add(populatedClaim());
  await world.pass();
  await world.answer(stored('b'));
  expect([world.state, world.open('restore').map(({ metadata }) => world.order(metadata.name).snapshot.id)]).toEqual([
    'Restoring/PopulatingPrimePvc',
    ['b'],
  ]);
});

it('waits for any other Job that writes to its prime', async () => {
  const world = await start();
  const claimName = `prime-${world.get('PersistentVolumeClaim', 'data').metadata.uid}`;
  const template = { spec: { containers: [], volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] } };
  await world.answer(stored('a'), { pass: false });
  world.add(object('Job', 'back-populate', { template }, { metadata: { labels: MANAGED_BY } }));
  await world.pass();
  expect(world.status.claims.data.job).toBeUndefined();
  await world.finishJob('back-populate', undefined);
  await world.pass();
  world.bindVolumes();
  await world.pass();
  expect(world.open('restore')).toHaveLength(1);
});

it('starts no mover until a slow driver has provided the volume', async () => {
  const world = await start();
  await world.answer(stored('a'), { provision: false });
  await world.after(900);
  expect([world.state, world.open('restore')]).toEqual(['Restoring/PopulatingPrimePvc', []]);
  world.bindVolumes();
  await world.pass();
  expect(world.open('restore')).toHaveLength(1);
});

it('follows the app onto a tainted node', async () => {
  const tolerations = [{ key: 'gpu', operator: 'Exists' }];
  const metadata = { annotations: { 'volume.kubernetes.io/selected-node': 'node2' } };
  const world = await start(populatedClaim('data', {}, { metadata }), workload('app', { tolerations }));
  await world.answer(stored('a'));
  expect(world.open('restore')[0].spec.template.spec.tolerations).toEqual(tolerations);
});

it('leaves the node to the scheduler when co-location is Disabled', async () => {
  const metadata = { annotations: { 'volume.kubernetes.io/selected-node': 'node2' } };
  const world = await start(populatedClaim('data', {}, { metadata }));
  world.edit('Repository', 'main', { spec: { moverDefaults: { sourceColocation: { mode: 'Disabled' } } } });
  await world.answer(stored('a'));
  expect(world.open('restore')[0].spec.template.spec.affinity).toBeUndefined();
});

it('opens the wait window only once a claim exists', async () => {
  const world = await RestoreWorld.start({ ...populator, policy: { waitTimeout: '5m' } });
  await world.after(3600);
  world.add(populatedClaim());
  await world.pass();
  await world.answer(undefined);
  expect([world.state, await world.isAtStake()]).toEqual(['Restoring/WaitingForSnapshot', false]);
});

it('forgets that a restore left entries out once the claim is made again', async () => {
  const world = await start();
  await world.answer(stored('a'));
  const warnings = [{ reason: 'RestoreErrorsIgnored', message: '2 entries' }];
  world.bindVolumes();
  await world.endRestores({ ok: true, snapshot: stored('a'), filesRestored: 1, bytesRestored: 1, warnings });
  world.bindVolumes();
  await world.pass();
  expect(world.has('RestoredInFull')).toBe('False/RestoreErrorsIgnored');
  world.remove('PersistentVolumeClaim', 'data');
  world.add(populatedClaim());
  await world.pass();
  expect(world.has('RestoredInFull')).toBeUndefined();
});

it('fails and keeps the prime when the claim is bound elsewhere during the restore', async () => {
  const world = await start();
  await world.answer(stored('a'));
  world.edit('PersistentVolumeClaim', 'data', bound('stranger'));
  await world.pass();
  expect([world.state, world.open('restore')]).toEqual(['Failed/PopulateHijacked', []]);
  world.remove('PersistentVolumeClaim', 'data');
  await world.pass();
  expect(claimNames(world)).toEqual(['prime']);
});

it('retains the restored volume when the claim is bound elsewhere during the handover', async () => {
  const world = await start();
  await world.answer(stored('a'));
  world.bindVolumes();
  await world.endRestores();
  world.edit('PersistentVolumeClaim', 'data', bound('stranger'));
  await world.pass();
  const [volume] = world.all('PersistentVolume');
  expect([
    volume.spec.persistentVolumeReclaimPolicy,
    volume.metadata.annotations[annotations.originalReclaimPolicy],
  ]).toEqual(['Retain', undefined]);
  expect(world.all('Event').at(-1)).toMatchObject({
    reason: 'PopulateHijacked',
    note: expect.stringContaining(volume.metadata.name),
  });
});

it('never hands over a fresh prime on the word of a Job that filled a deleted one', async () => {
  const world = await start();
  await world.answer(stored('a'));
  await world.endRestores(undefined, { pass: false });
  world.api.remove(world.all('PersistentVolumeClaim')[1]);
  await world.after(5);
  world.bindVolumes();
  await world.pass();
  expect([world.open('restore').length, world.all('PersistentVolume').at(-1).spec.claimRef.name]).toEqual([
    1,
    expect.stringMatching(/^prime-/),
  ]);
});

it('waits out an outage that begins after the choice, and then restores that choice', async () => {
  const world = await start();
  await world.answer(stored('a'));
  await world.endRestores({ ok: false, failure: { ...unavailable.failure, op: CONNECT_STEP } });
  expect([world.state, world.open('restore')]).toEqual(['Pending/RepositoryNotReady', []]);
  world.collectGarbage();
  await world.after(60);
  expect(world.order(world.status.claims.data.job).snapshot.id).toBe('a');
});

it('serves several claims apart, and retries a failed one when it is made again', async () => {
  const world = await start(populatedClaim('one'), populatedClaim('two'));
  await world.answer(stored('a'));
  await world.finishJob(world.status.claims.one.job, {
    ok: false,
    failure: { ...unavailable.failure, kopiaErrorClass: 'TargetFull' },
  });
  world.bindVolumes();
  await world.endRestores();
  world.bindVolumes();
  await world.pass();
  expect([world.state, world.status.resolved, world.status.claims.two.phase]).toEqual([
    'Failed/ClaimFailed',
    undefined,
    'Populated',
  ]);
  world.remove('PersistentVolumeClaim', 'one');
  world.add(populatedClaim('one'));
  await world.pass();
  await world.populate(stored('b'));
  expect([world.status.phase, claimNames(world)]).toEqual(['Completed', ['two', 'one']]);
});

it('is refused in a namespaced install, with the way out', async () => {
  const world = await RestoreWorld.start(populator, [populatedClaim()], { scope: 'namespaced', namespace: 'shop' });
  expect([world.state, world.all('Event')[0].note]).toEqual([
    'Pending/InvalidSpec',
    expect.stringContaining('installScope'),
  ]);
});

it('says that a claim started empty, although another got its data', async () => {
  const world = await start(populatedClaim('one'));
  await world.populate(stored('a'));
  world.add(populatedClaim('two'));
  await world.pass();
  await world.answer(undefined);
  for (const _ of ['the prime', 'the claim']) {
    world.bindVolumes();
    await world.pass();
  }
  expect(world.state).toBe('Completed/NoSnapshotContinue');
});
