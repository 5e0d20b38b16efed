import { createHash, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { annotations } from '@kopiur/shared/names';
import { expect } from 'vitest';
import { clusterPath } from '../cluster/layout.ts';
import { condition, S3_ENDPOINT, scenario } from '../cluster/scenario.ts';
import { startTap } from './upload-tap.ts';

const checksum = (content) => createHash('sha256').update(content).digest('hex');
const bucketPath = (bucket, ...names) => clusterPath('minio', 'data', bucket, ...names);

scenario('seeds from a mirror after the primary is lost, and resumes when killed', async (s) => {
  const files = { 'large.bin': randomBytes(30e6), 'notes/a.txt': 'one' };
  const [mirror, fresh] = await Promise.all([s.newBucket('mirror'), s.newBucket('fresh')]);
  await Promise.all([s.repository(), s.claim('data', files), s.policy()]);
  const { status: backup } = await s.backup('first');
  const { backend } = s.repositorySpec({ bucket: mirror });
  await s.object('RepositoryReplication', 'offsite', {
    sourceRef: { name: 'main' },
    destination: backend,
    schedule: { cron: '0 0 1 1 *' },
    sync: { deleteExtra: true },
  });
  const { status: mirrored } = await s.untilPhase('RepositoryReplication', 'offsite', 'Succeeded');
  expect(mirrored.lastReplicatedBytes).toBeGreaterThan(29e6);

  // The primary first loses its packs, which the restore below then needs from the mirror.
  const packs = (await readdir(bucketPath(s.bucket))).filter((blob) => blob.startsWith('p'));
  for (const pack of packs) await rm(bucketPath(s.bucket, pack), { recursive: true });
  const request = { [annotations.runRequested]: new Date().toISOString() };
  await s.patch('RepositoryReplication', 'offsite', { metadata: { annotations: request } });
  await s.untilCondition('RepositoryReplication', 'offsite', 'Stalled', { reason: 'MirrorProtected' });

  await rm(bucketPath(s.bucket), { recursive: true });
  const tap = await startTap(s, S3_ENDPOINT);
  const seed = { from: { backend }, sync: { maxDownloadSpeedBytesPerSecond: 100e6 } };
  const spec = { ...s.repositorySpec({ bucket: fresh, endpoint: tap.endpoint }), seed };
  await tap.interrupt({
    bytes: 5e6,
    start: () => s.repository('reborn', spec, { wait: false }),
    async mishap() {
      expect(existsSync(bucketPath(fresh, 'kopia.repository'))).toBe(true);
      const killed = await s.get('Job', 'reborn-discovery');
      expect(killed.status.conditions).toBeUndefined();
      await s.delete('Job', 'reborn-discovery', { propagationPolicy: 'Background' });
      await s.until('another Job to resume it', async () => {
        const job = await s.get('Job', 'reborn-discovery');
        return job && job.metadata.uid !== killed.metadata.uid;
      });
      expect(condition(await s.get('Repository', 'reborn'), 'Seeded')).toMatchObject({
        status: 'False',
        reason: 'Seeding',
      });
    },
  });

  const reborn = await s.untilPhase('Repository', 'reborn', 'Ready');
  expect(condition(reborn, 'Seeded').reason).toBe('Seeded');
  expect(reborn.status.seed).toMatchObject({ mode: 'blob', source: 'S3', snapshotCount: 1 });
  await s.restore('back', {
    repository: { name: 'reborn' },
    source: { identity: backup.snapshot.identity },
    target: { pvc: { name: 'copy', capacity: '1Gi' } },
  });
  for (const [name, content] of Object.entries(files)) {
    expect(checksum(await readFile(path.join(await s.claimPath('copy'), name)))).toBe(checksum(content));
  }
});
