// Asking a session, or a kopia that runs here.
import { PassThrough, type Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { ContentId, type ReadRequest } from '@kopiur/shared/mover/session';
import * as v from 'valibot';

/** Answers one request into `output`, which it leaves open. */
export type Read = (request: ReadRequest, output: Writable) => Promise<void>;

/** The request travels in a URL, of which a proxy may take only 8 KiB. */
const MAX_BATCH = 150;
const MAX_BATCH_BYTES = 32 * 2 ** 20;

export async function readBytes(read: Read, request: ReadRequest): Promise<Buffer> {
  const output = new PassThrough();
  const [, whole] = await Promise.all([read(request, output).finally(() => output.end()), buffer(output)]);
  return whole;
}

export async function readText(read: Read, request: ReadRequest): Promise<string> {
  return (await readBytes(read, request)).toString();
}

export async function readJson<T>(read: Read, request: ReadRequest, schema: v.GenericSchema<unknown, T>): Promise<T> {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), await readText(read, request));
  if (parsed.success) return parsed.output;
  throw new Error(`The repository's listing was not understood at ${v.getDotPath(parsed.issues[0]) ?? 'its start'}.`);
}

interface Batch<Item> {
  items: Item[];
  request: ReadRequest;
}

/** Each request starts a kopia, so small objects share one. A large one has its own. */
export function* batchesOf<Item extends { obj: string; size: number }>(all: Iterable<Item>): Iterable<Batch<Item>> {
  let items: Item[] = [];
  let bytes = 0;
  const batch = (): Batch<Item> => ({ items, request: { contents: items.map(({ obj }) => obj) } });
  for (const item of all) {
    if (!v.is(ContentId, item.obj)) {
      yield { items: [item], request: { object: item.obj } };
      continue;
    }
    bytes += item.size;
    if (items.push(item) < MAX_BATCH && bytes < MAX_BATCH_BYTES) continue;
    yield batch();
    [items, bytes] = [[], 0];
  }
  if (items.length > 0) yield batch();
}
