// How much history the real program reads from a real API server, with the rights that the chart gives it.
import path from 'node:path';
import { labels } from '@kopiur/shared/names';
import { execa } from 'execa';
import { afterAll, expect, it } from 'vitest';
import { createApi } from '../../controller/src/kube/client.ts';
import { BOOKMARK } from '../../controller/src/pass/bookmark.ts';
import { addApps, addRepositories } from '../bench/history.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { projectRoot } from '../tools/tools.ts';
import { render } from '../webhook/chart.ts';

const api = await startApiServer();
afterAll(api.stop);
const kube = api.kube.in('default');
const { objects } = await render({}, { namespace: 'default' });
for (const each of objects.filter(({ kind }) => /Role|ServiceAccount/.test(kind))) await kube.apply(each);
await addRepositories(kube);
await addApps(kube, { to: 1, snapshots: 2 });

const env = {
  KUBECONFIG: await api.kubeconfigOf('default', 'kopiur-controller'),
  KOPIUR_SETTINGS: JSON.stringify({ namespace: 'default', budgetSeconds: 5, mover: { image: 'unused' } }),
};
const pass = async () =>
  (await execa(process.execPath, [path.join(projectRoot, 'dist/controller.js')], { env })).stderr;
const untilIdle = () => expect.poll(pass, { timeout: 60_000 }).toMatch(/writes=0 faults=0 .*namespacesRead=0/);

it('reads no history until a finished Snapshot is edited or removed', async () => {
  await untilIdle();
  await kube.patch('Snapshot', 'app-0-0', { spec: { onScheduleDelete: 'Delete' } });
  expect(await pass()).toContain('namespacesRead=1');
  expect((await kube.get('Snapshot', 'app-0-0')).status.observedGeneration).toBeGreaterThan(1);

  await untilIdle();
  await kube.patch('Snapshot', 'app-0-0', { metadata: { finalizers: null } });
  await untilIdle();
  await kube.delete('Snapshot', 'app-0-0');
  expect(await pass()).toContain('namespacesRead=1');
  expect((await kube.get('ConfigMap', 'kopiur-metrics')).data.metrics).toMatch(/^kopiur_snapshots_live\S* 1$/m);
});

it('reads all of it once the API server no longer knows what has changed', async () => {
  await untilIdle();
  const { metadata } = await kube.get('Lease', 'kopiur-controller');
  const expired = JSON.stringify({ ...JSON.parse(metadata.annotations[BOOKMARK]), version: '2' });
  await kube.patch('Lease', 'kopiur-controller', { metadata: { annotations: { [BOOKMARK]: expired } } });
  expect(await pass()).toMatch(/too old resource version.*namespacesRead=all/s);
  await untilIdle();
});

it('reads a long history page by page, as it was at the first', async () => {
  await addApps(kube, { from: 1, to: 13, snapshots: 5200, etcdUrl: api.etcdUrl });
  const latecomer = { kind: 'Snapshot', metadata: { name: 'z' }, spec: { policyRef: { name: 'app-1' } } };
  const names = [];
  const before = kube.transport.requests;
  for await (const page of createApi(kube.transport).pages('Snapshot', { labelSelector: `${labels.config}!=app-0` })) {
    if (names.length === 0 && page.length > 0) await kube.create(latecomer);
    names.push(...page.map(({ metadata }) => metadata.name));
  }
  expect([names.length, new Set(names).size, names.includes('z')]).toEqual([5200, 5200, false]);
  // Two pages, and the latecomer.
  expect(kube.transport.requests - before).toBe(3);
});
