// Programs that come from the system's own packages, because they must match its kernel and libraries.
import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { cached, MissingPrerequisite, onPath, progress } from './tools.ts';

/** Debian package to a program or file that shows it is installed. */
const packages = {
  containerd: 'containerd',
  runc: 'runc',
  'containernetworking-plugins': '/usr/lib/cni/bridge',
  iproute2: 'ip',
  iptables: 'iptables',
  conntrack: 'conntrack',
  'busybox-static': '/usr/share/doc/busybox-static',
  buildah: 'buildah',
  'openssh-server': 'sshd',
  chromium: 'chromium',
};

export const isRoot = process.platform === 'linux' && process.getuid?.() === 0;

function isInstalled(name) {
  return packages[name].startsWith('/') ? existsSync(packages[name]) : onPath(packages[name]) !== undefined;
}

export async function systemPackages(...names) {
  const missing = names.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  if (!isRoot || !onPath('apt-get')) {
    throw new MissingPrerequisite(`Install these Debian packages, or their equivalents: ${missing.join(' ')}`);
  }
  progress(`installing ${missing.join(', ')}`);
  const apt = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' } });
  await apt`apt-get update`;
  await apt`apt-get install --yes --no-install-recommends ${missing}`;
}

/** A function that runs buildah with a store of its own in `folder`. It needs no container runtime. */
export function buildahIn(folder) {
  const store = ['--root', path.join(folder, 'storage'), '--runroot', path.join(folder, 'run'), '--storage-driver=vfs'];
  return (...args) => execa('buildah', [...store, ...args], { env: { BUILDAH_ISOLATION: 'chroot' } });
}

/** The files of a Debian package, unpacked into the cache so that no service is installed. */
export function unpackedPackage(name) {
  return cached(`${name}-debian`, async (cwd) => {
    if (!onPath('apt-get')) throw new MissingPrerequisite(`apt-get is needed to fetch Debian's ${name}.`);
    progress(`fetching ${name}`);
    await mkdir(cwd);
    const download = () => execa({ cwd })`apt-get download ${name}`;
    await download().catch(() => execa`apt-get update`.then(download));
    await execa({ cwd })`dpkg-deb --extract ${await readdir(cwd)} .`;
  });
}

/** prometheus and promtool: those on PATH, or Debian's. */
export async function prometheusTools() {
  if (onPath('prometheus') && onPath('promtool')) return { prometheus: 'prometheus', promtool: 'promtool' };
  if (!onPath('apt-get')) throw new MissingPrerequisite('Install Prometheus, with prometheus and promtool on PATH.');
  const folder = await unpackedPackage('prometheus');
  // From Debian 13 on, promtool is a package of its own.
  const other = existsSync(path.join(folder, 'usr/bin/promtool')) ? folder : await unpackedPackage('promtool');
  return { prometheus: path.join(folder, 'usr/bin/prometheus'), promtool: path.join(other, 'usr/bin/promtool') };
}
