import { describe, expect, it } from 'vitest';
import { planThrowawayVolumes } from '../jobs/run/release-claims.ts';
import { BackupWorld } from '../kinds/snapshot/testing/backup.ts';
import { CsiWorld, DRIVER, storageClass } from '../kinds/snapshot/testing/csi.ts';
import { object } from '../testing/objects.ts';
import { planVolumeReturn } from './binding.ts';

function available(spec = {}) {
  const usual = { storageClassName: 'fast', accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' } };
  const metadata = { annotations: { 'pv.kubernetes.io/provisioned-by': DRIVER } };
  const rest = { csi: { driver: DRIVER }, persistentVolumeReclaimPolicy: 'Retain' };
  return object('PersistentVolume', 'theirs', { ...usual, ...rest, ...spec }, { metadata });
}

/** As Kubernetes does when it finds a free volume for a claim. */
function bindToTheirs(world, name, policy = 'Retain') {
  const bound = { spec: { volumeName: 'theirs' }, status: { phase: 'Bound' } };
  const { uid, namespace } = world.edit('PersistentVolumeClaim', name, bound).metadata;
  world.add(available({ persistentVolumeReclaimPolicy: policy, claimRef: { name, namespace, uid } }));
  const metadata = { annotations: { 'pv.kubernetes.io/bound-by-controller': 'yes' } };
  world.edit('PersistentVolume', 'theirs', { metadata, status: { phase: 'Bound' } });
}

const theirs = (world) => world.get('PersistentVolume', 'theirs');
const sizeOf = ({ spec }) => spec.resources.requests.storage;
const late = storageClass('fast', { volumeBindingMode: 'WaitForFirstConsumer' });

describe('a staged claim', () => {
  it.each([
    ['asks for more than a free volume that would fit', {}, '1025Mi'],
    ['ignores a smaller volume', { capacity: { storage: '1Mi' } }, '1Gi'],
    ['ignores one of another class', { storageClassName: 'slow' }, '1Gi'],
    ['ignores one with other access modes', { accessModes: ['ReadOnlyMany'] }, '1Gi'],
    ['ignores one that is reserved', { claimRef: { namespace: 'shop', name: 'moved' } }, '1Gi'],
  ])('%s', async (_, spec, size) => {
    const world = new CsiWorld({ copyMethod: 'Clone' });
    world.add(available(spec));
    await world.pass();
    expect(sizeOf(world.get('PersistentVolumeClaim', 'first-src'))).toBe(size);
  });

  it('asks for an access mode that a far larger one lacks', async () => {
    const world = new CsiWorld({ copyMethod: 'Clone' });
    world.add(available({ capacity: { storage: '1Ti' } }));
    await world.pass();
    const claim = world.get('PersistentVolumeClaim', 'first-src');
    expect([sizeOf(claim), claim.spec.accessModes]).toEqual(['1Gi', ['ReadWriteOncePod']]);
  });

  it.each([
    ['fits whatever it asks', { capacity: { storage: '1Ti' }, accessModes: ['ReadWriteOnce', 'ReadWriteOncePod'] }],
    ['names the claim', { claimRef: { namespace: 'shop', name: 'first-src' } }],
  ])('is not made while a free volume %s', async (_, spec) => {
    const world = new CsiWorld({ copyMethod: 'Clone' });
    world.add(available(spec));
    await world.pass();
    expect([world.state(), world.leftovers()]).toEqual(['Failed/AvailableVolumeInTheWay', []]);
    expect(world.message()).toContain('kubectl patch pv theirs');
  });

  it.each(['Retain', 'Delete'])('gives back a volume with policy %s that bound it, unread', async (policy) => {
    const world = new CsiWorld({ copyMethod: 'Clone' });
    await world.pass();
    bindToTheirs(world, 'first-src', policy);
    await world.pass();
    expect([world.state(), world.names('Job'), world.leftovers()]).toEqual(['Failed/StagedVolumeNotOurs', [], []]);
    expect(theirs(world).spec.persistentVolumeReclaimPolicy).toBe('Retain');

    world.planners = [planVolumeReturn];
    await world.pass();
    expect(theirs(world).spec.claimRef).toBeDefined();
    world.edit('PersistentVolume', 'theirs', { status: { phase: 'Released' } });
    await world.pass();
    // A provisioner would erase it if it had Delete back while it still says Released.
    expect(theirs(world).spec).toEqual(available().spec);
    world.edit('PersistentVolume', 'theirs', { status: { phase: 'Available' } });
    await world.pass();
    expect(theirs(world).spec).toEqual(available({ persistentVolumeReclaimPolicy: policy }).spec);
    expect(theirs(world).metadata.labels ?? {}).toEqual({});
  });

  it('shields a free volume while it is deleted, and leaves it to whoever binds it next', async () => {
    const world = new CsiWorld({ copyMethod: 'Clone' });
    await world.pass();
    world.add(available({ persistentVolumeReclaimPolicy: 'Delete' }));
    await world.pass();
    expect([world.leftovers(), theirs(world).spec.persistentVolumeReclaimPolicy]).toEqual([[], 'Retain']);

    const claimRef = { namespace: 'shop', name: 'moved', uid: 'of-moved' };
    world.edit('PersistentVolume', 'theirs', { spec: { claimRef }, status: { phase: 'Bound' } });
    world.planners = [planVolumeReturn];
    await world.pass();
    expect(theirs(world).spec).toMatchObject({ claimRef, persistentVolumeReclaimPolicy: 'Delete' });
  });

  it('is no success if it bound late to such a volume, though the mover has ended', async () => {
    const world = new CsiWorld({ copyMethod: 'Clone' });
    world.add(late);
    await world.pass();
    bindToTheirs(world, 'first-src');
    await world.finish();
    expect(world.state()).toBe('Failed/StagedVolumeNotOurs');
    expect(world.message()).toContain('may have stored');
  });

  it('that binds late is given up when a volume comes free before its pod is placed', async () => {
    const world = new CsiWorld({ copyMethod: 'Clone' });
    world.add(late);
    await world.pass();
    world.add(available());
    await world.pass();
    expect([world.state(), world.names('Job'), world.leftovers()]).toEqual(['Failed/AvailableVolumeInTheWay', [], []]);
  });

  it.each(['Clone', 'Snapshot'])('is not made by %s where no CSI driver would fill it', async (copyMethod) => {
    const world = new CsiWorld({ copyMethod });
    world.add(storageClass('fast', { provisioner: 'rancher.io/local-path' }));
    world.edit('PersistentVolume', 'pv-data', { spec: { csi: null, hostPath: { path: '/data' } } });
    await world.pass();
    expect([world.state(), world.leftovers()]).toEqual(['Failed/SourceNotCSIProvisioned', []]);
    expect(world.message()).not.toContain('Clone');
  });
});

describe('a cache', () => {
  function cached(cache, ...objects) {
    const world = new BackupWorld({ mover: { cache: { capacity: '1Gi', ...cache } } });
    const metadata = { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } };
    world.add(storageClass('fast', { metadata }), ...objects);
    return world;
  }
  const cacheOf = (world) => world.get('Job', 'first').spec.template.spec.volumes.find(({ name }) => name === 'cache');

  it('asks for more than a free volume of the default class', async () => {
    const [ephemeral, persistent] = [cached({}, available()), cached({ mode: 'Persistent' }, available())];
    await Promise.all([ephemeral.pass(), persistent.pass()]);
    expect(sizeOf(cacheOf(ephemeral).ephemeral.volumeClaimTemplate)).toBe('1025Mi');
    expect(sizeOf(persistent.get('PersistentVolumeClaim', 'kopiur-cache-app'))).toBe('1025Mi');
  });

  it.each(['Ephemeral', 'Persistent'])('of mode %s is an emptyDir beside a far larger one', async (mode) => {
    const world = cached({ mode }, available({ capacity: { storage: '1Ti' } }));
    await world.pass();
    expect(cacheOf(world)).toEqual({ name: 'cache', emptyDir: { sizeLimit: '1Gi' } });
    expect(world.names('PersistentVolumeClaim')).toEqual(['data']);
  });

  it.each([
    ['was made for it', (world, name) => world.provision(name, 'Retain'), 'Delete'],
    ['was free', bindToTheirs, 'Retain'],
  ])('that goes with its pod takes along only its own retained volume: one that %s', async (_, bind, policy) => {
    const world = new CsiWorld({ copyMethod: 'Direct', mover: { cache: { capacity: '1Gi' } } });
    world.planners = [...world.planners, planThrowawayVolumes];
    world.add(storageClass('fast', { reclaimPolicy: 'Retain' }));
    await world.pass();
    const { name, uid } = world.startPod('first', { phase: 'Running' }).metadata;
    const metadata = { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }] };
    world.add(object('PersistentVolumeClaim', `${name}-cache`, { storageClassName: 'fast' }, { metadata }));
    bind(world, `${name}-cache`);
    await world.pass();
    const { volumeName } = world.get('PersistentVolumeClaim', `${name}-cache`).spec;
    expect(world.get('PersistentVolume', volumeName).spec.persistentVolumeReclaimPolicy).toBe(policy);
  });

  it('that persists gives back a volume that bound it', async () => {
    const world = cached({ mode: 'Persistent' });
    await world.pass();
    bindToTheirs(world, 'kopiur-cache-app', 'Delete');
    world.remove('Job', 'first');
    await world.pass();
    expect(cacheOf(world).persistentVolumeClaim).toBeUndefined();
    expect(theirs(world).spec.persistentVolumeReclaimPolicy).toBe('Retain');
    expect(world.names('PersistentVolumeClaim')).toEqual(['data']);
  });
});
