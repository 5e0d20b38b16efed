// The image of the first release, built from this repository's own history.
import { cp, mkdir, readdir, symlink } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { imageStore, importCurrentImage } from '../cluster/images.ts';
import { clusterPath } from '../cluster/layout.ts';
import { SOCKET } from '../cluster/node.ts';
import { cached, projectRoot } from '../tools/tools.ts';

/** Format version 1: schema revision 1, and its orders, results, tags and notes. */
const COMMIT = '0aa1e53';

function checkOutAndBuild() {
  return cached(`release-${COMMIT}`, async (tree) => {
    await mkdir(path.join(tree, 'node_modules'), { recursive: true });
    await execa({ cwd: projectRoot })`git archive ${COMMIT}`.pipe`tar -x -C ${tree}`;
    // Nothing can be fetched from inside the cluster. The workspaces' links are relative, so their copies lead to its own.
    for (const name of await readdir(path.join(projectRoot, 'node_modules'))) {
      const [from, to] = [projectRoot, tree].map((root) => path.join(root, 'node_modules', name));
      await (name === '@kopiur' ? cp(from, to, { recursive: true, verbatimSymlinks: true }) : symlink(from, to));
    }
    await execa(process.execPath, ['deploy/build.mjs', '--no-types'], { cwd: tree });
  });
}

/** Gives the node that image, and returns its tag. */
export async function importPreviousRelease() {
  const release = { root: await checkOutAndBuild(), tag: COMMIT };
  await importCurrentImage(await imageStore(), clusterPath(COMMIT), SOCKET, release);
  return COMMIT;
}
