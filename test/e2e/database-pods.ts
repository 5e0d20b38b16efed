// The real PostgreSQL, MariaDB and SQLite in pods, each with an empty database `shop`.
import { mkdtemp } from 'node:fs/promises';
import { annotations } from '@kopiur/shared/names';
import { addLayer, importImage, writeImage } from '../cluster/image-layout.ts';
import { clusterPath } from '../cluster/layout.ts';
import { SOCKET } from '../cluster/node.ts';
import { databaseTree } from '../tools/databases.ts';

const IMAGE = 'localhost/databases:local';

const SERVERS = {
  // Not as process 1, where it would take a killed orphan for a crash of its own.
  postgres: {
    script: `initdb --no-sync --locale=C -D /tmp/data && echo 'CREATE DATABASE shop' | postgres --single -D /tmp/data postgres &&
      postgres -D /tmp/data -c fsync=off -c listen_addresses= -c jit=off; exit`,
    client: (sql) => ['psql', '-U', 'postgres', '-Atq', '-v', 'ON_ERROR_STOP=1', '-c', sql, 'shop'],
  },
  mariadb: {
    script: `echo "ALTER USER root@localhost IDENTIFIED BY '$MARIADB_ROOT_PASSWORD';" > /tmp/init.sql &&
      echo 'CREATE DATABASE shop;' >> /tmp/init.sql &&
      set -- --datadir=/tmp/data --innodb-log-file-size=8M --innodb-use-native-aio=0 &&
      mariadb-install-db --force --skip-name-resolve --skip-test-db "$@" &&
      exec /usr/sbin/mariadbd --skip-networking --init-file=/tmp/init.sql "$@"`,
    client: (sql) => ['sh', '-c', 'MYSQL_PWD=$MARIADB_ROOT_PASSWORD mariadb -uroot -N -e "$0" shop', sql],
  },
  sqlite: {
    script: `sqlite3 /data/shop.db 'PRAGMA journal_mode=WAL' && exec sleep inf`,
    client: (sql) => ['sqlite3', '-cmd', '.timeout 10000', '/data/shop.db', sql],
  },
};

let imported = null;
async function importDatabases() {
  const layout = await mkdtemp(clusterPath('databases-'));
  const layers = [await addLayer(layout, await databaseTree())];
  await writeImage(layout, IMAGE, { config: { Env: ['PATH=/usr/bin:/bin'], User: '999:999' }, layers });
  await importImage(layout, SOCKET);
}

/** Its pod is called `kind`, and has the label `app: label`. */
export async function startDatabase(s, kind, label = kind) {
  imported ??= importDatabases();
  await imported;
  const { script, client } = SERVERS[kind];
  const container = {
    name: kind,
    image: IMAGE,
    command: ['sh', '-c', script],
    env: [{ name: 'MARIADB_ROOT_PASSWORD', value: 'root-of-the-shop' }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
  };
  const spec = { containers: [container], volumes: [{ name: 'data', emptyDir: {} }], terminationGracePeriodSeconds: 1 };
  await s.create({ kind: 'Pod', metadata: { name: kind, labels: { app: label } }, spec });
  s.cleanup(() => s.delete('Pod', kind));
  const exec = async (...command) => (await s.kubectl(['exec', kind, '--', ...command])).stdout;
  const sql = (text) => exec(...client(text));
  await s.wait(`${kind} to answer`, () => sql('SELECT 1'), { seconds: 180 });
  return { exec, sql };
}

export function allowStreams(s) {
  return s.kubectl(['annotate', 'namespace', s.namespace, `${annotations.streamExecMovers}=true`]);
}

export function streamOf(app, script, fileName = 'dump') {
  return { fileName, workloadExec: { podSelector: { matchLabels: { app } }, command: ['sh', '-c', script] } };
}
