// No real CSI driver runs here, so the stand-in is held to the specification, and our requests to the stand-in.
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { GROUP } from '@kopiur/shared/resources';
import { execa } from 'execa';
import { expect } from 'vitest';
import { clusterPath } from '../cluster/layout.ts';
import { scenario } from '../cluster/scenario.ts';
import { tool } from '../tools/tools.ts';
import { runOnNode } from './programs.ts';

scenario("CSI: the stand-in driver passes Kubernetes' sanity suite", async (s) => {
  const folder = clusterPath(s.namespace);
  const [volumes, socket] = [path.join(folder, 'volumes'), `/run/${s.namespace}.sock`];
  await mkdir(volumes, { recursive: true });
  const driver = await runOnNode(s, await tool('csi-folders'), [volumes, socket]);
  await driver.ready(() => existsSync(socket));
  const { stdout } = await execa(await tool('csi-sanity'), [
    `--csi.endpoint=${socket}`,
    `--csi.mountdir=${folder}/mount`,
    `--csi.stagingdir=${folder}/staging`,
    '--ginkgo.no-color',
  ]);
  expect(stdout).toMatch(/SUCCESS! -- \d\d Passed \| 0 Failed/);
});

scenario('CSI: the driver refuses nothing that backups and restores ask, and keeps nothing of them', async (s) => {
  const inStorage = () => readdir(clusterPath('volumes'));
  const refusals = () => readFile(clusterPath('csi-folders.log'), 'utf8');
  const [before, refusedBefore] = [await inStorage(), await refusals()];
  const sources = [{ pvcSelector: { labelSelector: { matchLabels: { app: 'db' } } } }];
  await Promise.all([
    s.repository(),
    ...['data', 'tables', 'wal'].map((name) => s.claim(name, { name })),
    s.policy('app', { copyMethod: 'Snapshot' }),
    s.policy('cloned', { copyMethod: 'Clone' }),
    s.policy('grouped', { copyMethod: 'Snapshot', sources }),
  ]);
  await s.kubectl(['label', 'pvc', 'tables', 'wal', 'app=db']);
  const group = await Promise.all([
    s.object('SnapshotSchedule', 'yearly', {
      policyRef: { name: 'grouped' },
      schedule: { cron: '0 0 29 2 *', runOnCreate: true },
    }),
    s.backup('snapshot'),
    s.backup('clone', { policyRef: { name: 'cloned' } }),
  ]).then(() =>
    s.until('the group to be backed up', async () => {
      const members = (await s.list('Snapshot')).filter(({ status }) => status?.staged?.volumeGroupSnapshotName);
      return members.filter(({ status }) => status.phase === 'Succeeded').length === 2 && members;
    }),
  );

  const member = group.find(({ spec }) => spec.source.target.pvc.name === 'wal').metadata.name;
  await s.claim('filled', undefined, { dataSourceRef: { apiGroup: GROUP, kind: 'Restore', name: 'fill' } });
  await Promise.all([
    s.restore('fill', { source: { snapshotRef: { name: member } }, target: { populator: {} } }),
    s.restore('back', {
      source: { snapshotRef: { name: 'clone' } },
      target: { pvc: { name: 'copy', capacity: '1Gi' } },
    }),
  ]);
  expect([await s.files('filled'), await s.files('copy')]).toEqual([{ name: 'wal' }, { name: 'data' }]);

  const claims = ['data', 'tables', 'wal', 'filled', 'copy'];
  const wanted = await Promise.all(claims.map(async (name) => path.basename(await s.claimPath(name))));
  await s.until('the storage to hold only the claims', async () => {
    expect((await inStorage()).filter((name) => !before.includes(name)).sort()).toEqual(wanted.sort());
    return true;
  });
  expect(await refusals()).toBe(refusedBefore);
});
