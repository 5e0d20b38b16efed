// An HTTP server that keeps what it is sent.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** `answer` ends each response, and may be replaced at any time. */
export async function startReceiver(answer = (_request, response) => response.end('OK'), address = '127.0.0.1') {
  const receiver = { answer, requests: [], close: () => server.close().closeAllConnections() };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, body: await text(request) };
    receiver.answer(request, response);
    receiver.requests.push({ ...seen, status: response.statusCode });
  }).listen(0, address);
  await once(server, 'listening');
  return Object.assign(receiver, { host: `${address}:${server.address().port}` });
}
