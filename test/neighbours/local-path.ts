// Rancher's local-path provisioner, the default storage of k3s. Its helper pods make and remove the folders.
import { mkdir } from 'node:fs/promises';
import { BUSYBOX } from '../cluster/images.ts';
import { clusterPath } from '../cluster/layout.ts';
import { tool } from '../tools/tools.ts';
import { runOnNode } from './programs.ts';

/** Serves one scenario. Its own manifests make `hostPath` volumes, and those of k3s `local` ones, which obey fsGroup. */
export async function startLocalPath(s, volumeType) {
  const home = await s.otherNamespace('storage');
  const folder = clusterPath(home.namespace);
  await mkdir(folder);
  const helper = { metadata: { name: 'helper' }, spec: { containers: [{ name: 'helper', image: BUSYBOX }] } };
  await home.apply({
    kind: 'ConfigMap',
    metadata: { name: 'local-path-config' },
    data: {
      'config.json': JSON.stringify({ nodePathMap: [{ node: 'DEFAULT_PATH_FOR_NON_LISTED_NODES', paths: [folder] }] }),
      'helperPod.yaml': JSON.stringify(helper),
      setup: 'mkdir -m 0777 -p "$VOL_DIR"',
      teardown: 'rm -rf "$VOL_DIR"',
    },
  });
  const provisioner = `${s.namespace}.test/local-path`;
  await runOnNode(s, await tool('local-path'), [
    'start',
    `--provisioner-name=${provisioner}`,
    `--namespace=${home.namespace}`,
    '--service-account-name=default',
  ]);
  const storageClassName = await s.storageClass({ provisioner, volumeBindingMode: 'WaitForFirstConsumer' });
  await s.patch('StorageClass', storageClassName, { metadata: { annotations: { defaultVolumeType: volumeType } } });
  return { storageClassName, folder };
}
