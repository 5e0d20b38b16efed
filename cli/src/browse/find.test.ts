import { expect, it } from 'vitest';
import { memoryStore } from '../testing/store.ts';
import { findFiles } from './find.ts';

async function found(pattern, options = {}) {
  const store = memoryStore();
  const same = { 'Old.INI': 'same', 'a\nb.txt': 'odd' };
  const newestFirst = [
    { etc: { 'app.ini': 'newer' }, same },
    { etc: { 'app.ini': 'old', 'gone.ini': 'x' }, same, copy: same },
    { etc: { 'app.ini': 'old' }, same },
  ];
  const history = newestFirst.map((tree, index) => ({ root: store.folder(tree).obj, snapshot: { id: `k${index}` } }));
  const versions = await findFiles(store.read, history, pattern, options);
  const asked = store.requests.flatMap(({ contents }) => contents);
  expect([store.requests.length, new Set(asked).size]).toEqual([2, asked.length]);
  return versions.map(({ path, size, backups }) => `${path} ${size} ${backups.map(({ offset }) => offset)}`);
}

it.each([
  ['*.ini', ['etc/app.ini 5 0', 'etc/app.ini 3 1,2', 'etc/gone.ini 1 1']],
  ['/etc/g*', ['etc/gone.ini 1 1']],
  ['etc/', ['etc 0 0,1,2']],
  ['a?b.txt', ['copy/a\nb.txt 3 1', 'same/a\nb.txt 3 0,1,2']],
  ['/app.ini', []],
  ['old.ini', []],
])('lists each version of %s with the backups that hold it, and reads no folder twice', async (pattern, expected) => {
  expect(await found(pattern)).toEqual(expected);
});

it('can ignore case', async () => {
  expect(await found('same/old.ini', { ignoreCase: true })).toEqual(['same/Old.INI 4 0,1,2']);
});
