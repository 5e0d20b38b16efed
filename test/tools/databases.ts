// PostgreSQL, MariaDB and SQLite from Debian, as the files of one image. No service is installed on this machine.
import { existsSync } from 'node:fs';
import { copyFile, cp, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { cached, digest, progress } from './tools.ts';

const PROGRAMS = {
  postgres: ['postgres', 'initdb', 'psql', 'pg_dump', 'pg_restore', 'pg_isready'],
  others: ['mariadb', 'mariadb-dump', 'mariadb-install-db', 'my_print_defaults', 'sqlite3'],
};

/** A folder with the programs, their libraries and busybox. */
export async function databaseTree() {
  const folder = await cached(`databases-${digest(fileURLToPath(import.meta.url))}`, async (cwd) => {
    progress('fetching PostgreSQL, MariaDB and SQLite');
    const [unpacked, tree] = [path.join(cwd, 'unpacked'), path.join(cwd, 'tree')];
    const version = await unpack(path.join(cwd, 'packages'), unpacked);
    const postgres = `usr/lib/postgresql/${version}`;
    const programs = [
      ...PROGRAMS.postgres.map((name) => `${postgres}/bin/${name}`),
      ...['plpgsql.so', 'dict_snowball.so'].map((name) => `${postgres}/lib/${name}`),
      ...PROGRAMS.others.map((name) => `usr/bin/${name}`),
      'usr/sbin/mariadbd',
    ];
    const data = ['usr/share/postgresql', 'usr/share/mysql', 'usr/share/mariadb'];
    for (const name of [...programs, ...data].filter((each) => existsSync(path.join(unpacked, each))))
      await cp(path.join(unpacked, name), path.join(tree, name), { recursive: true });
    await addLibraries(programs, unpacked, tree);
    await place('/bin/busybox', path.join(tree, 'bin/busybox'));
    await execa`chroot ${tree} /bin/busybox --install -s /bin`;
    for (const name of PROGRAMS.postgres) await execa`ln -s /${postgres}/bin/${name} ${path.join(tree, 'usr/bin')}`;
    await execa({ cwd: tree })`mkdir -p -m 1777 etc tmp var/run/postgresql run/mysqld`;
    await writeFile(path.join(tree, 'etc/passwd'), 'postgres:x:999:999::/tmp:/bin/sh\n');
    for (const name of ['packages', 'unpacked']) await rm(path.join(cwd, name), { recursive: true });
  });
  return path.join(folder, 'tree');
}

/** With whatever they need that this machine lacks. Returns PostgreSQL's major version. */
async function unpack(archives, unpacked) {
  await mkdir(path.join(archives, 'partial'), { recursive: true });
  const download = async () => {
    const [, version] = /postgresql-(\d+)/.exec((await execa`apt-cache depends postgresql`).stdout);
    const names = [`postgresql-${version}`, `postgresql-client-${version}`, 'sqlite3'];
    names.push('mariadb-server', 'mariadb-server-core', 'mariadb-client', 'mariadb-client-core');
    const flags = ['--download-only', '--reinstall', '--yes', '--no-install-recommends'];
    await execa`apt-get install ${flags} -o Dir::Cache::archives=${archives} -o Debug::NoLocking=1 ${names}`;
    return version;
  };
  const version = await download().catch(() => execa`apt-get update`.then(download));
  for (const name of (await readdir(archives)).filter((each) => each.endsWith('.deb')))
    await execa`dpkg-deb --extract ${path.join(archives, name)} ${unpacked}`;
  return version;
}

async function addLibraries(programs, unpacked, tree) {
  const triplet = `${process.arch === 'x64' ? 'x86_64' : 'aarch64'}-linux-gnu`;
  const env = { LD_LIBRARY_PATH: ['usr/lib', 'lib'].map((each) => path.join(unpacked, each, triplet)).join(':') };
  // One of the programs is a script, of which ldd complains.
  const { stdout } = await execa({ env, cwd: unpacked, reject: false })`ldd ${programs}`;
  for (const library of new Set(stdout.match(/\/\S+(?= \(0x)/g)))
    await place(library, path.join(tree, library.replace(unpacked, '')));
}

async function place(from, to) {
  await mkdir(path.dirname(to), { recursive: true });
  await copyFile(from, to);
}
