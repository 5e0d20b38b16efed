import { escapeControls, messageOf } from '@kopiur/shared/log';
import { Command, CommanderError } from 'commander';
import metadata from '../../package.json' with { type: 'json' };
import { addBrowseCommands } from './commands/browse.ts';
import { addManifestCommands } from './commands/manifests.ts';
import { addMigrateCommands } from './commands/migrate.ts';
import { addPluginCommands } from './commands/plugin.ts';
import { addGlobalFlags } from './flags.ts';
import { type Io, UsageError } from './io.ts';

/**
 * Runs one command line and leaves its exit code in `io.exitCode`. The files that declare commands import their
 * actions lazily, so that a command loads only its own code.
 */
export async function run(args: readonly string[], io: Io): Promise<void> {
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
  addMigrateCommands(program, io);
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      io.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    io.stderr.write(`error: ${messageOf(error).split('\n').map(escapeControls).join('\n  | ')}\n`);
    io.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
