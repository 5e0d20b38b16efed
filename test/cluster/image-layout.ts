// Images as OCI layouts with uncompressed layers, which containerd imports fastest.
import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';

const TYPE = 'application/vnd.oci.image';

export async function blobFolder(layout) {
  const folder = path.join(layout, 'blobs/sha256');
  await mkdir(folder, { recursive: true });
  return folder;
}

async function addBlob(layout, mediaType, bytes) {
  const hex = createHash('sha256').update(bytes).digest('hex');
  await writeFile(path.join(await blobFolder(layout), hex), bytes);
  return { mediaType, digest: `sha256:${hex}`, size: Buffer.byteLength(bytes) };
}

export function layerOf({ digest, size }) {
  return { mediaType: `${TYPE}.layer.v1.tar`, digest, size };
}

export async function addLayer(layout, folder) {
  const options = { encoding: 'buffer', stripFinalNewline: false, maxBuffer: 2 ** 30 };
  const { stdout } = await execa('tar', ['-C', folder, '--owner=0', '--group=0', '--mode=a+rX', '-c', '.'], options);
  return layerOf(await addBlob(layout, '', stdout));
}

/** A layer that containerd already has need not be among the layout's blobs. */
export async function writeImage(layout, name, { config, layers }) {
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  const rootfs = { type: 'layers', diff_ids: layers.map((layer) => layer.digest) };
  const json = (kind, value) => addBlob(layout, `${TYPE}.${kind}.v1+json`, JSON.stringify(value));
  const manifest = await json('manifest', {
    schemaVersion: 2,
    mediaType: `${TYPE}.manifest.v1+json`,
    config: await json('config', { architecture, os: 'linux', config, rootfs }),
    layers,
  });
  const manifests = [{ ...manifest, annotations: { 'io.containerd.image.name': name } }];
  await writeFile(path.join(layout, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests }));
  await writeFile(path.join(layout, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
}

export async function importImage(layout, socket) {
  await execa({ buffer: false })`tar -C ${layout} -c .`
    .pipe`ctr --address ${socket} --namespace k8s.io images import -`;
}
