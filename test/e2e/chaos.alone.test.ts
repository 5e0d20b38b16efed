// Things die while backups run. Whatever says Succeeded afterwards must restore exactly.
import { createHash, randomBytes, randomInt } from 'node:crypto';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect } from 'vitest';
import { processes } from '../cluster/processes.ts';
import { condition, extendedScenario, SYSTEM_NAMESPACE } from '../cluster/scenario.ts';
import { startTap } from './upload-tap.ts';

const MIB = 2 ** 20;
const checksum = (data) => createHash('sha256').update(data).digest('hex');
const anyOf = (choices) => choices[randomInt(choices.length)];

function kill(s, pattern) {
  return s.until(`a process like ${pattern}`, async () => {
    const pids = await processes(pattern);
    return pids.length > 0 && process.kill(anyOf(pids), 'SIGKILL');
  });
}

extendedScenario(
  'after kills, a full cache, an outage and a restart of the API server, every success restores',
  async (s) => {
    const minio = await s.minio();
    const tap = await startTap(s, minio.endpoint);
    await s.repository('main', s.repositorySpec({ endpoint: tap.endpoint }));
    const sums = {};
    async function start(name, { megabytes = 32, ...spec } = {}) {
      const blob = randomBytes(megabytes * MIB);
      sums[name] = checksum(blob);
      const cache = { mode: 'Persistent', capacity: '64Mi', storageClassName: 'sized' };
      // A policy that may adopt asks for a scan, and the kill could hit that mover instead.
      const policy = { sources: [{ pvc: { name } }], mover: { cache }, adoption: 'Ignore' };
      await Promise.all([s.claim(name, { blob }), s.policy(name, policy)]);
      await s.object('Snapshot', name, { policyRef: { name }, ...spec });
    }
    function inMidUpload(name, mishap) {
      const bytes = randomInt(2 * MIB, 30 * MIB);
      console.log(`${name}: interrupted after ${bytes} bytes`);
      return tap.interrupt({ bytes, start: () => start(name), mishap });
    }
    const ended = (name) =>
      s.until(`${name} to end`, async () => {
        const snapshot = await s.get('Snapshot', name);
        return ['Succeeded', 'Failed'].includes(snapshot.status?.phase) && snapshot;
      });
    const uploaded = (name) => s.wait(`the Job ${name}`, async () => (await s.get('Job', name)).status.conditions);

    await inMidUpload('killed', async () => {
      // A mover clears whatever lies in the claim's root.
      const cache = await s.claimPath('kopiur-cache-killed');
      const ballast = path.join(cache, (await readdir(cache))[0], 'ballast');
      await expect(writeFile(ballast, Buffer.alloc(65 * MIB))).rejects.toThrow(/ENOSPC/);
      await kill(s, anyOf([/^node \S*mover\.js/, /^kopia .*snapshot create/]));
      const limits = { memory: '40Mi' };
      await start('starved', { megabytes: 1, mover: { resources: { limits } }, failurePolicy: { backoffLimit: 0 } });
    });
    await s.until('a pass to start a Job', () => s.get('Job', 'starved'));
    await kill(s, /^node .*controller\.js/);
    await Promise.all([uploaded('killed'), uploaded('starved')]);

    await inMidUpload('cut-off', async () => {
      await minio.stop();
      await kill(s, /^\S*kube-apiserver /);
    });
    await s.wait('the API server to be back', () => s.get('Namespace', SYSTEM_NAMESPACE));
    await minio.start();

    const [killed, starved, cutOff] = await Promise.all(['killed', 'starved', 'cut-off'].map(ended));
    expect(killed.status).toMatchObject({ phase: 'Succeeded', job: { attempts: 2 } });
    expect(cutOff.status.phase).toBe('Succeeded');
    expect([starved.status.phase, condition(starved, 'Ready').message]).toEqual([
      'Failed',
      expect.stringMatching(/resources\.limits\.memory/),
    ]);

    const succeeded = ['cut-off', 'killed'];
    const manifests = await s.manifests({ endpoint: minio.endpoint });
    expect(manifests.map(({ source }) => source.userName).sort()).toEqual(succeeded);
    await Promise.all(
      succeeded.map(async (name) => {
        const target = { pvc: { name: `${name}-back`, capacity: '1Gi' } };
        await s.restore(`${name}-back`, { source: { snapshotRef: { name } }, target });
        expect(checksum(await readFile(path.join(await s.claimPath(`${name}-back`), 'blob')))).toBe(sums[name]);
      }),
    );
  },
);
