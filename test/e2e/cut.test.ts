// Hooks that thaw at the cut, and hooks around a restore.
import { randomBytes } from 'node:crypto';
import { appendFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { allowStreams } from './database-pods.ts';
import { journal, say, startApp } from './frozen-app.ts';

const run = (script) => ({ workloadExec: { ...say('').workloadExec, command: ['sh', '-c', script] } });
const MIB = 2 ** 20;

scenario('an app is thawed at the cut, and hooks run around its restore', async (s) => {
  const hooks = { beforeSnapshot: [say('freeze')], afterCapture: [say('thaw')] };
  await Promise.all([
    s.repository(),
    allowStreams(s),
    startApp(s, { 'a.txt': 'one' }),
    s.policy('app', { copyMethod: 'Snapshot', hooks }),
  ]);
  await s.backup('first');
  const [{ rootEntry }] = await s.manifests();
  expect((await s.kopia(['show', `${rootEntry.obj}/journal`])).trim()).toBe('freeze');

  await s.write('data', { 'a.txt': 'two' });
  const tell = run('echo $(cat /data/a.txt) >> /data/journal');
  await s.restore('back', {
    source: { snapshotRef: { name: 'first' } },
    target: { pvcRef: { name: 'data' } },
    selection: { paths: ['a.txt'] },
    hooks: { beforeRestore: [tell], afterRestore: [tell] },
  });
  expect(await journal(s)).toEqual(['freeze', 'thaw', 'two', 'one']);
  expect(condition(await s.get('Restore', 'back'), 'HooksSucceeded').status).toBe('True');
});

extendedScenario('the claims of a group are thawed once, after their cut', async (s) => {
  const sources = [{ pvcSelector: { labelSelector: { matchLabels: { app: 'db' } } } }];
  const hooks = { beforeSnapshot: [say('freeze')], afterCapture: [say('thaw')] };
  await Promise.all([s.repository(), startApp(s), s.claim('wal', { log: 'one' })]);
  await s.kubectl(['label', 'pvc', 'data', 'wal', 'app=db']);
  await s.policy('app', { copyMethod: 'Snapshot', sources, hooks });
  await s.object('SnapshotSchedule', 'yearly', {
    policyRef: { name: 'app' },
    schedule: { cron: '0 0 29 2 *', runOnCreate: true },
  });
  await s.until('two Snapshots', async () => (await s.list('Snapshot')).length === 2);
  for (const { metadata } of await s.list('Snapshot')) {
    const { status } = await s.untilPhase('Snapshot', metadata.name, 'Succeeded');
    expect(status.staged.volumeGroupSnapshotName).toBeDefined();
  }
  const { rootEntry } = (await s.manifests()).find(({ source }) => source.path === '/pvc/data');
  expect((await s.kopia(['show', `${rootEntry.obj}/journal`])).trim()).toBe('freeze');
  expect(await journal(s)).toEqual(['freeze', 'thaw']);
});

extendedScenario('prints how long a volume of 2 GiB stays frozen, with and without the early thaw', async (s) => {
  await Promise.all([s.repository('early', s.repositorySpec({ prefix: 'early/' })), startApp(s)]);
  await s.repository('late', s.repositorySpec({ prefix: 'late/' }));
  const folder = await s.claimPath('data');
  for (let piece = 0; piece < 128; piece += 1)
    await appendFile(join(folder, `table-${piece % 8}`), randomBytes(16 * MIB));
  const touchedAt = async (name) => (await stat(join(folder, name))).mtimeMs;

  // Each has a repository of its own, so that both upload everything.
  async function measure(name, list) {
    const hooks = { beforeSnapshot: [run(`touch /data/${name}-frozen`)], [list]: [run(`touch /data/${name}-thawed`)] };
    await s.policy(name, { repository: { name }, copyMethod: 'Snapshot', hooks });
    await s.object('Snapshot', name, { policyRef: { name } });
    const hasEnded = async () => {
      const { status } = await s.get('Snapshot', name);
      return ['Succeeded', 'Failed'].includes(status?.phase) && status;
    };
    const { phase, stats, timing } = await s.until(`backup ${name}`, hasEnded, { seconds: 400 });
    expect([phase, stats.sizeBytes]).toEqual(['Succeeded', 2048 * MIB]);
    const [frozen, thawed] = [await touchedAt(`${name}-frozen`), await touchedAt(`${name}-thawed`)];
    const uploaded = Date.parse(timing.endTime);
    const seconds = (from, to) => `${((to - from) / 1000).toFixed(1)} s`;
    console.log(
      `2 GiB, thaw in ${list}: frozen for ${seconds(frozen, thawed)}, upload ${seconds(Date.parse(timing.startTime), uploaded)}`,
    );
    return thawed < uploaded;
  }
  expect([await measure('early', 'afterCapture'), await measure('late', 'afterSnapshot')]).toEqual([true, false]);
});
