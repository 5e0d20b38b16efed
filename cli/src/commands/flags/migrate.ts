import { type Command, Option } from 'commander';
import { repeated } from '../../base/flags.ts';
import type { Io } from '../../base/io.ts';
import { withExamples, withRepository } from './options.ts';

export function addMigrateCommands(program: Command, io: Io): void {
  const volsync = program
    .command('migrate')
    .description("Translate another backup operator's objects.")
    .command('volsync')
    .description('Translate VolSync objects with a restic or kopia mover, from the cluster or from files.');
  withExamples(
    volsync,
    'migrate volsync -n media --resolve-secrets --out-dir kopiur',
    'migrate volsync -f components/volsync --repository nas',
  );
  withRepository(volsync, 'back up into this repository')
    .addOption(
      new Option('--resolve-secrets', "make a Repository from each of VolSync's Secrets").conflicts('repository'),
    )
    .option('--name <name>', 'only this ReplicationSource')
    .option('--include-destinations', 'also turn ReplicationDestinations into Restores')
    .option('--strict', 'fail, with no output, if a field cannot be mapped')
    .addOption(new Option('--apply', 'apply the result in place of printing it').conflicts('filename'))
    .option('-f, --filename <path>', 'a file, a folder, or - for stdin (repeatable)', repeated)
    .option('--secrets <path>', 'where the Secrets are, if not among those files (repeatable)', repeated)
    .addOption(new Option('--from-cluster-secrets', 'with -f, read the Secrets from the cluster').conflicts('secrets'))
    .option('--var <name=value>', 'substitute Flux placeholders; without any, they are kept (repeatable)', repeated)
    .option('--vars-file <file>', 'such values, one on each line (repeatable)', repeated)
    .option('--out-dir <folder>', 'write <source>.yaml and _shared.yaml there')
    .option('--force', 'overwrite those files')
    .action(async (_, command) => (await import('../migrate.ts')).migrateVolsync(command.optsWithGlobals(), io));
}
