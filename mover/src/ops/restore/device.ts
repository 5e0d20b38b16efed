// Writing a block backup onto a device. All that can be refused is refused before the first write.

import { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { messageOf } from '@kopiur/shared/log';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { overwrites } from '@kopiur/shared/mover/restore';
import { DEVICE_IMAGE, modeMismatch, type Warning } from '@kopiur/shared/mover/stored';
import { CHUNK_BYTES, type Device } from '../../base/device.ts';
import { HalfDone, MoverError } from '../../base/failure.ts';
import type { Kopia } from '../../kopia/client.ts';
import type { Manifest } from '../../kopia/manifest.ts';
import { Contents } from './contents.ts';

type Order = OrderOf<'restore'>;

const STEP = { op: 'snapshot restore' };
const PROGRESS_EVERY_MS = 5000;

/** A copy that kopia migrated has lost its tags, and is known by its one file. */
export async function isOfDevice({ snapshot }: Pick<Manifest, 'snapshot'>, contents: Contents): Promise<boolean> {
  if (snapshot.recorded) return snapshot.recorded.volumeMode === 'Block';
  return snapshot.files === 1 && (await contents.children()).some(({ path }) => path === DEVICE_IMAGE);
}

export async function restoreDevice(
  kopia: Kopia,
  order: Order,
  { manifest, device, begin }: { manifest: Manifest; device: Device; begin: () => Promise<void> },
): Promise<SuccessOf<'restore'>> {
  const { snapshot, rootObject = '' } = manifest;
  const contents = new Contents(kopia, rootObject);
  if (!(await isOfDevice(manifest, contents))) throw new MoverError('InvalidSpec', modeMismatch('Block'), STEP);
  const { object, size } = (await contents.children()).find(({ path }) => path === DEVICE_IMAGE) ?? {};
  if (!object || !size) throw new MoverError('NotFound', `The snapshot does not hold ${DEVICE_IMAGE}.`, STEP);
  await requireFit(order, device, size, kopia.context.signal);
  await begin();
  try {
    await copy(kopia, order, device, { object, size });
    const warnings = await settleRest(order, device, size, kopia.context.signal);
    await device.handle.sync().catch(failWrite);
    return { snapshot, filesRestored: 1, bytesRestored: size, warnings };
  } catch (error) {
    if (overwrites(order.options)) throw error;
    throw new HalfDone(error, 'The device may be half-written. Restore again with options that overwrite.');
  }
}

async function requireFit(order: Order, device: Device, size: number, signal: AbortSignal): Promise<void> {
  const { options = {}, paths } = order;
  const refuse = (problem: string): MoverError =>
    new MoverError('InvalidSpec', `${problem} Nothing was written.`, STEP);
  if (paths) throw refuse('A block device is restored as a whole. Remove spec.selection.');
  const unusable = (['ignoreErrors', 'writeFilesAtomically'] as const).find((option) => options[option]);
  if (unusable) throw refuse(`options.${unusable} is not supported for a block device. Remove it.`);
  if (device.bytes < size) {
    const message = `The device has ${device.bytes} bytes, and the backup needs ${size}. Nothing was written. Restore into a claim of at least ${Math.ceil(size / 2 ** 20)}Mi.`;
    throw new MoverError('TargetFull', message, STEP);
  }
  if ((!overwrites(options) || options.overwriteDirectories === false) && (await device.holdsData(signal)))
    throw refuse('The device holds data, and spec.options forbids overwriting.');
}

/** A new volume need not read as zeros, so zeros are skipped only where they are found. That keeps a thin one thin. */
async function copy(
  kopia: Kopia,
  { options }: Order,
  device: Device,
  { object, size }: { object: string; size: number },
): Promise<void> {
  let position = 0;
  let reportedAt = performance.now();
  const put = async (data: Buffer): Promise<void> => {
    if (position + data.length > size) throw new Error('the backup is longer than its entry says');
    for (let start = 0; start < data.length; start += CHUNK_BYTES) {
      const chunk = data.subarray(start, start + CHUNK_BYTES);
      if (options?.writeSparseFiles === false || !(await device.holds(chunk, position)))
        await device.write(chunk, position);
      position += chunk.length;
    }
    if (performance.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = performance.now();
    kopia.context.progress?.({ files: 0, bytes: position, totalBytes: size });
  };
  const stdout = new Writable({
    highWaterMark: 4 * CHUNK_BYTES,
    writev(pieces, done) {
      put(Buffer.concat(pieces.map(({ chunk }) => chunk))).then(() => done(), done);
    },
  });
  // A device that fails must not leave kopia waiting for a reader.
  stdout.on('pipe', (source) => stdout.once('error', () => source.destroy()));
  const command = { step: STEP.op, args: ['show', '--', object], stdout, timeoutSeconds: Number.POSITIVE_INFINITY };
  const [read, written] = await Promise.allSettled([kopia.run(command).finally(() => stdout.end()), finished(stdout)]);
  if (written.status === 'rejected') failWrite(written.reason);
  if (read.status === 'rejected') throw read.reason;
  if (position !== size) throw new MoverError('Unknown', `kopia gave ${position} of the backup's ${size} bytes.`, STEP);
}

function failWrite(error: unknown): never {
  const message = `The device could not be written: ${messageOf(error)}.`;
  throw new MoverError(message.includes('ENOSPC') ? 'TargetFull' : 'Unknown', message, STEP);
}

/** What lies past the backup's end is to a device what other files are to a folder. */
async function settleRest({ options }: Order, device: Device, size: number, signal: AbortSignal): Promise<Warning[]> {
  if (options?.enableFileDeletion) await device.zero(signal, size);
  else if (await device.holdsData(signal, size)) {
    const message = `The device is larger than the backup, and keeps older data past byte ${size}. options.enableFileDeletion zeroes it.`;
    return [{ reason: 'ExtraFilesKept', message }];
  }
  return [];
}
