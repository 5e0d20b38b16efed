// A shop on SQLite, in a Deployment. It tells the test what it finds each time that it starts.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { IMAGE } from '../cluster/images.ts';
import { NODE_ADDRESS } from '../cluster/scenario.ts';

/** It runs each migration that appears in the volume. It never closes the database, so a journal is always left. */
const PROGRAM = `
const fs = require('node:fs');
const db = new (require('node:sqlite').DatabaseSync)('/data/shop.db');
const isNew = !db.prepare('SELECT 1 FROM sqlite_master').get();
db.exec('PRAGMA journal_mode=WAL');
if (isNew) db.exec("CREATE TABLE orders(id, item); INSERT INTO orders VALUES (1, 'tea'), (2, 'cups'); PRAGMA wal_checkpoint(TRUNCATE)");
const tell = (event) => {
  const { integrity_check } = db.prepare('PRAGMA integrity_check').get();
  const rows = db.prepare('SELECT * FROM orders').all().map((row) => Object.values(row).join(':'));
  return fetch(process.env.REPORT, { method: 'POST', body: [event, integrity_check, ...rows].join(' ') });
};
tell('start');
setInterval(() => {
  if (!fs.existsSync('/data/migration.sql')) return;
  const sql = fs.readFileSync('/data/migration.sql', 'utf8');
  if (!sql) return;
  fs.renameSync('/data/migration.sql', '/data/migration.done');
  db.exec(sql);
  tell('migrated');
}, 300);
process.on('SIGTERM', () => process.reallyExit(0));
`;

export const SOUND = 'start ok 1:tea 2:cups';
export const BROKEN = 'migrated ok 1';

/** Returns the list of the app's reports, which grows. */
export async function startShop(s, kind = 'Deployment') {
  const reports = [];
  const server = createServer(async (request, response) => {
    reports.push(await text(request));
    response.end();
  });
  await once(server.listen(0, NODE_ADDRESS), 'listening');
  s.cleanup(async () => {
    await s.delete(kind, 'shop');
    server.close().closeAllConnections();
  });
  await s.claim('data', {});
  const labels = { app: 'shop' };
  const container = {
    name: 'shop',
    image: `${IMAGE.repository}:${IMAGE.tag}`,
    command: ['node', '-e', PROGRAM],
    env: [{ name: 'REPORT', value: `http://${NODE_ADDRESS}:${server.address().port}` }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
    securityContext: { runAsUser: 65532, runAsGroup: 65532 },
  };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const template = {
    metadata: { labels },
    spec: { containers: [container], volumes, terminationGracePeriodSeconds: 2 },
  };
  await s.object(kind, 'shop', { replicas: 1, selector: { matchLabels: labels }, template });
  await s.wait('the shop to start', () => reports.length > 0);
  return reports;
}

export async function migrateBadly(s, reports) {
  await s.write('data', { 'migration.sql': 'ALTER TABLE orders DROP COLUMN item; DELETE FROM orders WHERE id = 2' });
  await s.wait('the migration', () => reports.includes(BROKEN));
}
