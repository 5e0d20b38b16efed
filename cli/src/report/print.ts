// What the operating commands print. Text from the cluster never reaches a terminal as it is.

import type { Writable } from 'node:stream';
import { styleText } from 'node:util';
import type { GlobalFlags } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { writeYaml } from '../base/yaml.ts';

export const OBJECT_FORMATS = ['table', 'wide', 'yaml', 'json', 'name'] as const;

export const DATA_FORMATS = ['table', 'wide', 'json', 'yaml'] as const;

export function isProse(format: string | undefined): format is 'table' | 'wide' | 'text' | undefined {
  return format === undefined || format === 'table' || format === 'wide' || format === 'text';
}

/** With a format for programs, stdout holds nothing else. */
export function proseStream({ output }: GlobalFlags, io: Io): Writable {
  return isProse(output) ? io.stdout : io.stderr;
}

/**
 * Users' text with JSON escapes for whatever could drive a terminal, reorder a line, or start a CI command:
 * runners act on `##[` anywhere in a line.
 */
export function inert(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]|#(?=#(?:vso)?\[)/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export type Paint = (style: 'red' | 'yellow' | 'green' | 'bold' | 'gray', text: string) => string;

export function painterFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): Paint {
  const wanted = env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : stream.isTTY && env.TERM !== 'dumb';
  return (style, text) => (wanted && !env.NO_COLOR ? styleText(style, text, { validateStream: false }) : text);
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
  io.stdout.write(inertData(format, value));
}

/** Escapes keep their meaning only between JSON's quotes, so YAML that needs one is written as JSON, which is YAML too. */
export function inertData(format: 'yaml' | 'json', value: unknown): string {
  const text = format === 'json' ? `${JSON.stringify(value, null, 2)}\n` : writeYaml(value);
  const escaped = text.split('\n').map(inert).join('\n');
  return format === 'json' || escaped === text ? escaped : inertData('json', value);
}
