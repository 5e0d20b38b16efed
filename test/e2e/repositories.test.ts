import { annotations } from '@kopiur/shared/names';
import { execa } from 'execa';
import { expect } from 'vitest';
import { s3Keys } from '../cluster/minio.ts';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { tool } from '../tools/tools.ts';
import { plainRepository } from './plain-kopia.ts';

const onePod = { failurePolicy: { backoffLimit: 0 } };
const notReady = (s, reason) => s.untilCondition('Repository', 'main', 'Ready', { status: 'False', reason });
const annotate = (s, key, value) => s.patch('Repository', 'main', { metadata: { annotations: { [key]: value } } });

scenario('names a missing Secret and a wrong password, and then opens the repository that was there', async (s) => {
  const plain = await plainRepository(s);
  await s.object('Repository', 'main', s.repositorySpec());
  const missing = await notReady(s, 'MissingCredentialsSecret');
  expect(condition(missing, 'Ready').message).toContain('Secret keys does not exist');
  expect(await s.list('Job')).toEqual([]);

  await s.keys('keys', { KOPIA_PASSWORD: 'not the password' });
  expect((await notReady(s, 'AuthFailure')).status.phase).toBe('Failed');

  await s.keys();
  expect((await s.untilPhase('Repository', 'main', 'Ready')).status.uniqueId).toBe(plain.uniqueId);
});

extendedScenario('recovers without an edit from a bucket that is down, at first and later', async (s) => {
  const minio = await s.minio();
  const where = { bucket: await minio.bucket('outage'), endpoint: minio.endpoint };
  await minio.stop();
  await Promise.all([s.keys(), s.claim('data', { file: 'one' })]);
  await s.object('Repository', 'main', { ...s.repositorySpec(where), bootstrap: onePod });
  expect(condition(await notReady(s, 'RepositoryUnavailable'), 'Ready').message).toContain('connection refused');
  await minio.start();
  const { generation } = (await s.untilPhase('Repository', 'main', 'Ready')).metadata;
  await s.until('the first scan', async () => (await s.get('Repository', 'main')).status.catalog?.lastRefreshAt);

  await minio.stop();
  await s.policy('app', { adoption: 'Ignore' });
  await s.object('Snapshot', 'witness', { policyRef: { name: 'app' }, ...onePod });
  await s.untilPhase('Snapshot', 'witness', 'Failed');
  const degraded = await s.untilPhase('Repository', 'main', 'Degraded');
  expect(condition(degraded, 'BackendReachable')).toMatchObject({ status: 'False', reason: 'BackendUnreachable' });
  await s.object('Snapshot', 'parked', { policyRef: { name: 'app' } });
  await s.untilCondition('Snapshot', 'parked', 'Ready', { status: 'False', reason: 'RepositoryNotReady' });
  expect((await s.list('Job')).map(({ metadata }) => metadata.name).sort()).toEqual(['main-discovery', 'witness']);

  await minio.start();
  await s.untilPhase('Snapshot', 'parked', 'Succeeded');
  expect((await s.get('Repository', 'main')).metadata.generation).toBe(generation);
  expect((await s.list('Event')).filter(({ reason }) => reason === 'BackendUnreachable')).toHaveLength(1);
});

extendedScenario(
  'creates one repository for two objects, and no second one in an emptied bucket until told to',
  async (s) => {
    const [main, twin] = await Promise.all([s.repository('main'), s.repository('twin')]);
    const { uniqueId } = main.status;
    expect(twin.status.uniqueId).toBe(uniqueId);
    await s.delete('Repository', 'twin');

    const bucket = await bucketTool(s);
    await bucket('delete');
    await annotate(s, annotations.reverifyRequestedAt, new Date().toISOString());
    const blocked = await notReady(s, 'RepositoryReinitializeBlocked');
    expect(condition(blocked, 'BackendReachable').reason).toBe('RepositoryVanished');
    expect(await bucket('ls')).toBe('');

    await annotate(s, annotations.allowReinitialize, uniqueId);
    const fresh = await s.untilPhase('Repository', 'main', 'Ready');
    expect(fresh.status.uniqueId).not.toBe(uniqueId);
    expect(await bucket('ls')).toContain('kopia.repository');
  },
);

/** Runs an rclone command on the scenario's bucket. */
async function bucketTool(s) {
  const program = await tool('rclone');
  const { bucket, endpoint } = s.repositorySpec().backend.s3;
  const env = {
    RCLONE_CONFIG: '/dev/null',
    RCLONE_S3_PROVIDER: 'Minio',
    RCLONE_S3_ENDPOINT: `http://${endpoint}`,
    RCLONE_S3_ACCESS_KEY_ID: s3Keys.AWS_ACCESS_KEY_ID,
    RCLONE_S3_SECRET_ACCESS_KEY: s3Keys.AWS_SECRET_ACCESS_KEY,
  };
  return async (command) => (await execa(program, [command, `:s3:${bucket}`], { env, extendEnv: false })).stdout;
}
