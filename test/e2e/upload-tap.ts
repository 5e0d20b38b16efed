// A TCP relay in front of a server, which lets a scenario act in the middle of an upload.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { NODE_ADDRESS } from '../cluster/layout.ts';

export async function startTap(s, upstream) {
  const [host, port] = upstream.split(':');
  let trap = null;
  async function transform(chunk, _, next) {
    if (trap) trap.bytesLeft -= chunk.length;
    if (trap?.bytesLeft <= 0) await trap.released;
    next(null, chunk);
  }
  const server = createServer((client) => {
    // Either end may be cut, which is what the relay is for.
    pipeline(client, new Transform({ transform }), connect(port, host), client).catch(() => client.destroy());
  });
  await once(server.listen(0, NODE_ADDRESS), 'listening');
  s.cleanup(() => void server.close());

  return {
    endpoint: `${NODE_ADDRESS}:${server.address().port}`,
    /** Calls `start`, holds all uploads once `bytes` more have passed, and lets them go on after `mishap`. */
    async interrupt({ bytes, start, mishap }) {
      let release = null;
      trap = { bytesLeft: bytes, released: new Promise((resolve) => (release = resolve)) };
      try {
        await start();
        await s.until(`${bytes} bytes of an upload`, () => trap.bytesLeft <= 0);
        await mishap();
      } finally {
        trap = null;
        release();
      }
    },
  };
}
