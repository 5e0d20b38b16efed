import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { withCluster } from './connect.ts';

it('waits longer for a write than the API server waits for a webhook that is starting', async () => {
  const server = createServer((_, response) => response.end('{}'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-connect-'));
  const kubeconfig = path.join(folder, 'kubeconfig');
  const cluster = { server: `http://127.0.0.1:${server.address().port}`, 'insecure-skip-tls-verify': true };
  const config = {
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user: {} }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  };
  await writeFile(kubeconfig, JSON.stringify(config));
  const limits = vi.spyOn(AbortSignal, 'timeout');
  onTestFinished(() => {
    limits.mockRestore();
    server.close();
    return rm(folder, { recursive: true });
  });

  await withCluster({ kubeconfig }, {}, async ({ api }) => {
    await api.create({ kind: 'Snapshot', metadata: { name: 'first', namespace: 'shop' } });
    await api.get({ kind: 'Snapshot', name: 'first', namespace: 'shop' });
  });
  expect(limits.mock.calls.map(([ms]) => ms > 34_000)).toEqual([true, false]);
});
