import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { startReceiver } from '../../../test/tools/receiver.ts';
import { notify } from './notify.ts';

const message = '<!channel> @everyone <@1> [bank](http://a.test) *a* & $(b) é';
const notice = (event, id = event) => ({
  id,
  event,
  time: '2026-03-02T10:00:00Z',
  kind: 'SnapshotPolicy',
  namespace: 'shop',
  name: 'app',
  reason: 'Why',
  message,
});

let receiver;
beforeEach(async () => {
  receiver = await startReceiver();
});
afterEach(() => receiver.close());

async function send(format, notices, url = `http://${receiver.host}/hush?k=v\n`) {
  const context = { env: { KOPIUR_NOTIFY_URL: url }, signal: new AbortController().signal };
  await notify({ op: 'notify', format, notices }, context);
  return receiver.requests;
}

describe('the format', () => {
  it('json is the notice itself, with user info as Basic auth', async () => {
    const [{ method, headers, body }] = await send('json', [notice('Lost')], `http://:p%40%C3%A9@${receiver.host}/`);
    expect([method, JSON.parse(body)]).toEqual(['POST', notice('Lost')]);
    expect(headers.authorization).toBe(`Basic ${Buffer.from(':p@é').toString('base64')}`);
  });

  it('healthchecks adds /fail for every trouble', async () => {
    const events = ['Success', 'Recovery', 'Failure', 'Overdue', 'Lost', 'Held'];
    const requests = await send(
      'healthchecks',
      events.map((event) => notice(event)),
    );
    expect(requests.map(({ url }) => url)).toEqual([...Array(2).fill('/hush?k=v'), ...Array(4).fill('/hush/fail?k=v')]);
  });

  it("ntfy has no user's text in a header", async () => {
    const [{ headers, body }] = await send('ntfy', [{ ...notice('Failure'), name: 'a\r\nEmail: =?é' }]);
    expect(headers).toMatchObject({ title: 'Failed: SnapshotPolicy shop/a??Email: ???', priority: 'high' });
    expect(body).toBe(message);
  });

  it('slack mentions nobody and links nothing', async () => {
    const { text, mrkdwn } = JSON.parse((await send('slack', [notice('Failure')]))[0].body);
    expect([mrkdwn, text]).toEqual([false, expect.stringContaining('&lt;!channel&gt;')]);
    expect(text).not.toMatch(/[<>]|@everyone/);
  });

  it('discord mentions nobody, and fits its limit', async () => {
    const requests = await send('discord', [notice('Failure'), { ...notice('Held'), message: '*'.repeat(1500) }]);
    const [first, second] = requests.map(({ body }) => JSON.parse(body));
    expect([first.allowed_mentions, requests[0].url]).toEqual([{ parse: [] }, '/hush?k=v&wait=true']);
    expect(first.content).toContain(String.raw`\@everyone \<\@1\> \[bank\](http://a.test) \*a\*`);
    expect(second.content).toHaveLength(2000);
  });
});

describe('a delivery that fails', () => {
  const failure = (...args) =>
    send(...args).then(
      () => expect.unreachable(),
      (error) => error.toFailure(),
    );

  it.each([
    ['HTTP 302', (request, response) => response.writeHead(302, { location: '/' }).end(request.url)],
    ['"not found"', (_, response) => response.end('OK (not found)')],
    ['HTTP 429', (_, response) => response.writeHead(429, { 'retry-after': '60' }).end()],
  ])('with %s says where it stopped, and nothing of the URL', async (what, refuse) => {
    receiver.answer = (request, response) =>
      receiver.requests.length > 0 ? refuse(request, response) : response.end();
    expect(
      await failure(
        'json',
        ['a', 'b', 'c'].map((id) => notice('Failure', id)),
      ),
    ).toMatchObject({
      message: `The receiver answered ${what}.`,
      op: 'notice b',
    });
    expect(receiver.requests).toHaveLength(2);
  });

  it('names no host, and quotes no Secret', async () => {
    receiver.answer = (request) => request.socket.destroy();
    expect((await failure('json', [notice('Failure')])).message).toMatch(/^The receiver cannot be reached \(\w+\)\.$/);
    expect((await failure('json', [], 'hush')).message).toBe('The Secret of urlSecretRef holds no HTTP URL.');
    expect((await failure('json', [], '')).message).toContain('is missing');
  });
});

it('waits out a short rate limit', async () => {
  receiver.answer = (_, response) =>
    response.writeHead(receiver.requests.length > 0 ? 204 : 429, { 'retry-after': '0' }).end();
  expect((await send('discord', [notice('Failure')])).map(({ status }) => status)).toEqual([429, 204]);
});
