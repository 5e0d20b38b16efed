// What a browse session runs in its pod, with the CLI's own reader on top.
import { randomBytes } from 'node:crypto';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { encodeOrder, ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { download } from '../../cli/src/browse/download.ts';
import { findFiles } from '../../cli/src/browse/find.ts';
import { readText } from '../../cli/src/browse/read.ts';
import { Tree } from '../../cli/src/browse/tree.ts';
import { projectRoot, tool } from '../tools/tools.ts';
import { folder, TestRepository, useMover } from './kit.ts';

useMover();

async function sessionOn(repository) {
  const order = encodeOrder({ op: 'session', repository: repository.connection, ttlSeconds: 1 });
  const env = { ...repository.env, [ORDER_ENV]: order, PATH: path.dirname(await tool('kopia')) };
  return async (request, output) => {
    const args = [path.join(projectRoot, 'dist/mover.js'), 'read', JSON.stringify(request)];
    output.write(
      (await execa(process.execPath, args, { env, extendEnv: false, encoding: 'buffer', stripFinalNewline: false }))
        .stdout,
    );
  };
}

it('reads files of any size, empty folders and links, and says when a snapshot is gone', async () => {
  const large = randomBytes(9 * 2 ** 20);
  const source = await folder({ 'a dir/large': large, empty: '' });
  await Promise.all([mkdir(path.join(source, 'void')), symlink('empty', path.join(source, 'link'))]);
  const repository = await TestRepository.created();
  const snapshot = await repository.backUp(source);

  const read = await sessionOn(repository);
  const tree = await Tree.open(read, snapshot);
  const content = async (name) => {
    const output = new PassThrough();
    const [bytes] = await Promise.all([
      buffer(output),
      tree.copy(await tree.findFile(name), output).then(() => output.end()),
    ]);
    return bytes;
  };

  expect((await content('a dir/large')).equals(large)).toBe(true);
  expect(await content('empty')).toHaveLength(0);
  expect((await tree.list(await tree.find('void'))).entries).toEqual([]);
  await expect(tree.findFile('link')).rejects.toThrow('is a link to "empty"');
  await expect(Tree.open(read, { id: '0'.repeat(32), identity: snapshot.identity })).rejects.toThrow(
    'is not in the repository',
  );
});

it('saves a whole folder as it was, searches a history, and gives back what a backup recorded', async () => {
  const source = await folder({
    'a dir/large': randomBytes(9 * 2 ** 20),
    'b/line\nbreak': 'é'.repeat(9000),
    empty: '',
  });
  await Promise.all([mkdir(path.join(source, 'void')), symlink('empty', path.join(source, 'link'))]);
  const repository = await TestRepository.created();
  const appRecord = JSON.stringify({ text: '@a:b,c $HOME "\n\0' });
  await repository.backUp(source, { appRecord, settings: { compression: { compressor: 'zstd' } } });
  await writeFile(path.join(source, 'empty'), 'no longer');
  const snapshot = await repository.backUp(source);
  const read = await sessionOn(repository);
  const ask = async (request) => JSON.parse(await readText(read, request));

  const { path: copy } = await download(await Tree.open(read, snapshot), '/', await folder());
  await execa('diff', ['-r', '--no-dereference', source, copy]);
  const versions = await findFiles(read, await ask({ history: snapshot.identity }), '*e?*');
  expect(versions.map((each) => [each.path, each.backups.map(({ offset }) => offset)])).toEqual([
    ['b/line\nbreak', [0, 1]],
    ['empty', [0]],
    ['empty', [1]],
  ]);
  expect(await ask({ holdings: true })).toMatchObject({
    histories: [{ newest: { id: snapshot.id }, count: 2, policyName: 'app', appRecord }],
    lossy: false,
  });
});
