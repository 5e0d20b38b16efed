import fc from 'fast-check';
import { expect, it } from 'vitest';
import { listItems, measureJson } from './json-scan.ts';

const seeded = { seed: 1, numRuns: 300 };
const value = fc.jsonValue({ stringUnit: fc.constantFrom('"', '\\', '{', '}', '[', ']', ',', 'é', '😀', 'a') });

async function* inChunks(text, size) {
  const bytes = new TextEncoder().encode(text);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function itemsOf(text, size = 7) {
  const items = [];
  for await (const some of listItems(inChunks(text, size))) items.push(...some);
  return items;
}

it('reads the items of a list wherever the chunks are cut', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.record({ spec: value })), fc.integer({ min: 1, max: 40 }), async (items, size) => {
      const text = JSON.stringify({ apiVersion: 'v1', items, metadata: { nested: { not: ['an item'] } } });
      expect(JSON.stringify(await itemsOf(text, size))).toBe(JSON.stringify(items));
    }),
    seeded,
  );
});

it.each([
  ['after', '{"items":[{"metadata":{"continue":"no"}}],"metadata":{"continue":"a}b","more":{"c":[1]}}}', 'a}b'],
  ['before', '{"metadata":{"continue":"next"},"items":[{"metadata":{"continue":"no"}}]}', 'next'],
  ['empty', '{"items":[{"metadata":{"continue":"no"}}],"metadata":{"continue":""}}', undefined],
])("gives the list's own token for the next page: %s", async (_, text, token) => {
  for (const size of [1, 7, 200]) {
    const pieces = listItems(inChunks(text, size));
    let piece = await pieces.next();
    while (!piece.done) piece = await pieces.next();
    expect(piece.value).toBe(token);
  }
});

it.each(['', '{"items":[{"a":1}', '{"items":[{"a":1}]', '{"kind":"Status"}', '<html></html>'])(
  'never takes %j for a whole list',
  async (text) => {
    await expect(itemsOf(text)).rejects.toThrow('not a whole list');
  },
);

it('measures the depth of any value', () => {
  const depth = (each) => (each && typeof each === 'object' ? 1 + Math.max(0, ...Object.values(each).map(depth)) : 0);
  fc.assert(
    fc.property(value, (each) => measureJson(JSON.stringify(each)).deepest === depth(each)),
    seeded,
  );
});
