import { mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { expect, it } from 'vitest';
import { folderWith } from '../testing/cli.ts';
import { memoryStore } from '../testing/store.ts';
import { download } from './download.ts';

const store = memoryStore();
const all = (folder) => readdirSync(folder, { recursive: true }).sort();
const content = (file) => readFileSync(file, 'utf8');

it('saves a folder with its links, empty folders and times, in few requests', async () => {
  const own = memoryStore();
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`f${index}`, `é${index}`]));
  const run = own.file('#!', { mode: '04755', mtime: '2026-01-02T03:04:05Z' });
  const tree = await own.tree({
    app: { many, void: {}, large: 'x'.repeat(6000), empty: '', run, link: own.link('run') },
  });
  const at = folderWith({});
  expect(await download(tree, 'app', at())).toEqual({ path: at('app'), files: 204, bytes: 6892 });
  expect(['many/f199', 'empty', 'large'].map((name) => content(at(`app/${name}`)))).toEqual([
    'é199',
    '',
    'x'.repeat(6000),
  ]);
  expect([readlinkSync(at('app/link')), all(at('app/void'))]).toEqual(['run', []]);
  expect(statSync(at('app/run'))).toMatchObject({ mode: 0o100700, mtime: new Date('2026-01-02T03:04:05Z') });
  expect(own.requests.length).toBeLessThan(12);
});

it('puts the top of a snapshot straight into the destination, which may be a link', async () => {
  const at = folderWith({ 'real/mine': 'kept' });
  symlinkSync(at('real'), at('via'));
  for (const destination of ['via', 'new']) await download(await store.tree({ a: 'one' }), '/', at(destination));
  expect([all(at('real')), all(at('new'))]).toEqual([['a', 'mine'], ['a']]);
});

it('replaces nothing unless it is asked to, and then writes through no link', async () => {
  const at = folderWith({ 'out/b': 'mine', outside: 'safe' });
  symlinkSync(at('outside'), at('out/c'));
  const tree = await store.tree({ a: 'one', b: 'two', c: 'three' });
  await expect(download(tree, '/', at('out'))).rejects.toThrow('b exists');
  expect([all(at('out')), content(at('out/b'))]).toEqual([['b', 'c'], 'mine']);
  await download(tree, '/', at('out'), { overwrite: true });
  expect(['out/b', 'out/c', 'outside'].map((name) => content(at(name)))).toEqual(['two', 'three', 'safe']);
});

it.each(['/', 'sub'])('never follows a link that an earlier download left where %s has a folder', async (where) => {
  const at = folderWith({});
  for (const name of ['out', 'outside']) mkdirSync(at(name));
  await download(await store.tree({ sub: store.link(at('outside')) }), '/', at('out'));
  const tree = await store.tree({ sub: { a: 'one' } });
  await expect(download(tree, where, at('out'), { overwrite: true })).rejects.toThrow('is no folder');
  expect(all(at('outside'))).toEqual([]);
});

it.each(['..', '.', '', '../escaped', 'a/b', 'a\0b'])(
  'saves nothing of a folder that holds the name %j',
  async (name) => {
    const at = folderWith({});
    const tree = await store.tree({ good: 'one', sub: [{ name, ...store.folder({ escaped: 'x' }) }] });
    await expect(download(tree, '/', at('out'))).rejects.toThrow('which no file here may have');
    expect(all(at())).toEqual([]);
  },
);

it('saves nothing where a link and a folder share a name', async () => {
  const at = folderWith({});
  const tree = await store.tree([
    { name: 'a', ...store.link('..') },
    { name: 'a', ...store.folder({ escaped: 'x' }) },
  ]);
  await expect(download(tree, '/', at('out'), { overwrite: true })).rejects.toThrow('a name twice');
  expect(all(at())).toEqual([]);
});

it.each(['short', '/'])('keeps the old file when fewer bytes of %s arrive than it has', async (where) => {
  const at = folderWith({ short: 'old' });
  const tree = await store.tree({ short: store.file('hi', { size: 9 }) });
  await expect(download(tree, where, at(), { overwrite: true })).rejects.toThrow(/^2 bytes .* 9\b/);
  expect([all(at()), content(at('short'))]).toEqual([['short'], 'old']);
});

it('reports a destination that cannot be written', async () => {
  await expect(download(await store.tree({ a: 'one' }), 'a', folderWith({})('no/such'))).rejects.toThrow('ENOENT');
});
