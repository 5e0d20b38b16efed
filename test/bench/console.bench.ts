// The console's first page beside `kopiur status -A`, with 100 policies and 10,000 Snapshots on a real API server.
import assert from 'node:assert/strict';
import { loadavg } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { startBrowser } from '../console/browser.ts';
import { ask, startLocal } from '../console/hosts.ts';
import { progress, projectRoot } from '../tools/tools.ts';
import { addApps, addRepositories } from './history.ts';
import { medians, timed } from './timing.ts';

export const needs = 'api';

const APPS = 100;

export async function measure({ api }) {
  const kube = api.kube.in('default');
  await addRepositories(kube);
  await addApps(kube, { to: APPS, snapshots: 10_000, etcdUrl: api.etcdUrl });
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  for (let app = 0; app < APPS; app++)
    await kube.create({ kind: 'PersistentVolumeClaim', metadata: { name: `app-${app}` }, spec: claim });

  progress('the objects are there');
  const [running, browser] = await Promise.all([startLocal(api.kubeconfig), startBrowser()]);
  const page = await browser.open(`${running.url}schedules`);
  const status = () =>
    execa(process.execPath, [path.join(projectRoot, 'dist/cli.js'), 'status', '-A', '--kubeconfig', api.kubeconfig]);
  const fetchPage = async ({ url }) => assert.equal((await ask(url)).text.match(/class="strip"/g).length, APPS);
  async function fromNothing() {
    const fresh = await startLocal(api.kubeconfig);
    await fetchPage(fresh).finally(fresh.stop);
  }
  const drawn = () => page.goto(running.url).then(() => page.evaluate('new Promise(requestAnimationFrame)'));
  const ways = [status, () => fetchPage(running), drawn, fromNothing];
  const [baseline, ...figures] = await medians(5, ...ways.map((way) => () => timed(way)));
  progress(`the load was ${loadavg()[0].toFixed(1)} while it measured`);
  await Promise.all([running.stop(), browser.close()]);
  return ['served', 'drawn in Chromium', 'served, with the start of the console'].map((how, index) => ({
    name: `console: the first page at 10,000 Snapshots, ${how}`,
    unit: 'ms',
    value: figures[index],
    baseline: { name: 'kopiur status -A', value: baseline },
    ratioAtMost: 1.5,
  }));
}
