import { once } from 'node:events';
import { createServer } from 'node:http';
import { annotations } from '@kopiur/shared/names';
import { expect } from 'vitest';
import { NODE_ADDRESS } from '../cluster/layout.ts';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { runCommand, succeed } from './run-command.ts';
import { sharedRepository } from './shared-repository.ts';

const yearly = { cron: '0 0 1 1 *' };
const idsIn = async (s, where) => (await s.manifests(where)).map(({ id }) => id).sort();
const idOf = ({ status }) => status.snapshot.kopiaSnapshotID;
const table = async (s, ...words) => (await s.kubectl(['get', ...words])).stdout;

scenario(
  'passes the morning check once every policy is backed up, and fails it when that backup is deleted',
  async (s) => {
    await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
    await succeed(s, 'snapshot now --all --wait');
    await s.until(
      'the size of the policy',
      async () => expect(await table(s, 'kopiasp')).toMatch(/app .* Succeeded +3 B/) ?? true,
    );
    expect(await table(s, 'kopiasnap')).toMatch(/POLICY +SIZE +AGE\napp-manual-.* app +3 /);
    expect(await succeed(s, 'status --check')).toMatch(/app +ok +Succeeded +\w+ ago +3 B/);

    const unasked = await s.kopiur(['snapshots', 'delete', '--manual']);
    expect([unasked.exitCode, unasked.stdout]).toEqual([
      1,
      expect.stringMatching(/ERASE +no backup of its volume is left/),
    ]);
    expect((await s.list('Snapshot')).map(({ metadata }) => metadata.deletionTimestamp)).toEqual([undefined]);
    await succeed(s, 'snapshots delete --manual --yes --wait');
    expect(await idsIn(s)).toEqual([]);
    expect(await s.kopiur(['status', '--check'])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('It has no backup.'),
    });
  },
);

extendedScenario('shows an empty start in kubectl get, and finds a backup of plain kopia with a scan', async (s) => {
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
  await succeed(s, 'restore --name empty --from-policy app --create-pvc copy --size 1Gi --wait');
  expect(await table(s, 'kopiarestore')).toMatch(/empty +Completed +\w+ +app +NoSnapshotContinue/);

  await s.kopia(['snapshot', 'create', `--override-source=old@${s.namespace}:/pvc/data`, await s.claimPath('data')]);
  expect(await succeed(s, 'scan --repository main --wait')).toContain('1 backup(s), 1 of them discovered');
  expect(await succeed(s, 'forget old --repository main --yes')).toMatch(/keep +not known to be made here/);
  expect(await idsIn(s)).toHaveLength(1);
});

extendedScenario('renames an app into another namespace with its history and its pin', async (s) => {
  const [moved] = await Promise.all([
    s.otherNamespace('moved'),
    s.repository(),
    s.claim('data', { 'a.txt': 'one' }),
    s.policy(),
  ]);
  await Promise.all([
    moved.keys(),
    s.object('SnapshotSchedule', 'yearly', { policyRef: { name: 'app' }, schedule: yearly }),
  ]);
  const first = await s.backup('first', { pin: true });

  await succeed(s, `rename app docs --to-namespace ${moved.namespace} --claim data=pages --yes --wait`);
  expect([await s.list('SnapshotPolicy'), await s.list('SnapshotSchedule')]).toEqual([[], []]);
  expect((await moved.get('SnapshotSchedule', 'yearly')).spec.policyRef.name).toBe('docs');
  expect((await moved.list('Snapshot')).map((each) => [idOf(each), each.spec.pin])).toEqual([[idOf(first), true]]);

  await succeed(moved, 'restore --from-policy docs --create-pvc pages --size 1Gi --wait');
  expect(await moved.files('pages')).toEqual({ 'a.txt': 'one' });
  await moved.write('pages', { 'a.txt': 'two' });
  const second = await moved.backup('second', { policyRef: { name: 'docs' } });
  expect(second.status.snapshot.identity).toEqual(first.status.snapshot.identity);
});

extendedScenario('forgets a retired app through the breaker, and keeps what is pinned', async (s) => {
  await Promise.all([
    s.repository('main', { deletionProtection: { threshold: 2 } }),
    s.claim('data', { 'a.txt': 'one' }),
    s.policy(),
  ]);
  const pinned = await s.backup('pinned', { pin: true });
  for (const name of ['second', 'third']) {
    await s.write('data', { 'a.txt': name });
    await s.backup(name);
  }
  const forget = 'forget app --repository main';
  expect((await runCommand(s, `${forget} --yes`)).stderr).toContain('still backs up');
  await s.delete('SnapshotPolicy', 'app');
  await s.untilGone('SnapshotPolicy', 'app');
  expect(await succeed(s, `${forget} --dry-run`)).toContain(
    '2 to erase for good, 0 to delete with no data erased, 1 to keep',
  );

  const held = await runCommand(s, `${forget} --yes`);
  expect([held.exitCode, held.stderr]).toEqual([1, expect.stringContaining(annotations.allowMassDeletion)]);
  await s.untilGone('SnapshotPolicy', /Policy (forget-\w+)/.exec(held.stdout + held.stderr)[1]);
  expect(await idsIn(s)).toHaveLength(3);
  await s.patch('Repository', 'main', {
    metadata: { annotations: { [annotations.allowMassDeletion]: new Date().toISOString() } },
  });
  await s.until('the deletions', async () =>
    (await s.list('Snapshot')).every(({ metadata }) => !metadata.deletionTimestamp),
  );
  expect(await idsIn(s)).toEqual([idOf(pinned)]);

  expect(await succeed(s, `${forget} --include-pinned --yes`)).toMatch(
    /1 backup\(s\) of \S+ are erased, and 0 are left/,
  );
  expect([await idsIn(s), await s.list('SnapshotPolicy'), await s.list('Snapshot')]).toEqual([[], [], []]);
});

extendedScenario('changes the password under a backup in flight, with a projected Secret and a mirror', async (s) => {
  const NEW = 'the-new-pa$$word';
  // The hook keeps the backup in flight for as long as it gets no answer.
  let answer;
  const server = createServer((_, response) => (answer = () => response.end()));
  await once(server.listen(0, NODE_ADDRESS), 'listening');
  s.cleanup(() => void server.close());
  const hooks = {
    beforeSnapshot: [{ httpRequest: { url: `http://${NODE_ADDRESS}:${server.address().port}/`, timeout: '5m' } }],
  };

  const [tenant, mirror] = await Promise.all([s.otherNamespace('tenant'), s.newBucket('mirror')]);
  const allowedNamespaces = { list: [s.namespace, tenant.namespace] };
  const repository = await sharedRepository(s, { allowedNamespaces, credentialProjection: { allowed: true } });
  const destination = s.repositorySpec({ bucket: mirror }).backend;
  await Promise.all([
    tenant.claim('data', { 'a.txt': 'one' }),
    tenant.policy('app', { repository, hooks, credentialProjection: { enabled: true } }),
    s.object('RepositoryReplication', 'copy', { sourceRef: repository, destination, schedule: yearly }),
  ]);
  await succeed(s, 'replication run copy --wait');
  await tenant.object('Snapshot', 'during', { policyRef: { name: 'app' } });
  await s.until('the hook', () => answer);

  const change = `password change --repository ${repository.name} --repository-kind clusterrepo --yes`;
  const said = await succeed(s, `${change} --from-file -`, { input: `${NEW}\n` });
  expect(said).toContain('keeps the old password until its next run');
  await s.until('the change to wait', async () =>
    condition(await s.get('ClusterRepository', repository.name), 'PasswordChanged')?.message.includes(
      'once nothing runs',
    ),
  );
  answer();
  const during = await tenant.untilPhase('Snapshot', 'during', 'Succeeded');
  await succeed(s, `${change} --wait`);
  await succeed(s, 'replication run copy --wait');
  for (const bucket of [s.bucket, mirror]) expect(await idsIn(s, { bucket, password: NEW })).toEqual([idOf(during)]);

  const seen = [
    said,
    await s.passLines(),
    await s.list('Job'),
    await s.list('Event'),
    await s.get('ClusterRepository', repository.name),
  ];
  for (const password of [NEW, s.password]) expect(JSON.stringify(seen)).not.toContain(password);
  await s.patch('Secret', 'keys', { data: { KOPIA_PASSWORD_PREVIOUS: null } });
  await succeed(tenant, 'restore --from-snapshot during --create-pvc copy --size 1Gi --credential-projection --wait');
  expect(await tenant.files('copy')).toEqual({ 'a.txt': 'one' });
});
