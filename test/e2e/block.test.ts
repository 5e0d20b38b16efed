import { createHash, randomBytes } from 'node:crypto';
import { open, readFile } from 'node:fs/promises';
import path from 'node:path';
import { GROUP } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { BUSYBOX } from '../cluster/images.ts';
import { condition, extendedScenario } from '../cluster/scenario.ts';

const MIB = 2 ** 20;
const block = (storage = '32Mi') => ({ volumeMode: 'Block', resources: { requests: { storage } } });
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const imageOf = async (s, claim) => path.join(await s.claimPath(claim), 'disk.img');
const checksumOf = async (s, claim) => sha256(await readFile(await imageOf(s, claim)));

/** Only while no pod has the device, which would not see it. */
async function scribble(s, claim, ...positions) {
  const image = await open(await imageOf(s, claim), 'r+');
  for (const position of positions) await image.write(randomBytes(MIB), 0, MIB, position);
  await image.close();
  return checksumOf(s, claim);
}

/** What a pod reads from each of these claims. */
async function checksumsInPod(s, claims) {
  const volumeDevices = claims.map((name) => ({ name, devicePath: `/dev/${name}` }));
  const command = ['busybox', 'sha256sum', ...volumeDevices.map(({ devicePath }) => devicePath)];
  await s.pod('reader', {
    restartPolicy: 'Never',
    containers: [{ name: 'app', image: BUSYBOX, command, volumeDevices }],
    volumes: claims.map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
  });
  await s.wait('the reader to end', async () => (await s.get('Pod', 'reader')).status.phase === 'Succeeded');
  return (await s.logs('reader')).match(/^\w{64}/gm);
}

extendedScenario('a block volume comes back with the same checksum, by each copy method and target', async (s) => {
  const methods = ['Direct', 'Snapshot', 'Clone'];
  await Promise.all([s.repository(), s.claim('data', undefined, block()), s.claim('blank', undefined, block())]);
  const checksum = await scribble(s, 'data', 0, 5 * MIB + 17, 31 * MIB);
  await Promise.all(
    methods.map(async (copyMethod) => {
      const name = copyMethod.toLowerCase();
      await s.policy(name, { copyMethod });
      const { status } = await s.backup(name, { policyRef: { name } });
      expect(status).toMatchObject({ stats: { sizeBytes: 32 * MIB }, recorded: { volumeMode: 'Block' } });
    }),
  );

  const dataSourceRef = { apiGroup: GROUP, kind: 'Restore', name: 'fill' };
  await s.claim('filled', undefined, { ...block(), dataSourceRef });
  await Promise.all([
    s.restore('new', {
      source: { snapshotRef: { name: 'direct' } },
      target: { pvc: { name: 'new', capacity: '32Mi' } },
    }),
    s.restore('blank', { source: { snapshotRef: { name: 'clone' } }, target: { pvcRef: { name: 'blank' } } }),
    s.restore('fill', { source: { fromPolicy: { name: 'snapshot' } }, target: { populator: {} } }),
  ]);
  expect(await checksumsInPod(s, ['data', 'new', 'blank', 'filled'])).toEqual(Array(4).fill(checksum));
});

extendedScenario('a block volume is written over only when asked, and never if it is too small', async (s) => {
  await Promise.all([s.repository(), s.policy(), s.claim('data', undefined, block())]);
  await s.claim('small', undefined, block('16Mi'));
  const [good, small] = [await scribble(s, 'data', 0), await scribble(s, 'small', 0)];
  await s.backup('good');
  const bad = await scribble(s, 'data', 20 * MIB);

  const source = { snapshotRef: { name: 'good' } };
  const into = (name) => ({ source, target: { pvcRef: { name } } });
  await s.object('Restore', 'unasked', into('data'));
  await s.object('Restore', 'small', { ...into('small'), options: { enableFileDeletion: true } });
  const failed = await s.untilPhase('Restore', 'small', 'Failed');
  expect(condition(failed, 'Ready').message).toContain('at least 32Mi');
  await s.untilCondition('Restore', 'unasked', 'Ready', { status: 'False', reason: 'TargetExists' });
  expect([await checksumOf(s, 'data'), await checksumOf(s, 'small')]).toEqual([bad, small]);
  await s.delete('Restore', 'unasked');
  await s.untilGone('Restore', 'unasked');

  await s.restore('back', { ...into('data'), rollback: {} });
  expect(await checksumOf(s, 'data')).toBe(good);
});
