import type { Command } from 'commander';
import { outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { wholeNumber } from '../commands/flags/options.ts';

export function addConsoleCommand(program: Command, io: Io): void {
  const command = program
    .command('console')
    .description('Serve the web console on 127.0.0.1, with your kubeconfig.')
    .option('--port <n>', 'default: any free port', wholeNumber)
    .option('--read-only', 'change nothing, and start no pod');
  // The build points this import at dist/console, a bundle of its own.
  command.action(async () => {
    const flags = command.optsWithGlobals();
    outputOf(flags, ['text']);
    await (await import('./local.ts')).serveLocally(flags, io);
  });
}
