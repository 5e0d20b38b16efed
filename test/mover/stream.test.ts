// The real relay, bridge, mover and kopia, around a stand-in for the API server's exec.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { waitFor } from '../tools/daemon.ts';
import { startExecServer } from './exec-server.ts';
import { backupOrder, expectFailure, folder, runMover, startMover, TestRepository, useMover } from './kit.ts';

useMover();

const identity = { username: 'db', hostname: 'shop', sourcePath: '/stream/dump.sql' };
const DUMP = randomBytes(3 << 20);
const HELD = 'cat dump; touch midway; sleep 600';
const backup = (order) => backupOrder('/stream', { identity, stream: { fileName: 'dump.sql' }, ...order });
const restore = (snapshot, fileName = 'dump.sql') => ({
  op: 'restore',
  snapshot,
  targetPath: '/restore',
  stream: { fileName },
});

async function start(test, repository, order, script, timeoutSeconds = 300) {
  const [scratch, cwd] = [await folder(), await folder({ dump: DUMP })];
  const { env, sockets } = await startExecServer(test, { scratch, cwd });
  const mover = await repository.with({ options: { env: { TMPDIR: scratch } } }).start(order);
  const [from, to] = ['mover', 'db'].map((pod) => ({ pod, container: 'main' }));
  const command = ['bash', '--norc', '-c', script];
  const relayOrder = {
    op: 'relay',
    direction: order.op,
    namespace: 'shop',
    mover: from,
    workload: to,
    command,
    timeoutSeconds,
  };
  const relay = await startMover(relayOrder, { env });
  // One that is killed leaves no result.
  for (const { child, done } of [mover, relay]) {
    done.catch(() => undefined);
    test.onTestFinished(() => void child.kill('SIGKILL'));
  }
  const at = (name) => path.join(cwd, name);
  return { mover, relay, sockets, at, midway: () => waitFor('the command', () => existsSync(at('midway'))) };
}

const run = async (...args) => (await start(...args)).mover.done;

describe('the backup of a stream', () => {
  it('is one file, whatever the rules say and however much goes to stderr, and a repeat takes no second dump', async (test) => {
    const repository = await TestRepository.created();
    await repository.kopia('policy', 'set', '--global', '--add-ignore=*.sql');
    const kopiaArgs = {
      policySet: ['--add-dot-ignore', 'dump.sql', '--compression-min-size=7'],
      snapshotCreate: ['--send-snapshot-report', '--log-entry-detail', '5', '--log-level=info'],
    };
    const order = backup({ settings: { files: { ignoreRules: ['*'] }, kopiaArgs }, pin: true });
    const { mover, relay } = await start(test, repository, order, 'head -c 1000000 /dev/zero >&2; cat dump');
    const { snapshot, failure } = await mover.done;
    expect(failure).toBeUndefined();
    expect(snapshot).toMatchObject({ files: 1, sizeBytes: DUMP.length, pins: ['kopiur-retain'] });
    expect((await relay.done).bytes).toBe(DUMP.length);
    expect((await repository.succeed(order)).snapshot).toEqual(snapshot);
    expect(await repository.kopia('policy', 'export')).toContain('"minSize":7');

    const targetPath = await folder();
    await chmod(targetPath, 0o750);
    expect((await repository.restore(snapshot, { targetPath })).warnings).toEqual([]);
    const modeOf = async (name) => (await stat(path.join(targetPath, name))).mode & 0o777;
    expect([await modeOf('.'), await modeOf('dump.sql')]).toEqual([0o750, 0o640]);
    expect(DUMP.equals(await readFile(path.join(targetPath, 'dump.sql')))).toBe(true);
  });

  it.for([
    [
      'exits with an error after its output has ended',
      'cat dump; exec >&-; echo no space >&2; exit 3',
      /code 3: no space/,
    ],
    ['fails at the head of a pipe, with pipefail', 'set -o pipefail; { cat dump; false; } | gzip -1', /code 1/],
    ['writes nothing', 'true', /wrote nothing/],
    ['runs out of time', HELD, /timeout of 1 s/, 1],
  ])('leaves nothing if its command %s', async ([, script, message, timeout], test) => {
    const repository = await TestRepository.created();
    const result = await run(test, repository, backup(), script, timeout);
    expect(result).toMatchObject({
      exitCode: 78,
      failure: { kopiaErrorClass: 'StreamFailed', message: expect.stringMatching(message) },
    });
    expect(await repository.manifests()).toEqual([]);
  });

  it.for([
    ['the relay is killed', ({ relay }) => relay.child.kill('SIGKILL')],
    ["the command's connection closes", ({ sockets }) => sockets.db.close()],
    ['the mover is told to stop', ({ mover }) => mover.child.kill('SIGTERM')],
  ])('leaves nothing, and may be tried again, if %s', async ([, act], test) => {
    const repository = await TestRepository.created();
    const stream = await start(test, repository, backup(), HELD);
    await stream.midway();
    act(stream);
    expect(await stream.mover.done).toMatchObject({ exitCode: 1, failure: { kopiaErrorClass: 'Interrupted' } });
    expect(await repository.manifests()).toEqual([]);
  });

  it('takes no unconfirmed manifest for a backup, as kopia saves one if its feeder is killed, and a retry erases it', async (test) => {
    const repository = await TestRepository.created();
    const order = backup();
    const flags = [
      '--pin=kopiur-unconfirmed',
      `--tags=kopiur-uid:${order.snapshotUid}`,
      '--override-source=db@shop:/stream/dump.sql',
    ];
    const { id } = JSON.parse(
      await repository.kopia('snapshot', 'create', '--json', ...flags, await folder({ 'dump.sql': 'half' })),
    );
    expectFailure(await repository.run(restore({ id, identity })), 'NotFound', 'failed or was cancelled');

    const { snapshot } = await run(test, repository, order, 'cat dump dump');
    expect((await repository.manifests()).map((each) => each.id)).toEqual([snapshot.id]);
    expect(snapshot.sizeBytes).toBe(2 * DUMP.length);
  });

  it('fails at the upload limit, where kopia exits 0', async (test) => {
    const repository = await TestRepository.created();
    const result = await run(
      test,
      repository,
      backup({ settings: { upload: { limitMb: 1 } } }),
      'head -c 100000000 /dev/urandom',
    );
    expectFailure(result, 'InvalidSpec', 'upload.limitMb');
    expect(await repository.manifests()).toEqual([]);
  });

  it.each(['../x', ''])('never gives kopia the name "%s"', async (fileName) => {
    expectFailure(
      await (await TestRepository.created()).run(backup({ stream: { fileName } })),
      'InvalidSpec',
      'fileName',
    );
  });
});

describe('the restore into a command', () => {
  let made = null;
  function backedUp(test) {
    made ??= TestRepository.created().then(async (repository) => ({
      repository,
      ...(await run(test, repository, backup(), 'cat dump')),
    }));
    return made;
  }

  it('gives it the whole file, however long it reads nothing, and keeps its stdout out of the log', async (test) => {
    const { repository, snapshot } = await backedUp(test);
    // Longer than kopia may otherwise show no life.
    const impatient = repository.with({ noProgressSeconds: 5 });
    const { mover, relay, at } = await start(test, impatient, restore(snapshot), 'echo first row; sleep 7; cat > back');
    expect(await mover.done).toMatchObject({ ok: true, filesRestored: 1, bytesRestored: DUMP.length });
    expect(DUMP.equals(await readFile(at('back')))).toBe(true);
    expect((await relay.done).log).not.toContain('first row');
  });

  it.for([
    ['exits 0 before it has all its input', 'head -c 10', 'before it had read all'],
    ['fails after it has read everything', 'cat; echo bad row >&2; exit 4', 'code 4: bad row'],
  ])('fails for good if the command %s', async ([, script, message], test) => {
    const { repository, snapshot } = await backedUp(test);
    const result = await run(test, repository, restore(snapshot), script);
    expectFailure(result, 'StreamFailed', message);
    expect(result).toMatchObject({ exitCode: 78, failure: { message: expect.stringContaining('may be partial') } });
  });

  it("does not believe the API server's Success, which it also says when it has lost the kubelet", async (test) => {
    const { repository, snapshot } = await backedUp(test);
    const { mover, sockets, midway } = await start(test, repository, restore(snapshot), 'cat; touch midway; sleep 600');
    await midway();
    sockets.db.send(Buffer.from('\x03{"status":"Success"}'));
    sockets.db.close();
    expect(await mover.done).toMatchObject({
      exitCode: 78,
      failure: { message: expect.stringContaining('may be partial') },
    });
  });

  it('works from a copy in another repository, which is verified and left for a drill as one file', async (test) => {
    const { repository, snapshot } = await backedUp(test);
    const copy = await (
      await TestRepository.on({ filesystem: { path: await folder() } }, {}, { envPrefix: 'COPY_' })
    ).create();
    const order = { op: 'migrate', source: repository.connection, destination: copy.connection, options: {} };
    expect((await runMover(order, { env: { ...repository.env, ...copy.env } })).failure).toBeUndefined();
    const scratchPath = await folder();
    const check = { tier: 'deep', scratchPath, keep: [identity.sourcePath] };
    const sources = [{ path: identity.sourcePath, required: true }];
    const { verified } = await copy.succeed({ op: 'verify', ...identity, sources, check });
    expect((await stat(path.join(scratchPath, 'source-0/dump.sql'))).mode & 0o777).toBe(0o640);
    expect((await run(test, copy, restore({ ...snapshot, id: verified[0].id }), 'cmp - dump')).ok).toBe(true);
  });

  it('names the files that are there, and waits for no command, if its own is missing', async (test) => {
    const { repository, snapshot } = await backedUp(test);
    expectFailure(await repository.run(restore(snapshot, 'other.sql')), 'NotFound', 'Its files there: "dump.sql"');
  });
});
