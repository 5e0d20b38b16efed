// The recipes of the manual's page on databases, with the real programs.
import { expect } from 'vitest';
import { extendedScenario } from '../cluster/scenario.ts';
import { startDatabase } from './database-pods.ts';
import { openReader } from './manual-reader.ts';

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
