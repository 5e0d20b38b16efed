import type { StreamExec } from '../api/index.ts';
import { byteLength, hasAsciiControl } from '../base/text.ts';
import { parseDuration } from '../grammar/duration.ts';

const DEFAULT_TIMEOUT_SECONDS = 3600;
/** About as long as a timer can run. */
const MAX_TIMEOUT_SECONDS = 2_000_000;

/** kopia stores any name, and `../x` would make a later restore write outside its target. */
export function isFileName(name: string): boolean {
  return !['', '.', '..'].includes(name) && !name.includes('/') && !hasAsciiControl(name) && byteLength(name) <= 255;
}

/** In seconds. As for a hook, 0 means the default. */
export function streamTimeout({ workloadExec }: StreamExec): number {
  return Math.min(parseDuration(workloadExec.timeout) || DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
}
