// Stands between the console and the API server, to see what is sent and to spoil what comes back.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { LOOPBACK } from '../tools/daemon.ts';

/** It shows the API server's own certificate, because a client sends no token without TLS. */
export async function startTap(api, kubeconfig) {
  const ca = readFileSync(api.caFile);
  const agent = new https.Agent({ ca, keepAlive: true });
  const state = { seen: [], refusal: undefined, swap: undefined };
  const server = https.createServer(
    { cert: ca, key: readFileSync(api.caFile.replace(/crt$/, 'key')) },
    (request, response) => {
      const { method, url, headersDistinct, rawHeaders } = request;
      state.seen.push({ line: `${method} ${url}`, headers: headersDistinct });
      if (url.split('?')[0].endsWith(`/${state.refusal?.resource}`))
        return response.writeHead(state.refusal.status).end(JSON.stringify({ message: 'refused by the test' }));
      const onward = https.request(api.url + url, { method, headers: rawHeaders, agent }, async (answer) => {
        const body = await text(answer);
        response.writeHead(answer.statusCode).end(state.swap ? body.replaceAll(...state.swap) : body);
      });
      return request.pipe(onward.on('error', () => response.destroy()));
    },
  );
  await once(server.listen(0, LOOPBACK), 'listening');
  const address = `https://${LOOPBACK}:${server.address().port}`;
  writeFileSync(`${kubeconfig}-tapped`, readFileSync(kubeconfig, 'utf8').replace(api.url, address));

  async function holding(key, value, action) {
    state[key] = value;
    return action().finally(() => (state[key] = undefined));
  }
  return {
    kubeconfig: `${kubeconfig}-tapped`,
    refusing: (resource, status, action) => holding('refusal', { resource, status }, action),
    rewriting: (from, to, action) => holding('swap', [from, to], action),
    /** The requests that were sent meanwhile. */
    async during(action) {
      state.seen = [];
      await action();
      return state.seen;
    },
    stop() {
      agent.destroy();
      server.close().closeAllConnections();
    },
  };
}
