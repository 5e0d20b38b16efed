// The objects and histories that simulated scenarios start from.
import { IDENTITY } from '@kopiur/controller/testing/history';
import { object, policy, readyRepository, repositorySecret } from '@kopiur/controller/testing/objects';
import { DRIVER } from './kubernetes.ts';

export const HOUR = 3600;
export const quiet = { maintenance: { enabled: false }, health: { probe: { enabled: false } } };
export const hooks = {
  beforeSnapshot: [{ httpRequest: { url: 'http://app/freeze' } }],
  afterSnapshot: [{ httpRequest: { url: 'http://app/thaw' } }],
};

export const claim = (spec) =>
  object('PersistentVolumeClaim', 'data', {
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'disks',
    resources: { requests: { storage: '1Gi' } },
    ...spec,
  });
export const snapshot = (name) => object('Snapshot', name, { policyRef: { name: 'app' } });
export const schedule = (settings) =>
  object('SnapshotSchedule', 'regular', { policyRef: { name: 'app' }, schedule: { cron: '30 * * * *', ...settings } });
export const phases = (sim, kind = 'Snapshot') => sim.all(kind).map(({ status }) => status.phase);

export function install(sim, repository = readyRepository(quiet, { status: undefined })) {
  sim.add(
    object('StorageClass', 'disks', undefined, { provisioner: DRIVER, volumeBindingMode: 'Immediate' }),
    object('VolumeSnapshotClass', 'disks', undefined, { driver: DRIVER }),
    repositorySecret(repository.metadata.namespace ?? 'kopiur-system'),
    repository,
  );
}

export function liveApp(sim, spec, repository) {
  install(sim, repository);
  const { uid } = sim.add(claim({ volumeName: 'pv-data' })).metadata;
  sim.edit('PersistentVolumeClaim', 'data', { status: { phase: 'Bound' } });
  sim.add(
    object('PersistentVolume', 'pv-data', {
      persistentVolumeReclaimPolicy: 'Delete',
      csi: { driver: DRIVER },
      claimRef: { uid },
    }),
    policy(spec),
  );
  sim.disks.set('pv-data', { content: 'live' });
  sim.ledger.keepLatest = spec.retention?.keepLatest ?? Number.POSITIVE_INFINITY;
}

export function oldHistory(sim, days) {
  for (let day = days; day > 0; day -= 1)
    sim.storage.add(IDENTITY, sim.now - day * 24 * HOUR * 1000, `${day} days ago`);
}

export async function runSlots(sim, count, seconds = HOUR) {
  await sim.settle();
  for (let slot = 0; slot < count; slot += 1) {
    sim.advance(seconds - (Math.floor(sim.now / 1000) % seconds));
    await sim.settle();
  }
}
