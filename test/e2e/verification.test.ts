import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { expect } from 'vitest';
import { clusterPath } from '../cluster/layout.ts';
import { condition, scenario } from '../cluster/scenario.ts';

scenario('verifies a sound repository, and says so when a pack has gone from the bucket', async (s) => {
  const schedule = { cron: '0 0 1 1 *' };
  const verification = { deep: { schedule, capacity: '1Gi' }, successExpr: "tier == 'quick' || restored.files == 2" };
  await Promise.all([
    s.repository(),
    s.claim('data', { 'a.txt': 'one', 'dir/b.txt': 'two', 'dir/c.log': 'left out' }),
    s.policy('app', { verification, files: { ignoreRules: ['/lost+found', '*.log'] } }),
  ]);
  expect((await s.backup('first')).status.stats.filesExcluded).toBe(1);
  const { status } = await s.untilCondition('SnapshotPolicy', 'app', 'Verified');

  // MinIO keeps each object as a folder of that name.
  const bucket = path.join(clusterPath('minio'), 'data', s.bucket);
  const [pack] = (await readdir(bucket)).filter((name) => name.startsWith('p'));
  await rm(path.join(bucket, pack), { recursive: true });
  await s.patch('SnapshotPolicy', 'app', { spec: { verification: { quick: { schedule: { cron: '* * * * *' } } } } });
  await s.object('Snapshot', 'second', { policyRef: { name: 'app' } });
  const damaged = await s.untilCondition('SnapshotPolicy', 'app', 'Verified', {
    status: 'False',
    reason: 'VerificationFailed',
  });
  expect(condition(damaged, 'Verified').message).toContain(`missing blob ${pack}`);
  expect(damaged.status.lastVerified).toBe(status.lastVerified);
  const second = await s.untilPhase('Snapshot', 'second', 'Failed');
  expect(second.status.failure.kopiaErrorClass).toBe('RepositoryDamaged');
  expect(await s.manifests()).toHaveLength(1);
});
