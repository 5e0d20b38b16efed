import { expect } from 'vitest';
import { scenario } from '../cluster/scenario.ts';
import { succeed } from './run-command.ts';

scenario('backs up, looks around, plans and restores from the command line', async (s) => {
  const [policy] = await Promise.all([s.policy(), s.repository(), s.claim('data', { 'a.txt': 'one' })]);
  expect(await s.kopiur(['coverage', '--max-age', '1h'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/data +never/),
  });

  const first = await succeed(s, 'snapshot now --policy app --name first --tag why=test --logs');
  const [manifest] = await s.manifests();
  expect(manifest.tags['tag:why']).toBe('test');
  expect(first).toMatch(new RegExp(`snapshot first succeeded: kopia id ${manifest.id}, 3 B, took \\d+s$`));
  const log = await succeed(s, 'logs snapshot first');
  expect(log).not.toBe('');
  expect(first).toContain(log);

  await s.write('data', { 'a.txt': 'two' });
  await succeed(s, 'snapshot now --policy app --name second --wait');
  expect(await succeed(s, 'snapshots list')).toMatch(/\nsecond +app +manual +Succeeded .*\nfirst /);
  expect(await succeed(s, 'coverage --max-age 1h')).toMatch(/data +ok +app/);
  expect(await succeed(s, 'status')).toMatch(/Repository +main +\S+ +Ready +S3/);

  const tighter = {
    apiVersion: policy.apiVersion,
    kind: policy.kind,
    metadata: { name: 'app' },
    spec: { ...policy.spec, retention: { keepLatest: 1 } },
  };
  expect(await succeed(s, 'plan -f -', { input: JSON.stringify(tighter) })).toMatch(
    /second .* keep +latest\nfirst .* ERASE +-/,
  );

  const restored = await succeed(s, 'restore --from-policy app --offset 1 --create-pvc copy --size 1Gi --wait');
  expect(restored).toContain(`completed: kopia id ${manifest.id}, 3 B / 1 files into pvc/copy`);
  expect(await s.files('copy')).toEqual({ 'a.txt': 'one' });

  await succeed(s, 'suspend policy app');
  await s.untilCondition('SnapshotPolicy', 'app', 'Ready', { status: 'False', reason: 'Suspended' });
  await succeed(s, 'resume policy app');
  await s.untilCondition('SnapshotPolicy', 'app', 'Ready');

  // Other scenarios make passes fail on purpose, and make ClusterRepositories, which every namespace sees.
  const checks = JSON.parse((await s.kopiur(['doctor', '-o', 'json'])).stdout);
  const unwell = checks
    .filter(({ check }) => !/^(controller|recent warning)/.test(check))
    .flatMap(({ symptoms }) =>
      symptoms.filter(({ level, why }) => level !== 'note' && !/ClusterRepository/i.test(why)),
    );
  expect([checks.length, unwell], JSON.stringify(unwell)).toEqual([10, []]);
});

scenario('runs maintenance and a replication on request', async (s) => {
  const [mirror] = await Promise.all([s.newBucket('mirror'), s.repository()]);
  const yearly = { cron: '0 0 1 1 *' };
  const destination = s.repositorySpec({ bucket: mirror }).backend;
  await s.object('Maintenance', 'upkeep', {
    repository: { name: 'main' },
    schedule: { quick: yearly, full: yearly },
    ownership: { owner: 'tests', takeoverPolicy: 'Force' },
  });
  await s.object('RepositoryReplication', 'copy', { sourceRef: { name: 'main' }, destination, schedule: yearly });

  expect(await succeed(s, 'maintenance run --repository main --full --wait')).toContain(
    'full maintenance upkeep succeeded',
  );
  expect((await s.get('Maintenance', 'upkeep')).status.manualRun).toMatchObject({ mode: 'full', phase: 'Succeeded' });
  expect(await succeed(s, 'replication run copy --wait')).toContain('replication copy succeeded');
  expect(await s.manifests({ bucket: mirror })).toEqual([]);
});
