import { expect, it } from 'vitest';
import { memoryStore } from '../testing/store.ts';
import { diffTrees } from './diff.ts';

const store = memoryStore();
const same = { deep: { a: 'one' } };
const before = { same, edited: 'one', gone: { a: 'x' }, kind: 'file', mode: 'm', touched: 't' };
const after = {
  same,
  edited: 'two',
  kind: { inner: 'x' },
  mode: store.file('m', { mode: '0600' }),
  touched: store.file('t', { mtime: '2026-01-01T00:00:00Z' }),
};
const diff = async (from, to, ...rest) =>
  (await diffTrees(await from, await to, ...rest)).map(({ change, path }) => `${change} ${path}`);

it('lists what was added, removed and changed, and does not look into a folder that is the same', async () => {
  expect(await diff(store.tree(before), store.tree(after))).toEqual([
    'changed edited',
    'removed gone',
    'removed gone/a',
    'changed kind',
    'added kind/inner',
    'attributes mode',
  ]);
  expect(store.requests.flatMap(({ contents }) => contents)).not.toContain(store.folder(same).obj);
});

it('keeps to a path, which one of the two may lack', async () => {
  expect(await diff(store.tree(after), store.tree(before), 'gone')).toEqual(['added gone', 'added gone/a']);
  await expect(diff(store.tree(after), store.tree(before), 'never')).rejects.toThrow('holds no "never"');
});

it('compares by size and time across two repositories, whose ids always differ', async () => {
  const [here, there] = [store.tree({ same, a: 'one' }), memoryStore('other').tree({ same, a: 'three' })];
  expect(await diff(here, there, '', { sameRepository: false })).toEqual(['changed a']);
});
