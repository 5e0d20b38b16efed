// Stand-ins for what a release takes from the internet: its base images, and Node's own builds.
import { once } from 'node:events';
import { createReadStream, existsSync } from 'node:fs';
import { cp, mkdir, readFile, rename, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import path from 'node:path';
import { execa } from 'execa';
import { sha256 } from '../../deploy/release/archives.mjs';
import { ARCHITECTURES, crane } from '../../deploy/release/image.mjs';
import { baseTrees } from '../cluster/images.ts';
import { LOOPBACK } from '../tools/daemon.ts';
import { tools } from '../tools/tools.ts';

export const OWN = process.arch === 'x64' ? 'amd64' : process.arch;
export const OTHER = ARCHITECTURES.find((each) => each !== OWN);

async function write(file, content) {
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, content, { mode: 0o755 });
}

/** Nothing here can run the other architecture, so its programs are scripts that only bear its name. */
async function otherTree(tree) {
  await cp('/bin/busybox', path.join(tree, 'bin/sh'));
  for (const file of ['usr/local/bin/node', 'usr/local/bin/rclone', 'bin/kopia', 'etc/ssl/certs/ca-certificates.crt'])
    await write(path.join(tree, file), `#!/bin/sh\n# ${OTHER}\n`);
  return tree;
}

/** Pushes the three bases for both architectures, and returns their names by the Dockerfile's argument. */
export async function pushBases(folder, registry) {
  const own = await baseTrees(path.join(folder, OWN), await tools('node', 'kopia', 'rclone'));
  // In kopia's image, /bin is a link.
  await mkdir(path.join(own.kopia, 'usr'));
  await rename(path.join(own.kopia, 'bin'), path.join(own.kopia, 'usr/bin'));
  await symlink('usr/bin', path.join(own.kopia, 'bin'));
  const other = await otherTree(path.join(folder, OTHER));
  const bases = {};
  for (const [name, tree] of Object.entries(own)) {
    const base = `${registry}/bases/${name}`;
    for (const [architecture, from] of Object.entries({ [OWN]: tree, [OTHER]: other })) {
      const [image, layer] = [`${base}:${architecture}`, path.join(folder, 'layer.tar')];
      await execa`tar -c -C ${from} -f ${layer} .`;
      await crane('append', '--oci-empty-base', `--new_layer=${layer}`, `--new_tag=${image}`);
      await crane('mutate', image, `--set-platform=linux/${architecture}`, '--env=PATH=/usr/local/bin:/bin');
    }
    await crane('index', 'append', ...ARCHITECTURES.map((each) => `--manifest=${base}:${each}`), `--tag=${base}:both`);
    bases[`${name.toUpperCase()}_IMAGE`] = `${base}:both`;
  }
  return bases;
}

/** Lays `folder` out like nodejs.org/dist. This machine's build is the Node that runs the test, and the others are text. */
export async function writeNodeMirror(folder, version) {
  const cwd = path.join(folder, `v${version}`);
  const sums = [];
  for (const platform of ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64']) {
    const name = `node-v${version}-${platform}`;
    const program = platform === `linux-${process.arch}` ? await readFile(process.execPath) : platform;
    await write(path.join(cwd, name, 'bin/node'), program);
    await write(path.join(cwd, name, 'LICENSE'), 'the licence');
    await execa('tar', ['-c', '--use-compress-program=gzip -1', '--remove-files', '-f', `${name}.tar.gz`, name], {
      cwd,
    });
    sums.push(`${sha256(await readFile(path.join(cwd, `${name}.tar.gz`)))}  ${name}.tar.gz\n`);
  }
  await write(path.join(cwd, 'SHASUMS256.txt'), sums.join(''));
}

/** `fileOf` turns a request's path into the file to answer with. */
export async function serveFiles(fileOf) {
  const server = createServer(({ url }, response) =>
    existsSync(fileOf(url)) ? createReadStream(fileOf(url)).pipe(response) : response.writeHead(404).end(),
  );
  await once(server.listen(0, LOOPBACK), 'listening');
  return { url: `http://${LOOPBACK}:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}
