// The CLI for people without Node: the same bundle beside Node's own build. That is left as it is, so its signature
// holds on macOS, and the CLI runs on what it is tested on.
import { createHash } from 'node:crypto';
import { cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { ARCHITECTURES } from './image.mjs';

const PLATFORMS = ['linux', 'darwin'].flatMap((os) => ARCHITECTURES.map((arch) => ({ os, arch })));
const FOLDER = 'kopiur-ts';

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

async function download(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(300_000) }).catch((error) => {
    throw new Error(`Cannot download ${url}`, { cause: error.cause ?? error });
  });
  if (!response.ok) throw new Error(`Cannot download ${url}: status ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Puts the program and its licence into `folder`, and returns where they came from. */
async function fetchNode({ mirror, version }, { os, arch }, folder) {
  const name = `node-v${version}-${os}-${arch.replace('amd64', 'x64')}`;
  const uri = `${mirror}/v${version}/${name}.tar.gz`;
  const [input, sums] = await Promise.all([download(uri), download(`${mirror}/v${version}/SHASUMS256.txt`)]);
  const digest = sha256(input);
  if (!sums.toString().split('\n').includes(`${digest}  ${name}.tar.gz`))
    throw new Error(`${uri} does not have the checksum that SHASUMS256.txt beside it gives.`);
  const flatten = '--transform=s,.*/,,;s,LICENSE,node.LICENSE,';
  await execa({ input })`tar -xz --no-same-owner -C ${folder} ${flatten} ${name}/bin/node ${name}/LICENSE`;
  return { uri, digest: `sha256:${digest}` };
}

function krewManifest({ tag, home, downloads }, archives) {
  const platforms = archives.map(({ platform, name, checksum }) => ({
    selector: { matchLabels: platform },
    uri: `${downloads}/${name}`,
    sha256: checksum,
    files: [{ from: `${FOLDER}/*`, to: '.' }],
    bin: 'kopiur',
  }));
  const about = {
    shortDescription: 'Operate kopia backups of volumes',
    description: 'Checks, starts, browses and restores the backups of kopiur-ts.',
  };
  return stringify({
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name: 'kopiur' },
    spec: { version: tag, homepage: home, ...about, platforms },
  });
}

/** Writes the archives and the krew manifest into `files`, and returns the builds of Node that they hold. */
export async function buildArchives(release, { root, work, files, node }) {
  const [tree, lib] = [path.join(work, FOLDER), path.join(work, FOLDER, 'lib')];
  await mkdir(lib, { recursive: true });
  await cp(path.join(root, 'deploy/release/kopiur.sh'), path.join(tree, 'kopiur'));
  for (const name of ['dist', 'package.json'])
    await cp(path.join(root, name), path.join(lib, name), { recursive: true });
  for (const name of ['types', 'lib']) await rm(path.join(lib, 'dist', name), { recursive: true, force: true });

  const archives = [];
  for (const platform of PLATFORMS) {
    // No version, so that the manual can link to the latest.
    const name = `kopiur-${platform.os}-${platform.arch}.tar.gz`;
    const origin = await fetchNode(node, platform, lib);
    await execa`tar -cz --sort=name --owner=0 --group=0 --mode=a+rX -C ${work} -f ${path.join(files, name)} ${FOLDER}`;
    archives.push({ platform, name, origin, checksum: sha256(await readFile(path.join(files, name))) });
  }
  await writeFile(path.join(files, 'krew.yaml'), krewManifest(release, archives));
  return archives.map(({ origin }) => origin);
}
