// The real CSI provisioner, snapshotter and snapshot controller, in front of the stand-in driver csi-folders.
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { tools } from '../tools/tools.ts';
import { installCrds } from './api-server.ts';
import { clusterPath, NODE_NAME } from './layout.ts';
import { startProgram } from './node.ts';

const DRIVER = 'folders.csi.test';
const SOCKET = '/var/lib/kubelet/plugins_registry/folders.sock';

/** The snapshot kinds, without their schemas: the controllers need only the names and the status subresource. */
function snapshotCrds(group, version, stem) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return Object.entries({ '': 's', Content: 'contents', Class: 'classes' }).map(([suffix, ending]) => {
    const plural = stem.toLowerCase() + ending;
    return {
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' } },
      spec: {
        group,
        scope: suffix ? 'Cluster' : 'Namespaced',
        names: { kind: stem + suffix, plural },
        versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
      },
    };
  });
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
  await installCrds(kube, [
    ...snapshotCrds('snapshot.storage.k8s.io', 'v1', 'VolumeSnapshot'),
    ...snapshotCrds('groupsnapshot.storage.k8s.io', 'v1beta1', 'VolumeGroupSnapshot'),
  ]);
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
