import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';

const start = (s, name, spec = {}) => s.object('Snapshot', name, { policyRef: { name: 'app' }, ...spec });

async function fileIn(s, { status }, name) {
  const { rootEntry } = (await s.manifests()).find(({ id }) => id === status.snapshot.kopiaSnapshotID);
  return s.kopia(['show', `${rootEntry.obj}/${name}`]);
}

/** Waits until only the source claims and their volumes remain, in Kubernetes and so in the storage. */
function untilNothingIsStaged(s, sources = ['data']) {
  const ours = (reference) => reference?.namespace === s.namespace;
  return s.until('nothing staged to be left', async () => {
    const [claims, volumes, contents, ...captures] = await Promise.all([
      s.list('PersistentVolumeClaim'),
      s.list('PersistentVolume'),
      s.list('VolumeSnapshotContent'),
      s.list('VolumeSnapshot'),
      s.list('VolumeGroupSnapshot'),
    ]);
    expect(claims.map(({ metadata }) => metadata.name)).toEqual(sources);
    expect(volumes.filter(({ spec }) => ours(spec.claimRef))).toHaveLength(sources.length);
    expect([...captures.flat(), ...contents.filter(({ spec }) => ours(spec.volumeSnapshotRef))]).toEqual([]);
    return true;
  });
}

scenario('a backup from a CSI snapshot holds the data of that instant, while the app keeps writing', async (s) => {
  await Promise.all([s.repository(), s.claim('data'), s.policy('app', { copyMethod: 'Snapshot' })]);
  await s.pod('app', { claim: 'data', script: 'while true; do echo tick >> /data/log; sleep 0.2; done' });
  const written = async () => (await s.files('data')).log?.length ?? 0;
  const before = await s.wait('the app to write', written);
  // The quota keeps the mover from starting until the app has written well past the capture.
  await s.kubectl(['create', 'quota', 'no-pods', '--hard=pods=0']);
  await s.kubectl(['wait', 'quota/no-pods', '--for=jsonpath={.status.hard.pods}=0', '--timeout=120s']);

  await start(s, 'first');
  await s.untilCondition('Snapshot', 'first', 'SourceStaged');
  const after = await written();
  await s.wait('the app to write more', async () => (await written()) > after);
  await s.kubectl(['delete', 'quota', 'no-pods']);
  const first = await s.untilPhase('Snapshot', 'first', 'Succeeded');

  const saved = `${(await fileIn(s, first, 'log')).trim()}\n`.length;
  expect(saved).toBeGreaterThanOrEqual(before);
  expect(saved).toBeLessThanOrEqual(after);
  expect(first.status.snapshot.identity.sourcePath).toBe('/pvc/data');
  await untilNothingIsStaged(s);
});

extendedScenario('a clone on a class that binds late and retains is backed up, and leaves no volume', async (s) => {
  const name = await s.storageClass({ reclaimPolicy: 'Retain', volumeBindingMode: 'WaitForFirstConsumer' });
  const policy = { copyMethod: 'Clone', staging: { storageClassName: name } };
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy('app', policy)]);
  const first = await s.backup('first');
  expect(first.status.staged).toMatchObject({ copyMethod: 'Clone', storageClassName: name, ready: true });
  expect(await fileIn(s, first, 'a.txt')).toBe('one');
  await untilNothingIsStaged(s);
});

scenario('the claims of a selector are captured as one group, and each is filed under its own name', async (s) => {
  const claims = ['tables', 'wal'];
  const sources = [{ pvcSelector: { labelSelector: { matchLabels: { app: 'db' } } } }];
  await Promise.all([
    s.repository(),
    s.policy('app', { copyMethod: 'Snapshot', sources }),
    ...claims.map((name) => s.claim(name, { name })),
  ]);
  await s.kubectl(['label', 'pvc', ...claims, 'app=db']);
  await s.object('SnapshotSchedule', 'yearly', {
    policyRef: { name: 'app' },
    schedule: { cron: '0 0 29 2 *', runOnCreate: true },
  });
  await s.until('two Snapshots', async () => (await s.list('Snapshot')).length === 2);

  const groups = new Set();
  for (const { metadata, spec } of await s.list('Snapshot')) {
    const member = await s.untilPhase('Snapshot', metadata.name, 'Succeeded');
    const claim = spec.source.target.pvc.name;
    expect([member.status.snapshot.identity.sourcePath, await fileIn(s, member, 'name')]).toEqual([
      `/pvc/${claim}`,
      claim,
    ]);
    groups.add(member.status.staged.volumeGroupSnapshotName);
  }
  expect([...groups]).toEqual([expect.stringMatching(/-grp$/)]);
  await untilNothingIsStaged(s, claims);
});

extendedScenario('nothing staged is left when the mover fails, or when the Snapshot is deleted under it', async (s) => {
  await Promise.all([
    s.repository('main', { moverDefaults: { throttle: { uploadBytesPerSecond: 50_000 } } }),
    s.claim('data', { large: randomBytes(32 << 20) }),
    s.policy('app', { copyMethod: 'Snapshot' }),
    s.policy('broken', { copyMethod: 'Snapshot', compression: { compressor: 'no-such' } }),
  ]);
  await start(s, 'fails', { policyRef: { name: 'broken' }, failurePolicy: { backoffLimit: 0 } });
  await start(s, 'deleted');
  await s.until('the mover to run', async () => (await s.get('Job', 'deleted'))?.status.ready);
  await s.delete('Snapshot', 'deleted');
  const failed = await s.untilPhase('Snapshot', 'fails', 'Failed');
  expect([condition(failed, 'Ready').reason, failed.status.staged.ready]).toEqual(['SnapshotFailed', true]);
  await s.untilGone('Snapshot', 'deleted');
  await untilNothingIsStaged(s);
  expect(await s.manifests()).toEqual([]);
});

async function expectUntouched(s, volume, policy = 'Retain') {
  await s.until('the volume to be Available', async () => {
    const { spec, status } = await s.get('PersistentVolume', volume.name);
    expect([status.phase, spec.claimRef, spec.persistentVolumeReclaimPolicy]).toEqual(['Available', undefined, policy]);
    return true;
  });
  expect(await volume.files()).toEqual({ 'a.txt': 'theirs' });
}

extendedScenario('an Available volume is taken neither for the stage nor for the cache', async (s) => {
  const storageClassName = await s.storageClass();
  await Promise.all([
    s.repository(),
    s.claim('data', { 'a.txt': 'ours' }, { storageClassName }),
    s.policy('app', { copyMethod: 'Snapshot', mover: { cache: { capacity: '1Gi', storageClassName } } }),
  ]);
  const volume = await s.availableVolume({ 'a.txt': 'theirs' }, { storageClassName });
  expect(await fileIn(s, await s.backup('first'), 'a.txt')).toBe('ours');
  const large = await s.availableVolume({ 'a.txt': 'theirs' }, { storageClassName, capacity: { storage: '1Ti' } });
  expect(await fileIn(s, await s.backup('second'), 'a.txt')).toBe('ours');
  await expectUntouched(s, volume);
  await expectUntouched(s, large);
});

extendedScenario('an Available volume that binds the stage all the same is given back unread', async (s) => {
  // No provisioner serves this copy of the class, so the staged claim waits until the volume appears.
  const storageClassName = await s.storageClass({ parameters: { 'csi.storage.k8s.io/no-such-key': 'x' } });
  const policy = { copyMethod: 'Clone', staging: { storageClassName } };
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'ours' }), s.policy('app', policy)]);
  await start(s, 'first');
  const { metadata } = await s.until('the staged claim', () => s.get('PersistentVolumeClaim', 'first-src'));
  const claimRef = { namespace: s.namespace, name: 'elsewhere' };
  const spec = { storageClassName, persistentVolumeReclaimPolicy: 'Delete', claimRef };
  const volume = await s.availableVolume({ 'a.txt': 'theirs' }, spec);
  // What Kubernetes writes when it picks a volume. A pass that saw the volume free first would withdraw the claim.
  await s.patch('PersistentVolume', volume.name, {
    metadata: { annotations: { 'pv.kubernetes.io/bound-by-controller': 'yes' } },
    spec: { claimRef: { name: metadata.name, uid: metadata.uid } },
  });
  expect(condition(await s.untilPhase('Snapshot', 'first', 'Failed'), 'Ready').reason).toBe('StagedVolumeNotOurs');
  await s.untilGone('PersistentVolumeClaim', 'first-src');
  await expectUntouched(s, volume, 'Delete');
  expect(await s.manifests()).toEqual([]);
});

scenario('a clone is refused where the provisioner would hand out an empty volume', async (s) => {
  const storageClassName = await s.plainClass({ volumeBindingMode: 'Immediate' });
  await Promise.all([
    s.repository(),
    s.claim('data', { 'a.txt': 'one' }, { storageClassName }),
    s.policy('app', { copyMethod: 'Clone' }),
  ]);
  await start(s, 'first');
  expect(condition(await s.untilPhase('Snapshot', 'first', 'Failed'), 'Ready')).toMatchObject({
    reason: 'SourceNotCSIProvisioned',
    message: expect.stringContaining('Set copyMethod: Direct'),
  });
  await s.policy('app', { copyMethod: 'Direct' });
  expect(await fileIn(s, await s.backup('second'), 'a.txt')).toBe('one');
});

extendedScenario('a CSI volume that was bound by hand is backed up from a snapshot', async (s) => {
  const claimRef = { namespace: s.namespace, name: 'data' };
  const volume = await s.availableVolume({ 'a.txt': 'one' }, { storageClassName: '', claimRef });
  await Promise.all([
    s.repository(),
    s.claim('data', undefined, { storageClassName: '', volumeName: volume.name }),
    s.policy('app', { copyMethod: 'Snapshot' }),
  ]);
  const first = await s.backup('first');
  expect(first.metadata.annotations['kopiur.home-operations.com/staged-storage-class']).toBe('standard');
  expect(await fileIn(s, first, 'a.txt')).toBe('one');
  await untilNothingIsStaged(s);
});

extendedScenario('a group is captured without its claims that are unbound or of another driver', async (s) => {
  const sources = [{ pvcSelector: { labelSelector: { matchLabels: { app: 'db' } } } }];
  const plain = await s.plainClass({ volumeBindingMode: 'Immediate' });
  await Promise.all([
    s.repository(),
    s.policy('app', { copyMethod: 'Snapshot', sources }),
    ...['tables', 'wal'].map((name) => s.claim(name, { name })),
    s.claim('plain', {}, { storageClassName: plain }),
    s.claim('unbound', undefined, { storageClassName: 'late' }),
  ]);
  await s.kubectl(['label', 'pvc', '--all', 'app=db']);
  await s.object('SnapshotSchedule', 'yearly', {
    policyRef: { name: 'app' },
    schedule: { cron: '0 0 29 2 *', runOnCreate: true },
  });
  await s.until('four Snapshots', async () => (await s.list('Snapshot')).length === 4);
  const runs = await s.list('Snapshot');
  const runOf = (claim) => runs.find(({ spec }) => spec.source.target.pvc.name === claim).metadata.name;

  for (const claim of ['tables', 'wal']) {
    const member = await s.untilPhase('Snapshot', runOf(claim), 'Succeeded');
    expect(await fileIn(s, member, 'name')).toBe(claim);
    expect(member.status.staged.volumeGroupSnapshotName).toContain('-grp-');
    expect(condition(member, 'CapturedTogether').message).toContain('plain, unbound');
  }
  await s.untilCondition('Snapshot', runOf('plain'), 'Stalled', { reason: 'SourceNotCSIProvisioned' });
  await s.untilCondition('Snapshot', runOf('unbound'), 'Reconciling', { reason: 'SourcePvcNotBound' });
  await s.delete('Snapshot', runOf('unbound'));
  await s.delete('PersistentVolumeClaim', 'unbound');
  await untilNothingIsStaged(s, ['plain', 'tables', 'wal']);
  await s.until('the label to go', async () => {
    expect((await s.get('PersistentVolumeClaim', 'wal')).metadata.labels).toEqual({ app: 'db' });
    return true;
  });
});

extendedScenario('a retained volume that appears after its staged claim was withdrawn is deleted', async (s) => {
  // No provisioner serves this class, so the scenario plays a slow one.
  const parameters = { 'csi.storage.k8s.io/no-such-key': 'x' };
  const storageClassName = await s.storageClass({ reclaimPolicy: 'Retain', parameters });
  const policy = { copyMethod: 'Clone', staging: { storageClassName } };
  await Promise.all([s.repository(), s.claim('data'), s.policy('app', policy)]);
  await start(s, 'first');
  const { metadata } = await s.until('the staged claim', () => s.get('PersistentVolumeClaim', 'first-src'));
  await s.delete('Snapshot', 'first');
  await s.untilGone('Snapshot', 'first');
  await s.untilGone('PersistentVolumeClaim', 'first-src');
  const claimRef = { namespace: s.namespace, name: 'first-src', uid: metadata.uid };
  const volume = await s.availableVolume({}, { storageClassName, claimRef });
  await s.untilGone('PersistentVolume', volume.name);
});
