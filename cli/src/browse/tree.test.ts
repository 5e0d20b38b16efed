import { readdirSync, readFileSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { folderWith } from '../testing/cli.ts';
import { saveFile } from './files.ts';
import { runShell } from './shell.ts';
import { Tree } from './tree.ts';

const folder = (...entries) => JSON.stringify({ stream: 'kopia:directory', entries });
const file = (name, obj, size) => ({ name, type: 'f', obj, size });
const objects = {
  root: folder({ name: 'my docs', type: 'd', obj: 'docs' }, file('short', 'hi', 9), file('\x1b[2J', 'hi', 2), {
    name: 'link',
    type: 's',
    obj: 'hi',
  }),
  docs: folder(file('a.txt', 'hi', 2)),
  hi: 'hi',
};
const open = () =>
  Tree.open(async (request, output) => void output.write(objects[request.object] ?? 'root'), { id: '', identity: {} });
const quiet = () => ({ stdout: new PassThrough(), stderr: new PassThrough() });

it('leaves no file, and keeps the old one, when fewer bytes arrive than the file has', async () => {
  const at = folderWith({ short: 'old' });
  await expect(saveFile(await open(), 'short', at(), quiet())).rejects.toThrow(
    '2 bytes of "short" arrived, but it has 9',
  );
  expect([readdirSync(at()), readFileSync(at('short'), 'utf8')]).toEqual([['short'], 'old']);
});

it('reports a destination that cannot be written', async () => {
  await expect(saveFile(await open(), 'my docs/a.txt', folderWith({})('no/such'), quiet())).rejects.toThrow('ENOENT');
});

it('follows a script, stays inside the snapshot, and goes on after an error', async () => {
  const script = 'ls\ncd "my docs"\ncat a.txt\ncat ../link\ncd a.txt\ncd ../../..\npwd\nquit\npwd\n';
  const io = { ...quiet(), stdin: Readable.from([script]) };
  await runShell(await open(), 's', io);
  const [stdout, stderr] = await Promise.all([text(io.stdout.end()), text(io.stderr.end())]);
  expect(stdout).toMatch(/^NAME +TYPE.*\\u001b\[2J +file.*\nhi\/\n$/s);
  expect(stderr).toMatch(/is a link to "hi".*\n.*is not a folder/);
  expect(io.exitCode).toBe(1);
});
