import { matchesSelector } from '@kopiur/shared/selector';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../../../kube/api.ts';
import { boundClaim, object, workload } from '../../../testing/objects.ts';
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
    ['SourceNotCSIProvisioned', {}, (world) => world.edit('PersistentVolume', 'pv-data', { spec: { csi: null } })],
    ['StagedClassNotFound', { staging: { storageClassName: 'slow' } }, () => {}],
    [
      'StagedClassMismatch',
      { staging: { storageClassName: 'slow' } },
      (world) => world.add(storageClass('slow', { provisioner: 'other' })),
    ],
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

describe('a volume that was bound by hand', () => {
  const PICKED = 'kopiur.home-operations.com/staged-storage-class';
  const asDefault = { metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } } };

  function byHand(policySpec = {}, storageClassName = '') {
    const world = new CsiWorld(policySpec);
    world.add(
      boundClaim('data', { storageClassName }),
      storageClass('manual', { provisioner: 'kubernetes.io/no-provisioner' }),
    );
    return world;
  }
  const stagedClass = (world) => world.get('PersistentVolumeClaim', 'first-src').spec.storageClassName;

  it.each(['', null, 'manual', 'gone'])("with the class %j is copied in its driver's only class", async (className) => {
    const world = byHand({}, className);
    await world.pass();
    await world.captured();
    expect([stagedClass(world), world.get('Snapshot', 'first').metadata.annotations[PICKED]]).toEqual(['fast', 'fast']);
    await world.after(601);
    expect([world.state(), world.message()]).toEqual([
      'Failed/StagedPvcBindTimeout',
      expect.stringContaining('fast was picked'),
    ]);
  });

  it('keeps the default class that it picked, when that changes midway', async () => {
    const world = byHand();
    world.add(storageClass('slow', asDefault));
    await world.pass();
    world.add(storageClass('slow'), storageClass('fast', asDefault));
    await world.captured();
    expect(stagedClass(world)).toBe('slow');
  });

  it('takes staging.storageClassName among several', async () => {
    const world = byHand({ staging: { storageClassName: 'slow' } });
    world.add(storageClass('slow'));
    await world.pass();
    await world.captured();
    expect(stagedClass(world)).toBe('slow');
  });

  it.each([
    ['several classes and no default', {}, (world) => world.add(storageClass('slow'))],
    ['no class', {}, (world) => world.remove('StorageClass', 'fast')],
    ['Clone', { copyMethod: 'Clone' }, () => {}],
  ])('fails with %s', async (_, policySpec, arrange) => {
    const world = byHand(policySpec);
    arrange(world);
    await world.pass();
    expect([world.state(), world.leftovers()]).toEqual(['Failed/NoStagedStorageClass', []]);
    expect(world.message()).toContain('staging.storageClassName');
  });
});

describe('a copy that is bound before it is filled', () => {
  async function podWaits(reason, timeout = '30m') {
    const world = await running({ staging: { timeout } });
    world.startPod('first', {
      phase: 'Pending',
      containerStatuses: [{ name: 'mover', state: { waiting: { reason } } }],
    });
    return world;
  }
  const isStopped = (world) => world.get('Job', 'first').spec.activeDeadlineSeconds === 1;

  it('gets all of staging.timeout', async () => {
    const world = await podWaits('ContainerCreating');
    await world.after(1799);
    expect([world.state(), isStopped(world)]).toEqual(['Running/WaitingForStagedVolume', false]);
    await world.after(2);
    expect([world.state(), world.names('Job')]).toEqual(['Failed/StagedVolumeNotReady', []]);
  });

  it('is backed up once its pod has started, with no limit under timeout 0', async () => {
    const world = await podWaits('ContainerCreating', '0');
    await world.after(86_400);
    expect(isStopped(world)).toBe(false);
    await world.finish();
    expect(world.state()).toBe('Succeeded/SnapshotCreated');
  });

  it('gives no more time to a pod that waits for something else', async () => {
    const world = await podWaits('ImagePullBackOff');
    await world.after(301);
    expect(isStopped(world)).toBe(true);
  });
});

describe('the place of a staged backup', () => {
  const tolerations = [{ key: 'storage', operator: 'Exists' }];
  const termsOf = (key) => [{ matchExpressions: [{ key, operator: 'In', values: ['node1'] }] }];
  const local = termsOf('org.democratic-csi.topology/node');
  const zonal = termsOf('topology.kubernetes.io/zone');
  const tiedTo = (nodeSelectorTerms) => ({ spec: { nodeAffinity: { required: { nodeSelectorTerms } } } });

  async function staged(copyMethod, terms, volumeBindingMode) {
    const world = new CsiWorld({ copyMethod });
    world.add(storageClass('fast', { volumeBindingMode }), workload('db', { tolerations }));
    world.edit('PersistentVolume', 'pv-data', tiedTo(terms));
    await world.pass();
    if (copyMethod === 'Snapshot') await world.captured();
    return world;
  }

  function placeOf(world) {
    const pod = world.get('Job', 'first').spec.template.spec;
    return [
      pod.affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms,
      pod.tolerations,
    ];
  }

  it.each([
    ["the source's node, with the app's tolerations", 'Snapshot', local, [local, tolerations]],
    ['any zone for a snapshot', 'Snapshot', zonal, [undefined, []]],
    ["the source's zone for a clone", 'Clone', zonal, [zonal, []]],
  ])('is %s', async (_, copyMethod, terms, expected) => {
    expect(placeOf(await staged(copyMethod, terms, 'WaitForFirstConsumer'))).toEqual(expected);
  });

  it('is on the claim itself where that binds at once', async () => {
    const world = await staged('Snapshot', local, 'Immediate');
    expect(world.get('PersistentVolumeClaim', 'first-src').metadata.annotations).toEqual({
      'volume.kubernetes.io/selected-node': 'node1',
    });
    world.provision();
    world.edit('PersistentVolume', 'pv-first-src', tiedTo(local));
    await world.pass();
    expect(placeOf(world)).toEqual([local, tolerations]);
  });
});

describe('a retained volume that is finished after its claim was deleted', () => {
  async function abandoned() {
    const world = new CsiWorld({ copyMethod: 'Clone' });
    world.add(storageClass('fast', { reclaimPolicy: 'Retain' }));
    await world.pass();
    const { uid } = world.get('PersistentVolumeClaim', 'first-src').metadata;
    world.remove('Snapshot', 'first');
    await world.pass();
    expect([world.names('Snapshot'), world.leftovers()]).toEqual([[], []]);
    return { world, claimRef: { namespace: 'shop', name: 'first-src', uid } };
  }
  const retained = (name, claimRef) => csiVolume(name, { persistentVolumeReclaimPolicy: 'Retain', claimRef });
  const policyOf = (world, name) => world.get('PersistentVolume', name).spec.persistentVolumeReclaimPolicy;
  const isWatched = (world) => world.get('Repository', 'main').status.pass?.abandonedClaims !== undefined;

  it("is deleted, but not that of a user's claim of the same name", async () => {
    const { world, claimRef } = await abandoned();
    world.add(retained('late', claimRef), retained('theirs', { ...claimRef, uid: 'another' }));
    await world.after(3600);
    expect([policyOf(world, 'late'), policyOf(world, 'theirs'), isWatched(world)]).toEqual(['Delete', 'Retain', false]);
  });

  it('is never an older volume that someone had reserved for that claim, and is awaited for a day', async () => {
    const { world, claimRef } = await abandoned();
    const old = retained('old', claimRef);
    world.add({ ...old, metadata: { ...old.metadata, creationTimestamp: '2025-01-01T00:00:00Z' } });
    await world.after(86_399);
    expect(isWatched(world)).toBe(true);
    await world.after(2);
    expect([policyOf(world, 'old'), isWatched(world)]).toEqual(['Retain', false]);
  });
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

  function group(selector = labelSelector) {
    const world = new CsiWorld({ sources: [{ pvcSelector: { labelSelector: selector } }] }, member('data'));
    world.add(
      snapshot('second', member('wal')),
      selected('data'),
      selected('wal'),
      csiVolume('pv-wal'),
      snapshotClass('groups', {}, 'VolumeGroupSnapshotClass'),
    );
    return world;
  }

  function selected(name, spec = {}, rest = {}) {
    return boundClaim(name, { storageClassName: 'fast', ...spec }, { metadata: { labels: { app: 'db' } }, ...rest });
  }

  /** The claims that the snapshot controller would take for each group. It reads only matchLabels. */
  function taken(world) {
    return world.all('VolumeGroupSnapshot').map(({ spec }) =>
      world
        .all('PersistentVolumeClaim')
        .filter(({ metadata }) => matchesSelector({ matchLabels: spec.source.selector.matchLabels }, metadata.labels))
        .map(({ metadata }) => metadata.name),
    );
  }

  async function captured(world, claims) {
    const [{ metadata }] = world.all('VolumeGroupSnapshot');
    for (const claim of claims) {
      const status = {
        readyToUse: true,
        volumeGroupSnapshotName: metadata.name,
        boundVolumeSnapshotContentName: `content-${claim}`,
      };
      world.add(
        csiVolume(`pv-${claim}`, { csi: { volumeHandle: `handle-${claim}` } }),
        object('VolumeSnapshotContent', `content-${claim}`, { source: { volumeHandle: `handle-${claim}` } }),
        object('VolumeSnapshot', `of-${claim}`, {}, { status }),
      );
    }
    world.edit('VolumeGroupSnapshot', metadata.name, { status: { readyToUse: true } });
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

  it('leaves out a claim that is not bound, and takes its label off the others afterwards', async () => {
    const world = group();
    world.add(
      selected('new', { volumeName: undefined }, { status: { phase: 'Pending' } }),
      snapshot('third', member('new')),
    );
    await world.pass();
    expect(taken(world)).toEqual([['data', 'wal']]);
    await captured(world, ['data', 'wal']);
    await world.bound('first-src');
    await world.bound('second-src');
    await world.finish();
    await world.finish(created(), 'second');
    expect([world.state(), world.state('third')]).toEqual(['Succeeded/SnapshotCreated', 'Pending/SourcePvcNotBound']);
    expect(world.message('CapturedTogether')).toMatch(/same instant as this one: new\.$/);
    await world.after(1801);
    expect([world.leftovers(), world.get('PersistentVolumeClaim', 'wal').metadata.labels]).toEqual([[], { app: 'db' }]);
  });

  it.each([
    [['logs'], [['data', 'wal']], ['logs-snap']],
    [
      ['logs', 'temp'],
      [
        ['data', 'wal'],
        ['logs', 'temp'],
      ],
      [],
    ],
  ])('captures %j of another driver apart', async (others, groups, singles) => {
    const world = group();
    const driver = { driver: 'other' };
    world.add(
      storageClass('slow', { provisioner: 'other' }),
      snapshotClass('others', driver),
      snapshotClass('others', driver, 'VolumeGroupSnapshotClass'),
    );
    for (const name of others)
      world.add(
        selected(name, { storageClassName: 'slow' }),
        csiVolume(`pv-${name}`, { csi: driver }),
        snapshot(name, member(name)),
      );
    await world.pass();
    expect([taken(world).sort(), world.names('VolumeSnapshot')]).toEqual([groups, singles]);
    expect(world.has('CapturedTogether', 'logs')).toBe('False/GroupSplit');
    await world.after(601);
    expect(world.leftovers()).toEqual([]);
  });

  it('takes no more than its matchExpressions select', async () => {
    const world = group({ matchExpressions: [{ key: 'app', operator: 'In', values: ['db'] }] });
    world.add(boundClaim('unrelated'));
    await world.pass();
    expect([taken(world), world.has('CapturedTogether')]).toEqual([[['data', 'wal']], undefined]);
  });

  it('is removed when it is never ready', async () => {
    const world = group();
    await world.pass();
    await world.after(601);
    expect([world.state(), world.leftovers()]).toEqual(['Failed/GroupStagingTimedOut', []]);
  });
});
