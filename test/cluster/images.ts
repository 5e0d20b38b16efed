// The cluster's images. buildah builds deploy/Dockerfile and containerd unpacks it once, into the cache. Each cluster
// starts from hard links to that store, and adds the current dist/ as one small layer.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, cp, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { startDaemon } from '../tools/daemon.ts';
import { buildahIn } from '../tools/system.ts';
import { cached, digest, progress, projectRoot, tool } from '../tools/tools.ts';
import { addLayer, blobFolder, importImage, layerOf, writeImage } from './image-layout.ts';

export const IMAGE = { repository: 'localhost/kopiur-ts', tag: 'local' };
export const BUSYBOX = 'localhost/busybox:local';

const dockerfile = path.join(projectRoot, 'deploy/Dockerfile');
const readJson = async (...parts) => JSON.parse(await readFile(path.join(...parts), 'utf8'));

async function place(from, root, to) {
  await mkdir(path.dirname(path.join(root, to)), { recursive: true });
  await copyFile(from, path.join(root, to));
}

async function busyboxTree(root) {
  await place('/bin/busybox', root, 'bin/busybox');
  await execa`chroot ${root} /bin/busybox --install -s /bin`;
  await execa`mkdir -m 1777 ${path.join(root, 'tmp')}`;
}

/** Stand-ins for the three public base images, with the same programs at the same paths. */
export async function baseTrees(work, programs) {
  const trees = Object.fromEntries(['node', 'kopia', 'rclone'].map((name) => [name, path.join(work, name)]));
  const prefix = path.resolve(programs.node, '../..');
  await busyboxTree(trees.node);
  await place(programs.node, trees.node, 'usr/local/bin/node');
  for (const [library] of (await execa`ldd ${programs.node}`).stdout.matchAll(/\/\S+(?= \(0x)/g)) {
    await place(library, trees.node, path.normalize(library).replace(prefix, '/usr/local'));
  }
  await place(programs.kopia, trees.kopia, 'bin/kopia');
  await place(programs.rclone, trees.rclone, 'usr/local/bin/rclone');
  await place(path.join(prefix, 'ssl/cacert.pem'), trees.rclone, 'etc/ssl/certs/ca-certificates.crt');
  return trees;
}

/** Makes an image of each tree, with the variables in `env`, and returns the build arguments that name them. */
export async function commitBases(buildah, trees, env = []) {
  for (const [name, tree] of Object.entries(trees)) {
    const { stdout: container } = await buildah('from', 'scratch');
    await buildah('copy', container, tree, '/');
    await buildah('config', ...['PATH=/usr/local/bin:/bin', ...env].map((each) => `--env=${each}`), container);
    await buildah('commit', '--rm', container, `localhost/${name}`);
  }
  return Object.keys(trees).map((name) => `--build-arg=${name.toUpperCase()}_IMAGE=localhost/${name}`);
}

async function buildDockerfile(work, programs, layout) {
  const buildah = buildahIn(work);
  const buildArgs = ['--build-arg=PROGRAMS=prebuilt', ...(await commitBases(buildah, await baseTrees(work, programs)))];
  const built = path.join(work, 'built');
  await buildah('bud', '--pull-never', ...buildArgs, '-f', dockerfile, '-t', 'localhost/built', projectRoot);
  await buildah('push', '--disable-compression', 'localhost/built', `dir:${built}`);
  const manifest = await readJson(built, 'manifest.json');
  const hex = (blob) => blob.digest.replace('sha256:', '');
  for (const layer of manifest.layers) {
    await rename(path.join(built, hex(layer)), path.join(await blobFolder(layout), hex(layer)));
  }
  return { config: (await readJson(built, hex(manifest.config))).config, layers: manifest.layers.map(layerOf) };
}

async function unpack(work, root, layouts) {
  // A socket's path may be only about 100 bytes long, which the cache's could exceed.
  const [config, socket] = [path.join(work, 'containerd.toml'), path.join(tmpdir(), `kopiur-${process.pid}.sock`)];
  await writeFile(
    config,
    'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]',
  );
  const options = ['--config', config, '--root', root, '--state', path.join(work, 'state'), '--address', socket];
  const containerd = startDaemon('containerd', options, { folder: work });
  try {
    await containerd.ready(() => execa`ctr --address ${socket} version`);
    for (const layout of layouts) await importImage(layout, socket);
  } finally {
    await containerd.stop('SIGTERM');
  }
}

/** The cached store. It needs dist/ to be built. */
export async function imageStore(kopia = 'kopia') {
  const programs = { node: await tool('node'), kopia: await tool(kopia), rclone: await tool('rclone') };
  // The path of each program holds its version.
  const inputs = [digest(dockerfile, fileURLToPath(import.meta.url)), ...Object.values(programs)];
  return cached(`images-${createHash('sha256').update(inputs.join()).digest('hex').slice(0, 12)}`, async (store) => {
    progress('building the image (about a minute, once)');
    const work = path.join(store, 'work');
    const [ours, busybox, tree] = ['ours', 'busybox', 'tree'].map((name) => path.join(work, name));
    const image = await buildDockerfile(work, programs, ours);
    await writeImage(ours, `${IMAGE.repository}:base`, image);
    await writeFile(path.join(store, 'image.json'), JSON.stringify(image));
    // busybox is also each pod's sandbox, so by default it waits, and ends when told to.
    const config = { Env: ['PATH=/bin'], Cmd: ['sh', '-c', 'trap exit TERM; sleep inf & wait'] };
    await busyboxTree(tree);
    await writeImage(busybox, BUSYBOX, { config, layers: [await addLayer(busybox, tree)] });
    await unpack(work, path.join(store, 'containerd'), [ours, busybox]);
    await rm(work, { recursive: true });
  });
}

/** Layers never change, so they are shared. containerd's databases do, so they are copied. */
export async function cloneStore(store, root) {
  const source = path.join(store, 'containerd');
  await execa`cp --archive --link ${source} ${root}`;
  for (const file of ['io.containerd.metadata.v1.bolt/meta.db', 'io.containerd.snapshotter.v1.overlayfs/metadata.db']) {
    await rm(path.join(root, file));
    await copyFile(path.join(source, file), path.join(root, file));
  }
}

/** `root` is a built checkout. */
export async function importCurrentImage(store, folder, socket, { root = projectRoot, tag = IMAGE.tag } = {}) {
  const [layout, tree] = [path.join(folder, 'image'), path.join(folder, 'image-tree')];
  await cp(path.join(root, 'dist'), path.join(tree, 'app/dist'), { recursive: true });
  // As the Dockerfile does. The first releases have nothing to compile.
  const compile = path.join(tree, 'app/dist/compile.js');
  if (existsSync(compile)) await execa(await tool('node'), [compile], { env: {}, extendEnv: false });
  // This marker hides the dist/ of the cached layers.
  await writeFile(path.join(tree, 'app/dist/.wh..wh..opq'), '');
  const { config, layers } = await readJson(store, 'image.json');
  await writeImage(layout, `${IMAGE.repository}:${tag}`, {
    config,
    layers: [...layers, await addLayer(layout, tree)],
  });
  await importImage(layout, socket);
}
