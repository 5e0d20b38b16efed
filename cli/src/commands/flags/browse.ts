import { type Command, Option } from 'commander';
import type { Io } from '../../base/io.ts';
import { onCluster } from './on-cluster.ts';
import { seconds, time, wholeNumber, withExamples, withRepository } from './options.ts';

const actions = (): Promise<typeof import('../browse.ts')> => import('../browse.ts');

function withSession(command: Command): Command {
  return command
    .option('--session-ttl <duration>', 'how long a new session pod lives (default: 15m)', seconds)
    .option('--local', 'fetch the Secrets and run kopia here, not in a pod')
    .addOption(new Option('--kopia-bin <file>', 'that kopia (default: from PATH)').implies({ local: true }));
}

function withVolume(command: Command): Command {
  command.option('--source-path <path>', "which of the policy's volumes");
  return withRepository(command, "which of the policy's repositories", { elsewhere: false });
}

function withChoice(command: Command): Command {
  return withVolume(command)
    .option('--offset <n>', "this many before the policy's newest backup", wholeNumber)
    .option('--as-of <time>', "the policy's newest backup by this RFC 3339 time", time);
}

/** Declares the commands that read a repository's backups without a restore. */
export function addBrowseCommands(program: Command, io: Io): void {
  function reading(
    name: 'ls' | 'cat' | 'download' | 'browse' | 'find' | 'diff',
    args: string,
    description: string,
    ...examples: string[]
  ): Command {
    const command = withSession(program.command(`${name} ${args}`).description(description));
    onCluster(command, io, async () => (await actions())[name]);
    return withExamples(command, ...examples.map((example) => `${name} ${example}`));
  }
  const BACKUP = '<snapshot-or-policy>';
  withChoice(
    reading(
      'ls',
      `${BACKUP} [path]`,
      "List a backup's files. -o table, wide or json.",
      'app-20260101 config',
      'app --offset 1',
    ),
  );
  withChoice(
    reading(
      'cat',
      `${BACKUP} <path>`,
      'Print one file of a backup.',
      'app config/app.ini --as-of 2026-05-24T12:00:00Z',
    ),
  );
  withChoice(
    reading(
      'download',
      `${BACKUP} <path> [dest]`,
      'Save a file or a folder of a backup.',
      'app-20260101 app.db /tmp',
      'app / ./copy',
    ),
  ).option('--overwrite', "let a folder's files replace those that exist");
  withChoice(reading('browse', BACKUP, "Open a shell on a backup's files.", 'app-20260101')).option(
    '--keep',
    'leave the session running afterwards',
  );
  withVolume(
    reading(
      'find',
      '<policy> <pattern>',
      "Look for a name in all of a policy's backups.",
      "app '*.ini'",
      "app 'photos/2025/*'",
    ),
  ).option('-i, --ignore-case', 'take capitals for small letters');
  reading(
    'diff',
    '<snapshot> <snapshot> [path]',
    "List what differs between two backups. A policy's name means its newest.",
    'app-20260101 app-20260102',
  );

  const recover = program
    .command('recover')
    .description('List the apps that a repository holds. -o yaml prints the manifests that bring them back.')
    .argument('[app...]', 'only these: a namespace, or namespace/policy')
    .option('--include-existing', 'also print apps whose policy is in the cluster');
  withSession(withRepository(recover, 'the repository to read (required)', { elsewhere: false }));
  withExamples(recover, 'recover --repository nas', 'recover --repository nas media/photos -o yaml > photos.yaml');
  onCluster(recover, io, async () => (await import('../recover.ts')).recover);

  const end = program
    .command('session')
    .description('Manage the pods that files are read through.')
    .command('end [snapshot]')
    .description("End the session of a Snapshot's repository.");
  withRepository(end, 'in place of a Snapshot', { elsewhere: false });
  withExamples(end, 'session end app-20260101', 'session end --repository nas');
  onCluster(end, io, async () => (await actions()).sessionEnd);
}
