// A BackupWorld with a CSI driver's classes, in which the test plays the provisioner and the snapshot controller.
import { object } from '../../../testing/objects.ts';
import { BackupWorld } from './backup.ts';

export const DRIVER = 'csi.example';

export function snapshotClass(name, rest = {}, kind = 'VolumeSnapshotClass') {
  return object(kind, name, undefined, { driver: DRIVER, ...rest });
}

export function storageClass(name, rest = {}) {
  return object('StorageClass', name, undefined, { provisioner: DRIVER, volumeBindingMode: 'Immediate', ...rest });
}

export function csiVolume(name, spec = {}) {
  const metadata = { annotations: { 'pv.kubernetes.io/provisioned-by': DRIVER } };
  return object('PersistentVolume', name, { ...spec, csi: { driver: DRIVER, ...spec.csi } }, { metadata });
}

export class CsiWorld extends BackupWorld {
  constructor(policySpec = {}, snapshotSpec = {}, settings = {}) {
    super({ copyMethod: 'Snapshot', ...policySpec }, snapshotSpec, settings);
    this.add(storageClass('fast'), snapshotClass('snaps'), csiVolume('pv-data'));
  }

  async captured(status = { readyToUse: true }) {
    this.edit('VolumeSnapshot', 'first-snap', { status });
    await this.pass();
  }

  async bound(name = undefined, reclaimPolicy = undefined) {
    this.provision(name, reclaimPolicy);
    await this.pass();
  }

  provision(name = 'first-src', persistentVolumeReclaimPolicy = 'Delete') {
    const volumeName = `pv-${name}`;
    const { uid } = this.edit('PersistentVolumeClaim', name, {
      spec: { volumeName },
      status: { phase: 'Bound' },
    }).metadata;
    this.add(csiVolume(volumeName, { persistentVolumeReclaimPolicy, claimRef: { uid } }));
  }

  /** What runs have staged and not removed. */
  leftovers() {
    const owned = [
      ...this.all('PersistentVolumeClaim'),
      ...this.all('VolumeSnapshot'),
      ...this.all('VolumeGroupSnapshot'),
    ];
    return owned
      .filter(({ metadata }) => metadata.labels?.['app.kubernetes.io/managed-by'])
      .map(({ metadata }) => metadata.name);
  }
}
