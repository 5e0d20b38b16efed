// Claims and their files. The files are read and written on the host, since a pod costs seconds.
import { lchown, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { waitFor } from '../tools/daemon.ts';
import { BUSYBOX } from './images.ts';
import { isTrue } from './kube.ts';
import { clusterPath } from './layout.ts';

const MOVER_ID = 65532;

/** Gives a folder, and all in it, to the user that movers run as. */
export async function giveToMover(folder) {
  for (const name of ['', ...(await readdir(folder, { recursive: true }))]) {
    await lchown(path.join(folder, name), MOVER_ID, MOVER_ID);
  }
}

export async function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await writeFile(path.join(folder, name), '');
    for (let part = name; part !== '.'; part = path.dirname(part))
      await lchown(path.join(folder, part), MOVER_ID, MOVER_ID);
    // The content comes last, since a running app may move the file as soon as it has some.
    await writeFile(path.join(folder, name), content);
  }
  await lchown(folder, MOVER_ID, MOVER_ID);
}

export async function readFiles(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
  const read = async (file) => [path.relative(folder, file), await readFile(file, 'utf8')];
  return Object.fromEntries(await Promise.all(files.map(read)));
}

export function volumesOf(kube, namespace) {
  async function claimPath(name) {
    const bound = async () => {
      const claim = await kube.get('PersistentVolumeClaim', name);
      return claim?.status.phase === 'Bound' && claim.spec.volumeName;
    };
    const volume = await kube.get('PersistentVolume', await waitFor(`claim ${name} to bind`, bound));
    return (volume.spec.hostPath ?? volume.spec.local)?.path ?? clusterPath('volumes', volume.spec.csi.volumeHandle);
  }
  const write = async (name, files) => writeFiles(await claimPath(name), files);

  return {
    claimPath,
    write,

    /** It does not wait for a claim that needs a pod or a populator first. */
    async claim(name = 'data', files = undefined, spec = {}) {
      const base = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
      await kube.apply({ kind: 'PersistentVolumeClaim', metadata: { name }, spec: { ...base, ...spec } });
      const storageClass = spec.storageClassName && (await kube.get('StorageClass', spec.storageClassName));
      const bindsAtOnce = !spec.dataSourceRef && storageClass?.volumeBindingMode !== 'WaitForFirstConsumer';
      if (files || bindsAtOnce) await write(name, files ?? {});
      return kube.get('PersistentVolumeClaim', name);
    },

    files: async (name) => readFiles(await claimPath(name)),

    async nfs(files = {}) {
      const [server, exported] = ['nas.test', `/export/${namespace}`];
      const folder = clusterPath('nfs', server, exported);
      await mkdir(folder, { recursive: true });
      await writeFiles(folder, files);
      return { server, path: exported, folder };
    },

    async pod(name, { claim, script, metadata, ...spec } = {}) {
      const volumeMounts = claim && [{ name: 'data', mountPath: '/data' }];
      const volumes = claim && [{ name: 'data', persistentVolumeClaim: { claimName: claim } }];
      const containers = [{ name: 'app', image: BUSYBOX, command: script && ['sh', '-c', script], volumeMounts }];
      await kube.create({
        kind: 'Pod',
        metadata: { name, ...metadata },
        spec: { containers, volumes, terminationGracePeriodSeconds: 1, ...spec },
      });
      return waitFor(`pod ${name} to run`, async () => {
        const pod = await kube.get('Pod', name);
        return (isTrue(pod, 'Ready') || pod.status.phase === 'Succeeded') && pod;
      });
    },
  };
}
