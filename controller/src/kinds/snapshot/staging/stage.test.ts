import { describe, expect, it } from 'vitest';
import { ApiError } from '../../../kube/api.ts';
import { boundClaim, object } from '../../../testing/objects.ts';
import { created, failure, snapshot } from '../testing/backup.ts';
import { CsiWorld, csiVolume, snapshotClass, storageClass } from '../testing/csi.ts';
import { stagedName } from './objects.ts';

async function running(policySpec = {}, reclaim = 'Delete') {
  const world = new CsiWorld(policySpec);
  await world.pass();
  await world.captured();
  await world.bound('first-src', reclaim);
  return world;
}

const isDefault = { metadata: { annotations: { 'snapshot.storage.kubernetes.io/is-default-class': 'true' } } };

describe('copyMethod: Snapshot', () => {
  it('backs up a claim made from a VolumeSnapshot, under the original path, and removes both', async () => {
    const world = new CsiWorld({ sources: [{ pvc: { name: 'data' }, readOnly: false }] });
    await world.pass();
    expect(world.state()).toBe('Pending/WaitingForVolumeSnapshot');
    await world.captured({ readyToUse: true, restoreSize: '3Gi' });
    expect(world.state()).toBe('Pending/WaitingForStagedPvcBind');
    expect(world.get('PersistentVolumeClaim', 'first-src').spec).toMatchObject({
      storageClassName: 'fast',
      resources: { requests: { storage: '3Gi' } },
      dataSource: { kind: 'VolumeSnapshot', name: 'first-snap' },
    });
    await world.bound();
    expect(world.has('SourceStaged')).toBe('True/SourceStaged');
    expect(world.status().staged).toEqual({
      copyMethod: 'Snapshot',
      volumeSnapshotName: 'first-snap',
      pvcName: 'first-src',
      storageClassName: 'fast',
      stagingTimeoutSeconds: 600,
      ready: true,
    });
    expect(world.order('first').identity.sourcePath).toBe('/pvc/data');
    const mounted = world.get('Job', 'first').spec.template.spec.volumes.at(-1);
    expect(mounted.persistentVolumeClaim).toEqual({ claimName: 'first-src', readOnly: false });
    await world.finish();
    expect([world.state(), world.leftovers()]).toEqual(['Succeeded/SnapshotCreated', []]);
  });

  it('removes the finished pod that would hold the staged claim, and keeps its Job', async () => {
    const world = await running();
    world.edit('PersistentVolumeClaim', 'first-src', { metadata: { finalizers: ['kubernetes.io/pvc-protection'] } });
    await world.finish();
    expect([world.names('Pod'), world.names('Job')]).toEqual([[], ['first']]);
  });

  it('does not leak the volume of a Retain class, after a failure either', async () => {
    const world = await running({}, 'Retain');
    await world.finish(failure());
    expect(world.get('PersistentVolume', 'pv-first-src').spec.persistentVolumeReclaimPolicy).toBe('Delete');
    expect(world.leftovers()).toEqual([]);
  });

  it('does not leak a volume that was provisioned but not yet bound when the Snapshot was deleted', async () => {
    const world = new CsiWorld();
    await world.pass();
    await world.captured();
    const { uid } = world.get('PersistentVolumeClaim', 'first-src').metadata;
    world.add(object('PersistentVolume', `pvc-${uid}`, { persistentVolumeReclaimPolicy: 'Retain', claimRef: { uid } }));
    world.remove('Snapshot', 'first');
    await world.pass();
    expect(world.get('PersistentVolume', `pvc-${uid}`).spec.persistentVolumeReclaimPolicy).toBe('Delete');
  });

  it('keeps the stage of a deleted Snapshot until its pod has stopped', async () => {
    const world = await running();
    const pod = world.startPod('first', { phase: 'Running' });
    world.remove('Snapshot', 'first');
    await world.pass();
    expect([world.state(), world.names('Job')]).toEqual(['Deleting/StoppingMover', []]);
    expect(world.leftovers()).toEqual(['first-src', 'first-snap']);
    world.remove('Pod', pod.metadata.name);
    await world.pass();
    expect([world.leftovers(), world.names('Snapshot')]).toEqual([[], []]);
  });

  it('goes on after a passing CSI error', async () => {
    const world = new CsiWorld();
    await world.pass();
    await world.captured({ readyToUse: false, error: { message: 'try again' } });
    expect(world.message()).toContain('try again');
    world.advance(601);
    await world.captured({ readyToUse: true });
    expect(world.state()).toBe('Pending/WaitingForStagedPvcBind');
  });

  it.each([
    [{ error: { message: 'out of space' } }, 'VolumeSnapshotFailed', /out of space/],
    [{}, 'StagingTimedOut', /staging.timeout \(600s\)/],
  ])('fails on %j at the deadline, and removes the stage', async (status, reason, message) => {
    const world = new CsiWorld();
    await world.pass();
    await world.captured(status);
    await world.after(601);
    expect([world.state(), world.has('SourceStaged')]).toEqual([`Failed/${reason}`, `False/${reason}`]);
    expect(world.message()).toMatch(message);
    expect(world.leftovers()).toEqual([]);
  });

  it('waits without limit under timeout 0', async () => {
    const world = new CsiWorld({ staging: { timeout: '0' } });
    await world.pass();
    await world.after(86_400);
    expect(world.state()).toBe('Pending/WaitingForVolumeSnapshot');
  });

  it('on WaitForFirstConsumer starts the Job, and takes a slow bind for no wedged pod', async () => {
    const world = new CsiWorld();
    world.add(storageClass('fast', { volumeBindingMode: 'WaitForFirstConsumer' }));
    await world.pass();
    await world.captured();
    const pod = world.startPod('first', { phase: 'Pending' });
    await world.after(599);
    expect(world.state()).toBe('Running/WaitingForStagedPvcBind');
    expect(world.get('Job', 'first').spec.activeDeadlineSeconds).toBeUndefined();
    await world.after(2);
    expect([world.state(), world.names('Job')]).toEqual(['Failed/StagedPvcBindTimeout', []]);
    world.remove('Pod', pod.metadata.name);
    await world.pass();
    expect(world.leftovers()).toEqual([]);
  });

  it('does not take a pod for wedged the moment its slow claim has bound', async () => {
    const world = new CsiWorld();
    world.add(storageClass('fast', { volumeBindingMode: 'WaitForFirstConsumer' }));
    await world.pass();
    await world.captured();
    world.startPod('first', { phase: 'Pending' });
    await world.after(400);
    await world.bound();
    await world.after(299);
    expect(world.get('Job', 'first').spec.activeDeadlineSeconds).toBeUndefined();
    await world.after(2);
    expect(world.get('Job', 'first').spec.activeDeadlineSeconds).toBe(1);
  });

  it.each([
    ['the only class', '', [], 'snaps'],
    ['the default among several', undefined, [snapshotClass('best', isDefault)], 'best'],
    ["no other driver's default", undefined, [snapshotClass('alien', { ...isDefault, driver: 'other' })], 'snaps'],
    ['the one named', 'snaps', [snapshotClass('best', isDefault)], 'snaps'],
  ])('uses %s', async (_, volumeSnapshotClassName, classes, expected) => {
    const world = new CsiWorld({ volumeSnapshotClassName });
    world.add(...classes);
    await world.pass();
    expect(world.get('VolumeSnapshot', 'first-snap').spec.volumeSnapshotClassName).toBe(expected);
  });

  const noSnapshotApi = (world) => {
    world.api.intercept = (verb, { kind }) => {
      if (verb === 'list' && kind === 'VolumeSnapshotClass') throw new ApiError(404, 'not found');
    };
  };
  it.each([
    ['SnapshotStackMissing', {}, noSnapshotApi],
    ['NoVolumeSnapshotClass', {}, (world) => world.add(snapshotClass('rival'))],
    ['NoVolumeSnapshotClass', { volumeSnapshotClassName: 'typo' }, () => {}],
    ['SourceNotCSIProvisioned', {}, (world) => world.add(boundClaim())],
    ['StagedClassNotFound', { staging: { storageClassName: 'slow' } }, () => {}],
    [
      'StagedClassMismatch',
      { staging: { storageClassName: 'slow' } },
      (world) => world.add(storageClass('slow', { provisioner: 'other' })),
    ],
    ['SourcePvcIsBlock', {}, (world) => world.add(boundClaim('data', { volumeMode: 'Block' }))],
  ])('fails with %s, and falls back to nothing', async (reason, policySpec, arrange) => {
    const world = new CsiWorld(policySpec);
    arrange(world);
    await world.pass();
    expect([world.state(), world.names('Job'), world.leftovers()]).toEqual([`Failed/${reason}`, [], []]);
  });

  it("neither reads nor removes a user's claim that has the stage's name", async () => {
    const world = new CsiWorld();
    world.add(boundClaim('first-src'));
    await world.pass();
    expect(world.state()).toBe('Failed/StagedNameTaken');
    expect(world.names('PersistentVolumeClaim')).toContain('first-src');
  });

  it('never files the stage of one claim as another', async () => {
    const world = new CsiWorld();
    await world.pass();
    world.add(boundClaim('logs', { storageClassName: 'fast' }));
    world.edit('SnapshotPolicy', 'app', { spec: { sources: [{ pvc: { name: 'logs' } }] } });
    await world.captured();
    expect([world.state(), world.leftovers()]).toEqual(['Failed/PolicyChanged', []]);
  });

  it('is refused by a namespaced install, which reads no cluster-scoped kind', async () => {
    const world = new CsiWorld({}, {}, { scope: 'namespaced', namespace: 'shop' });
    await world.pass();
    expect(world.state()).toBe('Failed/StagingNeedsClusterScope');
    expect(world.api.requests.filter((request) => /Class|Namespace\//.test(request))).toEqual([]);
  });

  it('keeps long names apart within 63 characters', () => {
    const names = ['a', 'b'].map((end) => stagedName(snapshot('x'.repeat(62) + end), 'snap'));
    expect(names.map((name) => name.length)).toEqual([63, 63]);
    expect(names[0]).not.toBe(names[1]);
  });
});

it('copyMethod: Clone copies the claim itself, at its real size, with the overrides', async () => {
  const world = new CsiWorld({
    copyMethod: 'Clone',
    staging: { storageClassName: 'slow', accessModes: ['ReadOnlyMany'] },
  });
  world.add(storageClass('slow'));
  world.edit('PersistentVolumeClaim', 'data', { status: { capacity: { storage: '2Gi' } } });
  await world.pass();
  expect(world.get('PersistentVolumeClaim', 'first-src').spec).toEqual({
    storageClassName: 'slow',
    accessModes: ['ReadOnlyMany'],
    resources: { requests: { storage: '2Gi' } },
    dataSource: { kind: 'PersistentVolumeClaim', name: 'data' },
  });
  expect(world.names('VolumeSnapshot')).toEqual([]);
});

describe('a group', () => {
  const labelSelector = { matchLabels: { app: 'db' } };
  const member = (name) => ({
    source: {
      sourceIndex: 0,
      target: { pvc: { namespace: 'shop', name } },
      group: { namespace: 'shop', volumeGroupSnapshotName: 'grp' },
    },
  });

  function group() {
    const world = new CsiWorld({ sources: [{ pvcSelector: { labelSelector } }] }, member('data'));
    world.add(
      snapshot('second', member('wal')),
      boundClaim('wal', { storageClassName: 'fast' }),
      csiVolume('pv-wal'),
      snapshotClass('groups', {}, 'VolumeGroupSnapshotClass'),
    );
    return world;
  }

  async function captured(world, claims) {
    for (const claim of claims) {
      const status = {
        readyToUse: true,
        volumeGroupSnapshotName: 'grp',
        boundVolumeSnapshotContentName: `content-${claim}`,
      };
      world.add(
        csiVolume(`pv-${claim}`, { csi: { volumeHandle: `handle-${claim}` } }),
        object('VolumeSnapshotContent', `content-${claim}`, { source: { volumeHandle: `handle-${claim}` } }),
        object('VolumeSnapshot', `of-${claim}`, {}, { status }),
      );
    }
    world.edit('VolumeGroupSnapshot', 'grp', { status: { readyToUse: true } });
    await world.pass();
  }

  async function bothRunning() {
    const world = group();
    await world.pass();
    await captured(world, ['wal', 'data']);
    await world.bound('first-src');
    await world.bound('second-src');
    return world;
  }

  it('is taken once, gives each member its own volume, and stays until the last has ended', async () => {
    const world = await bothRunning();
    expect(world.all('VolumeGroupSnapshot')).toMatchObject([{ spec: { source: { selector: labelSelector } } }]);
    const origins = ['first-src', 'second-src'].map(
      (name) => world.get('PersistentVolumeClaim', name).spec.dataSource.name,
    );
    expect(origins).toEqual(['of-data', 'of-wal']);
    await world.finish();
    expect(world.leftovers()).toEqual(['second-src', 'grp']);
    await world.finish(created(), 'second');
    expect(world.leftovers()).toEqual([]);
  });

  it('goes when its members end in the same round', async () => {
    const world = await bothRunning();
    await world.finishJob('second', created());
    await world.finish();
    expect(world.leftovers()).toEqual([]);
  });

  it('fails the member that it lacks', async () => {
    const world = group();
    await world.pass();
    await captured(world, ['data']);
    await world.bound();
    await world.after(601);
    expect([world.status().phase, world.state('second')]).toEqual(['Running', 'Failed/GroupMemberMissing']);
  });

  it('is not used for a claim that was restored after it was taken', async () => {
    const world = group();
    const spec = { source: { fromPolicy: { name: 'app' } }, target: { pvcRef: { name: 'wal' } } };
    world.add(object('Restore', 'back', spec, { status: { phase: 'Restoring' } }));
    await world.pass();
    await captured(world, ['data', 'wal']);
    world.edit('Restore', 'back', { status: { phase: 'Completed' } });
    await world.after(60);
    expect(world.state('second')).toBe('Failed/GroupMemberMissing');
  });

  it('is removed when it is never ready', async () => {
    const world = group();
    await world.pass();
    await world.after(601);
    expect([world.state(), world.leftovers()]).toEqual(['Failed/GroupStagingTimedOut', []]);
  });
});
