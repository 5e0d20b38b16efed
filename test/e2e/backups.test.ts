import { chmod, chown, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';

const start = (s, name, spec = {}) => s.object('Snapshot', name, { policyRef: { name: 'app' }, ...spec });

scenario('an unreadable file fails the backup, unless the policy lets it be skipped', async (s) => {
  const mover = { securityContext: { runAsUser: 1000 } };
  await Promise.all([
    s.repository(),
    s.claim('data', { 'open.txt': 'a', 'private.key': 'b' }),
    s.policy('app', { mover }),
  ]);
  const secret = join(await s.claimPath('data'), 'private.key');
  await chown(secret, 2000, 2000);
  await chmod(secret, 0o600);

  await start(s, 'strict');
  const strict = await s.untilPhase('Snapshot', 'strict', 'Failed');
  for (const word of ['private.key', '1000', 'runAsUser']) expect(condition(strict, 'Ready').message).toContain(word);
  expect(strict.status).toMatchObject({ failure: { kopiaErrorClass: 'PermissionDenied' }, job: { attempts: 1 } });
  expect(await s.manifests()).toEqual([]);
  expect((await s.get('SnapshotPolicy', 'app')).status?.lastSuccessfulSnapshot).toBeUndefined();

  await s.policy('app', { mover, errorHandling: { ignoreFileErrors: true } });
  const lenient = await s.backup('lenient');
  expect(lenient.status.stats.filesFailed).toBe(1);
  expect(condition(lenient, 'SecurityContextCompatible').reason).toBe('SnapshotIncompleteUnreadableEntries');
});

scenario('two backups share one slot, the second is Unchanged, and a pin follows the id', async (s) => {
  const preflight = { checks: [{ name: 'tidy', expr: 'maintenance.hasRun', message: 'run maintenance first' }] };
  const files = { ignoreIdenticalSnapshots: true };
  await Promise.all([
    s.repository('main', { concurrency: { maxConcurrentJobs: 1 } }),
    s.claim('data', { 'a.txt': 'one' }),
    s.policy('app', { files, preflight }),
  ]);
  await start(s, 'first', { tags: { why: 'upgrade' }, description: 'before 2.0' });
  await start(s, 'second');
  const held = await s.untilCondition('Snapshot', 'second', 'Ready', { status: 'False', reason: 'PreflightFailed' });
  expect(condition(held, 'Ready').message).toBe('preflight check "tidy" not satisfied: run maintenance first');
  expect(await s.get('Job', 'first')).toBeUndefined();

  await s.policy('app', { files, preflight: { checks: [{ name: 'up', expr: 'repository.ready' }] } });
  const first = await s.untilPhase('Snapshot', 'first', 'Succeeded');
  const second = await s.untilPhase('Snapshot', 'second', 'Unchanged');
  expect(condition(second, 'RepositorySlotAvailable').reason).toBe('SlotAcquired');
  expect(second.status.snapshot).toBeUndefined();
  const [earlier, later] = await Promise.all(['first', 'second'].map((name) => s.get('Job', name)));
  expect(later.metadata.creationTimestamp >= earlier.status.completionTime).toBe(true);
  expect(await s.manifests()).toMatchObject([
    {
      id: first.status.snapshot.kopiaSnapshotID,
      source: { userName: 'app', host: s.namespace, path: '/pvc/data' },
      description: 'before 2.0',
      tags: {
        'tag:kopiur': 'config:app',
        'tag:why': 'upgrade',
        'tag:kopiur-meta': '{"schema":1,"src":"defaults","fsGroup":65532}',
      },
    },
  ]);

  const ids = new Set([first.status.snapshot.kopiaSnapshotID]);
  for (const pin of [true, false]) {
    await s.patch('Snapshot', 'first', { spec: { pin } });
    const { status } = await s.untilCondition('Snapshot', 'first', 'Pinned', { status: pin ? 'True' : 'False' });
    const manifests = await s.manifests();
    expect(manifests.map(({ id, pins = [] }) => [id, pins])).toEqual([
      [status.snapshot.kopiaSnapshotID, pin ? ['kopiur-retain'] : []],
    ]);
    ids.add(status.snapshot.kopiaSnapshotID);
  }
  expect(ids.size).toBe(3);
});

scenario('a mover that inherits root waits for the namespace to opt in, and then reads every file', async (s) => {
  const mover = { inheritSecurityContextFrom: { pvcConsumer: {} }, privilegedMode: true };
  await Promise.all([s.repository(), s.claim('data', { 'private.key': 'b' }), s.policy('app', { mover })]);
  await chmod(join(await s.claimPath('data'), 'private.key'), 0o600);
  await s.pod('web', { claim: 'data', securityContext: { runAsUser: 0 } });
  await start(s, 'first');
  await s.untilCondition('Snapshot', 'first', 'MoverPermitted', {
    status: 'False',
    reason: 'PrivilegedMoverNotPermitted',
  });
  expect(await s.get('Job', 'first')).toBeUndefined();

  await s.kubectl(['annotate', 'namespace', s.namespace, 'kopiur.home-operations.com/privileged-movers=true']);
  const done = await s.untilPhase('Snapshot', 'first', 'Succeeded');
  expect(done.status).toMatchObject({ recorded: { src: 'inherited', uid: 0 }, stats: { filesNew: 1 } });
  expect(condition(done, 'SecurityContextInherited').reason).toBe('InheritApplied');
  expect(JSON.parse((await s.manifests())[0].tags['tag:kopiur-meta'])).toEqual(done.status.recorded);
});

extendedScenario('a full persistent cache does not stop the backup of an NFS export', async (s) => {
  const [{ server, path }] = await Promise.all([s.nfs({ 'a.txt': 'one' }), s.repository()]);
  const cache = { mode: 'Persistent', capacity: '64Mi', storageClassName: 'sized' };
  await s.policy('app', { sources: [{ nfs: { server, path } }], mover: { cache } });
  const first = await s.backup('first');
  expect(first.status).toMatchObject({ snapshot: { identity: { sourcePath: path } }, stats: { filesNew: 1 } });

  const folder = await s.claimPath('kopiur-cache-app');
  const [ofRepository] = await readdir(folder);
  const ballast = await open(join(folder, ofRepository, 'ballast'), 'w');
  await expect(ballast.writeFile(Buffer.alloc(65 << 20))).rejects.toThrow(/ENOSPC/);
  await ballast.close();
  await s.backup('second');
  expect(JSON.stringify((await s.get('Job', 'second')).spec.template.spec.volumes)).toContain('kopiur-cache-app');
  expect(await s.manifests()).toHaveLength(2);
});

extendedScenario('a pod that cannot be scheduled fails the run, and its Job goes', async (s) => {
  const mover = { resources: { requests: { cpu: '4000' } } };
  await Promise.all([s.repository(), s.claim(), s.policy('app', { mover })]);
  await start(s, 'first', { failurePolicy: { podStartupDeadlineSeconds: 20 } });
  const wedged = await s.untilPhase('Snapshot', 'first', 'Failed');
  expect(condition(wedged, 'Ready')).toMatchObject({
    reason: 'MoverPodWedged',
    message: expect.stringContaining('Insufficient cpu'),
  });
  await s.untilGone('Job', 'first');
});
