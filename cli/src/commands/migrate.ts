import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { outputOf } from '../base/flags.ts';
import { type Io, UsageError } from '../base/io.ts';
import { writeDocuments, writeYaml } from '../base/yaml.ts';
import type { Cluster } from '../cluster/connect.ts';
import { type Loaded, loadManifests } from '../manifests/input/load.ts';
import { reportOf, review } from '../manifests/review.ts';
import { printReport } from '../report/formats.ts';
import { print } from '../report/print.ts';
import { REPLACE_ME } from '../volsync/fields.ts';
import { fromCluster, fromFiles, type VolsyncFlags } from '../volsync/origins.ts';
import { SHARED_FILE, type Translation, translateAll } from '../volsync/plan.ts';

export async function migrateVolsync(flags: VolsyncFlags, io: Io): Promise<void> {
  checkUsage(flags);
  const translate = async (cluster?: Cluster): Promise<Translation> =>
    translateAll(
      await (cluster && !flags.filename ? fromCluster(cluster, flags) : fromFiles(flags, io, cluster)),
      flags,
    );
  const offline = flags.filename && !flags.fromClusterSecrets;
  const { files, notes, steps, isComponent } = await (offline
    ? translate()
    : (await import('../cluster/connect.ts')).withCluster(flags, io, translate));

  for (const { subject, notes: own } of notes)
    print(io.stderr, subject, ...own.map(({ mark, text }) => `  ${mark.padEnd(10)} ${text}`));
  if (files.size === 0)
    throw new Error(
      `There is no ReplicationSource${flags.name ? ` ${flags.name}` : ''} with a restic or kopia mover to translate.`,
    );
  if (flags.strict && notes.some((each) => each.notes.some(({ mark }) => mark === 'UNMAPPABLE'))) {
    throw new Error('Some fields cannot be mapped. Deal with them, or leave --strict out.');
  }
  const texts = new Map([...files].map(([name, outputs]) => [name, writeDocuments(outputs)]));
  if (steps.length > 0) {
    print(io.stderr, "A claim's dataSourceRef cannot be edited. Go in this order, one app at a time:");
    print(io.stderr, ...steps.map((step, index) => `  ${index + 1}. ${step}`));
  }
  if (flags.outDir)
    await writeFiles(flags.outDir, isComponent ? withKustomization(texts) : texts, flags.force ?? false, io);
  if (flags.apply) return applyAll(texts, flags, io);
  if (!flags.outDir) io.stdout.write([...texts.values()].join(''));
  await reportErrors(texts, flags, io);
}

function checkUsage(flags: VolsyncFlags): void {
  outputOf(flags, ['yaml']);
  const needs = (flag: string, given: unknown, other: string, has: unknown): void => {
    if (given && !has) throw new UsageError(`${flag} needs ${other}.`);
  };
  needs('migrate volsync', true, '--repository or --resolve-secrets', flags.repository ?? flags.resolveSecrets);
  needs(
    '--secrets or --from-cluster-secrets',
    flags.secrets ?? flags.fromClusterSecrets,
    '-f and --resolve-secrets',
    flags.filename && flags.resolveSecrets,
  );
  needs('--var or --vars-file', flags.var ?? flags.varsFile, '-f', flags.filename);
  needs('--force', flags.force, '--out-dir', flags.outDir);
  if (flags.allNamespaces) throw new UsageError('Translate one namespace at a time: use -n in place of -A.');
}

function fileName(name: string): string {
  return `${name.replace(/[^\w.-]/g, '')}.yaml`;
}

/** The shared file is left out of the Component, which each app applies. */
function withKustomization(texts: Map<string, string>): Map<string, string> {
  const resources = [...texts.keys()].filter((name) => name !== SHARED_FILE).map(fileName);
  const component = { apiVersion: 'kustomize.config.k8s.io/v1alpha1', kind: 'Component', resources };
  return new Map([...texts, ['kustomization', writeYaml(component)]]);
}

/** Nothing is written if any of the files exists. */
async function writeFiles(folder: string, texts: Map<string, string>, force: boolean, io: Io): Promise<void> {
  const fileOf = (name: string): string => path.join(folder, fileName(name));
  const paths = [...texts.keys()].map(fileOf);
  const taken = paths.find((file) => !force && existsSync(file));
  if (taken) throw new Error(`${taken} exists, so nothing was written. Pass --force to overwrite it.`);
  if (new Set(paths).size < paths.length)
    throw new Error('Two sources would go to one file. Translate them one by one, with --name.');
  await mkdir(folder, { recursive: true });
  for (const [name, text] of texts) {
    // That one may hold credentials.
    await writeFile(fileOf(name), text, { mode: name === SHARED_FILE ? 0o600 : 0o644 });
    print(io.stdout, `wrote ${fileOf(name)}`);
  }
}

function asInput(texts: Map<string, string>, substitute: boolean): Loaded {
  const sources = [...texts].map(([name, text]) => ({ name: `<${name}.yaml>`, isFile: false, text }));
  return loadManifests(sources, substitute ? new Map() : undefined);
}

async function applyAll(texts: Map<string, string>, flags: VolsyncFlags, io: Io): Promise<void> {
  if ([...texts.values()].some((text) => text.includes(REPLACE_ME))) {
    throw new Error(
      `The result still holds ${REPLACE_ME}, so nothing was applied. Write it with --out-dir, fill that in, and use kopiur apply.`,
    );
  }
  const { applyInput } = await import('./apply.ts');
  await applyInput(asInput(texts, false), { ...flags, strict: false, substitute: false }, 'text', io);
}

/** VolSync accepts some values that Kopiur does not. The result is still written, to be corrected by hand. */
async function reportErrors(texts: Map<string, string>, { namespace }: VolsyncFlags, io: Io): Promise<void> {
  const flags = { namespace, substitute: true };
  const reviewed = await review(asInput(texts, true), flags, io);
  const problems = reviewed.problems.filter(({ severity }) => severity === 'error');
  if (problems.length === 0) return;
  printReport(io, 'stderr', reportOf({ ...reviewed, problems }, flags, 'apply'));
  io.exitCode = 1;
}
