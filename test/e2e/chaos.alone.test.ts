// Things die while backups run. Whatever says Succeeded afterwards must restore exactly.
import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect } from 'vitest';
import { SYSTEM_NAMESPACE } from '../cluster/layout.ts';
import { condition, scenario } from '../cluster/scenario.ts';

const checksum = (data) => createHash('sha256').update(data).digest('hex');

/** The processes of this cluster, which has a PID namespace of its own, whose command line matches. */
async function processes(pattern) {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const commands = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')));
  return pids
    .map((pid, index) => ({ pid: Number(pid), argv: commands[index].split('\0').slice(0, -1) }))
    .filter(({ argv }) => pattern.test(argv.join(' ')));
}

async function kill(s, what, pattern) {
  const [victim] = await s.until(what, async () => (await processes(pattern)).length > 0 && processes(pattern));
  process.kill(victim.pid, 'SIGKILL');
  return victim;
}

async function restartApiServer(s) {
  const { pid, argv } = await kill(s, 'the API server', /^\S*kube-apiserver /);
  await s.wait('it to be gone', async () => !(await processes(/^\S*kube-apiserver /)).some((each) => each.pid === pid));
  spawn(argv[0], argv.slice(1), { detached: true, stdio: 'ignore', env: { GOGC: '300' } }).unref();
  await s.wait('it to be back', () => s.get('Namespace', SYSTEM_NAMESPACE));
}

scenario(
  'after killed passes and movers, an outage and a restart of the API server, every success restores',
  async (s) => {
    const minio = await s.minio();
    // The throttle makes each upload last some seconds, so that there is a middle to interrupt.
    const moverDefaults = { throttle: { uploadBytesPerSecond: 4 * 2 ** 20 } };
    await s.repository('main', { ...s.repositorySpec({ endpoint: minio.endpoint }), moverDefaults });
    const blobs = {};
    async function start(name, spec = {}) {
      blobs[name] = randomBytes(24 * 2 ** 20);
      await Promise.all([s.claim(name, { blob: blobs[name] }), s.policy(name, { sources: [{ pvc: { name } }] })]);
      await s.object('Snapshot', name, { policyRef: { name }, ...spec });
    }
    const uploading = (name) => new RegExp(`snapshot create .*${name}@`);
    const ended = (name) =>
      s.until(`${name} to end`, async () =>
        ['Succeeded', 'Failed'].includes((await s.get('Snapshot', name)).status?.phase),
      );

    await Promise.all([
      start('killed'),
      start('starved', { mover: { resources: { limits: { memory: '48Mi' } } }, failurePolicy: { backoffLimit: 0 } }),
    ]);
    await kill(s, 'an upload', uploading('killed'));
    await kill(s, 'a pass', /dist\/controller\.js/);
    await Promise.all([ended('killed'), ended('starved')]);

    await start('cut-off');
    await s.until('an upload', async () => (await processes(uploading('cut-off'))).length > 0);
    await minio.stop();
    await restartApiServer(s);
    await minio.start();
    await ended('cut-off');

    const snapshots = Object.fromEntries(
      (await s.list('Snapshot')).map((snapshot) => [snapshot.metadata.name, snapshot]),
    );
    expect(snapshots.killed.status).toMatchObject({ phase: 'Succeeded', job: { attempts: 2 } });
    expect([snapshots.starved.status.phase, condition(snapshots.starved, 'Ready').message]).toEqual([
      'Failed',
      expect.stringMatching(/memory/),
    ]);
    const succeeded = Object.keys(blobs).filter((name) => snapshots[name].status.phase === 'Succeeded');
    await Promise.all(
      succeeded.map((name) =>
        s.restore(`${name}-back`, {
          source: { snapshotRef: { name } },
          target: { pvc: { name: `${name}-back`, capacity: '1Gi' } },
        }),
      ),
    );
    for (const name of succeeded)
      expect(checksum(await readFile(path.join(await s.claimPath(`${name}-back`), 'blob')))).toBe(
        checksum(blobs[name]),
      );
    const manifests = await s.manifests({ endpoint: minio.endpoint });
    expect(manifests.map(({ source }) => source.userName).sort()).toEqual(succeeded.sort());
  },
);
