// The real CSI provisioner, snapshotter and snapshot controller, in front of the stand-in driver csi-folders.
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { goModuleFolder, tools } from '../tools/tools.ts';
import { crdsIn, installCrds } from './api-server.ts';
import { clusterPath, NODE_NAME } from './layout.ts';
import { startProgram } from './node.ts';

const DRIVER = 'folders.csi.test';
const SOCKET = '/var/lib/kubelet/plugins_registry/folders.sock';

/** The snapshot and group snapshot CRDs that come with the pinned snapshot controller. */
export async function snapshotCrds() {
  return crdsIn(await goModuleFolder('csi', 'github.com/kubernetes-csi/external-snapshotter/client/v8', 'config/crd'));
}

function defaultClass(kind, group, rest) {
  return {
    kind,
    metadata: { name: 'standard', annotations: { [`${group}.kubernetes.io/is-default-class`]: 'true' } },
    ...rest,
  };
}

const snapshotClass = { driver: DRIVER, deletionPolicy: 'Delete' };
const objects = [
  { kind: 'CSIDriver', metadata: { name: DRIVER }, spec: { attachRequired: false, fsGroupPolicy: 'File' } },
  defaultClass('StorageClass', 'storageclass', { provisioner: DRIVER }),
  { kind: 'StorageClass', metadata: { name: 'late' }, provisioner: DRIVER, volumeBindingMode: 'WaitForFirstConsumer' },
  { kind: 'StorageClass', metadata: { name: 'sized' }, provisioner: DRIVER, parameters: { sized: 'true' } },
  defaultClass('VolumeSnapshotClass', 'snapshot.storage', snapshotClass),
  defaultClass('VolumeGroupSnapshotClass', 'groupsnapshot.storage', snapshotClass),
];

export async function startStorage({ kube, kubeconfig }) {
  const programs = await tools('csi-folders', 'csi-provisioner', 'csi-snapshotter', 'snapshot-controller');
  await installCrds(kube, await snapshotCrds());
  await Promise.all(objects.map((object) => kube.apply(object)));
  await mkdir(clusterPath('volumes'));
  await mkdir(path.dirname(SOCKET), { recursive: true });
  const driver = startProgram(programs['csi-folders'], [clusterPath('volumes'), SOCKET]);
  await driver.ready(() => existsSync(SOCKET));

  const client = { kubeconfig, 'kube-api-qps': 200, 'kube-api-burst': 400, 'retry-interval-max': '10s' };
  const sidecar = { ...client, 'csi-address': SOCKET, timeout: '2m' };
  const groups = { 'feature-gates': 'CSIVolumeGroupSnapshot=true' };
  const daemons = [
    startProgram(programs['csi-provisioner'], sidecar),
    startProgram(programs['csi-snapshotter'], { ...sidecar, ...groups }),
    startProgram(programs['snapshot-controller'], { ...client, ...groups }),
  ];
  await driver.ready(async () => {
    for (const daemon of daemons) daemon.assertRunning();
    return (await kube.get('CSINode', NODE_NAME))?.spec.drivers?.length;
  });
}
