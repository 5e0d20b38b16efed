import { Argument, type Command, Option } from 'commander';
import { repeated } from '../../base/flags.ts';
import type { Io } from '../../base/io.ts';
import { addCompletion } from './completion.ts';
import { addLifeCycleCommands, addSnapshotsDelete } from './life-cycle.ts';
import { clusterAction, onCluster } from './on-cluster.ts';
import { choice, seconds, wholeNumber, withExamples, withRepository, withWait } from './options.ts';
import { addRunCommands } from './runs.ts';
import { SUSPENDABLE } from './suspendable.ts';

/** Declares the commands that operate a cluster. Each action imports its code when it runs. */
export function addPluginCommands(program: Command, io: Io): void {
  addReports(program, io);
  addRunCommands(program, io);
  addControls(program, io);
  addLifeCycleCommands(program, io);
  addCompletion(program, io);
}

function addReports(program: Command, io: Io): void {
  const status = program.command('status').description('Show repositories, policies, schedules and stalled work.');
  withRepository(status, 'only what concerns this repository')
    .option('--check', "each app's last backup; exit 1 if anything needs attention")
    .option('--max-age <duration>', 'with --check: an older backup needs attention', seconds);
  withExamples(status, 'status -A', 'status -A --check', 'status --repository nas -o wide');
  onCluster(status, io, async () => (await import('../status.ts')).status, { lists: true });

  const doctor = program
    .command('doctor')
    .description('Check the install and all its work. -o text or json.')
    .option('--stuck-threshold <duration>', 'when unfinished work is stuck (default: 1h)', seconds)
    .option('--failure-lookback <duration>', 'how long a failure counts (default: 24h)', seconds);
  withExamples(doctor, 'doctor', 'doctor -n media --stuck-threshold 6h');
  onCluster(doctor, io, async () => (await import('../doctor.ts')).doctor, { lists: true });

  const coverage = program
    .command('coverage')
    .description('List every claim with its last good backup, worst first.')
    .option('--max-age <duration>', 'exit 1 if a claim has no backup this recent', seconds)
    .option('--ignore-unprotected', 'do not exit 1 for claims without a policy')
    .addOption(
      new Option('--gitops <path>', 'list the claims in this repository, with no cluster').conflicts([
        'maxAge',
        'ignoreUnprotected',
      ]),
    );
  withExamples(coverage, 'coverage', 'coverage --max-age 26h --ignore-unprotected', 'coverage --gitops .');
  const live = clusterAction(coverage, io, async () => (await import('../coverage.ts')).coverage, { lists: true });
  coverage.action(async ({ gitops }) =>
    gitops === undefined
      ? live()
      : (await import('../git-coverage.ts')).coverageOfRepository(gitops, coverage.optsWithGlobals(), io),
  );

  const origins = {
    scheduled: 'scheduled',
    manual: 'manual',
    discovered: 'discovered',
    adopted: 'adopted',
    replicated: 'replicated',
  };
  const snapshots = program.command('snapshots').description('Look at Snapshots, or delete them.');
  const list = snapshots
    .command('list')
    .description('List Snapshots, newest first.')
    .option('--policy <name>', 'only those of this policy')
    .addOption(choice('--origin <origin>', 'only those of this origin', origins));
  withRepository(list, 'only those in this repository');
  withExamples(list, 'snapshots list --policy photos', 'snapshots list -A --origin discovered -o wide');
  onCluster(list, io, async () => (await import('../snapshots-list.ts')).snapshotsList, { lists: true });

  addSnapshotsDelete(snapshots, io);

  const logs = program
    .command('logs')
    .description("Show the log of a Snapshot's or a Restore's mover.")
    .addArgument(new Argument('<kind>').choices(['snapshot', 'restore']))
    .argument('<name>')
    .option('-f, --follow', 'go on until the pod ends')
    .option('--tail <lines>', 'only the last lines', wholeNumber)
    .option('--previous', 'the attempt before the last');
  withExamples(logs, 'logs snapshot photos-manual-20260524021000 -f');
  onCluster(logs, io, async () => (await import('../logs.ts')).logs);

  const plan = program
    .command('plan')
    .description('Show what the next pass would do, and write nothing.')
    .option('-f, --filename <path>', 'as if this file or folder were applied (repeatable)', repeated)
    .option('--kustomize-dir <folder>', 'as if what kustomize builds there were applied')
    .option('--var <name=value>', 'the value of a Flux placeholder (repeatable)', repeated)
    .option('--vars-file <file>', 'such values, one on each line (repeatable)', repeated)
    .option('--no-substitute', 'take placeholders as plain text');
  withExamples(plan, 'plan', 'plan -f policy.yaml   # what would this retention erase?');
  onCluster(plan, io, async () => (await import('../plan.ts')).plan, { lists: true });
}

function addControls(program: Command, io: Io): void {
  for (const [verb, description] of [
    ['suspend', 'Stop an object from starting new work.'],
    ['resume', 'Let a suspended object go on.'],
  ] as const) {
    const command = program
      .command(verb)
      .description(description)
      .addArgument(new Argument('<kind>').choices([...SUSPENDABLE.keys()]))
      .argument('<name>');
    withExamples(command, `${verb} schedule nightly`, `${verb} cluster-repository central`);
    onCluster(command, io, async () => (await import('../suspend.ts'))[verb]);
  }

  const reconcile = withWait(program.command('reconcile').description('Start a pass of the controller now.'));
  withExamples(reconcile, 'reconcile --wait');
  onCluster(reconcile, io, async () => (await import('../reconcile.ts')).reconcile);
}
