import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect } from 'vitest';
import { BUSYBOX, IMAGE } from '../cluster/images.ts';
import { condition, extendedScenario } from '../cluster/scenario.ts';

const withDatabase = (script) => ({
  image: `${IMAGE.repository}:${IMAGE.tag}`,
  command: ['node', '-e', `const db = new (require('node:sqlite').DatabaseSync)('/data/shop.db'); ${script}`],
});

const FILL = `db.exec('create table orders (item); with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000) insert into orders select hex(randomblob(20)) from n');
  require('fs').chmodSync('/data/shop.db', 0o600)`;
const ASK = `const fs = require('fs');
  const given = Object.keys(process.env).filter((name) => /KOPI|AWS/.test(name));
  if (given.length > 0 || fs.existsSync('/var/run/secrets/kubernetes.io')) process.exit(9);
  if ((fs.statSync('/data/shop.db').mode & 0o777) !== 0o600) process.exit(8);
  try {
    if (db.prepare('select count(item) as n from orders').get().n !== 2000) process.exit(7);
    db.exec('delete from orders');
  } catch (error) {
    fs.writeFileSync('/dev/termination-log', error.message);
    process.exit(3);
  }`;

extendedScenario('a drill fails on a corrupt database that restores cleanly, and passes on a sound one', async (s) => {
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' })]);
  await s.object('Pod', 'fill', {
    restartPolicy: 'Never',
    containers: [{ name: 'fill', ...withDatabase(FILL), volumeMounts: [{ name: 'data', mountPath: '/data' }] }],
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
  });
  await s.wait('the database', async () => (await s.get('Pod', 'fill')).status.phase === 'Succeeded');
  const file = path.join(await s.claimPath('data'), 'shop.db');
  const sound = await readFile(file);
  await writeFile(file, Buffer.from(sound).fill(0xff, 3 * 4096, 6 * 4096));

  const drill = { podSpec: { containers: [{ name: 'ask', ...withDatabase(ASK) }] } };
  await s.policy('app', { verification: { deep: { schedule: { cron: '0 0 1 1 *' }, drill } } });
  await s.backup('corrupt');
  const failed = await s.untilCondition('SnapshotPolicy', 'app', 'Verified', { status: 'False' });
  expect(condition(failed, 'Verified').message).toMatch(
    /was restored, but .* code 3: database disk image is malformed/,
  );
  expect(failed.status.lastProven).toBeUndefined();

  await writeFile(file, sound);
  await s.backup('sound');
  // An edit ends the pause after a failure. This one also brings another user, and a sidecar that never exits.
  const server = { name: 'server', image: BUSYBOX, restartPolicy: 'Always', command: ['sleep', '600'] };
  const podSpec = { securityContext: { runAsUser: 999 }, initContainers: [server], terminationGracePeriodSeconds: 1 };
  await s.patch('SnapshotPolicy', 'app', { spec: { verification: { deep: { drill: { podSpec } } } } });
  const { status } = await s.untilCondition('SnapshotPolicy', 'app', 'Verified');
  expect([status.lastProven, status.lastRestoreSeconds > 0]).toEqual([status.lastVerified, true]);
  expect(sound.equals(await readFile(file))).toBe(true);
  await s.until("the drill's claim to go", async () => (await s.list('PersistentVolumeClaim')).length === 1);
  for (const command of ['coverage', 'status'])
    expect((await s.kopiur([command])).stdout).toMatch(/LAST-PROVEN +RESTORE-TOOK\n.* ago +\d+s\n/);
});
