import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { expect } from 'vitest';
import { clusterPath } from '../cluster/layout.ts';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { BROKEN, migrateBadly, SOUND, startShop } from './sqlite-app.ts';

scenario('rolls a SQLite app back after a bad migration, while a sync keeps scaling it up', async (s) => {
  const [reports] = await Promise.all([startShop(s), s.repository(), s.policy()]);
  await s.backup('good');
  await migrateBadly(s, reports);

  const unasked = await s.kopiur(['rollback', 'app'], { input: '' });
  expect(unasked.stdout).toMatch(/goes back to Snapshot good.*Stop Deployment shop \(replicas: 1\)/s);
  expect([unasked.exitCode, await s.list('Restore')]).toEqual([1, []]);

  const command = s.kopiur(['rollback', 'app', '--name', 'back', '--yes', '--wait', '--timeout', '7m']);
  let hasExited = false;
  void command.then(() => (hasExited = true));
  const scaledUpIn = new Set();
  await s.until('the rollback to end', async () => {
    const { status } = (await s.get('Restore', 'back')) ?? {};
    const stage = status?.rollback?.stage;
    if (['Saving', 'Writing'].includes(stage) && (await s.get('Deployment', 'shop')).spec.replicas === 0) {
      await s.patch('Deployment', 'shop', { spec: { replicas: 1 } });
      scaledUpIn.add(stage);
    }
    return ['Completed', 'Failed'].includes(status?.phase) || hasExited;
  });
  const { exitCode, stdout, stderr } = await command;
  expect(exitCode, stderr).toBe(0);
  expect(scaledUpIn).toContain('Writing');
  const refusals = (await s.list('Event')).filter(({ reason }) => reason === 'FailedCreate');
  expect(refusals[0]?.note).toContain('claim data is being rolled back by Restore back');

  await s.wait('the shop to start again', () => reports.length > 2);
  expect(reports).toEqual([SOUND, BROKEN, SOUND]);
  expect(await s.files('data')).not.toHaveProperty(['migration.done']);
  const { safetySnapshot, safetySnapshotID } = (await s.get('Restore', 'back')).status.rollback;
  expect(stdout).toContain(`--snapshot ${safetySnapshot}`);
  expect((await s.manifests()).find(({ id }) => id === safetySnapshotID).pins).toEqual(['kopiur-retain']);
});

extendedScenario('a rollback that breaks off puts everything back, even what the policy leaves out', async (s) => {
  const files = { ignoreRules: ['*.log'] };
  const mover = { inheritSecurityContextFrom: { pvcConsumer: {} } };
  const [reports] = await Promise.all([startShop(s), s.repository(), s.policy('app', { files, mover })]);
  await s.write('data', { 'note.txt': 'only in the first backup' });
  await s.backup('good');
  await migrateBadly(s, reports);
  // So that the safety backup shares no pack with the first.
  const folder = await s.claimPath('data');
  await s.write('data', { 'migration.sql': 'PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO orders VALUES (3)' });
  await s.wait('the second migration', () => reports.length > 2);
  await rm(path.join(folder, 'note.txt'));
  const leftOut = { 'app.log': 'by a rule', '.kopiaignore': '*.tmp', 'upload.tmp': 'by a file' };
  await s.write('data', leftOut);
  const bucket = path.join(clusterPath('minio'), 'data', s.bucket);
  for (const pack of (await readdir(bucket)).filter((name) => name.startsWith('p')))
    await rm(path.join(bucket, pack), { recursive: true });
  const exec = { workloadExec: { podSelector: { matchLabels: { app: 'shop' } }, command: ['false'] } };
  await s.patch('SnapshotPolicy', 'app', { spec: { hooks: { beforeSnapshot: [exec], afterSnapshot: [exec] } } });

  await s.object('Restore', 'back', {
    source: { fromPolicy: { name: 'app' } },
    target: { pvcRef: { name: 'data' } },
    rollback: {},
    failurePolicy: { backoffLimit: 0 },
  });
  const failed = await s.untilPhase('Restore', 'back', 'Failed');
  expect(condition(failed, 'Ready').message).toMatch(/put claim data back as it was. Scaled up again: Deployment shop/);
  await s.wait('the shop to start again', () => reports.length > 3);
  expect(reports.slice(2)).toEqual(['migrated ok 1 3', 'start ok 1 3']);
  expect(await s.files('data')).toMatchObject(leftOut);
  expect(await s.files('data')).not.toHaveProperty(['note.txt']);
});
