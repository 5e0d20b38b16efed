import { readdir, readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { hooks, journal, say, startApp } from './frozen-app.ts';

/** Sends SIGKILL to the pass that holds the Lease, which deleting its pod would not: it gets no time to clean up. */
async function killPass(system) {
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

scenario('a frozen app is thawed when the pass is killed', async (s) => {
  const command = ['sh', '-c', 'echo freeze >> /data/journal; until [ -e /data/go ]; do sleep 0.2; done'];
  const beforeSnapshot = [{ workloadExec: { ...say('freeze').workloadExec, command } }];
  await Promise.all([s.repository(), startApp(s), s.policy('app', { hooks: { ...hooks, beforeSnapshot } })]);
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  await s.until('the freeze', async () => (await journal(s)).length > 0);
  await s.until('a pass to kill', () => killPass(s.in(SYSTEM_NAMESPACE)));
  await s.write('data', { go: '' });
  await s.untilPhase('Snapshot', 'first', 'Succeeded');
  expect(await journal(s)).toEqual(['freeze', 'thaw']);
  expect(await s.manifests()).toHaveLength(1);
});
