import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { memoryStore } from '../../testing/store.ts';
import { LOCAL_LIMITS } from '../request/settings.ts';
import { Slots } from '../request/slots.ts';
import { archive, oneFile, requireWithin, send } from './download.ts';
import { cleanPath } from './paths.ts';
import { guarded } from './sessions.ts';

/** What a browser gets. It rejects if the connection breaks. */
async function received(download, read) {
  const server = createServer((_, response) =>
    send(download, read, response).catch(() => response.writeHead(502).end()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const [response] = await once(get({ host: '127.0.0.1', port: server.address().port, agent: false }), 'response');
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
}

describe('a download', () => {
  const store = memoryStore();
  const file = async () => oneFile(await store.tree({ 'a"\r\n<b>.html': '12345' }), 'a"\r\n<b>.html');

  it('states its length, and is an attachment whatever its name', async () => {
    const { headers, body } = await received(await file(), store.read);
    expect([`${body}`, headers['content-length'], headers['content-type']]).toEqual([
      '12345',
      '5',
      'application/octet-stream',
    ]);
    expect(headers['content-disposition']).toMatch(/^attachment; filename="a____b_.html"; filename\*=UTF-8''[%\w]+$/);
  });

  it.each([
    ['fewer bytes come', ['12', '3'], false],
    ['more bytes come', ['12', '345', '6'], false],
    ['the read fails after its last byte', ['12', '345'], true],
  ])('breaks the connection if %s', async (_, chunks, fails) => {
    const read = async (_request, output) => {
      for (const chunk of chunks) await new Promise((resolve) => output.write(chunk, () => setImmediate(resolve)));
      if (fails) throw new Error('cut off');
    };
    await expect(received(await file(), read)).rejects.toThrow(/aborted|hang up|ECONNRESET/);
  });

  it('is an error, and no empty file, if nothing comes', async () => {
    expect((await received(await file(), async () => {})).status).toBe(502);
  });

  it('is refused over the limit', async () => {
    const download = await file();
    expect(() => requireWithin(download, 4)).toThrow('the limit is 4 B');
  });

  it('of several paths has the stated length, with links as text and each file once', async () => {
    const tree = await store.tree({
      a: { big: 'x'.repeat(6000), é: '', none: {}, link: store.link('/etc') },
      b: 'left out',
    });
    const { headers, body } = await received(await archive(tree, ['a', 'a/big'], 'all.zip'), store.read);
    expect(body.length).toBe(Number(headers['content-length']));
    const count = (text) => body.toString().split(text).length - 1;
    // A ZIP names each member twice.
    expect(['a/big', 'a/é', 'a/none/', 'a/link.symlink.txt', 'left out'].map(count)).toEqual([2, 2, 2, 2, 0]);
  });

  it('is refused if two files would unpack to one', async () => {
    for (const a of [
      { 'x\\y': '1', x_y: '2' },
      { x: store.link('/etc'), 'x.symlink.txt': '2' },
    ])
      await expect(archive(await store.tree({ a }), ['a'], 'all.zip')).rejects.toThrow('would both be named');
  });

  it('takes no name that would leave its folder', async () => {
    await expect(archive(await store.tree({ a: { '..': 'x' } }), ['a'], 'all.zip')).rejects.toThrow(
      'no file here may have',
    );
    expect(() => cleanPath('a/../b')).toThrow('".."');
  });
});

describe('a read through a session', () => {
  const visitOf = (limits, slots = new Slots(), user = 'ann') => ({
    slots,
    identity: { user },
    host: { limits: { ...LOCAL_LIMITS, ...limits } },
  });
  const endless = () => new Promise(() => {});
  const start = (visit, read, signal = new AbortController().signal) =>
    guarded(visit, read, signal)({}, new PassThrough());

  it('counts for its user and for all, until its browser has gone', async () => {
    const [slots, browser] = [new Slots(), new AbortController()];
    const as = (user, read = endless, signal = browser.signal) =>
      start(visitOf({ maxExecPerIdentity: 1, maxExecGlobal: 2 }, slots, user), read, signal);
    const running = [as('ann'), as('bob')];
    await expect(as('ann')).rejects.toThrow('1 reads of user ann');
    await expect(as('cy')).rejects.toThrow('2 reads are under way');
    browser.abort();
    await Promise.allSettled(running);
    await expect(as('ann', async () => {}, new AbortController().signal)).resolves.toBeUndefined();
  });

  it('ends when it outgrows a listing, or stalls', async () => {
    await expect(
      start(visitOf({ maxManifestBytes: 2 }), async (_, output) => void output.write('123')),
    ).rejects.toMatchObject({ type: 'directory-too-large' });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const stalled = start(visitOf({}), endless);
    vi.advanceTimersByTime(60_000);
    await expect(stalled).rejects.toMatchObject({ type: 'timeout' });
  });
});
