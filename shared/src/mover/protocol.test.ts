import { describe, expect, it } from 'vitest';
import {
  decodeOrder,
  decodeResult,
  encodeOrder,
  encodeProgress,
  encodeResult,
  OrderTooLarge,
  parseProgress,
} from './protocol.ts';

const hook = (body) => ({ op: 'httpHook', url: 'http://app/freeze', body, timeoutSeconds: 5 });
const noLog = () => Promise.reject(new Error('the log was read'));
const answers = (count) => ({
  ok: true,
  answers: Array.from({ length: count }, (_, index) => ({ key: `é${index}`, outcome: 'none' })),
});

describe('an order', () => {
  it('holds nothing that the kubelet would rewrite, and comes back unchanged', () => {
    const order = hook('$(HOME) $$ \\$');
    expect(encodeOrder(order)).not.toContain('$');
    expect(decodeOrder(encodeOrder(order))).toEqual(order);
  });

  it('is refused if its bytes do not fit an environment variable', () => {
    expect(() => encodeOrder(hook('é'.repeat(66_000)))).toThrow(OrderTooLarge);
  });

  it('is refused in another version, or broken, without being quoted', () => {
    expect(() => decodeOrder(JSON.stringify({ ...hook(''), version: 3 }))).toThrow('version 2');
    expect(() => decodeOrder(JSON.stringify({ ...hook(''), version: 1, headers: 'token' }))).toThrow(
      /^KOPIUR_ORDER is wrong at headers\.$/,
    );
  });
});

describe('a result', () => {
  it('needs no log when it is small', async () => {
    const { message, logLine } = await encodeResult(answers(2));
    expect(logLine).toBeUndefined();
    expect(await decodeResult('resolve', message, noLog)).toEqual(answers(2));
  });

  it('goes through the log when it is large, and is lost if that is damaged', async () => {
    const { message, logLine } = await encodeResult(answers(500));
    expect(await decodeResult('resolve', message, async () => `started\n${logLine}\n`)).toEqual(answers(500));
    expect(await decodeResult('resolve', message, async () => logLine.replace('é7', 'é8'))).toBeUndefined();
    expect(await decodeResult('resolve', message, async () => '')).toBeUndefined();
  });

  it('survives a message that was cut to its share among many containers', async () => {
    const { message, logLine } = await encodeResult(answers(60));
    expect(await decodeResult('resolve', message, noLog)).toEqual(answers(60));
    expect(await decodeResult('resolve', message.slice(0, 1024), async () => logLine)).toEqual(answers(60));
  });

  it.each([undefined, '', 'OOMKilled', '{"kopiurResult":{"ok":true}}', '{"kopiurResult":{"ok":false}}'])(
    'is not read into %j',
    async (message) => expect(await decodeResult('resolve', message, noLog)).toBeUndefined(),
  );
});

it('finds the latest whole line of progress', () => {
  const lines = [encodeProgress({ bytes: 1, files: 1 }), encodeProgress({ bytes: 9, files: 2 }), '{"kopiurProgress":{'];
  expect(parseProgress(lines.join('\n'))).toEqual({ bytes: 9, files: 2 });
  expect(parseProgress('started')).toBeUndefined();
});
