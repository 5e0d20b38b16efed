// `npm run demo -- --console`: a few apps with some history, some of it in trouble, and the console on them.
import { randomBytes } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { openKit } from '../cluster/kit.ts';
import { clusterPath } from '../cluster/layout.ts';
import { writeFiles } from '../cluster/volumes.ts';
import { LOOPBACK } from '../tools/daemon.ts';
import { progress } from '../tools/tools.ts';
import { relay } from './door.ts';
import { startLocal } from './hosts.ts';

const [port, socket] = process.argv.slice(2);
const DAY = 86_400_000;
const s = await openKit('demo');
const noise = randomBytes(4 << 20);
const blob = (index, kib) => noise.subarray(index * 1000, index * 1000 + kib * 1024);
const numbered = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));

/** The days ago on which each was backed up, and its files on such a day. */
const APPS = {
  photos: {
    days: [13, 12, 11, 10, 7, 6, 5, 4, 3, 2, 1],
    files: (ago) => ({
      ...numbered(16 - ago, (index) => [`2026/IMG_${1000 + index}.jpg`, blob(index, 700)]),
      ...(ago > 2 && { 'wedding.jpg': blob(99, 900) }),
      'albums.json': JSON.stringify({ count: 16 - ago }),
    }),
  },
  wiki: {
    days: [9, 8, 7, 6, 5, 4, 3, 2, 1],
    files: (ago) =>
      ago > 1
        ? numbered(130 - ago, (index) => [`pages/page-${index}.md`, blob(index, 12)])
        : { 'setup.log': 'A new, empty wiki.\n' },
  },
  orders: { days: [6, 5, 4, 3, 2, 1], files: (ago) => ({ 'orders.db': blob(0, 2000 - 90 * ago) }) },
};

/** With plain kopia, which can be told the time. The policies adopt these backups. */
async function writeHistory(name, { days, files }) {
  const folder = clusterPath('history', name);
  for (const ago of days) {
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder, { recursive: true });
    await writeFiles(folder, files(ago));
    const time = `${new Date(Date.now() - ago * DAY).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
    const source = `--override-source=${name}@${s.namespace}:${path.posix.join('/pvc', name)}`;
    await s.kopia(['snapshot', 'create', folder, source, `--start-time=${time}`, `--end-time=${time}`]);
  }
}

progress('writing two weeks of history');
await s.kopia(['repository', 'create']);
await s.kopia(['policy', 'set', '--global', '--keep-latest=100']);
await Promise.all(
  Object.entries(APPS).flatMap(([name, app]) => [writeHistory(name, app), s.claim(name, app.files(0))]),
);
await s.claim('downloads', { 'film.mkv': blob(0, 3000) });

progress("making today's backups");
await Promise.all([
  s.keys(),
  s.repository('main', { maintenance: undefined }),
  s.repository('offsite', s.repositorySpec({ bucket: await s.newBucket('offsite') })),
]);
await s.pod('orders-db', { claim: 'orders', metadata: { labels: { app: 'orders' } } });
const dump = {
  podSelector: { matchLabels: { app: 'orders' } },
  command: ['sh', '-c', 'echo "the database is locked" >&2; exit 1'],
};
for (const name of Object.keys(APPS)) {
  const hooks = name === 'orders' ? { beforeSnapshot: [{ workloadExec: dump }] } : undefined;
  await s.policy(name, { sources: [{ pvc: { name } }], retention: { keepLatest: 5, keepDaily: 30 }, hooks });
  await s.object('SnapshotSchedule', name, { policyRef: { name }, schedule: { cron: 'H 2 * * *', runOnCreate: true } });
}
const copying = { sourceRef: { name: 'main' }, destinationRef: { name: 'offsite' }, schedule: { cron: '0 5 * * *' } };
await s.object('SnapshotReplication', 'to-offsite', copying);
const expected = Object.values(APPS).reduce((sum, { days }) => sum + days.length + 1, 0);
await s.until('the history to be adopted, and the backups to end', async () => {
  const owned = await s.list('Snapshot', { labelSelector: 'kopiur.home-operations.com/config' });
  return owned.filter(({ status }) => ['Succeeded', 'Unchanged', 'Failed'].includes(status?.phase)).length >= expected;
});

const { url } = await startLocal(clusterPath('kubeconfig'), '--port', port);
await relay({ path: socket }, { host: LOOPBACK, port: Number(port) });
console.log(`
The wiki was emptied yesterday, the backup of orders fails, and the volume downloads has no policy.
Three days ago the photos still held wedding.jpg: try to get it back.

Open ${url}

Ctrl-C ends the cluster.`);
await new Promise(() => {});
