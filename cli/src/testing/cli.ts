import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { run } from '../program.ts';

/** Runs a command line in this process. A test that needs a cluster must pass `--kubeconfig`. */
export async function kopiur(args: string[], { stdin = '', env = {}, isTTY = false } = {}) {
  const [stdout, stderr] = [Object.assign(new PassThrough(), { isTTY }), new PassThrough()];
  const output = Promise.all([text(stdout), text(stderr)]);
  const io = { stdin: Readable.from([Buffer.from(stdin)]), stdout, stderr, env, exitCode: 0 };
  await run(args, io);
  stdout.end();
  stderr.end();
  const [out, err] = await output;
  return { exitCode: io.exitCode, stdout: out, stderr: err };
}

/** A folder that holds these files until the test ends. Returns a function that gives a path in it. */
export function folderWith(files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(path.join(tmpdir(), 'kopiur-cli-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return (name = '') => path.join(folder, name);
}
