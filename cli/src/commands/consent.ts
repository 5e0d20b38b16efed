// A command says what will happen to the data, and then asks.
import { createInterface } from 'node:readline';
import type { GlobalFlags } from '../base/flags.ts';
import { printWrapped, proseStream } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';

export interface ConsentFlags extends GlobalFlags {
  yes?: boolean;
  dryRun?: boolean;
}

export function printEffects({ flags, io }: Invocation<GlobalFlags>, effects: readonly string[]): void {
  for (const effect of effects) printWrapped(proseStream(flags, io), '', effect);
}

/** False for a dry run. It throws if nobody agrees. */
export async function hasConsent({ flags, io }: Invocation<ConsentFlags>): Promise<boolean> {
  if (flags.dryRun || flags.yes) return !flags.dryRun;
  if (io.stdin.isTTY && !io.stdin.readableEnded) {
    io.stderr.write('Go ahead? [y/N] ');
    const lines = createInterface({ input: io.stdin });
    const { value = '' } = await lines[Symbol.asyncIterator]().next();
    lines.close();
    if (/^y(es)?$/i.test(value.trim())) return true;
  }
  throw new Error('Nothing was changed. To go ahead, pass --yes.');
}
