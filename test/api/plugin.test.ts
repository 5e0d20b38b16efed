// The operating commands against a real API server. No controller runs, so the tests write the statuses.

import { createLogger } from '@kopiur/shared/log';
import { annotations, labels } from '@kopiur/shared/names';
import { API_VERSION, GROUP } from '@kopiur/shared/resources';
import { afterAll, describe, expect, it } from 'vitest';
import { withCluster } from '../../cli/src/cluster/connect.ts';
import { folderWith, kopiur } from '../../cli/src/testing/cli.ts';
import { systemClock } from '../../controller/src/pass/clock.ts';
import { runPass } from '../../controller/src/pass/pass.ts';
import { parseSettings } from '../../controller/src/settings.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { waitFor } from '../tools/daemon.ts';
import { HOME, installChart } from '../webhook/install.ts';

const api = await startApiServer();
afterAll(api.stop);
await installChart(api, { webhook: { enabled: false } });

const ago = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
const condition = (type, status, reason, message = '') => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: ago(0),
});
const storage = { backend: { s3: { bucket: 'b' } }, encryption: { passwordSecretRef: { name: 'keys' } } };
const policySpec = { repository: { name: 'main' }, sources: [{ pvc: { name: 'data' } }] };
const nightly = { cron: '0 2 * * *' };
const passes = async () => (await api.kube.in(HOME).list('Job')).length;

/** A namespace with a ready Repository `main` and a policy `app`. */
async function tenant(namespace, spec = {}) {
  await api.kube.apply({ kind: 'Namespace', metadata: { name: namespace } });
  const kube = api.kube.in(namespace);
  async function put(kind, name, spec, status, metadata) {
    const object = await kube.apply({ kind, metadata: { name, ...metadata }, spec });
    return status ? kube.patchStatus(kind, name, status) : object;
  }
  await kube.apply({
    kind: 'Secret',
    metadata: { name: 'keys' },
    stringData: { KOPIA_PASSWORD: 'p', AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' },
  });
  await put('Repository', 'main', storage, { phase: 'Ready', uniqueId: 'f'.repeat(64), observedGeneration: 1 });
  await put('SnapshotPolicy', 'app', { ...policySpec, ...spec });
  return {
    ...kube,
    put,
    run: (line, options) => kopiur(['--kubeconfig', api.kubeconfig, '-n', namespace, ...line.split(' ')], options),
    claim: (name, labels) =>
      put(
        'PersistentVolumeClaim',
        name,
        { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
        undefined,
        { labels },
      ),
    backup(name, hours, { spec, ...status } = {}) {
      const identity = { username: 'app', hostname: namespace, sourcePath: '/pvc/data' };
      const done = { phase: 'Succeeded', origin: 'manual', snapshot: { kopiaSnapshotID: `k-${name}`, identity } };
      const facts = {
        timing: { startTime: ago(hours), endTime: ago(hours) },
        resolved: { repository: { name: 'main' } },
      };
      return put(
        'Snapshot',
        name,
        { policyRef: { name: 'app' }, ...spec },
        { ...done, ...facts, ...status },
        { labels: { [labels.config]: 'app' } },
      );
    },
    /** Writes a status once the object exists. */
    async answer(kind, name, status) {
      await waitFor(`${kind} ${name}`, () => kube.get(kind, name));
      await kube.patchStatus(kind, name, status);
    },
  };
}

describe('snapshot now', async () => {
  const t = await tenant('now');

  it('puts every flag into the Snapshot, and starts a pass', async () => {
    const before = await passes();
    const flags = '--tag a=b=c --tag d= --description why --pin --deletion-policy orphan --repository main';
    const limits = '--backoff-limit 0 --active-deadline-seconds 60 --pod-startup-deadline-seconds 30';
    const { stdout, exitCode } = await t.run(`snapshot now --policy app ${flags} ${limits}`);
    expect([exitCode, stdout]).toEqual([
      0,
      expect.stringMatching(/^snapshot\.kopiur\S+\/app-manual-\d{14} created\n$/),
    ]);
    const [{ metadata, spec }] = await t.list('Snapshot');
    expect(metadata.labels).toEqual({ [labels.origin]: 'manual', [labels.config]: 'app' });
    expect(spec).toEqual({
      policyRef: { name: 'app' },
      repository: { kind: 'Repository', name: 'main', namespace: 'now' },
      tags: { a: 'b=c', d: '' },
      description: 'why',
      pin: true,
      deletionPolicy: 'Orphan',
      failurePolicy: { backoffLimit: 0, activeDeadlineSeconds: 60, podStartupDeadlineSeconds: 30 },
    });
    expect(await passes()).toBe(before + 1);
  });

  it('succeeds on Unchanged, and leaves a run alone when it stops waiting', async () => {
    const [same, odd] = await Promise.all([
      t.run('snapshot now --policy app --name same --wait'),
      t.run('snapshot now --policy app --name odd --timeout 3s'),
      t.answer('Snapshot', 'same', { phase: 'Unchanged' }),
      t.answer('Snapshot', 'odd', { phase: 'Pending' }),
    ]);
    expect(same).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('snapshot same unchanged') });
    expect(odd).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('has not ended after 3s') });
    expect(await t.get('Snapshot', 'odd')).toBeDefined();
  });

  it('fans out, waits for all, and fails if one fails', async () => {
    const selector = { ...policySpec, sources: [{ pvcSelector: { labelSelector: { matchLabels: { tier: 'db' } } } }] };
    await t.put('SnapshotPolicy', 'many', selector);
    expect(await t.run('snapshot now --policy many')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('No claim'),
    });
    await Promise.all(['a', 'b'].map((name) => t.claim(name, { tier: 'db' })));
    const running = t.run('snapshot now --policy many --wait');
    const [a, b] = await waitFor('two Snapshots', async () => {
      const found = await t.list('Snapshot', { labelSelector: `${labels.config}=many` });
      return found.length === 2 && found.map(({ metadata }) => metadata.name);
    });
    const failure = {
      kopiaErrorClass: 'AuthFailure',
      message: 'refused',
      retryRecommended: false,
      stderrTail: '\u001b[2Jdenied',
    };
    await t.patchStatus('Snapshot', a, { phase: 'Failed', failure, logTail: 'the tail' });
    const snapshot = { kopiaSnapshotID: 'k1', identity: { username: 'u', hostname: 'h' } };
    await t.patchStatus('Snapshot', b, {
      phase: 'Succeeded',
      snapshot,
      stats: { sizeBytes: 2048 },
      timing: { durationSeconds: 4 },
    });
    const { exitCode, stdout, stderr } = await running;
    expect(exitCode).toBe(1);
    expect(stdout).toContain(`snapshot ${b} succeeded: kopia id k1, 2.0 KiB, took 4s\n`);
    expect(stderr).toContain(`snapshot ${a} failed: AuthFailure: refused\n  | \\u001b[2Jdenied\n  | the tail\n`);
    expect(await t.run(`logs snapshot ${a} --tail 1`)).toMatchObject({
      stdout: 'the tail\n',
      stderr: expect.stringContaining('no pod any more'),
    });
  });
});

describe('restore', async () => {
  const t = await tenant('back');
  const specOf = async (flags) => {
    const { stdout, stderr } = await t.run(`restore ${flags} -o json`);
    expect(stderr).toContain('created');
    return JSON.parse(stdout).spec;
  };

  it('passes on who to run as, and leave to overwrite', async () => {
    const { stdout } = await t.run(
      'restore --name over --from-policy app --to-pvc data --run-as 7:8 --overwrite -o json',
    );
    expect(JSON.parse(stdout)).toMatchObject({
      metadata: { annotations: { 'kopiur.home-operations.com/allow-overwrite': 'true' } },
      spec: { mover: { securityContext: { runAsUser: 7, runAsGroup: 8 } } },
    });
  });

  it('puts every flag into the Restore', async () => {
    const source =
      '--from-policy app --policy-namespace old --source-path /p --as-of 2026-01-01T00:00:00Z --offset 2 --path a --path b';
    const target =
      '--create-pvc copy --size 1Gi --storage-class fast --access-mode ReadWriteMany --volume-mode Filesystem';
    const rest =
      '--enable-file-deletion --parallel 3 --skip-owners true --overwrite-files false --on-missing-snapshot fail --wait-timeout 1m';
    expect(
      await specOf(
        `${source} ${target} ${rest} --credential-projection --backoff-limit 1 --repository c --repository-kind clusterrepo`,
      ),
    ).toEqual({
      source: {
        fromPolicy: { name: 'app', namespace: 'old', sourcePath: '/p', asOf: '2026-01-01T00:00:00Z', offset: 2 },
      },
      target: {
        pvc: {
          name: 'copy',
          capacity: '1Gi',
          storageClassName: 'fast',
          accessModes: ['ReadWriteMany'],
          volumeMode: 'Filesystem',
        },
      },
      repository: { kind: 'ClusterRepository', name: 'c' },
      selection: { paths: ['a', 'b'] },
      options: { enableFileDeletion: true, parallel: 3, skipOwners: true, overwriteFiles: false },
      policy: { onMissingSnapshot: 'Fail', waitTimeout: '1m' },
      credentialProjection: { enabled: true },
      failurePolicy: { backoffLimit: 1 },
    });
    expect(
      await specOf('--identity Me_1@h:/a:b --snapshot-id k1 --repository r --repository-namespace x --populator'),
    ).toEqual({
      source: { identity: { username: 'Me_1', hostname: 'h', sourcePath: '/a:b', snapshotID: 'k1' } },
      target: { populator: {} },
      repository: { kind: 'Repository', name: 'r', namespace: 'x' },
    });
    expect(await specOf('--from-snapshot s --snapshot-namespace x --to-pvc data')).toEqual({
      source: { snapshotRef: { name: 's', namespace: 'x' } },
      target: { pvcRef: { name: 'data' } },
    });
  });

  it('does not pass an empty volume off as restored data', async () => {
    const status = {
      phase: 'Completed',
      conditions: [condition('Ready', 'True', 'NoSnapshotContinue', 'Nothing was written.')],
    };
    const [{ stdout }] = await Promise.all([
      t.run('restore --name empty --from-policy app --to-pvc data --wait'),
      t.answer('Restore', 'empty', status),
    ]);
    expect(stdout).toContain('restore empty completed: NoSnapshotContinue: Nothing was written.');
  });

  it.each([
    'restore --to-pvc a',
    'restore --from-policy p --from-snapshot s --to-pvc a',
    'restore --from-snapshot s --offset 1 --to-pvc a',
    'restore --from-policy p --create-pvc a',
    'restore --from-policy p --to-pvc a --as-of yesterday',
    'restore --from-policy p --to-pvc a --skip-owners yes',
    'restore --from-policy p --to-pvc a --run-as app',
    'restore --from-policy p --populator --overwrite',
    'restore --identity nobody --repository r --to-pvc a',
    'restore --identity a@b --to-pvc a',
    'snapshot now --policy app --tag a:b=c',
    'snapshot now --policy app -o github',
    'snapshot now --policy app -A',
    'snapshots list -A',
    'maintenance run',
    'suspend snapshot a',
  ])('exits 2 and creates nothing for: %s', async (line) => {
    expect(await t.run(line)).toMatchObject({ exitCode: 2, stdout: '' });
  });
});

describe('requests and switches', async () => {
  const t = await tenant('asks');
  const requested = async (kind, name) => (await t.get(kind, name)).metadata.annotations?.[annotations.runRequested];

  it('follows the answer to its own maintenance request, and resets the mode', async () => {
    const spec = {
      repository: { name: 'main' },
      schedule: { quick: nightly, full: nightly },
      ownership: { owner: 'me' },
    };
    await t.put('Maintenance', 'upkeep', spec, { manualRun: { requestedAt: ago(1), phase: 'Succeeded' } });
    const running = t.run('maintenance run --repository main --full --wait');
    const requestedAt = await waitFor('the request', () => requested('Maintenance', 'upkeep'));
    await t.patchStatus('Maintenance', 'upkeep', { manualRun: { requestedAt, phase: 'Failed' } });
    expect(await running).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('full maintenance upkeep failed'),
    });
    await t.run('maintenance run upkeep');
    expect((await t.get('Maintenance', 'upkeep')).metadata.annotations[annotations.runMode]).toBe('quick');
    expect(await requested('Maintenance', 'upkeep')).not.toBe(requestedAt);
  });

  it('refuses a name that both kinds of replication have', async () => {
    const base = { sourceRef: { name: 'main' }, schedule: nightly };
    await t.put('RepositoryReplication', 'copy', { ...base, destination: { s3: { bucket: 'm' } } });
    await t.put('SnapshotReplication', 'copy', { ...base, destinationRef: { name: 'other' } });
    expect((await t.run('replication run copy')).exitCode).toBe(1);
    expect((await t.run('replication run copy --kind snapshot')).exitCode).toBe(0);
    expect(await requested('SnapshotReplication', 'copy')).toBeDefined();
    expect(await requested('RepositoryReplication', 'copy')).toBeUndefined();
  });

  it('suspends and resumes as its own field manager', async () => {
    await t.put('SnapshotSchedule', 'nightly', { policyRef: { name: 'app' }, schedule: nightly });
    const said = async (verb) => (await t.run(`${verb} schedule nightly`)).stdout.split(' ')[1];
    expect([await said('resume'), await said('suspend'), await said('suspend')]).toEqual([
      'unchanged\n',
      'suspended\n',
      'unchanged\n',
    ]);
    const { spec, metadata } = await t.get('SnapshotSchedule', 'nightly');
    expect(spec.schedule.suspend).toBe(true);
    expect(metadata.managedFields.map(({ manager }) => manager)).toContain('kubectl-kopiur');
    expect(await said('resume')).toBe('resumed\n');
  });
});

describe('reports', async () => {
  const t = await tenant('seen', { retention: { keepLatest: 1, keepDaily: 9 } });
  await Promise.all([t.claim('data'), t.claim('loose'), t.claim('stage', { [labels.managedBy]: 'kopiur' })]);
  await Promise.all([
    t.backup('new', 30),
    t.backup('middle', 60),
    t.backup('retained', 90, { spec: { deletionPolicy: 'Retain' } }),
    t.backup('pinned', 120, { spec: { pin: true } }),
    t.backup('broken', 26, {
      phase: 'Failed',
      conditions: [condition('Stalled', 'True', 'MoverJobFailed', 'It broke.')],
    }),
  ]);

  it('lists Snapshots newest first, and the real objects for programs', async () => {
    const names = async (flags) => (await t.run(`snapshots list -o name ${flags}`)).stdout.match(/(?<=\/)\w+/g);
    expect(await names('--policy app --repository main')).toEqual(['broken', 'new', 'middle', 'retained', 'pinned']);
    expect([await names('--origin scheduled'), await names('--repository other')]).toEqual([null, null]);
    expect(JSON.parse((await t.run('snapshots list -o json')).stdout)).toMatchObject({
      kind: 'List',
      items: { 0: { apiVersion: API_VERSION } },
    });
  });

  it('fits a terminal of 80 columns, and leaves nothing out of a pipe', async () => {
    for (const line of ['status', 'snapshots list', 'coverage', 'doctor', 'plan']) {
      const { stdout } = await t.run(line, { isTTY: true, env: { NO_COLOR: '1' } });
      expect(
        stdout.split('\n').filter((each) => each.length > 80),
        line,
      ).toEqual([]);
    }
    const { stdout } = await t.run('status --repository main');
    expect(stdout).toMatch(
      /KIND +NAME +NAMESPACE +PHASE +BACKEND +MODE +SUSPENDED +MAINTENANCE +CLUSTER +FOREIGN +DISCOVERED\n/,
    );
    expect(stdout).toContain(
      'IN FLIGHT: 0 snapshot(s), 0 restore(s)\n\nSTALLED\n  ! Snapshot/seen/broken: MoverJobFailed: It broke.',
    );
  });

  it('shows unprotected and stale claims first, and exits 1 past the age', async () => {
    const { stdout, exitCode } = await t.run('coverage --max-age 27h -o json');
    expect([exitCode, JSON.parse(stdout).map(({ claim, state }) => `${claim} ${state}`)]).toEqual([
      1,
      ['loose unprotected', 'data stale'],
    ]);
    const codes = ['', ' --max-age 31h', ' --max-age 31h --ignore-unprotected'].map(
      async (flags) => (await t.run(`coverage${flags}`)).exitCode,
    );
    expect(await Promise.all(codes)).toEqual([0, 1, 0]);
  });

  it('plans what removing a count from the retention would erase, and writes nothing', async () => {
    const state = () => Promise.all([t.list('Snapshot'), t.list('SnapshotPolicy'), t.list('Job'), passes()]);
    const before = await state();
    const manifest = {
      apiVersion: API_VERSION,
      kind: 'SnapshotPolicy',
      metadata: { name: 'app' },
      spec: { ...policySpec, retention: { keepLatest: 1 } },
    };
    const file = folderWith({ 'policy.json': JSON.stringify(manifest) })('policy.json');
    const { actions, retention } = JSON.parse((await t.run(`plan -f ${file} -o json`)).stdout);
    expect(
      retention[0].snapshots.map(({ snapshot, fate, keptBy, deferred }) => [snapshot, fate, ...keptBy, deferred]),
    ).toEqual([
      ['new', 'keep', 'latest', false],
      ['middle', 'erase', false],
      ['retained', 'keep', 'deletionPolicy', false],
      ['pinned', 'keep', 'pin', false],
    ]);
    expect(actions).toContain('delete Snapshot/seen/middle');
    const retaining = { ...manifest, spec: { ...manifest.spec, defaultDeletionPolicy: 'Retain' } };
    const other = folderWith({ 'policy.json': JSON.stringify(retaining) })('policy.json');
    expect((await t.run(`plan -f ${other}`)).stdout).toContain('erase 0 snapshot(s), and remove 2 object(s)');
    expect((await t.run('plan')).stdout).toContain('Retention would erase 0 snapshot(s).');
    expect(await state()).toEqual(before);
  });
});

describe('what is lost or held', async () => {
  const t = await tenant('held', { retention: { keepLatest: 1 } });
  const lost = { conditions: [condition('Lost', 'True', 'SnapshotLost', 'It is gone.')] };
  const identity = { username: 'app', hostname: 'held', sourcePath: '/pvc/old' };
  await Promise.all([
    t.claim('data'),
    t.backup('gone', 1, lost),
    t.backup('empty', 30, { stats: { sizeBytes: 0, filesNew: 0 } }),
    t.backup('full', 50, { stats: { sizeBytes: 9e9, filesNew: 900 } }),
    t.backup('older', 70, { stats: { sizeBytes: 9e9, filesNew: 900 } }),
    t.backup('moved', 90, { snapshot: { kopiaSnapshotID: 'k', identity } }),
  ]);
  const hold = (reason) => ({ reason, history: 'app@held:/pvc/old', count: 1, sizeBytes: 1, message: 'Run this.' });
  const check = async () =>
    JSON.parse((await t.run('doctor -o json')).stdout).find((each) => each.check.startsWith('no lost'));

  it('is in the plan, with why each backup is kept', async () => {
    const { retention, holds } = JSON.parse((await t.run('plan -o json')).stdout);
    expect(
      Object.fromEntries(retention[0].snapshots.map(({ snapshot, fate, keptBy }) => [snapshot, [fate, ...keptBy]])),
    ).toEqual({
      empty: ['keep', 'latest', 'collapse'],
      full: ['keep', 'collapse'],
      older: ['erase'],
      moved: ['keep', 'dormant'],
      gone: ['lost'],
    });
    expect(holds.map(({ reason }) => reason)).toEqual(['BackupsLost', 'BackupCollapsed', 'HistoryDormant']);
    expect((await t.run('plan')).stdout).toMatch(
      /! SnapshotPolicy\/held\/app: BackupCollapsed: .*annotate snapshot empty/,
    );
  });

  it('is marked in the list, and makes no claim look fresh', async () => {
    expect((await t.run('snapshots list')).stdout).toMatch(/ NOTE\ngone .* Succeeded .* LOST\n/);
    const { stdout } = await t.run('coverage --max-age 2h -o json');
    expect(JSON.parse(stdout)).toMatchObject([{ claim: 'data', state: 'stale', lost: 1 }]);
  });

  it('is told by status and fails doctor, unless it is only what an edit leaves', async () => {
    await t.patchStatus('SnapshotPolicy', 'app', { holds: [hold('HistoryDormant')] });
    expect((await t.run('status')).stdout).toContain(
      'IN DOUBT\n  ! Snapshot/held/gone: SnapshotLost: It is gone.\n  - SnapshotPolicy/held/app: HistoryDormant: app@held:/pvc/old: Run this.\n',
    );
    expect((await t.run('status -o name')).stdout).toContain('/gone');
    expect((await t.run('coverage')).stdout).toMatch(/LOST +HOLDS\n.* 1 +HistoryDormant\n/);
    expect(await check()).toMatchObject({ level: 'fail' });
    await t.delete('Snapshot', 'gone');
    expect(await check()).toMatchObject({ level: 'ok', symptoms: [{ level: 'note' }] });
    await t.patchStatus('SnapshotPolicy', 'app', { holds: [hold('SecondWriter')] });
    expect(await check()).toMatchObject({ level: 'fail', symptoms: [{ why: expect.stringContaining('Run this.') }] });
  });
});

describe('doctor', async () => {
  const t = await tenant('ill');
  const home = api.kube.in(HOME);
  const lastPass = (hours, faults) =>
    home.apply({
      kind: 'Lease',
      metadata: {
        name: 'kopiur-controller',
        annotations: { [annotations.lastGoodPass]: ago(hours), [annotations.lastPassFaults]: faults },
      },
    });
  async function failures(flags = '') {
    const { stdout, exitCode } = await t.run(`doctor -o json${flags}`);
    const found = JSON.parse(stdout).flatMap(({ symptoms }) =>
      symptoms.filter(({ level }) => level === 'fail').map(({ why }) => why),
    );
    expect(exitCode).toBe(found.length > 0 ? 1 : 0);
    return found.join('\n');
  }

  it('wants a recent and clean pass', async () => {
    expect(await failures()).toContain('No pass has ever run');
    await lastPass(2, '0');
    expect(await failures()).toContain('ended 2h ago');
    await lastPass(0, '2');
    expect(await failures()).toContain('2 task(s)');
    await lastPass(0, '0');
    expect(await failures()).toBe('');
    expect((await t.run('doctor')).stdout).toContain('10 check(s): 0 failed, 1 warning(s)');
  });

  it('shares that with the morning check, which leaves the failed tasks of others out', async () => {
    const quiet = await tenant('morning');
    await quiet.patchStatus('SnapshotPolicy', 'app', { conditions: [condition('Ready', 'True', 'Reconciled')] });
    await quiet.backup('night', 3);
    await lastPass(2, '0');
    expect(await quiet.run('status --check')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('ended 2h ago'),
    });
    await lastPass(0, '2');
    expect(await quiet.run('status --check')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/app +ok +Succeeded +3h ago/),
    });
    expect((await quiet.run('status --check --max-age 2h')).exitCode).toBe(1);
    const all = await kopiur(['--kubeconfig', api.kubeconfig, 'status', '-A', '--check', '-o', 'json']);
    expect(JSON.parse(all.stdout).apps).toContainEqual(expect.objectContaining({ namespace: 'morning', problems: [] }));
    await lastPass(0, '0');
  });

  it("finds a pass whose clock is a month ahead of the API server's, and trusts no date to come", async () => {
    const passAhead = (hours) =>
      withCluster({ kubeconfig: api.kubeconfig }, { env: {} }, ({ api: client }) =>
        runPass({
          api: client,
          clock: { ...systemClock, now: () => Date.now() + hours * 3_600_000 },
          log: createLogger({ write() {} }),
          settings: parseSettings(JSON.stringify({ namespace: HOME })),
          planners: [],
          instance: 'test',
        }),
      );
    await passAhead(721);
    expect(await failures()).toMatch(/^The clock of the last pass's node is 30d ahead[^\n]*$/);
    await passAhead(0);
    expect(await failures()).toBe('');
    await lastPass(-720, '0');
    expect(await failures()).toContain('which is in the future');
    await lastPass(0, '0');
  });

  it('is not kept red by an old failure, but is by young work that is blocked', async () => {
    const blocked = [condition('MoverPermitted', 'False', 'PrivilegedMoverNotPermitted', 'Annotate the namespace.')];
    await t.backup('old', 48, { phase: 'Failed', conditions: blocked });
    await t.put('Snapshot', 'young', { policyRef: { name: 'app' } }, { phase: 'Pending' });
    expect(await failures()).toBe('');
    expect(await failures(' --failure-lookback 72h')).toContain('Snapshot/ill/old failed');
    expect(await failures(' --stuck-threshold 0')).toContain('Snapshot/ill/young has been unfinished');
    await t.patchStatus('Snapshot', 'young', { conditions: blocked });
    expect(await failures()).toContain('Annotate the namespace.');
    await t.delete('Snapshot', 'young');
  });

  it('passes nothing that it may not read, and names the grant', async () => {
    await t.apply({ kind: 'ServiceAccount', metadata: { name: 'nobody' } });
    const { stdout, exitCode } = await kopiur([
      '--kubeconfig',
      await api.kubeconfigOf('ill', 'nobody'),
      '-n',
      'ill',
      'doctor',
    ]);
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('10 check(s): 0 failed, 10 warning(s)')]);
    expect(stdout).toContain('cannot list resource "snapshots"');
  });

  it('misses the pod of a standalone webhook, but not that of one which Knative has scaled to zero', async () => {
    const own = { 'app.kubernetes.io/name': 'kopiur', 'app.kubernetes.io/component': 'webhook' };
    const template = { metadata: { labels: own }, spec: { containers: [{ name: 'c', image: 'kopiur' }] } };
    const spec = { replicas: 0, selector: { matchLabels: own }, template };
    await home.apply({ kind: 'Deployment', metadata: { name: 'hook', labels: own }, spec });
    expect(await failures()).toContain('hook has no ready pod');
    await home.patch('Deployment', 'hook', { metadata: { labels: { 'serving.knative.dev/revision': 'hook-00001' } } });
    expect(await failures()).toBe('');
  });

  it('finds what the Rust operator left, a suspended CronJob and a missing Secret', async () => {
    const own = { 'app.kubernetes.io/name': 'kopiur', 'app.kubernetes.io/component': 'controller' };
    const template = { metadata: { labels: own }, spec: { containers: [{ name: 'c', image: 'kopiur' }] } };
    await home.apply({
      kind: 'Deployment',
      metadata: { name: 'old', labels: own },
      spec: { selector: { matchLabels: own }, template },
    });
    // It matches no request, so the API server never calls it.
    const rules = [{ apiGroups: [GROUP], apiVersions: ['v0'], operations: ['CREATE'], resources: ['nothing'] }];
    const clientConfig = { service: { name: 'old', namespace: HOME } };
    const webhooks = [
      { name: `mutate.${GROUP}`, admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig, rules },
    ];
    await home.apply({ kind: 'MutatingWebhookConfiguration', metadata: { name: 'old' }, webhooks });
    await home.patch('CronJob', 'kopiur-controller', { spec: { suspend: true } });
    await t.delete('Secret', 'keys');
    expect(await failures()).toMatch(
      /is suspended.*\n.*Deployment .*\n.*MutatingWebhookConfiguration old.*\n.*Secret ill\/keys/,
    );
    await t.patch('Repository', 'main', { spec: { notify: [{ urlSecretRef: { name: 'pager' } }] } });
    expect(await failures()).toMatch(/Secret ill\/pager .* would reach nobody/);
  });
});
