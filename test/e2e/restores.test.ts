import { stat } from 'node:fs/promises';
import path from 'node:path';
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { usualApp } from './usual-app.ts';

const into = (name) => ({ pvc: { name, capacity: '1Gi' } });

scenario('each source picks its snapshot, and one Job lists the repository for them all', async (s) => {
  await Promise.all([s.repository(), s.claim('data', { v: '1', 'dir/a': 'a', 'dir/b': 'b' }), s.policy()]);
  const first = await s.backup('first');
  await s.write('data', { v: '2' });
  await s.backup('second');
  await s.claim('lived-in', { v: 'stale', extra: 'x' });

  const identity = { username: 'app', hostname: s.namespace };
  const wanted = {
    newest: {
      source: { fromPolicy: { name: 'app' } },
      target: { pvcRef: { name: 'lived-in' } },
      options: { enableFileDeletion: true },
    },
    older: {
      source: { fromPolicy: { name: 'app', offset: 1 } },
      target: into('older'),
      selection: { paths: ['v', 'dir/b'] },
    },
    dated: {
      source: { identity: { ...identity, asOf: first.status.timing.endTime } },
      repository: { name: 'main' },
      target: into('dated'),
    },
    early: {
      source: { fromPolicy: { name: 'app', asOf: '2001-01-01T00:00:00Z' } },
      target: into('early'),
      policy: { onMissingSnapshot: 'Fail' },
    },
  };
  // They all wait for the repository, as they do when a cluster is rebuilt.
  await s.patch('Repository', 'main', { spec: { suspend: true } });
  await s.untilCondition('Repository', 'main', 'Ready', { status: 'False', reason: 'Suspended' });
  await Promise.all(Object.entries(wanted).map(([name, spec]) => s.object('Restore', name, spec)));
  await s.patch('Repository', 'main', { spec: { suspend: false } });

  const [newest] = await Promise.all(
    ['newest', 'older', 'dated'].map((name) => s.untilPhase('Restore', name, 'Completed')),
  );
  expect(await s.files('lived-in')).toEqual({ v: '2', 'dir/a': 'a', 'dir/b': 'b' });
  expect(await s.files('older')).toEqual({ v: '1', 'dir/b': 'b' });
  expect((await s.files('dated')).v).toBe('1');
  expect(newest.status.progress).toEqual({ bytesRestored: 3, filesRestored: 3 });
  expect((await s.untilPhase('Restore', 'early', 'Failed')).status.failure.message).toContain('no snapshot matched');
  expect(await s.get('PersistentVolumeClaim', 'early')).toBeUndefined();
  expect(await s.list('Job', { labelSelector: 'kopiur.home-operations.com/op=restore-resolve' })).toHaveLength(1);
});

scenario('a restore into another namespace waits for credentials, and runs as the recorded owner', async (s) => {
  const mover = { securityContext: { runAsUser: 2000 } };
  await Promise.all([s.repository(), s.claim('data', { a: 'one' }), s.policy('app', { mover })]);
  await s.backup('first');
  const other = await s.otherNamespace('copy');
  await other.object('Restore', 'back', {
    source: { snapshotRef: { name: 'first', namespace: s.namespace } },
    target: into('copy'),
    mover: { inheritSecurityContextFrom: { snapshot: {} } },
  });
  await other.untilCondition('Restore', 'back', 'CredentialsAvailable', {
    status: 'False',
    reason: 'MissingCredentialsSecret',
  });
  await other.keys();
  const back = await other.untilPhase('Restore', 'back', 'Completed');
  expect(condition(back, 'SecurityContextInherited').reason).toBe('RecordedApplied');
  expect((await stat(path.join(await other.claimPath('copy'), 'a'))).uid).toBe(2000);
  await other.delete('Restore', 'back');
  await other.untilGone('Job', 'back');
  expect(await other.files('copy')).toEqual({ a: 'one' });
});

extendedScenario(
  "a claim that is made again gets today's data, and a Restore that is applied again does nothing",
  async (s) => {
    const [policy, , restore, claim] = usualApp('data', { uid: 65532 });
    await Promise.all([
      s.repository(),
      s.apply({ ...policy, spec: { ...policy.spec, copyMethod: 'Direct' } }),
      s.apply(restore),
      s.apply(claim),
    ]);
    await s.untilCondition('Restore', 'data', 'Ready', { reason: 'NoSnapshotContinue' });
    await s.write('data', { state: 'today' });
    const today = await s.backup('today', { policyRef: { name: 'data' } });

    // The finished backup pod still names the claim, and must not hold it.
    await s.delete('PersistentVolumeClaim', 'data');
    await s.untilGone('PersistentVolumeClaim', 'data');
    await s.apply(claim);
    const { status } = await s.untilCondition('Restore', 'data', 'Ready', { reason: 'RestoreSucceeded' });
    expect([status.resolved.kopiaSnapshotID, await s.files('data')]).toEqual([
      today.status.snapshot.kopiaSnapshotID,
      { state: 'today' },
    ]);
    const { volumeName } = (await s.get('PersistentVolumeClaim', 'data')).spec;
    await s.until('the handover to be cleaned up', async () => {
      const volume = await s.get('PersistentVolume', volumeName);
      return (
        volume.spec.persistentVolumeReclaimPolicy === 'Delete' && (await s.list('PersistentVolumeClaim')).length === 1
      );
    });

    await s.write('data', { state: 'since' });
    await s.delete('Restore', 'data');
    await s.apply(restore);
    await s.untilCondition('Restore', 'data', 'Ready', { reason: 'TargetAlreadyBound' });
    expect([
      await s.files('data'),
      await s.list('Job', { labelSelector: 'kopiur.home-operations.com/op=restore-populate' }),
    ]).toEqual([{ state: 'since' }, []]);
  },
);
