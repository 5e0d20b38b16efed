// A raw block device, read and written at given positions.

import { type FileHandle, open, stat } from 'node:fs/promises';
import { messageOf } from '@kopiur/shared/log';
import { interrupted, MoverError } from './failure.ts';

export const CHUNK_BYTES = 1024 * 1024;

export class Device {
  readonly handle: FileHandle;
  readonly bytes: number;
  readonly #chunk = Buffer.alloc(CHUNK_BYTES);
  readonly #zeros = Buffer.alloc(CHUNK_BYTES);

  private constructor(handle: FileHandle, bytes: number) {
    this.handle = handle;
    this.bytes = bytes;
  }

  /** `op` is the step that a failure names. */
  static async use<T>(path: string, flags: 'r' | 'r+', op: string, work: (device: Device) => Promise<T>): Promise<T> {
    const refuse = async (error: unknown): Promise<never> => {
      throw await unusable(path, error, op);
    };
    const handle = await open(path, flags).catch(refuse);
    try {
      return await work(new Device(handle, await sizeOf(handle).catch(refuse)));
    } finally {
      await handle.close();
    }
  }

  /** Whether any byte from there on is not zero. */
  async holdsData(signal: AbortSignal, from = 0): Promise<boolean> {
    for (const [zeros, position] of this.#zerosFrom(from, signal))
      if (!(await this.holds(zeros, position))) return true;
    return false;
  }

  async zero(signal: AbortSignal, from: number): Promise<void> {
    for (const [zeros, position] of this.#zerosFrom(from, signal))
      if (!(await this.holds(zeros, position))) await this.write(zeros, position);
  }

  /** What cannot be read may hold anything. `data` is at most a chunk. */
  async holds(data: Buffer, position: number): Promise<boolean> {
    const read = await this.handle.read(this.#chunk, 0, data.length, position).catch(() => undefined);
    return data.equals(this.#chunk.subarray(0, read?.bytesRead ?? 0));
  }

  async write(data: Buffer, position: number): Promise<void> {
    for (let done = 0; done < data.length; )
      done += (await this.handle.write(data, done, data.length - done, position + done)).bytesWritten;
  }

  *#zerosFrom(from: number, signal: AbortSignal): Iterable<[Buffer, number]> {
    for (let position = from; position < this.bytes; position += CHUNK_BYTES) {
      if (signal.aborted) throw interrupted();
      yield [this.#zeros.subarray(0, this.bytes - position), position];
    }
  }
}

/** A device's `stat` says 0, and Node can neither seek nor ask the kernel. So this looks for the last byte. */
async function sizeOf(handle: FileHandle): Promise<number> {
  let [least, most] = [0, 2 ** 52];
  while (least < most) {
    const middle = Math.floor((least + most) / 2);
    const { bytesRead } = await handle.read(Buffer.alloc(1), 0, 1, middle);
    if (bytesRead > 0) least = middle + 1;
    else most = middle;
  }
  return least;
}

/** The runtime copies the owner and mode of the node's own device file, and `fsGroup` changes neither. */
async function unusable(path: string, error: unknown, op: string): Promise<MoverError> {
  const message = `The block device cannot be opened: ${messageOf(error)}.`;
  if (!message.includes('EACCES')) return new MoverError('SourceError', message, { op });
  const { uid, gid, mode } = await stat(path);
  const remedy =
    mode & 0o060
      ? `Add ${gid} to mover.podSecurityContext.supplementalGroups`
      : `Set mover.securityContext.runAsUser to ${uid}`;
  return new MoverError(
    'PermissionDenied',
    `${message} It belongs to ${uid}:${gid} with mode ${(mode & 0o777).toString(8)}, and the mover runs as uid ${process.getuid?.()}. ` +
      `${remedy}, or turn on device_ownership_from_security_context in the node's container runtime.`,
    { op },
  );
}
