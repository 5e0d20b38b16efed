import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { GROUP } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { condition, scenario } from '../cluster/scenario.ts';
import { startLocalPath } from './local-path.ts';

const AS_APP = { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 };
const dataSourceRef = { apiGroup: GROUP, kind: 'Restore', name: 'back' };
const selector = { matchLabels: { 'filled-by': 'kopiur' } };

/** An app that says what it finds, and writes its private state only if there is none. */
async function startApp(s, claimSpec) {
  const script = 'umask 077; cat /data/state || { echo nothing; echo precious > /data/state; }; exec sleep 9999';
  await s.claim('data', undefined, claimSpec);
  const running = s.pod('app', { claim: 'data', script, securityContext: AS_APP });
  const said = async () => /^(nothing|precious)$/m.exec(await s.logs('app'))?.[0];
  const [, found] = await Promise.all([running, s.until('the app to start', said)]);
  return found;
}

async function loseApp(s) {
  await Promise.all([s.delete('Pod', 'app'), s.delete('PersistentVolumeClaim', 'data')]);
  await s.untilGone('PersistentVolumeClaim', 'data');
}

function untilOnlyFoldersOf(s, folder, claims) {
  return s.until('every other folder to go', async () => {
    const wanted = await Promise.all(claims.map(async (name) => path.basename(await s.claimPath(name))));
    expect((await readdir(folder)).sort()).toEqual(wanted.sort());
    return true;
  });
}

/** What `kopiur validate` says of the policy, and of a claim as it would be in git. */
async function warningsOf(s, spec) {
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec };
  const input = [await s.get('SnapshotPolicy', 'app'), claim].map((each) => JSON.stringify(each)).join('\n---\n');
  return (await s.kopiur(['validate', '--live', '-f', '-'], { input })).stdout;
}

scenario(
  'local-path: a volume is backed up in place with a cache beside it, and restored into a new claim',
  async (s) => {
    const [{ storageClassName, folder }] = await Promise.all([startLocalPath(s, 'hostPath'), s.repository()]);
    const mover = { podSecurityContext: AS_APP, cache: { mode: 'Persistent', capacity: '64Mi', storageClassName } };
    await Promise.all([startApp(s, { storageClassName }), s.policy('app', { copyMethod: undefined, mover })]);

    expect(await warningsOf(s, { storageClassName })).toContain('local-path-copy');
    await s.object('Snapshot', 'copied', { policyRef: { name: 'app' } });
    expect(condition(await s.untilPhase('Snapshot', 'copied', 'Failed'), 'Ready')).toMatchObject({
      reason: 'SourceNotCSIProvisioned',
      message: expect.stringContaining('Set copyMethod: Direct'),
    });

    await s.policy('app', { mover });
    await s.backup('first');
    const { uniqueId } = (await s.get('Repository', 'main')).status;
    expect(await readdir(await s.claimPath('kopiur-cache-app'))).toEqual([uniqueId]);

    // Nothing gives a hostPath volume to a pod's group, so the first user's cache is closed to the second.
    const other = { ...mover, podSecurityContext: { runAsUser: 2000, runAsGroup: 2000, fsGroup: 2000 } };
    await s.policy('app', { mover: other, errorHandling: { ignoreFileErrors: true } });
    await s.write('data', { public: 'for all' });
    const [restored] = await Promise.all([
      s.restore('back', {
        source: { snapshotRef: { name: 'first' } },
        target: { pvc: { name: 'copy', capacity: '1Gi', storageClassName } },
        mover: { cache: { capacity: '64Mi', storageClassName } },
      }),
      s.backup('second'),
    ]);
    expect(await s.files('copy')).toEqual({ state: 'precious\n' });
    const { uid, mode } = await stat(path.join(await s.claimPath('copy'), 'state'));
    expect([uid, mode & 0o777, condition(restored, 'RestoredInFull')]).toEqual([1000, 0o600, undefined]);
    expect((await s.kubectl(['logs', 'job/second'])).stdout).toContain('cache-reset-requested-at');

    // The claim of a throwaway cache goes with its pod.
    await s.delete('Restore', 'back');
    await untilOnlyFoldersOf(s, folder, ['data', 'copy', 'kopiur-cache-app']);
  },
);

scenario('local-path: an app starts on its backup, or else everything says that it did not', async (s) => {
  const [{ storageClassName, folder }] = await Promise.all([startLocalPath(s, 'local'), s.repository()]);
  await s.policy('app', { mover: { podSecurityContext: AS_APP } });
  await s.object('Restore', 'back', { source: { fromPolicy: { name: 'app' } }, target: { populator: {} } });
  expect(await startApp(s, { storageClassName, dataSourceRef, selector })).toBe('nothing');
  await s.untilCondition('Restore', 'back', 'Ready', { reason: 'NoSnapshotContinue' });
  await s.backup('good');

  await loseApp(s);
  expect(await startApp(s, { storageClassName, dataSourceRef })).toBe('nothing');
  await s.object('Snapshot', 'next', { policyRef: { name: 'app' } });
  await s.untilCondition('Restore', 'back', 'Stalled', { reason: 'PopulateHijacked' });
  await s.untilCondition('Snapshot', 'next', 'Ready', { status: 'False', reason: 'SourcePvcRestoreFailed' });
  expect(await s.manifests()).toHaveLength(1);
  expect(await warningsOf(s, { storageClassName, dataSourceRef })).toContain('local-path-unfilled');
  expect((await s.kopiur(['doctor', '-n', s.namespace])).stdout).toContain('PopulateHijacked');
  await s.delete('Snapshot', 'next');

  await loseApp(s);
  expect(await startApp(s, { storageClassName, dataSourceRef, selector })).toBe('precious');
  await s.untilCondition('Restore', 'back', 'Ready', { reason: 'RestoreSucceeded' });
  // A prime that was written to before its claim was bound elsewhere is kept on purpose.
  const kept = (await s.list('PersistentVolumeClaim')).filter(
    ({ metadata }) => metadata.annotations?.[`${GROUP}/populate-hijacked`],
  );
  await untilOnlyFoldersOf(s, folder, ['data', ...kept.map(({ metadata }) => metadata.name)]);
});
