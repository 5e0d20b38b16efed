// Storage behind a proxy, storage that hangs or is full, and what others left behind.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import path from 'node:path';
import { CONNECT_STEP, PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import { NOT_WRITING_YET } from '@kopiur/shared/mover/restore';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { s3Keys } from '../cluster/minio.ts';
import { LOOPBACK } from '../tools/daemon.ts';
import { isRoot } from '../tools/system.ts';
import { backupOrder, expectFailure, folder, IDENTITY, runMover, TestRepository, useMover } from './kit.ts';
import { startS3 } from './servers.ts';

useMover();

const CREATE = { op: 'bootstrap', create: {} };
const RESTORE = { op: 'restore', snapshot: { id: 'any', identity: IDENTITY }, targetPath: '/nowhere' };
const NGINX_502 = '<html>\r\n<head><title>502 Bad Gateway</title></head>\r\n<body>\r\n</body>\r\n</html>\r\n';

const onS3 = (endpoint, more, keys) =>
  TestRepository.on(
    { s3: { bucket: 'backups', endpoint, tls: { disableTls: true }, ...more } },
    { ...s3Keys, ...keys },
  );

async function listen({ onTestFinished }, handle) {
  const server = createServer(handle).listen(0, LOOPBACK);
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `${LOOPBACK}:${server.address().port}`;
}

function forward(endpoint, incoming, outgoing) {
  const { pathname, search } = new URL(incoming.url, 'http://any');
  const { method, headers } = incoming;
  const upstream = request(`http://${endpoint}${pathname}${search}`, { method, headers }, (answer) =>
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
  );
  incoming.pipe(upstream.on('error', () => outgoing.destroy()));
}

async function smallVolume({ onTestFinished }) {
  const directory = await folder();
  await execa('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', directory]);
  onTestFinished(() => execa('umount', [directory]));
  return directory;
}

describe.concurrent('storage behind a proxy', () => {
  it.for([
    [502, NGINX_502, 'RepositoryUnavailable', '"backups": 502 Bad Gateway'],
    [503, 'no healthy upstream', 'RepositoryUnavailable', 'no healthy upstream'],
    [undefined, '', 'RepositoryUnavailable', 'closed'],
    [404, '404 page not found\n', 'NotFound', 'a proxy'],
  ])('is not taken for empty or broken on a %s', async ([status, body, errorClass, text], test) => {
    const methods = new Set();
    const endpoint = await listen(test, (incoming, outgoing) => {
      methods.add(incoming.method);
      if (status) outgoing.writeHead(status).end(body);
      else outgoing.destroy();
    });
    const repository = await onS3(endpoint);
    for (const order of [CREATE, RESTORE]) {
      const result = await repository.run(order);
      expectFailure(result, errorClass, text);
      expect(result.failure.op).toBe(CONNECT_STEP);
    }
    expect([...methods]).toEqual(['GET']);
  });

  it('is opened if it comes back just after a 404', async (test) => {
    const minio = await startS3(test);
    const { uniqueId } = (await (await onS3(minio.endpoint)).create()).connection;
    let isDown = true;
    const endpoint = await listen(test, (incoming, outgoing) => {
      if (!isDown || !incoming.url.includes('kopia.repository')) return forward(minio.endpoint, incoming, outgoing);
      isDown = false;
      outgoing.writeHead(404).end('404 page not found\n');
    });
    expect(await (await onS3(endpoint)).succeed(CREATE)).toMatchObject({ created: false, uniqueId });
  });

  it('fails a backup that it cost a file, although unreadable files are to be passed over', async (test) => {
    const minio = await startS3(test);
    // kopia tries each upload ten times. A 404 ends a try at once.
    let refusals = 10;
    const endpoint = await listen(test, (incoming, outgoing) => {
      if (incoming.method === 'PUT' && incoming.url.startsWith('/backups/p') && refusals-- > 0)
        incoming.resume().on('end', () => outgoing.writeHead(404).end());
      else forward(minio.endpoint, incoming, outgoing);
    });
    const repository = await (await onS3(endpoint)).create();
    const order = backupOrder(await folder({ large: randomBytes(3e7), small: 'x' }));
    order.settings = { ...order.settings, errorHandling: { ignoreFileErrors: true } };
    expectFailure(await repository.run(order), 'RepositoryUnavailable', '"large"');
    expect((await repository.succeed(order)).snapshot).toMatchObject({ files: 2, filesFailed: 0 });
  });

  it("is reached through the proxy that the repository's Secret names", async (test) => {
    const minio = await startS3(test);
    const proxy = await listen(test, (incoming, outgoing) => forward(minio.endpoint, incoming, outgoing));
    // Go never takes a proxy to loopback, and only the proxy ever hears this name.
    await (await onS3('storage.invalid', {}, { HTTP_PROXY: `http://user:proxy-password@${proxy}` })).create();
  });
});

describe.concurrent('storage that accepts connections and never answers', () => {
  it('ends the Job at connect', async (test) => {
    const repository = await onS3(await listen(test, () => undefined));
    const result = await repository.with({ noProgressSeconds: 25 }).run(RESTORE);
    expectFailure(result, 'RepositoryUnavailable', 'made no progress for 5 s');
    expect([result.exitCode, result.failure.retryRecommended]).toEqual([PERMANENT_FAILURE_EXIT_CODE, true]);
  });

  it('ends a backup that was under way, but not one that is only slow', async (test) => {
    const minio = await startS3(test);
    let hangs = true;
    const endpoint = await listen(test, (incoming, outgoing) => {
      if (hangs && incoming.method === 'PUT' && incoming.url.startsWith('/backups/p')) return;
      forward(minio.endpoint, incoming, outgoing);
    });
    const { uniqueId } = (await (await onS3(minio.endpoint)).create()).connection;
    const repository = (await onS3(endpoint)).with({ uniqueId, noProgressSeconds: 10 });
    const source = await folder({ file: randomBytes(3e6) });
    const hung = await repository.run(backupOrder(source));
    expectFailure(hung, 'RepositoryUnavailable', 'snapshot create made no progress for 10 s');
    expect(hung.exitCode).toBe(1);

    hangs = false;
    const snapshot = await repository.backUp(source);
    const trickle = await listen(test, (incoming, outgoing) => {
      if (!incoming.url.startsWith('/backups/p')) return forward(minio.endpoint, incoming, outgoing);
      const [write, end] = [outgoing.write.bind(outgoing), outgoing.end.bind(outgoing)];
      const chunks = [];
      outgoing.write = (chunk) => chunks.push(chunk) > 0;
      outgoing.end = () => {
        let rest = Buffer.concat(chunks);
        const timer = setInterval(() => {
          write(rest.subarray(0, 20_000));
          rest = rest.subarray(20_000);
          if (rest.length > 0) return;
          clearInterval(timer);
          end();
        }, 100);
      };
      forward(minio.endpoint, incoming, outgoing);
    });
    const began = Date.now();
    await (await onS3(trickle)).with({ uniqueId, noProgressSeconds: 10 }).restore(snapshot);
    expect(Date.now() - began).toBeGreaterThan(10_000);
  });
});

describe.concurrent('a mover', () => {
  it('says until its first write that it has not written, so that it need not live to tell', async () => {
    const repository = await TestRepository.created();
    const snapshot = await repository.backUp(await folder({ file: 'x' }));
    const bin = await folder();
    // A mover runs in the folder of its termination message.
    const spy = `#!/bin/sh\necho "$3 $4: $(/bin/cat termination-log)" >> ${bin}/seen\nexec ${bin}/../bin/kopia "$@"\n`;
    await writeFile(path.join(bin, 'kopia'), spy, { mode: 0o755 });
    await repository.with({ options: { env: { PATH: bin } } }).restore(snapshot);
    expect((await readFile(path.join(bin, 'seen'), 'utf8')).split('\n')).toEqual(
      expect.arrayContaining([`snapshot list: ${NOT_WRITING_YET}`, 'snapshot restore: ']),
    );
  });

  // Only root can mount a small volume.
  it.runIf(isRoot)('names a full repository and a full target', async (test) => {
    const source = await folder({ file: randomBytes(4e6) });
    const roomy = await TestRepository.created();
    const cramped = await (await TestRepository.on({ filesystem: { path: await smallVolume(test) } })).create();
    const snapshot = await roomy.backUp(source);
    const [backup, restore] = await Promise.all([
      cramped.run(backupOrder(source)),
      roomy.run({ op: 'restore', snapshot, targetPath: await smallVolume(test) }),
    ]);
    expectFailure(backup, 'RepositoryFull', 'is full');
    expectFailure(restore, 'TargetFull', 'is full');
  });

  it("gives a new folder today's shards, and opens an old one that does not record its own", async () => {
    const shardsOf = async ({ path: top }) => JSON.parse(await readFile(path.join(top, '.shards'), 'utf8')).default;
    expect(await shardsOf(await TestRepository.created())).toEqual([1, 3]);

    const top = await folder({ '.shards': '{"default":[3,3],"maxNonShardedLength":20}' });
    const old = await (await TestRepository.on({ filesystem: { path: top } })).create();
    const snapshot = await old.backUp(await folder({ file: 'x' }));
    await rm(path.join(top, '.shards'));
    await old.with({ cache: { directory: await folder() } }).restore(snapshot);
    expect(await shardsOf(old)).toEqual([3, 3]);
  });

  it("removes what is not its own from the root of the cache volume, unless that may be a stranger's", async () => {
    const other = 'a'.repeat(64);
    const directory = await folder({
      'repository.config': 'keys',
      'logs/a': '',
      'lost+found/a': '',
      [`${other}/a`]: '',
    });
    const repository = (await TestRepository.created()).with({ cache: { directory } });
    await repository.succeed({ op: 'bootstrap' });
    expect(await readdir(directory)).toEqual(expect.arrayContaining(['repository.config', 'logs']));
    await repository.with({ cache: { directory, isOwn: true } }).succeed({ op: 'bootstrap' });
    expect((await readdir(directory)).sort()).toEqual([other, repository.connection.uniqueId, 'lost+found'].sort());
  });

  it('seeds from the mirror of a locked repository, and takes backups without the lock', async (test) => {
    const { endpoint, lockedBucket } = await startS3(test);
    await lockedBucket('locked');
    const locked = await onS3(endpoint, { bucket: 'locked' });
    await locked.create({ parameters: { blobRetention: { governance: { period: '48h' } } } });
    const source = await folder({ file: 'x' });
    await locked.backUp(source);
    const from = locked.with({ envPrefix: 'KOPIUR_SEED_' });
    const seed = async (repository, dropLock) => {
      const order = { op: 'seed', repository: repository.connection, dropLock, maintenanceOwner: 'kopiur@new' };
      const env = { ...repository.env, ...from.env };
      return runMover({ ...order, from: { mode: 'blob', source: from.connection } }, { env });
    };
    const [onFolder, unlocked] = [
      await TestRepository.on({ filesystem: { path: await folder() } }),
      await onS3(endpoint),
    ];
    expectFailure(await seed(unlocked), 'InvalidSpec', 'blobRetention.disabled');
    for (const repository of [onFolder, unlocked]) {
      expect(await seed(repository, true)).toMatchObject({ found: 'seeded' });
      await repository.backUp(source);
    }
  });
});
