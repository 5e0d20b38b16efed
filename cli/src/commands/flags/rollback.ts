import { type Command, Option } from 'commander';
import type { Io } from '../../base/io.ts';
import { onCluster } from './on-cluster.ts';
import { time, wholeNumber, withConsent, withExamples, withJobLimits, withWait } from './options.ts';

export function addRollback(program: Command, io: Io): void {
  const command = program
    .command('rollback')
    .description('Stop an app, take its volume back to a backup, and start it again.')
    .argument('<policy>', 'the SnapshotPolicy that backs up the claim')
    .addOption(new Option('--offset <n>', 'this many before the newest').argParser(wholeNumber).conflicts('asOf'))
    .option('--as-of <time>', 'the newest by this RFC 3339 time', time)
    .addOption(new Option('--snapshot <name>', 'this Snapshot').conflicts(['offset', 'asOf', 'repository']))
    .option('--pvc <name>', 'which claim, if the policy has several')
    .option('--repository <name>', "which of the policy's (default: the first)")
    .option('--name <name>', 'default: rollback-<policy>-<time>')
    .option('--run-as <uid[:gid]>', 'default: the user that the backup recorded');
  withWait(withJobLimits(withConsent(command)), { logs: true });
  withExamples(command, 'rollback wiki --wait', 'rollback wiki --as-of 2026-05-24T02:00:00Z --yes --wait');
  onCluster(command, io, async () => (await import('../rollback.ts')).rollback);
}
