// Declares the commands that delete, scan, forget, rename and change a password.

import type { Command } from 'commander';
import { repeated } from '../../base/flags.ts';
import type { Io } from '../../base/io.ts';
import { onCluster } from './on-cluster.ts';
import { seconds, withConsent, withExamples, withRepository, withWait } from './options.ts';

const WHICH = 'default: the only one';

export function addSnapshotsDelete(snapshots: Command, io: Io): void {
  const command = snapshots
    .command('delete')
    .description('Delete Snapshots by name, or the manual ones, after showing what that erases.')
    .argument('[name...]')
    .option('--manual', 'those that no schedule made')
    .option('--policy <name>', 'with --manual: only those of this policy')
    .option('--older-than <duration>', 'with --manual: only those that ended this long ago', seconds)
    .option('--include-pinned', 'also those that are pinned')
    .option('--keep-data', 'delete only the objects');
  withExamples(
    withWait(withConsent(command)),
    'snapshots delete before-upgrade',
    'snapshots delete --manual --older-than 720h',
  );
  onCluster(command, io, async () => (await import('../erase.ts')).snapshotsDelete);
}

export function addLifeCycleCommands(program: Command, io: Io): void {
  const scan = program.command('scan').description('List a repository now, and bring its Snapshots up to date.');
  withExamples(withWait(withRepository(scan, WHICH)), 'scan --repository nas --wait');
  onCluster(scan, io, async () => (await import('../repository.ts')).scan);

  const forget = program
    .command('forget')
    .description("Erase a retired app's backups, after showing them.")
    .argument('<app>', 'the name that its policy had, or user@host[:path]')
    .option('--include-pinned', 'also those that are pinned or retained')
    .option('--include-other-writers', 'also those that another installation made, as before a rebuild')
    .option('--timeout <duration>', 'stop waiting (default: 30m)', seconds);
  withExamples(
    withConsent(withRepository(forget, WHICH)),
    'forget wiki --dry-run',
    'forget wiki@old:/pvc/cache --repository nas',
  );
  onCluster(forget, io, async () => (await import('../erase.ts')).forgetApp);

  const password = program
    .command('password')
    .description("Look after a repository's password.")
    .command('change')
    .description('Change the password, and keep every backup.')
    .option('--from-file <file>', 'holds the new password; - is standard input. Without it, the Secret must hold both');
  withWait(withConsent(withRepository(password, WHICH)));
  withExamples(password, 'password change --repository nas --from-file new.txt --wait');
  onCluster(password, io, async () => (await import('../repository.ts')).passwordChange);

  const rename = program
    .command('rename')
    .description('Rename a policy, its namespace or its claims, and keep its history.')
    .argument('<policy>')
    .argument('[new-name]')
    .option('--to-namespace <name>', 'move it there')
    .option('--claim <old=new>', 'a claim that has a new name (repeatable)', repeated);
  withExamples(
    withWait(withConsent(rename)),
    'rename wiki docs --wait',
    'rename wiki docs --claim wiki=docs --dry-run -o yaml',
  );
  onCluster(rename, io, async () => (await import('../rename.ts')).rename);
}
