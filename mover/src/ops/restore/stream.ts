// A stream's way back: to a relay, which feeds it to a command, or into a volume as one file.

import { chmod } from 'node:fs/promises';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { quote } from '@kopiur/shared/finding';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { PREPARE_STEP } from '@kopiur/shared/mover/restore';
import { PARTIAL_LOAD } from '@kopiur/shared/mover/stream';
import { HalfDone, MoverError } from '../../base/failure.ts';
import type { Kopia } from '../../kopia/client.ts';
import type { Manifest } from '../../kopia/manifest.ts';
import type { Link } from '../../stream/link.ts';
import { withRelay } from '../../stream/socket.ts';
import { Contents, type OwnedEntry } from './contents.ts';

const MAX_NAMED = 10;
const PROGRESS_EVERY_MS = 5000;

/** kopia records root as the owner and 0777 as the mode, of the file and of its folder, which is the volume's top. */
export function asDumpFile(order: OrderOf<'restore'>): OrderOf<'restore'> {
  return { ...order, options: { ...order.options, skipOwners: true, skipPermissions: true, skipTimes: true } };
}

/** Lets the volume's group read the dump. Under these options the file may be another's, or not there. */
export async function shareDump({ targetPath, options = {} }: OrderOf<'restore'>, contents: Contents): Promise<void> {
  if (options.skipPermissions || options.skipExisting || options.ignoreErrors) return;
  for (const file of await contents.children()) await chmod(path.join(targetPath, file.path), 0o640);
}

export async function restoreStream(kopia: Kopia, manifest: Manifest, fileName: string): Promise<SuccessOf<'restore'>> {
  const file = await findFile(kopia, manifest, fileName);
  await withRelay(kopia.context, (link) =>
    send(kopia, file, link).catch((error) => Promise.reject(new HalfDone(error, PARTIAL_LOAD))),
  );
  return { snapshot: manifest.snapshot, filesRestored: 1, bytesRestored: file.size, warnings: [] };
}

async function findFile(kopia: Kopia, { snapshot, rootObject = '' }: Manifest, fileName: string): Promise<OwnedEntry> {
  const files = (await new Contents(kopia, rootObject).children()).filter(({ type }) => type === 'file');
  const found = files.find((each) => each.path === fileName);
  if (found) return found;
  const names = files.slice(0, MAX_NAMED).map((each) => quote(each.path));
  const there = `${names.join(', ') || 'none'}${files.length > MAX_NAMED ? ' and more' : ''}`;
  const message = `Snapshot ${snapshot.id} has no file ${quote(fileName)} in its top folder, so the command did not run. Its files there: ${there}. Correct target.streamExec.fileName.`;
  throw new MoverError('NotFound', message, { op: PREPARE_STEP });
}

async function send(kopia: Kopia, { object, size }: OwnedEntry, link: Link): Promise<void> {
  const stdout = new PassThrough();
  const over = new AbortController();
  const shown = kopia
    .run({
      args: ['show', '--', object],
      step: 'show',
      stdout,
      timeoutSeconds: Number.POSITIVE_INFINITY,
      kill: over.signal,
      // A command may read nothing for long, as while it builds an index. Only its own timeout ends that.
      isExcused: () => stdout.writableNeedDrain,
    })
    .finally(() => stdout.end());
  const judge = async (bytes: number): Promise<void> => {
    await shown;
    if (bytes !== size)
      throw new MoverError('Unknown', `kopia gave ${bytes} of the file's ${size} bytes.`, { op: 'show' });
  };
  try {
    await Promise.all([shown, link.send(announced(kopia, stdout, size, link), judge), link.expect('done')]);
  } finally {
    over.abort();
    await shown.catch(() => undefined);
  }
}

/** The command starts only once kopia has begun to deliver. */
async function* announced(
  { context }: Kopia,
  source: AsyncIterable<Buffer>,
  totalBytes: number,
  link: Link,
): AsyncGenerator<Buffer> {
  let [bytes, toldAt] = [0, Date.now()];
  if (totalBytes === 0) await link.say({ say: 'ready' });
  for await (const chunk of source) {
    if (bytes === 0) await link.say({ say: 'ready' });
    yield chunk;
    bytes += chunk.length;
    if (Date.now() - toldAt < PROGRESS_EVERY_MS) continue;
    toldAt = Date.now();
    context.progress?.({ files: 0, bytes, totalBytes });
  }
}
