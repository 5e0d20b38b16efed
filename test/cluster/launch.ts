// Runs a command against a fresh cluster that lives in its own network, mount and process namespaces.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, rmdir } from 'node:fs/promises';
import { constants } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { lock } from 'proper-lockfile';
import { waitFor } from '../tools/daemon.ts';
import { isRoot, systemPackages } from '../tools/system.ts';
import { cacheRoot, MissingPrerequisite, onPath, progress, projectRoot, tools } from '../tools/tools.ts';
import { imageStore } from './images.ts';
import { NODE_ADDRESS, SERVICE_RANGE } from './layout.ts';
import { snapshotCrds } from './storage.ts';

// In the cache, because hard links to the image store cannot cross file systems.
const clusters = path.join(cacheRoot, 'clusters');
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const LOCK = { stale: 600_000, update: 30_000 };

/** Nothing can be downloaded from inside. */
export async function prepareCluster(kopia) {
  if (!isRoot) throw new MissingPrerequisite('The test cluster runs a real kubelet, which needs Linux and root.');
  await systemPackages('containerd', 'runc', 'containernetworking-plugins', 'iproute2', 'iptables', 'conntrack');
  await systemPackages('busybox-static', 'buildah', 'openssh-server');
  await tools('kube-apiserver', 'kubelet', 'kubectl', 'helm', 'minio', 'etcd');
  await tools('csi-folders', 'csi-provisioner', 'csi-snapshotter', 'snapshot-controller');
  await snapshotCrds();
  return imageStore(kopia);
}

const namesIn = (folder) => readdir(folder).catch(() => []);

/** Containers that still ran at the end leave their cgroups, which no namespace covers. */
async function removeCgroups(folder) {
  const containers = await namesIn(path.join(folder, 'containerd/io.containerd.runtime.v2.task/k8s.io'));
  for (const hierarchy of ['', ...(await namesIn('/sys/fs/cgroup'))]) {
    for (const id of containers) {
      const cgroup = path.join('/sys/fs/cgroup', hierarchy, 'k8s.io', id);
      await waitFor(`${cgroup} to empty`, () => !existsSync(cgroup) || rmdir(cgroup).then(() => true), { seconds: 60 });
    }
  }
}

/** Nor does one cover loop devices: the driver's on a volume's image, and the kubelet's on the driver's node. */
async function detachDevices(folder) {
  const volumes = path.join(folder, 'volumes');
  for (const name of (await namesIn(volumes)).filter((entry) => entry.endsWith('.device'))) {
    for (const file of [name, `${path.basename(name, '.device')}/disk.img`]) {
      const list = ['--list', '--noheadings', '--output=NAME', '--associated', path.join(volumes, file)];
      const { stdout: loops } = await execa(onPath('losetup'), list, { lines: true });
      if (loops.length > 0) await execa(onPath('losetup'), ['--detach', ...loops.map((loop) => loop.trim())]);
    }
  }
}

async function release(folder) {
  await removeCgroups(folder);
  await detachDevices(folder);
}

async function remove(folder) {
  await release(folder);
  await rm(folder, { recursive: true, force: true, maxRetries: 10 });
}

/** A run that was killed outright leaves its folder, under a lock that nobody renews. */
async function removeAbandoned() {
  for (const name of (await namesIn(clusters)).filter((entry) => entry.endsWith('.lock'))) {
    const folder = path.join(clusters, path.basename(name, '.lock'));
    const unlock = await lock(folder, LOCK).catch(() => undefined);
    if (unlock) await remove(folder).finally(unlock);
  }
}

/** Resolves to the command's exit status. `values` are chart values by dotted path. */
export async function withCluster(command, { cwd = projectRoot, values = {}, env, stdio = 'inherit' } = {}) {
  const store = await prepareCluster(env?.KOPIUR_TEST_KOPIA);
  await mkdir(clusters, { recursive: true });
  await removeAbandoned();
  const folder = await mkdtemp(`${clusters}/`);
  const unlock = await lock(folder, LOCK);

  const here = (file) => path.join(projectRoot, 'test/cluster', file);
  const unshare = ['unshare', '--mount', '--net', '--uts', '--pid', '--mount-proc', '--kill-child'];
  const enter = ['bash', here('enter.sh'), folder, NODE_ADDRESS, SERVICE_RANGE];
  const boot = [process.execPath, '--import', 'tsx', here('boot.ts'), JSON.stringify({ command, cwd, values, store })];
  const cluster = execa('setpriv', ['--pdeathsig', 'KILL', ...unshare, ...enter, ...boot], {
    cwd: projectRoot,
    env: { ...env, KOPIUR_CLUSTER_DIR: folder },
    stdio,
    reject: false,
  });
  let interruption = null;
  const interrupt = (signal) => {
    interruption = signal;
    cluster.kill('SIGKILL');
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  const { exitCode = 1 } = await cluster;

  if (process.env.KOPIUR_TEST_KEEP) await release(folder).then(() => progress(`kept ${folder}`));
  else await remove(folder);
  await unlock();
  for (const signal of SIGNALS) process.off(signal, interrupt);
  if (interruption) process.exit(128 + constants.signals[interruption]);
  return exitCode;
}
