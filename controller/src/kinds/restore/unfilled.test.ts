import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { GROUP } from '@kopiur/shared/resources';
import { describe, expect, it } from 'vitest';
import { forEach } from '../../pass/planner.ts';
import { isOutcome } from '../../pass/steps.ts';
import { backup } from '../../testing/history.ts';
import { boundClaim, object } from '../../testing/objects.ts';
import { planVolumeReturn } from '../../volumes/binding.ts';
import { awaitSourceClaim } from '../snapshot/source-claim.ts';
import { fromPolicy, populatedClaim, RestoreWorld, stored } from './testing/world.ts';

const populator = { target: { populator: {} } };
const claimOf = (world) => world.get('PersistentVolumeClaim', 'data');

/** What a backup of claim `data` would meet now. */
async function backupMeets(world) {
  let met = 'nothing planned';
  const ask = async (draft) => {
    const claim = await awaitSourceClaim(draft, 'data');
    met = isOutcome(claim) ? claim.reason : 'its claim';
  };
  const planners = world.planners;
  world.add(object('Snapshot', 'next', { policyRef: { name: 'app' } }));
  world.planners = [forEach('Snapshot', ask, ({ metadata }) => metadata.name === 'next')];
  await world.plan();
  world.planners = planners;
  world.remove('Snapshot', 'next');
  return met;
}

describe('a provisioner that ignores dataSourceRef', () => {
  function provision(world) {
    const volumeName = `pvc-${claimOf(world).metadata.uid}`;
    world.edit('PersistentVolumeClaim', 'data', { spec: { volumeName }, status: { phase: 'Bound' } });
  }

  async function bypassed(spec = {}) {
    const world = await RestoreWorld.start({ ...populator, ...spec });
    world.add(populatedClaim());
    provision(world);
    return world;
  }

  it('does not make a waiting Restore say Completed, and the empty volume is not backed up', async () => {
    const world = await RestoreWorld.start({ ...populator, policy: { onMissingSnapshot: 'Fail' } }, [populatedClaim()]);
    world.edit('PersistentVolumeClaim', 'data', { spec: { volumeName: 'any' }, status: { phase: 'Bound' } });
    await world.pass();
    expect([world.status.phase, await backupMeets(world)]).toEqual(['Resolving', 'SourcePvcBeingRestored']);
    await world.answer(stored('a'));
    expect([world.state, await backupMeets(world)]).toEqual(['Failed/PopulateHijacked', 'SourcePvcRestoreFailed']);
  });

  it('is noticed if it was faster than the pass, and even without the Restore', async () => {
    const world = await bypassed();
    expect(await backupMeets(world)).toBe('SourcePvcBeingRestored');
    await world.pass();
    await world.answer(stored('a'));
    expect(world.state).toBe('Failed/PopulateHijacked');
    world.remove('Restore', 'back');
    expect(await backupMeets(world)).toBe('SourcePvcRestoreFailed');
  });

  it('lets a new app start and be backed up with no step by hand', async () => {
    const world = await bypassed();
    await world.pass();
    await world.answer(undefined);
    expect([world.state, world.said(), await backupMeets(world)]).toEqual([
      'Completed/NoSnapshotContinue',
      expect.stringContaining('spec.selector'),
      'its claim',
    ]);
  });

  const later = '2026-03-03T00:00:00Z';
  const ran = (time) =>
    backup('b', time, {
      metadata: { creationTimestamp: time },
      status: { resolved: { sources: [{ pvc: 'shop/data' }] } },
    });
  const direct = object(
    'Restore',
    'mend',
    { source: fromPolicy, target: { pvcRef: { name: 'data' } } },
    { status: { phase: 'Completed', timing: { startTime: later } } },
  );
  const accept = (world) =>
    world.edit('PersistentVolumeClaim', 'data', {
      metadata: { annotations: { [`${GROUP}/start-empty`]: claimOf(world).metadata.uid } },
    });

  it.each([
    ['a person accepts the claim', accept, 'Completed/TargetAlreadyBound', 'its claim'],
    ['a direct Restore has filled it', (world) => world.add(direct), 'Completed/TargetAlreadyBound', 'its claim'],
    ['it is being backed up already', (world) => world.add(ran(later)), 'Completed/TargetAlreadyBound', 'its claim'],
    [
      'only an earlier claim was backed up',
      (world) => world.add(ran('2026-03-01T00:00:00Z')),
      'Failed/PopulateHijacked',
      'SourcePvcRestoreFailed',
    ],
  ])('when %s', async (_, act, state, met) => {
    const world = await bypassed();
    await world.pass();
    await world.answer(stored('a'));
    act(world);
    await world.pass();
    expect([world.state, await backupMeets(world)]).toEqual([state, met]);
  });
});

describe("a stranger's Available volume", () => {
  const spec = { storageClassName: 'fast', resources: { requests: { storage: '1Gi' } } };
  const fast = object('StorageClass', 'fast', undefined, { provisioner: 'csi.test' });
  const stranger = object('PersistentVolume', 'stranger', {
    storageClassName: 'fast',
    capacity: { storage: '1Gi' },
    accessModes: ['ReadWriteOnce'],
    persistentVolumeReclaimPolicy: 'Delete',
  });
  const primeOf = (world) => world.all('PersistentVolumeClaim').find(({ metadata }) => metadata.name !== 'data');

  it('does not fit the prime', async () => {
    const world = await RestoreWorld.start(populator, [populatedClaim('data', spec), fast, stranger]);
    await world.answer(stored('a'));
    expect(primeOf(world).spec.resources.requests.storage).toBe('1025Mi');
  });

  it.each([
    ['filled', stored('a')],
    ['handed over as empty', undefined],
  ])('is given back and not %s, if the prime binds it all the same', async (_, snapshot) => {
    const world = await RestoreWorld.start(populator, [populatedClaim('data', spec), fast]);
    world.planners.push(planVolumeReturn);
    await world.answer(snapshot, { provision: false });
    const { name, namespace, uid } = primeOf(world).metadata;
    const annotations = { 'pv.kubernetes.io/bound-by-controller': 'yes' };
    world.add({
      ...stranger,
      metadata: { name: 'stranger', annotations },
      spec: { ...stranger.spec, claimRef: { name, namespace, uid } },
    });
    world.edit('PersistentVolumeClaim', name, { spec: { volumeName: 'stranger' }, status: { phase: 'Bound' } });
    await world.pass();
    expect([world.open('restore'), primeOf(world).metadata.uid === uid]).toEqual([[], false]);
    expect(world.all('PersistentVolume')[0].spec).toMatchObject({
      persistentVolumeReclaimPolicy: 'Retain',
      claimRef: { uid },
    });
    world.api.edit(world.all('PersistentVolume')[0], { status: { phase: 'Released' } });
    await world.pass();
    expect(world.all('PersistentVolume')[0].spec).toEqual({
      ...stranger.spec,
      persistentVolumeReclaimPolicy: 'Retain',
    });
    world.api.edit(world.all('PersistentVolume')[0], { status: { phase: 'Available' } });
    await world.pass();
    expect(world.all('PersistentVolume')[0].spec).toEqual(stranger.spec);
  });

  it("is not taken for a restored one if the user's own claim binds it", async () => {
    const picked = {
      ...stranger,
      metadata: { name: 'pv-data', annotations: { 'pv.kubernetes.io/bound-by-controller': 'yes' } },
    };
    const world = await RestoreWorld.start(populator, [boundClaim('data', populatedClaim().spec), picked]);
    await world.answer(stored('a'));
    expect(world.state).toBe('Failed/PopulateHijacked');
  });
});

describe('a restore into a claim that stops half way', () => {
  const spec = { source: { snapshotRef: { name: 'a' } }, target: { pvcRef: { name: 'data' } } };
  const failure = (op) => ({
    ok: false,
    failure: { kopiaErrorClass: 'PermissionDenied', message: 'no', retryRecommended: false, op },
  });
  const start = () => RestoreWorld.start(spec, [backup('a'), boundClaim()]);

  it('holds its backups, even once the Restore is deleted, until a whole restore has succeeded', async () => {
    const world = await start();
    await world.endRestores(failure('snapshot restore'));
    expect(await backupMeets(world)).toBe('SourcePvcRestoreFailed');
    world.remove('Restore', 'back');
    expect(await backupMeets(world)).toBe('SourcePvcRestoreFailed');
    for (const [name, selection, met] of [
      ['part', { paths: ['x'] }, 'SourcePvcRestoreFailed'],
      ['whole', undefined, 'its claim'],
    ]) {
      world.add(object('Restore', name, { ...spec, selection }));
      await world.pass();
      await world.endRestores();
      expect([world.get('Restore', name).status.phase, await backupMeets(world)]).toEqual(['Completed', met]);
    }
  });

  it('holds them if the Restore is deleted while it writes', async () => {
    const world = await start();
    world.remove('Restore', 'back');
    expect(await backupMeets(world)).toBe('SourcePvcRestoreFailed');
  });

  it('holds them if the pass died as it made the Job, and the Job failed before the next', async () => {
    const world = await start();
    world.edit('PersistentVolumeClaim', 'data', { metadata: { annotations: null } });
    world.edit('Restore', 'back', { status: { timing: null, pass: { marked: null } } });
    await world.endRestores(failure('snapshot restore'));
    expect(await backupMeets(world)).toBe('SourcePvcRestoreFailed');
  });

  it('holds nothing if its mover never opened the repository', async () => {
    const world = await start();
    await world.endRestores(failure(CONNECT_STEP));
    world.remove('Restore', 'back');
    expect(await backupMeets(world)).toBe('its claim');
  });
});
