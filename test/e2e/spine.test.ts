import { randomBytes } from 'node:crypto';
import { chmod, mkdir, symlink } from 'node:fs/promises';
import path from 'node:path';
import { expect } from 'vitest';
import { scenario } from '../cluster/scenario.ts';
import { describeTree } from '../cluster/tree.ts';
import { giveToMover } from '../cluster/volumes.ts';

async function oddTree(s) {
  await s.claim('data', {
    'large.bin': randomBytes(48 << 20),
    empty: '',
    'a folder/with spaces.txt': 'spaces',
    'crème brûlée/日本語.txt': 'accents',
    '--help': 'a leading dash',
    'run.sh': '#!/bin/sh\n',
  });
  const folder = await s.claimPath('data');
  await mkdir(path.join(folder, 'nothing here'));
  await symlink('a folder/with spaces.txt', path.join(folder, 'link'));
  await chmod(path.join(folder, 'run.sh'), 0o750);
  await giveToMover(folder);
  return describeTree(folder);
}

scenario('an odd tree comes back identical, and plain kopia lists it', async (s) => {
  const [original] = await Promise.all([oddTree(s), s.repository(), s.policy()]);
  expect(Object.keys(original)).toHaveLength(10);

  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  const mountsData = (pod) => pod.spec.volumes.some((volume) => volume.persistentVolumeClaim?.claimName === 'data');
  const mover = await s.until('the mover pod', async () => (await s.list('Pod')).find(mountsData));
  // Admission has run on this pod, so a token would show as a projected volume.
  expect(mover.spec.automountServiceAccountToken).toBe(false);
  expect(JSON.stringify(mover.spec.volumes)).not.toContain('serviceAccountToken');
  const { status } = await s.untilPhase('Snapshot', 'first', 'Succeeded');

  expect(await s.manifests()).toMatchObject([
    { id: status.snapshot.kopiaSnapshotID, source: { userName: 'app', host: s.namespace, path: '/pvc/data' } },
  ]);

  const source = { snapshotRef: { name: 'first' } };
  await s.claim('existing');
  await Promise.all([
    s.restore('into-new', { source, target: { pvc: { name: 'new', capacity: '1Gi' } } }),
    s.restore('into-existing', { source, target: { pvcRef: { name: 'existing' } } }),
  ]);
  expect(await describeTree(await s.claimPath('new'))).toEqual(original);
  expect(await describeTree(await s.claimPath('existing'))).toEqual(original);
});
