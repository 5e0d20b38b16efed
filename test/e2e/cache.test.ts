import { readdir } from 'node:fs/promises';
import { expect } from 'vitest';
import { extendedScenario } from '../cluster/scenario.ts';

const cacheOf = async (s, job) =>
  (await s.get('Job', job)).spec.template.spec.volumes.find(({ name }) => name === 'cache');

extendedScenario('a persistent cache grows, and a reset replaces it and its retained volume', async (s) => {
  const storageClassName = await s.storageClass({ reclaimPolicy: 'Retain', allowVolumeExpansion: true });
  const mover = (capacity) => ({ cache: { mode: 'Persistent', capacity, storageClassName } });
  const claim = () => s.get('PersistentVolumeClaim', 'kopiur-cache-app');
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy('app', { mover: mover('64Mi') })]);
  await s.backup('first');
  await s.policy('app', { mover: mover('128Mi') });
  const second = await s.backup('second');
  expect(second.status.resolved.cache.claim).toEqual({ name: 'kopiur-cache-app', namespace: s.namespace });
  const old = await claim();
  expect(old.spec.resources.requests.storage).toBe('128Mi');

  await s.kubectl(['annotate', 'snapshotpolicy', 'app', 'kopiur.home-operations.com/cache-reset-requested-at=now']);
  await s.untilCondition('SnapshotPolicy', 'app', 'CacheResetPending');
  await s.untilGone('PersistentVolumeClaim', 'kopiur-cache-app');
  await s.untilGone('PersistentVolume', old.spec.volumeName);
  expect((await s.get('SnapshotPolicy', 'app')).status.cache).toEqual({ resetRequestHonored: 'now' });
  await s.backup('third');
  expect((await claim()).metadata.uid).not.toBe(old.metadata.uid);
  const reasons = (await s.list('Event')).map(({ reason }) => reason);
  expect(reasons).toEqual(
    expect.arrayContaining(['CachePvcCreated', 'CachePvcExpanded', 'CacheResetPending', 'CacheReset']),
  );
});

extendedScenario("a repository's own Jobs and a Restore keep caches of their own", async (s) => {
  const moverDefaults = { cache: { mode: 'Persistent', capacity: '64Mi' } };
  await Promise.all([s.repository('main', { moverDefaults }), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
  await s.backup('first');
  await s.restore('back', {
    source: { fromPolicy: { name: 'app' } },
    target: { pvc: { name: 'copy', capacity: '1Gi' } },
  });
  expect(await s.files('copy')).toEqual({ 'a.txt': 'one' });
  expect((await cacheOf(s, 'back')).persistentVolumeClaim.claimName).toBe('kopiur-cache-back-restore');
  const { uniqueId } = (await s.get('Repository', 'main')).status;
  expect(await readdir(await s.claimPath('kopiur-cache-back-restore'))).toEqual([uniqueId]);
  expect((await s.get('PersistentVolumeClaim', 'kopiur-cache-main-repository')).status.phase).toBe('Bound');
  await s.delete('Restore', 'back');
  await s.untilGone('PersistentVolumeClaim', 'kopiur-cache-back-restore');
});
