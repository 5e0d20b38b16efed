// Runs real passes against a real API server, and gives what each used.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { pipeline } from 'node:stream';
import { BOOKMARK } from '../../controller/src/pass/bookmark.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { addApps, addRepositories } from './history.ts';
import { mediansBy } from './timing.ts';

export const BUDGET_SECONDS = 50;

/** It goes through a relay, which counts the bytes that it is sent. */
export async function pass(image, api, budgetSeconds = BUDGET_SECONDS) {
  const settings = { namespace: 'default', budgetSeconds, mover: { image: 'unused' }, logging: { format: 'json' } };
  const upstreams = [];
  const relay = net.createServer({ noDelay: true }, (client) => {
    upstreams.push(net.connect({ host: '127.0.0.1', port: new URL(api.url).port, noDelay: true }));
    pipeline(client, upstreams.at(-1), client, () => {});
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const usage = await image
    .usageOf('controller', {
      api: { ...api, url: `https://127.0.0.1:${relay.address().port}` },
      env: { KOPIUR_SETTINGS: JSON.stringify(settings) },
    })
    .finally(() => relay.close());
  const summary = JSON.parse(usage.log.split('\n').find((line) => line.includes('"pass finished"')));
  assert.equal(summary.faults, 0, usage.log.slice(-2000));
  return { ...usage, ...summary, kB: upstreams.reduce((sum, { bytesRead }) => sum + bytesRead, 0) / 1000 };
}

/** Gives `work` a cluster of this size at rest: a way to run an idle pass, and one to run a full read. */
export async function withHistory(image, policies, snapshots, work) {
  const api = await startApiServer();
  try {
    const kube = api.kube.in('default');
    await addRepositories(kube);
    await addApps(kube, { to: policies, snapshots, etcdUrl: api.etcdUrl });
    while ((await pass(image, api)).writes > 0);
    await pass(image, api);
    async function reading(namespacesRead) {
      const run = await pass(image, api);
      assert.deepEqual([run.namespacesRead, run.writes], [namespacesRead, 0], run.log.slice(-2000));
      return run;
    }
    const dropBookmark = () =>
      kube.patch('Lease', 'kopiur-controller', { metadata: { annotations: { [BOOKMARK]: null } } });
    return await work({ idle: () => reading(0), full: () => dropBookmark().then(() => reading('all')) });
  } finally {
    await api.stop();
  }
}

export const byCpu = (rounds, ...measurements) => mediansBy(({ cpuMs }) => cpuMs, rounds, ...measurements);
export const againstNode = (run, bare) => ({
  unit: 'ms',
  value: run.cpuMs,
  baseline: { name: 'node -e 0', value: bare.cpuMs },
});
