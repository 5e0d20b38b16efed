// The task pages of the manual, run as they are written.
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { inOwnNamespace, openReader } from './manual-reader.ts';

scenario('the manual leads from a first backup through each recovery', async (s) => {
  // A claim of this class is filled only once a pod asks for it, so steps in the wrong order would wait for ever.
  const lateClass = ['accessModes: [ReadWriteOnce]', '$&\n  storageClassName: late'];
  const reader = await openReader(s, [lateClass, ...inOwnNamespace(s)]);
  const inApp = (command) => reader.sh(`kubectl exec -n demo deployment/wiki -- sh -c '${command}'`);

  await reader.follow('docs/getting-started.md', {
    '4. Lose the file, and get it back': async (run) => expect(await run()).toMatch(/\nhello$/),
  });
  await inApp('echo later > /data/page.txt');
  await s.backup('later', { policyRef: { name: 'wiki' } });

  await reader.follow('docs/recovery.md', {
    async 'Rebuilding a cluster'(run) {
      await s.delete('Namespace', s.namespace);
      await s.untilGone('Namespace', s.namespace);
      expect(await run()).toMatch(/wiki +RestoreSucceeded/);
      expect(await s.files('wiki')).toEqual({ 'page.txt': 'later\n' });
    },
    async 'Taking one volume back to an earlier backup'(run) {
      const { volumeName } = (await s.get('PersistentVolumeClaim', 'wiki')).spec;
      const [earlier] = await s.until('both backups to be adopted', async () => {
        const adopted = (await s.list('Snapshot')).filter(({ status }) => status?.origin === 'adopted');
        return adopted.length === 2 && adopted.map(({ status }) => status.timing.endTime).sort();
      });
      expect(await run([['2026-05-24T02:16:00Z', earlier]])).toContain(earlier);
      expect(await s.files('wiki')).toEqual({ 'page.txt': 'hello\n' });
      expect((await s.get('Restore', 'wiki')).spec.source.fromPolicy.asOf).toBeUndefined();
      expect((await s.get('SnapshotSchedule', 'wiki')).spec.schedule.suspend).toBe(false);
      await s.untilGone('PersistentVolume', volumeName);
    },
    async 'Without Kubernetes'(run) {
      await run();
      expect(await reader.file('wiki/page.txt')).toBe('hello\n');
    },
  });
});

extendedScenario("the manual's hooks freeze and thaw an app, and its steps free one that is left frozen", async (s) => {
  const reader = await openReader(s);
  const LOCK = 'read-only.lock';
  const isFrozen = async () => LOCK in (await s.files('wiki'));
  await Promise.all([
    s.repository(),
    s.claim('wiki', { 'page.txt': 'hello' }),
    s.policy('wiki', { sources: [{ pvc: { name: 'wiki' } }] }),
  ]);
  await reader.sh('kubectl apply -n demo -f deploy/examples/wiki.yaml; kubectl rollout status -n demo deployment/wiki');

  await reader.follow('docs/hooks.md', {
    async 'Freeze an app for its backup'(run) {
      await run();
      const [snapshot] = await s.list('Snapshot');
      expect(condition(snapshot, 'HooksSucceeded').status).toBe('True');
      expect(snapshot.status.stats.filesExcluded, 'the lock file, as the backup met it').toBe(1);
      expect(await isFrozen()).toBe(false);
    },
    async 'Thaw it now'(run) {
      const fitsNoNode = { resources: { requests: { memory: '1000Ti' } } };
      await s.object('Snapshot', 'wiki-slow', { policyRef: { name: 'wiki' }, mover: fitsNoNode });
      await s.untilPhase('Snapshot', 'wiki-slow', 'Running');
      expect(await isFrozen()).toBe(true);
      expect(await run()).toMatch(/wiki-slow +Running/);
      expect(await isFrozen()).toBe(false);
    },
    async 'Cancel the run'(run) {
      await reader.sh(`kubectl exec -n demo deployment/wiki -- touch /data/${LOCK}`);
      await run();
      expect(await isFrozen()).toBe(false);
      expect(await s.manifests()).toHaveLength(1);
    },
  });
  await s.delete('Deployment', 'wiki');
});
