import { escapeControls, messageOf } from '@kopiur/shared/log';
import { Command, CommanderError } from 'commander';
import metadata from '../../package.json' with { type: 'json' };
import { addGlobalFlags } from './base/flags.ts';
import { type Io, UsageError } from './base/io.ts';
import { addBrowseCommands } from './commands/flags/browse.ts';
import { addManifestCommands } from './commands/flags/manifests.ts';
import { addMigrateCommands } from './commands/flags/migrate.ts';
import { addPluginCommands } from './commands/flags/plugin.ts';
import { addConsoleCommand } from './console/command.ts';

export function createProgram(io: Io): Command {
  const program = new Command('kopiur')
    .description('Check, apply and operate kopia backups of Kubernetes volumes.')
    .version(metadata.version, '--version')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ writeOut: (text) => io.stdout.write(text), writeErr: (text) => io.stderr.write(text) })
    .exitOverride();
  addGlobalFlags(program);
  addManifestCommands(program, io);
  addPluginCommands(program, io);
  addBrowseCommands(program, io);
  addConsoleCommand(program, io);
  addMigrateCommands(program, io);
  addVersionCommand(program, io);
  return program;
}

function addVersionCommand(program: Command, io: Io): void {
  const command = program
    .command('version')
    .description("Show this command's version, and the operator's. -o text, json or yaml.")
    .option('--client', 'do not ask the cluster');
  command.action(async () =>
    (await import('./commands/version.ts')).version(metadata.version, command.optsWithGlobals(), io),
  );
}

/**
 * Runs one command line and leaves its exit code in `io.exitCode`. The files that declare commands import their
 * actions lazily, so that a command loads only its own code.
 */
export async function run(args: readonly string[], io: Io): Promise<void> {
  try {
    await createProgram(io).parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      io.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    io.stderr.write(`error: ${messageOf(error).split('\n').map(escapeControls).join('\n  | ')}\n`);
    io.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
