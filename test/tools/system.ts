// Programs that come from the system's own packages, because they must match its kernel and libraries.
import { existsSync } from 'node:fs';
import { execa } from 'execa';
import { MissingPrerequisite, onPath, progress } from './tools.ts';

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
  prometheus: 'promtool',
};

export const isRoot = process.platform === 'linux' && process.getuid?.() === 0;

export function isInstalled(name) {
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
