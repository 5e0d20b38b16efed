// Where manifests come from: files, folders and stdin.

import { createReadStream, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '@kopiur/shared/log';
import { type Io, UsageError } from '../../base/io.ts';
import { LIMITS, mebibytes } from './limits.ts';

export interface Source {
  /** The path as the user gave it, or a label such as `<stdin>`. */
  name: string;
  /** Whether `name` is a file that an editor or an annotation can point into. */
  isFile: boolean;
  /** With `\n` for every line break. `undefined` if it is larger than the limit. */
  text: string | undefined;
}

export const TOO_LARGE = `The input is larger than ${mebibytes(LIMITS.bytes)}. Split it into several files.`;

/** Reads each `-f` argument. A file that is named twice is read once. */
export async function readSources(names: readonly string[], io: Io): Promise<Source[]> {
  const sources: Source[] = [];
  const seen = new Set<string>();
  for (const name of new Set(names)) {
    try {
      if (name === '-') sources.push(sourceOf('<stdin>', await readLimited(io.stdin)));
      else for (const file of filesUnder(name, seen)) sources.push(await readFileOrPipe(file));
    } catch (error) {
      throw new UsageError(`Cannot read ${name}: ${messageOf(error)}`);
    }
  }
  return sources;
}

/** UTF-8, or UTF-16 if a byte order mark says so: the rule of YAML and of kubectl. */
export function sourceOf(name: string, bytes: Uint8Array | undefined, isFile = false): Source {
  // Files joined with `cat` have a mark at the start of each.
  return { name, isFile, text: bytes && legacyHookDecode(bytes).replace(/\r\n?/g, '\n').replaceAll('\n\ufeff', '\n') };
}

function* filesUnder(name: string, seen: Set<string>): Generator<string> {
  const stats = statSync(name);
  if (stats.isFile() || stats.isDirectory()) {
    const real = realpathSync.native(name);
    if (seen.has(real)) return;
    seen.add(real);
  }
  if (!stats.isDirectory()) return yield name;
  for (const child of readdirSync(name).sort()) {
    if (child.startsWith('.') || child === 'node_modules') continue;
    const inside = path.join(name, child);
    const found = statSync(inside, { throwIfNoEntry: false });
    if (found?.isDirectory() || (found?.isFile() && /\.(ya?ml|json)$/i.test(child))) yield* filesUnder(inside, seen);
  }
}

export function readFile(name: string): Source {
  return sourceOf(name, statSync(name).size > LIMITS.bytes ? undefined : readFileSync(name), true);
}

/** A pipe, as from `<(helm template .)`, has no size to look at first. */
async function readFileOrPipe(name: string): Promise<Source> {
  return statSync(name).isFile() ? readFile(name) : sourceOf(name, await readLimited(createReadStream(name)));
}

/** `undefined` as soon as the stream passes the limit. */
async function readLimited(stream: AsyncIterable<Buffer>): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LIMITS.bytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
