// How long a repository that plain kopia wrote takes to be Ready, when it is empty and when it has a long history.
import assert from 'node:assert/strict';
import { mkdir } from 'node:fs/promises';
import { openKit } from '../cluster/kit.ts';
import { clusterPath } from '../cluster/layout.ts';
import { timed } from './timing.ts';

export const needs = 'cluster';
export const values = { 'pass.warmSeconds': 0 };

/** Three times what a scan describes. kopia's time to write them grows with the square of their number. */
const SNAPSHOTS = 3000;

async function secondsToReady(snapshots) {
  const s = await openKit('readiness');
  await s.kopia(['repository', 'create']);
  // kopia takes a snapshot of each source that it is given, so one process can write a whole history.
  const sources = Array.from({ length: snapshots }, (_, index) => clusterPath('sources', `${index % 1000}`));
  for (const source of new Set(sources)) await mkdir(source, { recursive: true });
  if (snapshots > 0) await s.kopia(['snapshot', 'create', '--no-progress', '--log-level=error', ...sources]);
  await s.repository('main', {}, { wait: false });
  const ready = async () => (await s.get('Repository', 'main')).status?.phase === 'Ready';
  const [ms] = await Promise.all([timed(() => s.wait('Ready', ready, { everyMs: 100 })), s.pass()]);
  const stored = async () => (await s.get('Repository', 'main')).status;
  while (!(await stored()).catalog?.lastRefreshAt) await s.pass();
  assert.equal((await stored()).storageStats.snapshotCount, snapshots);
  return ms / 1000;
}

export async function measure() {
  const s = await openKit('readiness');
  return s.withoutPasses(async () => {
    const baseline = { name: 'an empty one', value: await secondsToReady(0) };
    const name = `a repository of ${SNAPSHOTS.toLocaleString('en')} snapshots, from a pass's start to Ready`;
    return [{ name, unit: 's', value: await secondsToReady(SNAPSHOTS), baseline }];
  });
}
