import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { policy } from '../../webhook/src/testing/reviews.ts';

/** One POST. Lighter than `fetch`, so that the client is not what gets measured. */
export function send(url, body, agent) {
  const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  return new Promise((resolve, reject) => {
    (url.startsWith('https:') ? https : http)
      .request(url, { method: 'POST', headers, agent }, (response) =>
        text(response).then((answer) => resolve({ status: response.statusCode, answer }), reject),
      )
      .on('error', reject)
      .end(body);
  });
}

/** Sends `count` requests over `connections` connections, checks each answer, and returns the seconds taken. */
export async function load(url, bodies, { count, connections, check, tls }) {
  const agent = new (tls ? https : http).Agent({ keepAlive: true, ...tls });
  const started = performance.now();
  let sent = 0;
  const client = async () => {
    while (sent < count) {
      const index = sent++ % bodies.length;
      const { status, answer } = await send(url, bodies[index], agent);
      if (status !== 200 || !check(answer, index)) throw new Error(`Unexpected answer: ${status} ${answer}`);
    }
  };
  await Promise.all(Array.from({ length: connections }, client)).finally(() => agent.destroy());
  return (performance.now() - started) / 1000;
}

export function typicalPolicy(name) {
  return policy(name, {
    compression: { compressor: 'zstd' },
    retention: { keepLatest: 3, keepDaily: 7, keepWeekly: 4 },
    mover: { securityContext: { runAsUser: 1000, runAsGroup: 1000 } },
  });
}

/** Stores the policies `app-<from>` up to, but without, `app-<to>`. */
export async function storePolicies(kube, from, to) {
  let next = from;
  const writer = async () => {
    while (next < to) await kube.create(typicalPolicy(`app-${next++}`));
  };
  await Promise.all(Array.from({ length: 8 }, writer));
}
