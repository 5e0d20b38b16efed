import http from 'node:http';
import { text } from 'node:stream/consumers';

/** One POST. Lighter than `fetch`, so that the client is not what gets measured. */
export function send(url, body, agent) {
  const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  return new Promise((resolve, reject) => {
    http
      .request(url, { method: 'POST', headers, agent }, (response) =>
        text(response).then((answer) => resolve({ status: response.statusCode, answer }), reject),
      )
      .on('error', reject)
      .end(body);
  });
}

/** Sends `count` requests over `connections` connections, checks each answer, and returns the seconds taken. */
export async function load(url, bodies, { count, connections, check }) {
  const agent = new http.Agent({ keepAlive: true });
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
