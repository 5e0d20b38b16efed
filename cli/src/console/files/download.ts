// Files for a browser to save. A download states its length first, and never ends well with other bytes.
import type { ServerResponse } from 'node:http';
import { PassThrough, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { groupBy } from '@kopiur/shared/group';
import { formatBytes } from '@kopiur/shared/quantity';
import { makeZip, predictLength } from 'client-zip';
import { contentsOf } from '../../browse/download.ts';
import { batchesOf, type Read, readBytes } from '../../browse/read.ts';
import type { Entry, Tree } from '../../browse/tree.ts';
import { Problem } from '../request/problem.ts';
import { requireEntry } from './paths.ts';

export interface Download {
  name: string;
  size: number;
  /** `read` is apart from the tree's, whose answers are limited to the size of a listing. */
  bytes(read: Read): AsyncIterable<Uint8Array>;
}

async function* bytesOf(read: Read, { obj, name, size }: Entry): AsyncGenerator<Uint8Array> {
  const output = new PassThrough();
  read({ object: obj }, output).then(
    () => output.end(),
    (failure) => output.destroy(failure),
  );
  let received = 0;
  for await (const chunk of output) {
    received += chunk.length;
    yield chunk;
  }
  if (received !== size) throw new Error(`${received} bytes of ${name} arrived, but it has ${size}.`);
}

export async function oneFile(tree: Tree, path: string): Promise<Download> {
  const entry = await requireEntry(tree, path);
  if (entry.type !== 'f') throw new Problem('invalid-path', `"${path}" is not a file.`, 'Download it in an archive.');
  if (entry.size < 0)
    throw new Problem('download-size-unknown', `"${path}" has no size on record.`, 'Restore it instead.');
  return { name: entry.name, size: entry.size, bytes: (read) => bytesOf(read, entry) };
}

/** A ZIP of these files and folders. A link becomes a text file that holds its target, so nothing unpacks through one. */
export async function archive(tree: Tree, paths: string[], name: string): Promise<Download> {
  const found = new Map<string, Entry>();
  for (const path of paths) {
    const top = { ...(await requireEntry(tree, path)), file: path || '.' };
    for (const each of top.type === 'd' ? await contentsOf(tree, top) : [top]) found.set(each.file, each);
  }
  found.delete('.');
  const all = Array.from(found, ([file, entry]) => ({
    ...entry,
    // Windows would take a backslash for a folder.
    name: file.replaceAll('\\', '_') + ({ d: '/', s: '.symlink.txt' }[entry.type] ?? ''),
    lastModified: Date.parse(entry.mtime) || 0,
  }));
  for (const [member, [, second]] of groupBy(all, (each) => each.name)) {
    if (second)
      throw new Problem('invalid-path', `Two files would both be named "${member}" in a ZIP.`, 'Restore them instead.');
  }
  const folders = all.filter(({ type }) => type === 'd').map(({ name, lastModified }) => ({ name, lastModified }));
  const batches = [...batchesOf(all.filter(({ type }) => type === 'f' || type === 's'))];

  async function* members(read: Read) {
    yield* folders;
    for (const { items, request } of batches) {
      const whole = 'contents' in request ? await readBytes(read, request) : undefined;
      if (whole && whole.length !== items.reduce((sum, { size }) => sum + size, 0))
        throw new Error(`The files from ${items[0]?.name} on did not arrive whole.`);
      let offset = 0;
      for (const item of items) {
        const input = whole ? new Uint8Array(whole.subarray(offset, offset + item.size)) : bytesOf(read, item);
        offset += item.size;
        yield { name: item.name, lastModified: item.lastModified, input };
      }
    }
  }
  const sizes = batches.flatMap(({ items }) => items.map(({ name, size }) => ({ name, size })));
  return { name, size: Number(predictLength([...folders, ...sizes])), bytes: (read) => makeZip(members(read)) };
}

export function requireWithin({ size }: Download, maxBytes: number): void {
  if (size <= maxBytes) return;
  const why = `It has ${formatBytes(size)}, and the limit is ${formatBytes(maxBytes)}.`;
  throw new Problem('download-too-large', why, 'Restore it, or use `kopiur download`.');
}

/** The last piece waits for the end, because a browser takes the stated length for success, whatever follows. */
async function* checked(bytes: AsyncIterable<Uint8Array>, size: number): AsyncGenerator<Uint8Array> {
  let received = 0;
  let last: Uint8Array | undefined;
  for await (const chunk of bytes) {
    received += chunk.length;
    if (received > size) throw new Error(`More than ${size} bytes arrived.`);
    if (received < size) yield chunk;
    else last ??= chunk;
  }
  if (received < size) throw new Error(`${received} of ${size} bytes arrived.`);
  if (last) yield last;
}

/** It rejects only while nothing was sent. Later it breaks the connection, and resolves to the reason. */
export async function send({ name, size, bytes }: Download, read: Read, response: ServerResponse): Promise<unknown> {
  const body = checked(bytes(read), size);
  const first = await body.next();
  const encoded = Buffer.from(name).toString('hex').replace(/../g, '%$&');
  response.writeHead(200, {
    'content-type': 'application/octet-stream',
    'content-length': size,
    'content-disposition': `attachment; filename="${name.replace(/[^\w. -]/g, '_')}"; filename*=UTF-8''${encoded}`,
  });
  if (!first.done) response.write(first.value);
  return pipeline(Readable.from(body, { objectMode: false }), response).catch((failure: unknown) => failure);
}
