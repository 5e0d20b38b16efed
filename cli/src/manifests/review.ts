// What validate, render and apply have in common: read the input, resolve it and check it.

import { hasErrors, warning } from '@kopiur/shared/finding';
import { Path } from '@kopiur/shared/path';
import { checkNeeds, type GlobalFlags } from '../base/flags.ts';
import { type Io, UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import type { Report } from '../report/formats.ts';
import { checkAll } from './check/check.ts';
import { outsideOf } from './check/outside.ts';
import { isSilenced, type Purpose, slipsIn } from './check/silence.ts';
import { resolveValues } from './check/value-from.ts';
import { type Setting, World } from './check/world.ts';
import type { Variables } from './input/envsubst.ts';
import { type Loaded, loadManifests } from './input/load.ts';
import { locate } from './input/locate.ts';
import { isOurs, type Manifest } from './input/manifest.ts';
import type { Problem } from './input/problem.ts';
import { readSources, type Source } from './input/sources.ts';
import { readVariables } from './input/variables.ts';

export interface ManifestFlags extends GlobalFlags {
  filename?: string[];
  clipboard?: boolean;
  kustomizeDir?: string;
  overlay?: string;
  gitops?: string;
  base?: string;
  ignore?: string[];
  var?: string[];
  varsFile?: string[];
  substitute: boolean;
  existing?: string[];
  live?: boolean;
  probe?: boolean;
  /** In seconds. */
  probeTimeout?: number;
  admissionOnly?: boolean;
  strict?: boolean;
  dryRun?: boolean;
  forceConflicts?: boolean;
}

/** What `render` prints: a list of objects for each cluster. */
export interface Rendered {
  report: Report;
  parts: { cluster?: string; items: object[] }[];
}

export interface Review extends Loaded {
  world: World;
}

export async function readInput(flags: ManifestFlags, io: Io): Promise<Loaded> {
  checkUsage(flags);
  const variables = await readVariables(flags.varsFile ?? [], flags.var ?? [], io);
  const sources = [...(await readSources(flags.filename ?? [], io)), ...(await readPrinted(flags, io))];
  return loadManifests(sources, flags.substitute ? variables : undefined);
}

function checkUsage({ filename = [], varsFile = [], existing = [], ...flags }: ManifestFlags): void {
  if (filename.length === 0 && !flags.clipboard && flags.kustomizeDir === undefined) {
    throw new UsageError(
      'There is no input. Pass -f with a file, a folder or -, or --gitops, --kustomize-dir or --clipboard.',
    );
  }
  checkNeeds(flags, ['base', 'gitops'], ['overlay', 'kustomizeDir'], ['probeTimeout', 'probe']);
  if (flags.allNamespaces)
    throw new UsageError('-A is only for commands that list. Use -n, or name namespaces in the manifests.');
  if ([filename, varsFile, existing].filter((names) => names.includes('-')).length > 1) {
    throw new UsageError('Only one of -f, --vars-file and --existing can read stdin.');
  }
}

async function readPrinted({ clipboard, kustomizeDir, overlay }: ManifestFlags, io: Io): Promise<Source[]> {
  if (!clipboard && kustomizeDir === undefined) return [];
  const { readClipboard, readKustomization } = await import('./input/programs.ts');
  return [
    ...(kustomizeDir === undefined ? [] : [readKustomization(kustomizeDir, overlay, io)]),
    ...(clipboard ? [readClipboard(io)] : []),
  ];
}

/** Runs `use` with a cluster if `--live` asks for one. Otherwise no kubeconfig is even read. */
export async function withClusterIfLive<T>(
  flags: ManifestFlags,
  io: Io,
  use: (cluster?: Cluster) => Promise<T>,
): Promise<T> {
  return flags.live ? (await import('../cluster/connect.ts')).withCluster(flags, io, use) : use();
}

/** The schema and rule layers. The manifests of `input` are resolved in place. */
export async function review(input: Loaded, flags: ManifestFlags, io: Io, cluster?: Cluster): Promise<Review> {
  const setting = cluster
    ? await (await import('./check/live.ts')).liveSetting(cluster)
    : await offlineSetting(flags, io);
  const unresolved = await resolveValues(input.manifests, setting.outside, setting.namespace);
  const world = new World(input.manifests, setting);
  const read = flags.admissionOnly ? input.problems.filter(({ severity }) => severity === 'error') : input.problems;
  return { ...input, world, problems: [...read, ...unresolved, ...(await checkAll(world, flags))] };
}

async function offlineSetting(flags: ManifestFlags, io: Io): Promise<Setting> {
  const { namespace = 'default', operatorNamespace } = flags;
  const existing = flags.existing && (await readManifestsOrFail(flags.existing, io));
  const namespaceIsAssumed = flags.namespace === undefined && !existing;
  return { outside: outsideOf(existing, namespace), namespace, namespaceIsAssumed, operatorNamespace };
}

/** For files that are not the ones being checked. A part would pass for the whole, so a broken one ends the run. */
export async function readManifestsOrFail(files: string[], io: Io, variables?: Variables): Promise<Manifest[]> {
  const { manifests, problems } = loadManifests(await readSources(files, io), variables);
  const errors = problems.filter(({ severity }) => severity === 'error');
  const [broken] = locate(errors, '', []);
  if (!broken) return manifests;
  throw new UsageError(`${broken.finding.file}:${broken.finding.line}: ${broken.finding.message}`);
}

/** Of its findings and `more`, without those that the user has silenced. */
export function reportOf(reviewed: Review, flags: ManifestFlags, purpose: Purpose, more: Problem[] = []): Report {
  const problems = [...reviewed.problems, ...more].filter(
    (each) => !isSilenced(each, each.document, each.manifest ? [each.manifest] : [], flags.ignore, purpose),
  );
  return summarize({ ...reviewed, problems }, reviewed.world.setting.namespace, flags);
}

export function summarize(
  { manifests, problems, files }: Omit<Loaded, 'strays'>,
  namespace: string,
  flags: ManifestFlags,
): Report {
  const ours = manifests.filter(isOurs);
  return {
    valid: problems.every(({ severity }) => severity === 'warning' && !flags.strict),
    findings: locate(problems, namespace, files),
    slips: slipsIn(flags.ignore ?? [], problems),
    checked: ours.length,
    others: manifests.length - ours.length,
    unknown: [...new Set(ours.flatMap(({ unknown }) => unknown.flatMap(({ placeholders }) => placeholders)))],
  };
}

/** A check that passes for want of input would pass for ever. */
export function nothingChecked(
  { manifests, problems }: Pick<Loaded, 'manifests' | 'problems'>,
  name: string,
  flags: ManifestFlags,
): Problem[] {
  const code = 'nothing-checked';
  const isChecked =
    manifests.some(isOurs) || problems.some(({ manifest }) => manifest?.value.kind === 'PersistentVolumeClaim');
  if (isChecked || hasErrors(problems) || flags.admissionOnly || flags.ignore?.includes(code)) return [];
  const fix =
    flags.gitops === undefined
      ? 'Correct the path, or pass --gitops to follow Flux and Argo CD from there.'
      : 'Correct the path.';
  const finding = warning(code, Path.root, `There is no Kopiur object here, so nothing was checked. ${fix}`);
  const document = { source: { name, isFile: false, text: '' }, text: '', line: 1 };
  return [{ ...finding, layer: 'schema', document, offset: 0 }];
}
