import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, describe, expect, it } from 'vitest';
import { listAll } from './api.ts';
import { createApi } from './client.ts';
import { openTransport } from './transport.ts';

const toClose = [];
afterEach(() => {
  for (const each of toClose.splice(0)) each.close();
});

/** A server that gives these answers in turn, and then 200. An answer is `[status, Retry-After, body]`, or 'reset'. */
async function serve(answers, options) {
  const seen = [];
  const server = createServer((request, response) => {
    const answer = answers[seen.length] ?? [200];
    seen.push({ url: request.url, at: performance.now() });
    if (answer === 'reset') return request.socket.destroy();
    response.writeHead(answer[0], answer[1] === undefined ? {} : { 'retry-after': answer[1] }).end(answer[2] ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const credential = {};
  const config = {
    getCurrentCluster: () => ({ server: `http://127.0.0.1:${server.address().port}` }),
    credential: async () => credential,
    applyToHTTPSOptions: async () => {},
  };
  const transport = await openTransport(config, 'test', options);
  toClose.push(transport, server);
  return { transport, seen };
}

describe('Retry-After', () => {
  it.each([
    [429, 'POST'],
    [503, 'GET'],
  ])('is waited for after a %d to a %s', async (code, method) => {
    const { transport, seen } = await serve([[code, '2']]);
    await transport.json({ method, path: '/' });
    expect(seen[1].at - seen[0].at).toBeGreaterThan(1950);
  });

  it.each([
    ['would take a write past the Lease', [429, '20'], 'PATCH'],
    ['lies beyond what is left of the pass', [429, '2'], 'GET', { patienceMs: () => 1500 }],
    ['follows a write that may have been carried out', [504, '1'], 'POST'],
    ['is missing from a server error', [500], 'GET'],
  ])('sends nothing again if it %s', async (_, answer, method, options) => {
    const { transport, seen } = await serve([answer], options);
    await expect(transport.json({ method, path: '/' })).rejects.toMatchObject({ code: answer[0], transient: true });
    expect(seen).toHaveLength(1);
  });

  it('counts all tries against one time limit', async () => {
    const { transport, seen } = await serve(Array(9).fill([429, '1']));
    await expect(transport.json({ path: '/', timeoutMs: 1900 })).rejects.toMatchObject({ code: 429 });
    expect(seen.length).toBeLessThan(3);
  });
});

it("waits for a mesh's proxy to start, but only until the first answer", async () => {
  const { transport } = await serve(['reset', [200], 'reset'], { awaitsNetwork: true });
  await transport.json({ path: '/' });
  await expect(transport.json({ path: '/' })).rejects.toMatchObject({ code: 0 });
});

it('takes no list for whole whose later page has expired', async () => {
  const { transport, seen } = await serve([[200, undefined, '{"items":[{}],"metadata":{"continue":"next"}}'], [410]]);
  await expect(listAll(createApi(transport), 'Pod')).rejects.toMatchObject({ code: 410, transient: true });
  expect(seen[1].url).toContain('continue=next');
});

it('asks for a log by its container', async () => {
  const { transport, seen } = await serve([]);
  await createApi(transport).logs('shop', 'first', { container: 'mover', tailLines: 5 });
  expect(seen[0].url).toBe('/api/v1/namespaces/shop/pods/first/log?container=mover&tailLines=5');
});
