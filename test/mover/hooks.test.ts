// The exec hook meets a real API server and kubelet in the end-to-end tests.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { expectFailure, runMover, useMover } from './kit.ts';

useMover();

async function listen({ onTestFinished }, answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers, body: await text(request) });
    answer(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, requests };
}

describe.concurrent('an HTTP hook', () => {
  const hook = (url, more) => runMover({ op: 'httpHook', url, timeoutSeconds: 60, ...more });

  it('sends what it was given and nothing more', async (test) => {
    const { host, requests } = await listen(test, (_, response) => response.writeHead(204).end());
    const headers = [{ name: 'X-Mode', value: 'freeze' }];
    expect((await hook(`http://me:p%40ss@${host}/go?a=1`, { headers, body: '$(HOME) é' })).ok).toBe(true);
    expect(requests).toMatchObject([{ method: 'POST', url: '/go?a=1', body: '$(HOME) é' }]);
    expect(requests[0].headers).toMatchObject({ authorization: `Basic ${btoa('me:p@ss')}`, 'x-mode': 'freeze' });
    expect(requests[0].headers).not.toHaveProperty('content-type');
  });

  it('fails on anything but 2xx, without giving its credentials away', async (test) => {
    const { host, requests } = await listen(test, (request, response) =>
      response.writeHead(302, { location: '/' }).end(`moved ${request.url} ${JSON.stringify(request.headers)}`),
    );
    const headers = [{ name: 'X-Token', value: 'Bearer header-token' }];
    const result = await hook(`http://me:url-password@${host}/hooks/path-token`, { method: 'get', headers });
    expectFailure(result, 'HookFailed', 'answered 302: moved');
    expect(result.log + result.message).not.toMatch(/header-token|url-password|path-token/);
    expect(result.log).not.toContain(btoa('me:url-password'));
    expect(requests).toHaveLength(1);
  });

  it('gives up at its timeout', async (test) => {
    const { host } = await listen(test, () => undefined);
    expectFailure(await hook(`http://${host}/`, { timeoutSeconds: 1 }), 'HookFailed', 'timeout of 1 s');
  });
});
