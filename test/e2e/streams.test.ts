import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { allowStreams, startDatabase, streamOf } from './database-pods.ts';
import { openReader } from './manual-reader.ts';

async function startApp(s, files) {
  await s.claim('data', files);
  await s.pod('app', { claim: 'data', metadata: { labels: { app: 'app' } } });
}

const into = (script, fileName) => ({
  source: { fromPolicy: { name: 'app' } },
  target: { streamExec: streamOf('app', script, fileName) },
});

scenario("a command's output is backed up, and comes back into another command", async (s) => {
  const dump = randomBytes(4 << 20).toString('hex');
  const policy = { sources: [{ stream: streamOf('app', 'cat /data/dump') }], copyMethod: undefined };
  await Promise.all([s.repository(), startApp(s, { dump }), allowStreams(s), s.policy('app', policy)]);

  const { status } = await s.backup('first');
  expect(status).toMatchObject({
    stats: { filesNew: 1, sizeBytes: dump.length },
    snapshot: { identity: { sourcePath: '/stream/dump' } },
  });
  expect((await s.get('Job', 'first')).spec.template.spec.automountServiceAccountToken).toBe(false);

  await s.restore('back', { ...into('cat > /data/back'), source: { snapshotRef: { name: 'first' } } });
  expect((await s.files('data')).back === dump).toBe(true);
});

extendedScenario('a stream waits for the opt-in, fails with its command, and can be browsed', async (s) => {
  const stream = streamOf('app', 'yes loud | head -c 3000000 >&2; cat /data/dump');
  await Promise.all([
    s.repository(),
    startApp(s, { dump: 'one\n'.repeat(1 << 20) }),
    s.policy('app', { sources: [{ stream }] }),
  ]);
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  await s.untilCondition('Snapshot', 'first', 'MoverPermitted', { status: 'False', reason: 'StreamExecNotPermitted' });
  await allowStreams(s);
  expect(condition(await s.untilPhase('Snapshot', 'first', 'Succeeded'), 'MoverPermitted').status).toBe('True');

  const failure = async (name, spec) => {
    await s.object('Restore', name, spec);
    return (await s.untilPhase('Restore', name, 'Failed')).status.failure;
  };
  const [early, broken] = await Promise.all([
    failure('early', into('head -c 10')),
    failure('broken', into('echo no such table >&2; exit 3')),
  ]);
  expect(early.message).toMatch(/before it had read all.*may be partial/s);
  expect(broken).toMatchObject({ kopiaErrorClass: 'StreamFailed', stderrTail: 'no such table\n' });

  const browsed = await s.kopiur(['cat', 'first', 'dump', '--local'], { stripFinalNewline: false });
  expect(browsed.stdout.length, browsed.stderr).toBe(4 << 20);
});

extendedScenario("the manual's recipes dump PostgreSQL under writes, MariaDB and SQLite, and load them", async (s) => {
  const reader = await openReader(s);
  const [postgres, mariadb, sqlite] = await Promise.all([
    startDatabase(s, 'postgres'),
    startDatabase(s, 'mariadb'),
    startDatabase(s, 'sqlite', 'shop'),
    s.repository(),
  ]);
  async function loseAndLoad(database, run) {
    await database.sql("CREATE TABLE orders (item text); INSERT INTO orders VALUES ('cups'), ('tea')");
    await run();
    await database.sql('DROP TABLE orders');
  }
  const expectOrders = async (database, run) => {
    await run();
    expect(await database.sql('SELECT item FROM orders ORDER BY item')).toBe('cups\ntea');
  };
  // Each transaction adds a payment and raises the total, so a dump that is not of one moment has two sums that differ.
  const PAY = 'BEGIN; INSERT INTO payments (amount) VALUES (7); UPDATE total SET amount = amount + 7; COMMIT;';
  const payments = async () => Number(await postgres.sql('SELECT count(*) FROM payments'));
  const counts = {};

  await reader.follow('docs/databases.md', {
    async 'Back up PostgreSQL'(run) {
      await postgres.sql(`CREATE TABLE payments (id serial PRIMARY KEY, amount int, note text);
        INSERT INTO payments (amount, note) SELECT 1, repeat(md5(n::text), 4) FROM generate_series(1, 100000) n;
        CREATE TABLE total AS SELECT sum(amount) AS amount FROM payments`);
      const writer = `until [ -e /tmp/stop ]; do echo '${PAY}'; sleep 0.05; done | psql -q -U postgres shop`;
      const writing = postgres.exec('sh', '-c', writer);
      counts.before = await s.wait('the first writes', async () => (await payments()) > 100000 && payments());
      await run().finally(() => postgres.exec('touch', '/tmp/stop'));
      await writing;
      counts.after = await payments();
      await postgres.sql('DROP TABLE payments; UPDATE total SET amount = 0');
    },
    async 'Restore PostgreSQL'(run) {
      await run();
      expect(await postgres.sql('SELECT sum(amount) = (SELECT amount FROM total) FROM payments')).toBe('t');
      expect(await payments()).toBeGreaterThan(counts.before);
      expect(await payments()).toBeLessThan(counts.after);
    },
    'Back up MariaDB': (run) => loseAndLoad(mariadb, run),
    'Restore MariaDB': (run) => expectOrders(mariadb, run),
    'Back up SQLite': (run) => loseAndLoad(sqlite, run),
    'Restore SQLite': (run) => expectOrders(sqlite, run),
  });
});
