// kopiur validate on a GitOps repository, beside Flux's own build, and on schedules that select their policies.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { API_VERSION } from '@kopiur/shared/resources';
import { execa } from 'execa';
import { writeYaml } from '../../cli/src/base/yaml.ts';
import { fluxRepository } from '../../cli/src/testing/flux-repository.ts';
import { projectRoot, tool } from '../tools/tools.ts';
import { medians, timed } from './timing.ts';

export const needs = 'nothing';

/** In one namespace, each policy with a schedule that selects it. */
function selecting(count) {
  const object = (kind, metadata, spec) => writeYaml({ apiVersion: API_VERSION, kind, metadata, spec });
  const pairs = Array.from({ length: count }, (_, index) => {
    const [name, labels] = [`app-${index}`, { tier: 'gold', app: `app-${index}` }];
    return [
      object('SnapshotPolicy', { name, labels }, { repository: { name: 'nas' }, sources: [{ pvc: { name } }] }),
      object(
        'SnapshotSchedule',
        { name },
        { policySelector: { matchLabels: labels }, schedule: { cron: 'H 3 * * *' } },
      ),
    ];
  });
  const storage = { backend: { s3: { bucket: 'backups' } }, encryption: { passwordSecretRef: { name: 'keys' } } };
  return [object('Repository', { name: 'nas' }, storage), ...pairs.flat()].join('---\n');
}

export async function measure() {
  const flux = await tool('flux-build');
  const cwd = await mkdtemp(path.join(tmpdir(), 'kopiur-bench-'));
  const files = { ...fluxRepository({ apps: 60 }), 'few.txt': selecting(300), 'many.txt': selecting(3000) };
  const validate =
    (count, ...args) =>
    () =>
      timed(async () => {
        const { stdout } = await execa(
          process.execPath,
          [path.join(projectRoot, 'dist/cli.js'), 'validate', '--strict', ...args],
          { cwd },
        );
        if (!stdout.startsWith(`${count} Kopiur objects checked`))
          throw new Error(`Expected ${count} objects in: ${stdout}`);
      });
  const build = () =>
    timed(async () => {
      for (const cluster of ['east', 'western']) await execa(flux, [cwd, `kubernetes/clusters/${cluster}`]);
    });
  try {
    for (const [name, text] of Object.entries(files)) {
      await mkdir(path.dirname(path.join(cwd, name)), { recursive: true });
      await writeFile(path.join(cwd, name), text);
    }
    const [ours, theirs] = await medians(3, validate(362, '--gitops', '.'), build);
    const [many, few] = await medians(3, validate(6001, 'many.txt'), validate(601, 'few.txt'));
    return [
      {
        name: 'validate --gitops: 60 apps in two clusters',
        unit: 'ms',
        value: ours,
        baseline: { name: "Flux's build", value: theirs },
        atMost: 10_000,
      },
      {
        name: 'validate: 3,000 policies and 3,000 selectors',
        unit: 'ms',
        value: many,
        baseline: { name: '300 of each', value: few },
        ratioAtMost: 10,
      },
    ];
  } finally {
    await rm(cwd, { recursive: true });
  }
}
