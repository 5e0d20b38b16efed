// The test cluster's own promises, on which the other scenarios rest.
import { expect } from 'vitest';
import { IMAGE } from '../cluster/images.ts';
import { scenario } from '../cluster/scenario.ts';

scenario('storage snapshots a claim, alone and in a group, and serves NFS', async (s) => {
  await s.claim('data', { 'a.txt': 'before' });
  await s.patch('PersistentVolumeClaim', 'data', { metadata: { labels: { app: 'db' } } });
  await s.object('VolumeSnapshot', 'one', { source: { persistentVolumeClaimName: 'data' } });
  await s.object('VolumeGroupSnapshot', 'all', { source: { selector: { matchLabels: { app: 'db' } } } });
  await s.wait('the snapshot', async () => (await s.get('VolumeSnapshot', 'one')).status.readyToUse);
  await s.wait('the group', async () => (await s.get('VolumeGroupSnapshot', 'all')).status.readyToUse);
  await s.write('data', { 'a.txt': 'after' });

  const dataSource = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'one' };
  await s.claim('copy', undefined, { dataSource, storageClassName: 'late' });
  const { server, path } = await s.nfs({ 'b.txt': 'shared' });
  await Promise.all([
    s.pod('block', { claim: 'copy' }),
    s.pod('nfs', { claim: 'unused', volumes: [{ name: 'data', nfs: { server, path, readOnly: true } }] }),
  ]);
  expect((await s.kubectl(['exec', 'block', '--', 'cat', '/data/a.txt'])).stdout).toBe('before');
  expect((await s.kubectl(['exec', 'nfs', '--', 'cat', '/data/b.txt'])).stdout).toBe('shared');
});

scenario('a private MinIO holds a repository across a restart', async (s) => {
  const minio = await s.minio();
  const { endpoint } = minio;
  const { status } = await s.repository('main', s.repositorySpec({ endpoint }));
  await minio.stop();
  await minio.start();
  const seen = JSON.parse(await s.kopia(['repository', 'status', '--json'], { endpoint }));
  expect(seen.uniqueIDHex).toBe(status.uniqueId);
  await s.wait('a pass to finish', async () => (await s.pass()).includes('pass finished'));
});

scenario('the image starts from compiled code, as any user and on a read-only file system', async (s) => {
  const container = {
    name: 'pass',
    image: `${IMAGE.repository}:${IMAGE.tag}`,
    command: ['node', '--max-semi-space-size=8', '/app/dist/controller.js', '--help'],
    env: [{ name: 'NODE_DEBUG', value: 'kopiur' }],
    securityContext: { runAsUser: 4321, runAsGroup: 4321, readOnlyRootFilesystem: true },
  };
  await s.pod('help', { containers: [container], restartPolicy: 'Never' });
  await s.untilPhase('Pod', 'help', 'Succeeded');
  const log = await s.logs('help');
  expect(log).toContain('code cache used: /app/dist/chunks/controller.cjs');
  expect(log).not.toContain('not used');
});
