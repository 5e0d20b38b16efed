// What the operating commands print. Text from the cluster never reaches a terminal as it is.
import type { Writable } from 'node:stream';
import type { KubeObject } from '@kopiur/shared/reader';
import type { GlobalFlags } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { asStored } from '../cluster/read.ts';
import { describeObject } from '../cluster/write.ts';
import { writeYaml } from '../manifests/input/yaml.ts';
import { inert } from './formats.ts';

export const OBJECT_FORMATS = ['table', 'wide', 'yaml', 'json', 'name'] as const;

export function isProse(format: string | undefined): format is 'table' | 'wide' | 'text' | undefined {
  return format === undefined || format === 'table' || format === 'wide' || format === 'text';
}

/** With a format for programs, stdout holds nothing else. */
export function proseStream({ output }: GlobalFlags, io: Io): Writable {
  return isProse(output) ? io.stdout : io.stderr;
}

export function print(stream: Writable, ...lines: string[]): void {
  stream.write(lines.map((line) => `${inert(line)}\n`).join(''));
}

/** The width of a terminal. A pipe has none. */
export function widthOf(stream: Writable & { isTTY?: boolean; columns?: number }): number {
  return stream.isTTY ? stream.columns || 80 : Number.POSITIVE_INFINITY;
}

/** Breaks at spaces on a terminal, with later lines under the first one's text. */
export function printWrapped(stream: Writable, lead: string, text: string): void {
  const room = Math.max(20, widthOf(stream) - lead.length);
  const lines: string[] = [];
  for (const word of inert(text.trim().replace(/\s+/g, ' ')).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < room) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  print(stream, ...lines.map((line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + line));
}

export function printData(io: Io, format: 'yaml' | 'json', value: unknown): void {
  io.stdout.write(format === 'json' ? `${JSON.stringify(value, null, 2)}\n` : writeYaml(value));
}

export function printObjects(
  io: Io,
  format: 'yaml' | 'json' | 'name',
  objects: readonly KubeObject[],
  { list = true } = {},
): void {
  const items = objects
    .map(asStored)
    .map((item) => ({ ...item, metadata: { ...item.metadata, managedFields: undefined } }));
  if (format === 'name') print(io.stdout, ...objects.map(describeObject));
  else printData(io, format, list ? { apiVersion: 'v1', kind: 'List', items } : items[0]);
}
