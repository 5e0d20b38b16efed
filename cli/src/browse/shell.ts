import { createInterface } from 'node:readline';
import { messageOf } from '@kopiur/shared/log';
import type { Io } from '../base/io.ts';
import { inert } from '../report/print.ts';
import { download } from './download.ts';
import { printListing, printSaved } from './files.ts';
import { resolvePath, type Tree } from './tree.ts';

const HELP = `ls [PATH]         list a folder
cd [PATH]         change to a folder
cat PATH          print a file
get PATH [DEST]   save a file or a folder
pwd               print the current folder
help, quit        Put a name with spaces in quotes.
`;

/** Reads commands until `quit` or the end of input. Where they come from a script, one that fails gives exit code 1. */
export async function runShell(tree: Tree, title: string, io: Io): Promise<void> {
  const interactive = io.stdin.isTTY === true;
  const lines = createInterface({ input: io.stdin, output: interactive ? io.stderr : undefined });
  let folder = '/';
  const prompt = (): void => {
    lines.setPrompt(`${title}:${inert(folder)}> `);
    if (interactive) lines.prompt();
  };
  prompt();
  for await (const line of lines) {
    const words = Array.from(
      line.matchAll(/"([^"]*)"|'([^']*)'|\S+/g),
      ([bare, double, single]) => double ?? single ?? bare,
    );
    if (words[0] === 'quit' || words[0] === 'exit') break;
    try {
      folder = (await runCommand(tree, folder, words, io)) ?? folder;
    } catch (failure) {
      io.stderr.write(`error: ${inert(messageOf(failure))}\n`);
      if (!interactive) io.exitCode = 1;
    }
    prompt();
  }
  lines.close();
}

/** Returns the new folder, if it changes. */
async function runCommand(
  tree: Tree,
  folder: string,
  [command, path, ...rest]: string[],
  io: Io,
): Promise<string | undefined> {
  const where = resolvePath(folder, path ?? (command === 'cd' ? '/' : '.'));
  if (rest.length > (command === 'get' ? 1 : 0))
    throw new Error('Too many arguments. Put a name with spaces in quotes.');
  if (command === 'cd') return tree.list(await tree.find(where)).then(() => where);
  if (command === 'ls') await printListing(tree, where, 'table', io);
  else if (command === 'cat') await tree.copy(await tree.findFile(where), io.stdout);
  else if (command === 'get') printSaved(await download(tree, where, rest[0]), io);
  else if (command === 'pwd') io.stdout.write(`${inert(folder)}\n`);
  else if (command === 'help') io.stdout.write(HELP);
  else if (command !== undefined) throw new Error(`There is no command ${command}. Try help.`);
  return undefined;
}
