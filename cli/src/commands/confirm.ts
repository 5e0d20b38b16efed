import { createInterface } from 'node:readline';
import { type Io, UsageError } from '../base/io.ts';

/** Returns only if the user agrees to what has just been shown: with `--yes`, or at a terminal. */
export async function confirm({ flags, io }: { flags: { yes?: boolean }; io: Io }, question: string): Promise<void> {
  if (flags.yes) return;
  if (!io.stdin.isTTY)
    throw new UsageError('Nothing was done, as there is no terminal to ask at. To go ahead, pass --yes.');
  io.stderr.write(`${question} [y/N] `);
  for await (const answer of createInterface({ input: io.stdin, terminal: false })) {
    io.stdin.pause();
    if (/^y(es)?$/i.test(answer.trim())) return;
    break;
  }
  throw new Error('Nothing was done.');
}
