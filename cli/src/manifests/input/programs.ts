// Input that another program prints: kustomize, and the clipboard tools.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { type Io, UsageError } from '../../base/io.ts';
import { LIMITS } from './limits.ts';
import { type Source, sourceOf } from './sources.ts';

type CommandLine = [program: string, ...args: string[]];

const POWERSHELL_PASTE: CommandLine = [
  'powershell.exe',
  '-NoProfile',
  '-Command',
  '[Console]::OutputEncoding = [Text.Encoding]::UTF8; Get-Clipboard -Raw',
];

/** What kustomize builds from `folder`, or from its overlay: `overlays/NAME`, else `NAME`. */
export function readKustomization(folder: string, overlay: string | undefined, io: Io): Source {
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
    const result = capture(builder, io);
    if (result?.failure) throw new Error(`${builder[0]} could not build ${target}: ${result.failure}`);
    if (result) return sourceOf(`<kustomize ${target}>`, result.output);
  }
  throw new UsageError('--kustomize-dir needs kustomize or kubectl. Put one of them on PATH.');
}

export function readClipboard(io: Io): Source {
  const readers = clipboardReaders();
  const failures: string[] = [];
  for (const reader of readers) {
    const result = capture(reader, io);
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

/** `undefined` if the program is not installed. Past the limit, there is no `output`. */
function capture([program, ...args]: CommandLine, { env }: Io): { output?: Buffer; failure?: string } | undefined {
  const { error, status, stdout, stderr } = spawnSync(program, args, { env, maxBuffer: LIMITS.bytes });
  const code = error && 'code' in error && error.code;
  if (code === 'ENOENT') return undefined;
  if (error) return code === 'ENOBUFS' ? {} : { failure: error.message };
  return status === 0 ? { output: stdout } : { failure: String(stderr).trim() || `it exited with ${status}` };
}
