// Input that another program prints: kustomize, and the clipboard tools.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { type Io, UsageError } from '../../base/io.ts';
import { readLimited, type Source, sourceOf } from './sources.ts';

type CommandLine = [program: string, ...args: string[]];

const POWERSHELL_PASTE: CommandLine = [
  'powershell.exe',
  '-NoProfile',
  '-Command',
  '[Console]::OutputEncoding = [Text.Encoding]::UTF8; Get-Clipboard -Raw',
];

/** What kustomize builds from `folder`, or from its overlay: `overlays/NAME`, else `NAME`. */
export async function readKustomization(folder: string, overlay: string | undefined, io: Io): Promise<Source> {
  const candidates = overlay ? [path.join(folder, 'overlays', overlay), path.join(folder, overlay)] : [folder];
  const target = candidates.find((each) => existsSync(each));
  if (!target) throw new UsageError(`There is no folder ${candidates.join(' or ')}.`);
  // An absolute path can be taken for neither a flag nor a remote repository.
  const absolute = path.resolve(target);
  const builders: CommandLine[] = [
    ['kustomize', 'build', absolute],
    ['kubectl', 'kustomize', absolute],
  ];
  for (const builder of builders) {
    const result = await capture(builder, io);
    if (result?.failure) throw new Error(`${builder[0]} could not build ${target}: ${result.failure}`);
    if (result) return sourceOf(`<kustomize ${target}>`, result.output);
  }
  throw new UsageError('--kustomize-dir needs kustomize or kubectl. Put one of them on PATH.');
}

export async function readClipboard(io: Io): Promise<Source> {
  const readers = clipboardReaders();
  const failures: string[] = [];
  for (const reader of readers) {
    const result = await capture(reader, io);
    if (result?.failure) failures.push(`${reader[0]}: ${result.failure}`);
    else if (result) return sourceOf('<clipboard>', result.output);
  }
  const cause = failures.join('; ') || `none of ${readers.map(([program]) => program).join(', ')} is on PATH`;
  throw new UsageError(`Cannot read the clipboard (${cause}). Install a clipboard tool, or pipe the text to -f -.`);
}

function clipboardReaders(): CommandLine[] {
  if (process.platform === 'darwin') return [['pbpaste']];
  if (process.platform === 'win32') return [POWERSHELL_PASTE];
  return [
    ['wl-paste', '--no-newline'],
    ['xclip', '-selection', 'clipboard', '-o'],
    ['xsel', '--clipboard', '--output'],
    POWERSHELL_PASTE,
  ];
}

interface Captured {
  output?: Buffer | undefined;
  failure?: string;
}

/** `undefined` if the program is not installed. */
async function capture([program, ...args]: CommandLine, { env }: Io): Promise<Captured | undefined> {
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = new Promise<number | null | NodeJS.ErrnoException>((resolve) => {
    child.on('error', resolve).on('close', resolve);
  });
  const complaints = text(child.stderr);
  const output = await readLimited(child.stdout);
  if (!output) child.kill();
  const end = await ended;
  if (end instanceof Error) return end.code === 'ENOENT' ? undefined : { failure: end.message };
  return end === 0 || !output ? { output } : { failure: (await complaints).trim() || `it exited with ${end}` };
}
