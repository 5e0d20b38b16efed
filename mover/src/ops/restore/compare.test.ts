import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Clearing } from './clearing.ts';
import { compare } from './compare.ts';

async function afterRestoring(order) {
  const targetPath = await mkdtemp(path.join(tmpdir(), 'kopiur-compare-'));
  onTestFinished(() => rm(targetPath, { recursive: true }));
  for (const name of ['whole', 'short']) await writeFile(path.join(targetPath, name), 'abc', { mode: 0o600 });
  const sizes = { whole: 3, short: 9, absent: 3 };
  const entries = () => Object.entries(sizes).map(([name, size]) => ({ path: name, type: 'file', mode: 0o600, size }));
  return compare({
    order: { targetPath, options: { skipOwners: true }, ...order },
    snapshot: { files: 3, filesFailed: 0 },
    parts: [{ entries }],
    clearing: new Clearing(targetPath, {}),
    ignoredErrors: 0,
  });
}

it('fails a restore after which a file is missing or has another size', async () => {
  await expect(afterRestoring({})).rejects.toThrow('size: "short", "absent".');
});

it('only warns of it where an app may have changed the file', async () => {
  expect(await afterRestoring({ inUse: true })).toMatchObject([{ reason: 'FilesDiffer' }]);
});
