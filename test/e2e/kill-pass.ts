import { readdir, readFile } from 'node:fs/promises';

/** Sends SIGKILL to the pass that holds the Lease, which deleting its pod would not: it gets no time to clean up. */
export async function killPass(system) {
  const { holderIdentity } = (await system.get('Lease', 'kopiur-controller')).spec;
  const pods = await system.list('Pod', { labelSelector: 'app.kubernetes.io/component=controller' });
  const pod = pods.find(({ metadata }) => holderIdentity?.startsWith(metadata.name));
  const container = pod?.status.containerStatuses?.[0].containerID?.split('//')[1];
  if (!container) return false;
  for (const pid of (await readdir('/proc')).filter(Number)) {
    const cgroup = await readFile(`/proc/${pid}/cgroup`, 'utf8').catch(() => '');
    if (cgroup.includes(container)) return process.kill(Number(pid), 'SIGKILL');
  }
  return false;
}
