import { type Command, Option } from 'commander';
import type { Io } from '../../base/io.ts';
import { onCluster } from './on-cluster.ts';
import { seconds, withExamples, withRepository } from './options.ts';

const actions = (): Promise<typeof import('../browse.ts')> => import('../browse.ts');

/** Declares the commands that read a Snapshot's files. */
export function addBrowseCommands(program: Command, io: Io): void {
  function reading(
    name: 'ls' | 'cat' | 'download' | 'browse',
    args: string,
    description: string,
    example: string,
  ): Command {
    const command = program
      .command(`${name} ${args}`)
      .description(description)
      .option('--session-ttl <duration>', 'how long a new session pod lives (default: 15m)', seconds)
      .option('--local', 'fetch the Secrets and run kopia here, not in a pod')
      .addOption(new Option('--kopia-bin <file>', 'that kopia (default: from PATH)').implies({ local: true }));
    onCluster(command, io, async () => (await actions())[name]);
    return withExamples(command, `${name} ${example}`);
  }
  reading('ls', '<snapshot> [path]', "List a Snapshot's files. -o table, wide or json.", 'app-20260101 config');
  reading('cat', '<snapshot> <path>', 'Print one file of a Snapshot.', 'app-20260101 config/app.ini');
  reading('download', '<snapshot> <path> [dest]', 'Save one file of a Snapshot.', 'app-20260101 app.db /tmp');
  reading('browse', '<snapshot>', "Open a shell on a Snapshot's files.", 'app-20260101').option(
    '--keep',
    'leave the session running afterwards',
  );

  const end = program
    .command('session')
    .description('Manage the pods that files are read through.')
    .command('end [snapshot]')
    .description("End the session of a Snapshot's repository.");
  withRepository(end, 'in place of a Snapshot', { elsewhere: false });
  withExamples(end, 'session end app-20260101', 'session end --repository nas');
  onCluster(end, io, async () => (await actions()).sessionEnd);
}
