// How runs are getting on: one line with a bar on a terminal, and a plain line for each change anywhere else.

import type { Progress } from '@kopiur/shared/mover/protocol';
import { formatBytes } from '@kopiur/shared/quantity';
import type { Io } from '../base/io.ts';
import { formatSpan } from './columns.ts';
import { inert, printWrapped, widthOf } from './print.ts';

const BAR = 20;
const ERASE_LINE = '\r\u001b[2K';

export function describeProgress({ bytes, files, totalBytes }: Progress): string {
  return `${formatBytes(bytes)}${totalBytes ? ` of ${formatBytes(totalBytes)}` : ''}, ${files} files`;
}

export class ProgressDisplay {
  readonly hasBar: boolean;
  readonly #stream: Io['stderr'];
  readonly #total: number;
  readonly #started = performance.now();
  readonly #open = new Map<string, { text: string; progress: Progress | undefined }>();
  #finished = 0;

  constructor(io: Io, total: number, { bar }: { bar: boolean }) {
    this.#stream = io.stderr;
    this.#total = total;
    this.hasBar = bar && io.stderr.isTTY === true && io.env.TERM !== 'dumb';
  }

  /** A new standing gets a line of its own even under a bar, as it may say what the run is waiting for. */
  update(label: string, text: string, progress: Progress | undefined): void {
    if (this.#open.get(label)?.text !== text) {
      this.clear();
      printWrapped(this.#stream, '', `${label}: ${text}`);
    }
    this.#open.set(label, { text, progress });
    if (this.hasBar) this.#stream.write(ERASE_LINE + inert(this.#line()).slice(0, widthOf(this.#stream) - 1));
  }

  finish(label: string): void {
    this.#open.delete(label);
    this.#finished += 1;
    this.clear();
  }

  clear(): void {
    if (this.hasBar) this.#stream.write(ERASE_LINE);
  }

  #line(): string {
    const elapsed = performance.now() - this.#started;
    const running = [...this.#open.values()].flatMap(({ progress }) => progress ?? []);
    const shares = running.flatMap(({ bytes, totalBytes }) => (totalBytes ? Math.min(1, bytes / totalBytes) : []));
    const share = shares.reduce((sum, each) => sum + each, this.#finished) / this.#total;
    // Until there is a total to go by, a marker wanders, and no share is claimed.
    const bar =
      share > 0 ? '#'.repeat(Math.floor(share * BAR)) : `${' '.repeat(Math.floor(elapsed / 1000) % (BAR - 2))}<=>`;
    return [
      `[${bar.padEnd(BAR)}]`,
      share > 0 && `${Math.floor(share * 100)}%`,
      this.#total > 1 && `${this.#finished} of ${this.#total} ended`,
      running[0] && describeProgress(running[0]),
      formatSpan(elapsed),
    ]
      .filter(Boolean)
      .join('  ');
  }
}
