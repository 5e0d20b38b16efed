import { createLogger } from '@kopiur/shared/log';
import { expect, it } from 'vitest';
import { startReceiver } from '../../../test/tools/receiver.ts';
import { pingHeartbeat } from './heartbeat.ts';

it('pings, and only warns if that fails, with nothing of the URL', async ({ onTestFinished }) => {
  const receiver = await startReceiver();
  onTestFinished(receiver.close);
  const lines = [];
  const ping = (url) => pingHeartbeat(url, createLogger({ write: (line) => lines.push(line.slice(25)) }));
  await ping(undefined);
  await ping(`http://${receiver.host}/hush\n`);
  expect([receiver.requests, lines]).toMatchObject([[{ method: 'GET', url: '/hush' }], []]);

  receiver.answer = (request, response) => response.writeHead(500).end(request.url);
  await ping(`http://${receiver.host}/hush`);
  await ping('hush');
  expect(lines).toEqual([expect.stringContaining('HTTP 500'), expect.stringContaining('no HTTP URL')]);
  expect(lines.join()).not.toContain('hush');
});
