// Storage that belongs to one scenario: classes of its own, and volumes that no claim holds.
import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { clusterPath } from './layout.ts';
import { readFiles, writeFiles } from './volumes.ts';

const PLAIN_PROVISIONER = 'plain.test/folders';

export function classesOf(kube, namespace, cleanups) {
  const newName = () => `${namespace}-${randomBytes(2).toString('hex')}`;
  const csiDriver = async () => (await kube.get('StorageClass', 'standard')).provisioner;

  async function storageClass(fields = {}) {
    const name = newName();
    await kube.apply({ kind: 'StorageClass', metadata: { name }, provisioner: await csiDriver(), ...fields });
    cleanups.push(() => kube.delete('StorageClass', name));
    return name;
  }

  async function provisionPlainly({ metadata: { name, uid }, spec }) {
    const path = clusterPath('volumes', `pvc-${uid}`);
    await mkdir(path, { recursive: true });
    await writeFiles(path, {});
    await kube.apply({
      kind: 'PersistentVolume',
      metadata: { name: `pvc-${uid}`, annotations: { 'pv.kubernetes.io/provisioned-by': PLAIN_PROVISIONER } },
      spec: {
        storageClassName: spec.storageClassName,
        accessModes: spec.accessModes,
        capacity: spec.resources.requests,
        persistentVolumeReclaimPolicy: 'Delete',
        claimRef: { name, namespace, uid },
        hostPath: { path },
      },
    });
  }

  return {
    storageClass,

    /** As k3s's local-path does, it gives each claim an empty folder, whatever its dataSource or dataSourceRef. */
    async plainClass(fields = {}) {
      const name = await storageClass({
        provisioner: PLAIN_PROVISIONER,
        volumeBindingMode: 'WaitForFirstConsumer',
        ...fields,
      });
      const isDue = ({ metadata, spec }) =>
        spec.storageClassName === name &&
        !spec.volumeName &&
        // local-path refuses a claim with a selector.
        !spec.selector &&
        metadata.annotations?.['volume.kubernetes.io/storage-provisioner'];
      const serve = async () => {
        for (const claim of (await kube.list('PersistentVolumeClaim')).filter(isDue)) await provisionPlainly(claim);
      };
      const timer = setInterval(() => serve().catch((error) => console.error(`${name}: ${error.message}`)), 500);
      cleanups.push(() => clearInterval(timer));
      return name;
    },

    /** Give it a class of the scenario's own, or another scenario's claim would bind it. */
    async availableVolume(files, spec) {
      const name = newName();
      const folder = clusterPath('volumes', name);
      await mkdir(folder);
      await writeFiles(folder, files);
      const driver = await csiDriver();
      await kube.apply({
        kind: 'PersistentVolume',
        metadata: { name, annotations: { 'pv.kubernetes.io/provisioned-by': driver } },
        spec: {
          accessModes: ['ReadWriteOnce'],
          capacity: { storage: '1Gi' },
          persistentVolumeReclaimPolicy: 'Retain',
          csi: { driver, volumeHandle: name },
          ...spec,
        },
      });
      return { name, files: () => readFiles(folder) };
    },
  };
}
