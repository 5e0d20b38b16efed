// The image for each architecture, as one OCI layout.
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { buildahIn, systemPackages } from '../../test/tools/system.ts';
import { progress, tool } from '../../test/tools/tools.ts';
import { isLocal } from './names.mjs';

export const ARCHITECTURES = ['amd64', 'arm64'];

export const crane = async (...args) => (await execa(await tool('crane'), args)).stdout;
const readJson = async (...parts) => JSON.parse(await readFile(path.join(...parts), 'utf8'));

/** The Dockerfile's base images by their argument, such as `NODE_IMAGE`. */
export async function basesOf(root) {
  const dockerfile = await readFile(path.join(root, 'deploy/Dockerfile'), 'utf8');
  return Object.fromEntries([...dockerfile.matchAll(/^ARG (\w+_IMAGE)=(\S+)$/gm)].map((match) => match.slice(1)));
}

/** Asks once what a tag means, so that both architectures and the provenance mean the same by it. */
async function resolve(reference) {
  const repository = reference.replace(/(:[\w.-]+)?(@.*)?$/, '');
  const digest = await crane('digest', reference);
  const { manifests = [] } = JSON.parse(await crane('manifest', `${repository}@${digest}`));
  const images = ARCHITECTURES.map((architecture) => {
    const found = manifests.find(({ platform }) => platform?.os === 'linux' && platform.architecture === architecture);
    if (!found) throw new Error(`The base ${reference} has no image for linux/${architecture}. Choose one that has.`);
    return [architecture, `${repository}@${found.digest}`];
  });
  return { reference, digest, images: Object.fromEntries(images) };
}

/** syft reads only a layout that holds one image. */
async function layoutOfOne(layout, manifest, folder) {
  await mkdir(folder);
  for (const name of ['blobs', 'oci-layout']) await symlink(path.join(layout, name), path.join(folder, name));
  await writeFile(path.join(folder, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests: [manifest] }));
  return folder;
}

/** Writes `layout`. Returns the index's `digest`, its `parts` by architecture, and the `bases` that it was built on. */
export async function buildImage(release, { root, work, layout, bases }) {
  await systemPackages('buildah');
  const buildah = buildahIn(work);
  const resolved = [];
  for (const [name, reference] of Object.entries(bases)) resolved.push({ name, ...(await resolve(reference)) });
  const labels = { title: 'kopiur-ts', version: release.version, revision: release.commit, source: release.home };

  for (const architecture of ARCHITECTURES) {
    progress(`building the image for ${architecture}`);
    await buildah(
      ...['bud', `--platform=linux/${architecture}`, '--manifest=release', '--build-arg=PROGRAMS=prebuilt'],
      `--tls-verify=${!Object.values(bases).every(isLocal)}`,
      ...resolved.map(({ name, images }) => `--build-arg=${name}=${images[architecture]}`),
      ...Object.entries(labels).map(([key, value]) => `--label=org.opencontainers.image.${key}=${value}`),
      ...['--file', path.join(root, 'deploy/Dockerfile'), root],
    );
  }
  await buildah('manifest', 'push', '--all', '--format=oci', '--rm', 'release', `oci:${layout}`);
  // Without root, the layers belong to other users, and only buildah can remove them.
  await buildah('rmi', '--all', '--force');

  const [{ digest }] = (await readJson(layout, 'index.json')).manifests;
  const parts = {};
  for (const manifest of (await readJson(layout, 'blobs', ...digest.split(':'))).manifests) {
    const { architecture } = manifest.platform;
    const own = await layoutOfOne(layout, manifest, path.join(work, architecture));
    parts[architecture] = { digest: manifest.digest, layout: own };
  }
  return { digest, parts, bases: resolved };
}
