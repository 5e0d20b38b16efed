// `npm run demo`: the main job from start to end, on a throwaway cluster that has the chart installed.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { openKit } from './cluster/kit.ts';
import { describeTree } from './cluster/tree.ts';

const s = await openKit('demo');
const step = (text) => console.log(`\n${text}`);
const detail = (text) => console.log(`   ${text}`);
const nightly = (cron) =>
  s.object('SnapshotSchedule', 'nightly', { policyRef: { name: 'app' }, schedule: { cron, runOnCreate: true } });

/** Prints and returns the checksum of each file. */
async function showFiles(claim) {
  const entries = Object.entries(await describeTree(await s.claimPath(claim)));
  const sums = entries.filter(([, entry]) => entry.startsWith('file')).map(([name, entry]) => [name, entry.slice(-64)]);
  for (const [name, sum] of sums) detail(`sha256 ${sum.slice(0, 16)}…  ${name}`);
  return sums;
}

step('1. A schedule for hour 25 is refused when it is applied:');
await assert.rejects(nightly('0 25 * * *'), (error) => {
  detail(error.message);
  return /denied the request/.test(error.message);
});

step('2. The claim "data" holds these files:');
await s.claim('data', {
  'notes.txt': 'Buy milk.\n',
  'photos/beach.jpg': randomBytes(8 << 20),
  'db/app.sqlite': randomBytes(1 << 20),
});
const before = await showFiles('data');
assert.equal(before.length, 3);

step('3. A Repository on S3, a SnapshotPolicy and a SnapshotSchedule back it up, from a CSI snapshot:');
const repository = await s.repository();
detail(`Repository main is ${repository.status.phase}`);
await s.policy('app', { copyMethod: 'Snapshot' });
await nightly('H 2 * * *');
const { metadata } = await s.until('the schedule to fire', async () => (await s.list('Snapshot'))[0]);
const { status } = await s.untilPhase('Snapshot', metadata.name, 'Succeeded');
detail(`Snapshot ${metadata.name} ${status.phase}, as kopia snapshot ${status.snapshot.kopiaSnapshotID}`);

step('4. The claim and its volume are destroyed:');
const folder = await s.claimPath('data');
await s.delete('PersistentVolumeClaim', 'data');
await s.until('the volume to go', async () => !existsSync(folder) && !(await s.get('PersistentVolumeClaim', 'data')));
detail('nothing is left of them');

step('5. A Restore brings the claim back:');
await s.restore('undo', {
  source: { snapshotRef: { name: metadata.name } },
  target: { pvc: { name: 'data', capacity: '1Gi' } },
});
assert.deepEqual(await showFiles('data'), before);

step('The checksums match.');
process.exit(0);
