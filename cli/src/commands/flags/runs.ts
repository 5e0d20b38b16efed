// Declares the commands that start a run.

import { type Command, Option } from 'commander';
import { flagOf, repeated } from '../../base/flags.ts';
import type { Io } from '../../base/io.ts';
import { onCluster } from './on-cluster.ts';
import { choice, wholeNumber, withExamples, withJobLimits, withRepository, withWait } from './options.ts';
import { addRollback } from './rollback.ts';

/** The fields of a Restore's `options` that take true or false, with what they do. */
export const RESTORE_SWITCHES = {
  ignorePermissionErrors: 'go on if an owner or mode cannot be set',
  ignoreErrors: 'go on past any error',
  writeFilesAtomically: 'write each file under another name first',
  writeSparseFiles: 'leave holes for runs of zeros',
  overwriteFiles: 'replace files that exist',
  overwriteDirectories: 'write into folders that exist',
  overwriteSymlinks: 'replace links that exist',
  skipExisting: 'leave files that exist',
  skipOwners: 'do not set owners',
  skipPermissions: 'do not set modes',
  skipTimes: 'do not set times',
};

export function addRunCommands(program: Command, io: Io): void {
  addSnapshotNow(program, io);
  addRestore(program, io);
  addRollback(program, io);

  const maintenance = program
    .command('maintenance')
    .description("Run a repository's maintenance.")
    .command('run')
    .description('Ask for one maintenance run now.')
    .argument('[name]', 'the Maintenance')
    .option('--full', 'also free storage');
  withWait(withRepository(maintenance, 'find the Maintenance by its repository', { elsewhere: false }));
  withExamples(maintenance, 'maintenance run --repository nas --full --wait');
  onCluster(maintenance, io, async () => (await import('../request-run.ts')).maintenanceRun);

  const kinds = { repository: 'RepositoryReplication', snapshot: 'SnapshotReplication' };
  const replication = program
    .command('replication')
    .description('Run a replication.')
    .command('run')
    .description('Ask for one replication run now.')
    .argument('<name>')
    .addOption(choice('--kind <kind>', 'if both kinds have this name', kinds));
  withExamples(withWait(replication), 'replication run offsite --wait');
  onCluster(replication, io, async () => (await import('../request-run.ts')).replicationRun);
}

function addSnapshotNow(program: Command, io: Io): void {
  const policies = { delete: 'Delete', retain: 'Retain', orphan: 'Orphan' };
  const command = program
    .command('snapshot')
    .description('Take a backup.')
    .command('now')
    .description('Back up each volume of a policy now.')
    .option('--policy <name>', 'the SnapshotPolicy to run')
    .addOption(new Option('--all', 'every policy that is not suspended; also with -A').conflicts(['policy', 'name']))
    .option('--name <name>', 'default: <policy>-manual-<time>')
    .option('--tag <key=value>', 'stored with the snapshot (repeatable)', repeated)
    .option('--description <text>', 'stored with the snapshot')
    .option('--pin', 'keep it whatever the retention says')
    .addOption(choice('--deletion-policy <policy>', 'what deleting the Snapshot does', policies));
  withWait(withJobLimits(withRepository(command, "only this one of the policy's", { elsewhere: false })), {
    logs: true,
  });
  withExamples(
    command,
    'snapshot now --policy photos --wait',
    'snapshot now --all -A --wait',
    'snapshot now --policy db --pin --tag reason=upgrade --logs',
  );
  onCluster(command, io, async () => (await import('../snapshot-now.ts')).snapshotNow, { lists: true });
}

function addRestore(program: Command, io: Io): void {
  const command = program
    .command('restore')
    .description('Restore a snapshot into a claim.')
    .optionsGroup('Source (exactly one of the first three):')
    .option('--from-snapshot <name>', 'a Snapshot')
    .option('--from-policy <name>', "the newest under a policy's identity")
    .option('--identity <user@host[:path]>', 'the newest under a kopia identity; needs --repository')
    .option('--snapshot-namespace <name>', "the Snapshot's namespace")
    .option('--policy-namespace <name>', "the policy's namespace")
    .option('--source-path <path>', "which of the policy's paths")
    .option('--as-of <time>', 'the newest by this RFC 3339 time')
    .option('--offset <n>', 'this many before the newest', wholeNumber)
    .addOption(new Option('--snapshot-id <id>', 'with --identity: this kopia snapshot').conflicts(['asOf', 'offset']))
    .option('--path <path>', 'only this file or folder (repeatable)', repeated);
  withRepository(command, 'the repository to read')
    .optionsGroup('Target (exactly one of the first three):')
    .option('--to-pvc <name>', 'a claim that exists')
    .option('--create-pvc <name>', 'a new claim; needs --size')
    .option('--populator', 'each claim whose dataSourceRef names it')
    .option('--size <quantity>', "the new claim's size")
    .option('--storage-class <name>', "the new claim's class")
    .option('--access-mode <mode>', "the new claim's mode (repeatable)", repeated)
    .option('--volume-mode <mode>', "Filesystem or Block (default: the backup's)")
    .optionsGroup('Options:')
    .option('--name <name>', 'default: restore-<source>-<time>')
    .option('--enable-file-deletion', 'remove what the snapshot does not hold')
    .option('--overwrite', 'write over a claim that is in use, or that --create-pvc finds')
    .option('--run-as <uid[:gid]>', 'default: the user that the backup recorded')
    .option('--parallel <n>', 'files at once', wholeNumber)
    .addOption(choice('--on-missing-snapshot <what>', 'if there is none', { fail: 'Fail', continue: 'Continue' }))
    .option('--wait-timeout <duration>', 'how long a snapshot may take to appear')
    .option('--credential-projection', "copy the repository's Secrets here");
  withWait(withJobLimits(command), { logs: true }).optionsGroup('How files are written (true or false):');
  for (const [field, description] of Object.entries(RESTORE_SWITCHES)) {
    command.addOption(choice(`${flagOf(field)} <bool>`, description, { true: true, false: false }));
  }
  withExamples(
    command,
    'restore --from-policy photos --create-pvc copy --size 50Gi --wait',
    'restore --from-snapshot nightly-20260524021000 --to-pvc data --path etc',
    'restore --identity app@old:/data --repository nas --to-pvc data',
  );
  onCluster(command, io, async () => (await import('../restore.ts')).restore);
}
