// What a relay and its mover say to each other. Bytes go in frames, and a last frame vouches for them, so a connection
// that merely ends is never taken for the end of the data.

import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { EXEC_STEP } from '@kopiur/shared/mover/stream';
import * as v from 'valibot';
import { MoverError } from '../base/failure.ts';

const Word = v.variant('say', [
  /** From the mover: the command may start. `beat` is the relay's sign of life, and `done` answers `end`. */
  v.object({ say: v.picklist(['ready', 'beat', 'done']) }),
  v.object({ say: v.literal('end'), bytes: v.number(), sha256: v.string() }),
  v.object({
    say: v.literal('failed'),
    errorClass: v.picklist(['StreamFailed', 'Interrupted']),
    message: v.string(),
    stderrTail: v.optional(v.string()),
  }),
]);
type Word = v.InferOutput<typeof Word>;
const WordText = v.pipe(v.string(), v.parseJson(), Word);

/** A frame is its kind, its length in four bytes, and that many bytes. */
const KIND = { data: 0, word: 1 };
const HEADER_BYTES = 5;
const MAX_FRAME_BYTES = 1 << 20;
const COLLECT_EVERY_BYTES = 1 << 20;

export interface Wire {
  input: Readable;
  /** Sends the parts with nothing between them, and resolves when more may follow. */
  write(...parts: Buffer[]): Promise<void>;
  /** The other end, for messages. */
  peer: 'relay' | 'mover';
  /** How long it may say nothing while it is listened to. */
  silenceMs?: number;
}

export class Link {
  readonly #wire: Wire;
  readonly #chunks: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);
  /** Of a data frame, which is passed on piece by piece. */
  #dataLeft = 0;
  #uncollected = 0;

  constructor(wire: Wire) {
    this.#wire = wire;
    this.#chunks = wire.input[Symbol.asyncIterator]();
  }

  say(word: Word): Promise<void> {
    return this.#frame(KIND.word, Buffer.from(JSON.stringify(word)));
  }

  async expect(say: 'ready' | 'done'): Promise<void> {
    const next = await this.#next();
    if (Buffer.isBuffer(next) || next.say !== say) throw this.#garbled();
  }

  /** Sends all of `source`, and vouches for it unless `judge` throws. Returns the length. */
  async send(source: AsyncIterable<Buffer>, judge: (bytes: number) => Promise<void>): Promise<number> {
    const hash = createHash('sha256');
    let bytes = 0;
    for await (const chunk of source) {
      hash.update(chunk);
      this.#collect(chunk);
      bytes += chunk.length;
      for (let at = 0; at < chunk.length; at += MAX_FRAME_BYTES)
        await this.#frame(KIND.data, chunk.subarray(at, at + MAX_FRAME_BYTES));
    }
    await judge(bytes);
    await this.say({ say: 'end', bytes, sha256: hash.digest('hex') });
    return bytes;
  }

  /** Returns the length once the sender has vouched for exactly what `take` was given, and throws otherwise. */
  async receive(take: (piece: Buffer) => Promise<void>): Promise<number> {
    const hash = createHash('sha256');
    for (let bytes = 0; ; ) {
      const next = await this.#next();
      if (!Buffer.isBuffer(next)) {
        if (next.say === 'end' && next.bytes === bytes && next.sha256 === hash.digest('hex')) return bytes;
        throw this.#garbled();
      }
      hash.update(next);
      this.#collect(next);
      bytes += next.length;
      await take(next);
    }
  }

  /** Each piece is garbage at once, but V8 would let tens of MiB gather. A relay's pod exposes `gc`. */
  #collect({ length }: Buffer): void {
    this.#uncollected += length;
    if (this.#uncollected < COLLECT_EVERY_BYTES) return;
    this.#uncollected = 0;
    globalThis.gc?.({ type: 'minor' });
  }

  #frame(kind: number, body: Buffer): Promise<void> {
    const header = Buffer.alloc(HEADER_BYTES, kind);
    header.writeUInt32BE(body.length, 1);
    return this.#wire.write(header, body);
  }

  async #next(): Promise<Buffer | Word> {
    while (this.#dataLeft === 0) {
      const header = await this.#exactly(HEADER_BYTES);
      const length = header.readUInt32BE(1);
      if (length > MAX_FRAME_BYTES) throw this.#garbled();
      if (header[0] === KIND.data) {
        this.#dataLeft = length;
        continue;
      }
      const { success, output: word } = v.safeParse(WordText, (await this.#exactly(length)).toString());
      if (!success) throw this.#garbled();
      if (word.say === 'failed')
        throw new MoverError(word.errorClass, word.message, { op: EXEC_STEP, stderrTail: word.stderrTail });
      if (word.say !== 'beat') return word;
    }
    const piece = await this.#upTo(this.#dataLeft);
    this.#dataLeft -= piece.length;
    return piece;
  }

  async #exactly(length: number): Promise<Buffer> {
    let whole = Buffer.alloc(0);
    while (whole.length < length) whole = Buffer.concat([whole, await this.#upTo(length - whole.length)]);
    return whole;
  }

  async #upTo(length: number): Promise<Buffer> {
    if (this.#rest.length === 0) this.#rest = await this.#read();
    const piece = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return piece;
  }

  async #read(): Promise<Buffer> {
    const { input, peer, silenceMs } = this.#wire;
    // A node that dies closes no connection.
    const timer = silenceMs === undefined ? undefined : setTimeout(() => input.destroy(), silenceMs);
    const next = await this.#chunks.next().catch(() => undefined);
    clearTimeout(timer);
    if (next && !next.done) return next.value;
    throw lost(
      `The connection to the ${peer} ended before the stream did: its pod, a node or the API server went away.`,
    );
  }

  #garbled(): MoverError {
    return lost(`What arrived from the ${this.#wire.peer} is not what it sent.`);
  }
}

export function lost(message: string): MoverError {
  return new MoverError('Interrupted', message, { op: EXEC_STEP });
}
