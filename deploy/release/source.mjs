// A copy of the checkout that bears the release's version, with its programs built. Every artifact is made from it.
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { projectRoot } from '../../test/tools/tools.ts';
import { fillIn } from './names.mjs';

const git = async (...args) => (await execa('git', args, { cwd: projectRoot })).stdout;

/** The workspaces' links are relative, so their copies lead into `root`. */
async function linkPackages(root) {
  await mkdir(path.join(root, 'node_modules'), { recursive: true });
  for (const name of await readdir(path.join(projectRoot, 'node_modules'))) {
    const [from, to] = [projectRoot, root].map((folder) => path.join(folder, 'node_modules', name));
    await (name === '@kopiur' ? cp(from, to, { recursive: true, verbatimSymlinks: true }) : symlink(from, to));
  }
}

/** Fills `root`, and returns the commit and whether the checkout differs from it. */
export async function prepareSource(root, release) {
  const listed = (await git('ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  const files = listed.filter((file) => file && existsSync(path.join(projectRoot, file)));
  for (const file of files) await cp(path.join(projectRoot, file), path.join(root, file));

  const { version, home } = release;
  const manifest = JSON.parse(await readFile(path.join(root, 'package.json'), 'utf8'));
  const links = { homepage: home, bugs: `${home}/issues`, repository: { type: 'git', url: `git+${home}.git` } };
  await writeFile(path.join(root, 'package.json'), JSON.stringify({ ...manifest, version, ...links }, null, 2));
  for (const page of files.filter((file) => /^(README|docs\/[^/]+)\.md$/.test(file))) {
    const file = path.join(root, page);
    await writeFile(file, fillIn(await readFile(file, 'utf8'), release, manifest.version));
  }

  await linkPackages(root);
  await execa(process.execPath, ['deploy/build.mjs'], { cwd: root });
  return { commit: await git('rev-parse', 'HEAD'), isModified: (await git('status', '--porcelain')) !== '' };
}
