import { type Command, Option } from 'commander';
import { repeated } from '../../base/flags.ts';
import type { Io } from '../../base/io.ts';
import type { ManifestFlags } from '../../manifests/review.ts';
import { seconds, withExamples } from './options.ts';

/** Declares the commands that read manifests. */
export function addManifestCommands(program: Command, io: Io): void {
  const flagsOf = (command: Command, files: string[]): ManifestFlags => {
    const flags = command.optsWithGlobals<ManifestFlags>();
    return { ...flags, filename: [...(flags.filename ?? []), ...files] };
  };
  const existing = (): Option =>
    new Option('--existing <file>', 'everything that is in the cluster (repeatable)')
      .argParser(repeated)
      .conflicts(['live', 'probe']);

  const gitops = (): Option =>
    new Option('--gitops <path>', 'what Flux or Argo CD would apply from a repository, a cluster or an app').conflicts([
      'filename',
      'clipboard',
      'kustomizeDir',
      'overlay',
      'substitute',
      'existing',
      'live',
      'probe',
      'probeTimeout',
      'admissionOnly',
    ]);

  withProvider(readsManifests(program, 'validate', 'Check manifests. -o text, json or github.'))
    .addOption(gitops())
    .option('--base <git-ref>', 'with --gitops, say what the change since that commit does to data')
    .addOption(existing())
    .addOption(new Option('--admission-only', 'report just what the webhook would').conflicts('probe'))
    .action(async (files, _, command) => (await import('../validate.ts')).validate(flagsOf(command, files), io));

  readsManifests(program, 'render', 'Check manifests, and print them resolved. -o yaml or json.')
    .addOption(gitops())
    .addOption(existing())
    .option('--live', 'look up other objects in the cluster')
    .action(async (files, _, command) => (await import('../render.ts')).render(flagsOf(command, files), io));

  withProvider(
    readsManifests(program, 'apply', 'Check manifests and, if all pass, apply them. -o text, json or github.'),
  )
    .option('--dry-run', 'stop before the first write')
    .option('--force-conflicts', 'take over fields that another manager owns')
    .action(async (files, _, command) => (await import('../apply.ts')).apply(flagsOf(command, files), io));
}

function readsManifests(program: Command, name: string, description: string): Command {
  const examples = [`${name} -f apps/backup --var APP=photos`, `${name} --kustomize-dir apps --overlay prod`];
  return withExamples(program.command(name), ...examples)
    .description(description)
    .argument('[path...]', 'the same as -f')
    .option('-f, --filename <path>', 'a file, a folder, or - for stdin (repeatable)', repeated)
    .option('--clipboard', 'read the clipboard')
    .option('--kustomize-dir <folder>', 'read what kustomize builds there')
    .option('--overlay <name>', 'build overlays/<name> of that folder')
    .option('--var <name=value>', 'the value of a Flux placeholder (repeatable)', repeated)
    .option('--vars-file <file>', 'such values, one on each line (repeatable)', repeated)
    .addOption(new Option('--no-substitute', 'take placeholders as plain text').conflicts(['var', 'varsFile']))
    .option('--ignore <code>', 'silence the findings with this code (repeatable)', (codes, earlier: string[] = []) => [
      ...earlier,
      ...codes.split(','),
    ])
    .option('--strict', 'fail on warnings too');
}

function withProvider(command: Command): Command {
  return command
    .option('--live', 'also check against the cluster: a dry run, and that Secrets, claims and classes exist')
    .addOption(new Option('--probe', 'also connect to each backend, read-only, from a Job').implies({ live: true }))
    .option('--probe-timeout <duration>', 'how long a probe may take (default: 2m)', seconds);
}
