import { createHash } from 'node:crypto';
import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import path from 'node:path';

/** Each entry under a folder, by relative path: its mode, and a file's SHA-256 or a link's target. */
export async function describeTree(folder) {
  const tree = {};
  for (const name of (await readdir(folder, { recursive: true })).sort()) {
    const file = path.join(folder, name);
    const stats = await lstat(file);
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isSymbolicLink()) tree[name] = `link to ${await readlink(file)}`;
    else if (stats.isDirectory()) tree[name] = `folder ${mode}`;
    else
      tree[name] = `file ${mode} ${createHash('sha256')
        .update(await readFile(file))
        .digest('hex')}`;
  }
  return tree;
}
