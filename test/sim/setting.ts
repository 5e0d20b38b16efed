// The objects and histories that simulated scenarios start from.

import { formatIdentity } from '@kopiur/shared/identity';
import { GROUP } from '@kopiur/shared/resources';
import { IDENTITY } from '../../controller/src/testing/history.ts';
import { object, policy, readyRepository, repositorySecret } from '../../controller/src/testing/objects.ts';
import { bind, DRIVER, provision } from './kubernetes.ts';
import { theLatest } from './oracle.ts';

export const HOUR = 3600;
export const SOURCE = formatIdentity(IDENTITY);
export const quiet = { maintenance: { enabled: false }, health: { probe: { enabled: false } } };
export const hooks = {
  beforeSnapshot: [{ httpRequest: { url: 'http://app/freeze' } }],
  afterSnapshot: [{ httpRequest: { url: 'http://app/thaw' } }],
};

export const claim = (spec, name = 'data') =>
  object('PersistentVolumeClaim', name, {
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

export function addVolume(sim, name, content) {
  const added = sim.add(claim({}, name));
  bind(sim, added, provision(sim, added, { content }));
}

const populated = { dataSourceRef: { apiGroup: GROUP, kind: 'Restore', name: 'back' } };
export const populator = () =>
  object('Restore', 'back', { source: { fromPolicy: { name: 'app' } }, target: { populator: {} } });

/** A claim that the Restore `back` is to fill with the latest backup. */
export function addClaimToFill(sim, name = 'data') {
  const { metadata } = sim.add(claim(populated, name));
  sim.ledger.wishes.set(metadata.uid, theLatest(sim, SOURCE));
}

/** A Restore into a new claim of the same name. */
export function addRestore(sim, name, source, wish, spec) {
  const target = { pvc: { name, capacity: '1Gi', storageClassName: 'disks' } };
  sim.ledger.wishes.set(sim.add(object('Restore', name, { source, target, ...spec })).metadata.uid, wish);
}

export function liveApp(sim, spec, repository) {
  install(sim, repository);
  addVolume(sim, 'data', 'live');
  sim.add(policy(spec));
  sim.ledger.keepLatest = spec.retention?.keepLatest ?? Number.POSITIVE_INFINITY;
}

export function oldHistory(sim, days) {
  for (let day = days; day > 0; day -= 1) sim.bucket.add(IDENTITY, sim.now - day * 24 * HOUR * 1000, `${day} days ago`);
}

export async function runSlots(sim, count, seconds = HOUR) {
  await sim.settle();
  for (let slot = 0; slot < count; slot += 1) {
    sim.advance(seconds - (Math.floor(sim.now / 1000) % seconds));
    await sim.settle();
  }
}
