// kopiur validate: its start-up, its throughput beside kubeconform, and how it grows.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { API_VERSION } from '@kopiur/shared/resources';
import { execa } from 'execa';
import { writeYaml } from '../../cli/src/base/yaml.ts';
import { projectRoot, tool } from '../tools/tools.ts';
import { asImage } from './as-image.ts';
import { mediansBy } from './timing.ts';

export const needs = 'nothing';

const bare = { extendEnv: false, env: {} };

/** One ClusterRepository, and apps of a policy, a schedule and a Restore each. */
function manifests(count) {
  const object = (kind, metadata, spec) => writeYaml({ apiVersion: API_VERSION, kind, metadata, spec });
  const storage = { backend: { s3: { bucket: 'backups' } }, encryption: { passwordSecretRef: { name: 'keys' } } };
  const documents = [object('ClusterRepository', { name: 'nas' }, { ...storage, allowedNamespaces: { all: true } })];
  for (let app = 0; documents.length < count; app++) {
    const name = `app-${app}`;
    const metadata = { name, namespace: `team-${app % 100}` };
    const mover = { securityContext: { runAsUser: 1000, runAsGroup: 1000 }, cache: { capacity: '4Gi' } };
    documents.push(
      object('SnapshotPolicy', metadata, {
        repository: { kind: 'ClusterRepository', name: 'nas' },
        sources: [{ pvc: { name } }],
        compression: { compressor: 'zstd' },
        retention: { keepHourly: 24, keepDaily: 7 },
        mover,
      }),
      object('SnapshotSchedule', metadata, {
        policyRef: { name },
        schedule: { cron: `H ${app % 24} * * *`, jitter: '10m' },
      }),
      object('Restore', metadata, { source: { fromPolicy: { name } }, target: { pvcRef: { name } }, mover }),
    );
  }
  return documents.join('---\n');
}

/** The time and the CPU time of a command that must print `text`. */
async function costOf(command, text) {
  const { stdout, stderr } = await execa('bash', ['-c', 'TIMEFORMAT="%R %U %S"; time "$@"', 'bash', ...command], bare);
  if (!stdout.includes(text)) throw new Error(`Expected "${text}" in: ${stdout.slice(-500)}`);
  const [real, user, system] = stderr.split('\n').at(-1).split(' ').map(Number);
  return { ms: real * 1000, cpuMs: (user + system) * 1000 };
}

export async function measure() {
  const kubeconform = await tool('kubeconform');
  const schemas = path.join(projectRoot, 'crds/schemas/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json');
  const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-bench-'));
  const file = (count) => path.join(folder, `${count}.yaml`);
  const command = (count) => [path.join(projectRoot, 'dist/cli.js'), 'validate', '-f', file(count)];
  const validate = (count) => () =>
    costOf([process.execPath, ...command(count)], `${count} Kopiur objects checked: 0 errors, 0 warnings`);
  const conform = () =>
    costOf([kubeconform, '-summary', '-strict', '-schema-location', schemas, file(10_000)], 'Valid: 10000');
  const image = await asImage();
  const peak = async (count) => (await image.usageOf('cli', { args: command(count).slice(1) })).mib;
  const byTime = ({ ms }) => ms;
  try {
    for (const count of [4, 10_000, 100_000]) await writeFile(file(count), manifests(count));
    const [one, node] = await mediansBy(byTime, 15, validate(4), () => costOf([process.execPath, '-e', '0'], ''));
    const [many, theirs] = await mediansBy(byTime, 5, validate(10_000), conform);
    const most = await validate(100_000)();
    const figure = (name, unit, value, baseline, base, ratioAtMost) => ({
      name: `validate: ${name}`,
      unit,
      value,
      baseline: { name: baseline, value: base },
      ratioAtMost,
    });
    return [
      figure('one file', 'ms', one.ms, 'node -e 0', node.ms, 4),
      figure('10,000 objects', 'ms', many.ms, 'kubeconform', theirs.ms, 1),
      figure('10,000 objects: CPU', 'ms', many.cpuMs, 'kubeconform', theirs.cpuMs, 1),
      figure('100,000 objects', 'ms', most.ms, '10,000 objects', many.ms, 10),
      figure('100,000 objects, peak memory', 'MiB', await peak(100_000), '10,000 objects', await peak(10_000), 10),
    ];
  } finally {
    await Promise.all([rm(folder, { recursive: true }), image.remove()]);
  }
}
