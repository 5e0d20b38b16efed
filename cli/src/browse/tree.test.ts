import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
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

it('follows a script, stays inside the snapshot, and goes on after an error', async () => {
  const script = 'ls\ncd "my docs"\ncat a.txt\ncat ../link\ncd a.txt\ncd ../../..\npwd\nquit\npwd\n';
  const io = { ...quiet(), stdin: Readable.from([script]) };
  await runShell(await open(), 's', io);
  const [stdout, stderr] = await Promise.all([text(io.stdout.end()), text(io.stderr.end())]);
  expect(stdout).toMatch(/^NAME +TYPE.*\\u001b\[2J +file.*\nhi\/\n$/s);
  expect(stderr).toMatch(/is a link to "hi".*\n.*is not a folder/);
  expect(io.exitCode).toBe(1);
});
