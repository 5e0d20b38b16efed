// Finds the root of a repository, and where each of its clusters begins.
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { groupBy } from '@kopiur/shared/group';
import { UsageError } from '../../base/io.ts';
import { buildApp, isApp, isFlux, makesApps, sourcesOf } from './apps.ts';
import { Build, Files, type Gap, isKustomizationFile } from './build.ts';
import { kustomize } from './kustomize/kustomize.ts';
import type { Resource } from './resource.ts';
import { diskTree, isWithin, isYaml, join, parentOf, walk } from './tree.ts';

/** The files and kustomize folders from which all else in one cluster follows. */
export interface Start {
  cluster: string;
  paths: string[];
  /** It is not where a cluster begins, so the rest of that cluster is out of sight. */
  isLoose?: boolean;
}

export interface Layout {
  starts: Start[];
  /** Those that no cluster leads to. */
  loose: Start;
  /** The names and addresses under which apps know this repository. */
  local: Set<string>;
  gaps: Gap[];
}

export const LOOSE = '.';

/** The folder that the `path`s of apps start from, and `target` as a path in it. A checkout need not have a `.git`. */
export function findRoot(target: string): { root: string; scope: string } {
  const stats = statSync(target, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`Cannot read ${target}: there is no such file or folder.`);
  const folder = path.resolve(stats.isDirectory() ? target : path.dirname(target));
  const all = [folder];
  for (let at = folder; at !== path.dirname(at); at = path.dirname(at)) all.push(path.dirname(at));
  const top = all.find((each) => existsSync(path.join(each, '.git')));
  const candidates = top ? all.slice(0, all.indexOf(top) + 1) : all;

  let wanted = foldersOfApps(folder, true);
  // An app's own folder holds no Kustomization, but the one above it does.
  if (wanted.length === 0 && !top) wanted = foldersOfApps(path.dirname(folder), false);
  const scoreOf = (root: string): number => {
    const has = (each = ''): number => Number(existsSync(path.join(root, each)));
    const below = path.relative(root, folder).split(path.sep)[0];
    const near = wanted.filter((each) => below === '' || each.split('/')[0] === below || has(each));
    return near.reduce((sum, each) => sum + has(each) + has(each.split('/')[0]), 0);
  };
  const root = candidates.reduce((best, each) => (scoreOf(each) > scoreOf(best) ? each : best), top ?? reachOf(folder));
  return {
    root: path.isAbsolute(target) ? root : path.relative('.', root) || '.',
    scope: join(...path.relative(root, target).split(path.sep)),
  };
}

/** The highest folder that the kustomization files in `folder` reach into. */
function reachOf(folder: string): string {
  const files = new Files(diskTree(folder));
  const climbs = [...walk(files.tree, '.')].filter(isKustomizationFile).flatMap((file) => {
    const { resources, bases, components } = files.load(file).manifests[0]?.value ?? {};
    return [resources, bases, components]
      .flat()
      .map((entry) => join(parentOf(file), String(entry)))
      .filter((entry) => existsSync(path.join(folder, entry)))
      .map((entry) => /^(\.\.(\/|$))*/.exec(entry)?.[0] ?? '');
  });
  return path.resolve(folder, climbs.toSorted((a, b) => b.length - a.length)[0] ?? '');
}

function foldersOfApps(folder: string, recurse: boolean): string[] {
  const files = new Files(diskTree(folder));
  return appsAmong([...walk(files.tree, '.', () => !recurse)], files)
    .filter(isApp)
    .flatMap((app) => sourcesOf(app).map((source) => source.folder))
    .filter((each) => each !== '.');
}

function appsAmong(paths: string[], files: Files): Resource[] {
  const mayHoldApp = (file: string): boolean =>
    isYaml(file) && files.tree.kindOf(file) === 'file' && /fluxcd\.|argoproj\.io/.test(files.source(file).text ?? '');
  return paths
    .filter(mayHoldApp)
    .flatMap((file) => new Build(files).resourcesIn(file))
    .filter((each) => makesApps(each) || (isApp(each) && sourcesOf(each).some(({ repository }) => repository)));
}

const fileOf = (resource: Resource): string => resource.trail[0] ?? '';

/** A cluster begins with the apps that no other app applies. */
export function discover(files: Files): Layout {
  const paths = [...walk(files.tree, '.')];
  const found = appsAmong(paths, files);
  const apps = found.filter(isApp);
  const local = localRepositories(apps, files);
  const reaches = apps.map((app) => {
    const build = new Build(files);
    return { app, hasChildren: buildApp(app, build, local).some(isApp), read: build.read };
  });
  const readers = groupBy(reaches, ({ read }) => [...read]);
  const isBootstrap = ({ app, read }: (typeof reaches)[number]): boolean => read.has(fileOf(app));
  const tops = reaches.filter((each) =>
    (readers.get(fileOf(each.app)) ?? []).every((one) => fileOf(one.app) === fileOf(each.app)),
  );
  const overlays = topFolders(
    paths.filter((file) => isKustomizationFile(file) && !readers.has(file)),
    files,
  );

  const entries = tops.flatMap((top) => {
    const file = fileOf(top.app);
    const holders = isBootstrap(top) ? [] : overlays.filter(({ read }) => read.has(file)).map(({ folder }) => folder);
    const home = isBootstrap(top) ? sourcesOf(top.app)[0]?.folder : undefined;
    return (holders.length > 0 ? holders : [file]).map((start) => ({
      ...top,
      start,
      home: home ?? (start === file ? parentOf(file) : start),
    }));
  });
  const homes = new Set(entries.filter(({ hasChildren }) => hasChildren).map(({ home }) => home));
  const clusterOf = (home: string): string | undefined =>
    [...homes].find((each) => each === home || (each !== '.' && isWithin(home, each))) ??
    /^(.*\/)?clusters\/[^/]+/.exec(home)?.[0];
  // It lies among the apps that a parent applies, and that parent passes it over.
  const parents = reaches.filter(({ hasChildren }) => hasChildren).flatMap(({ app }) => sourcesOf(app));
  const isLeftOut = ({ home }: (typeof entries)[number]): boolean =>
    !homes.has(home) && parents.some(({ folder }) => isWithin(home, folder));
  const starts = [...groupBy(entries, (entry) => (isLeftOut(entry) ? undefined : clusterOf(entry.home)))].map(
    ([cluster, members]) => {
      // Settings lie beside the Kustomizations that read them.
      const beside = paths.filter((file) => parentOf(file) === cluster && isYaml(file) && !readers.has(file));
      const hasSettings = members.some(({ app }) => isFlux(app)) && !files.kustomizationIn(cluster);
      return { cluster, paths: [...new Set([...members.map(({ start }) => start), ...(hasSettings ? beside : [])])] };
    },
  );

  const strays = entries.filter((entry) => isLeftOut(entry) || clusterOf(entry.home) === undefined);
  const started = new Set(entries.map(({ start }) => start));
  const unused = overlays.map(({ folder }) => folder).filter((folder) => !started.has(folder));
  const loose = {
    cluster: LOOSE,
    isLoose: true,
    paths: [...new Set([...strays.map(({ start }) => start), ...unused])],
  };
  const makers = found.filter(makesApps);
  const gaps = makers.map((each) => ({ spot: each.at('kind').origin, what: `the template of this ${each.kind}` }));
  // Argo CD's apps are often made by hand or from a template. A Flux app that no cluster lists is switched off.
  const isByArgo = makers.some(({ kind }) => kind === 'ApplicationSet') || strays.some(({ app }) => !isFlux(app));
  if (starts.length === 0 || isByArgo) return { starts: [...starts, loose], loose, local, gaps };
  const off = strays.map(({ app }) => ({
    spot: app.at('metadata', 'name').origin,
    what: 'a Kustomization that no cluster applies',
  }));
  return { starts, loose, local, gaps: [...gaps, ...off] };
}

/** The folders of those kustomization files that no other includes, without Components. */
function topFolders(kustomizations: string[], files: Files): { folder: string; read: Set<string> }[] {
  const built = kustomizations.map((file) => {
    const build = new Build(files);
    kustomize(parentOf(file), build);
    return { file, folder: parentOf(file), read: build.read };
  });
  const readers = groupBy(built, ({ read }) => [...read]);
  return built.filter(
    ({ file }) => readers.get(file)?.length === 1 && files.load(file).manifests[0]?.value.kind !== 'Component',
  );
}

/** Git does not say which address is this repository's. It is one whose paths are mostly here. */
function localRepositories(apps: Resource[], { tree }: Files): Set<string> {
  const sources = apps.flatMap(sourcesOf).filter(({ folder }) => folder !== '.');
  const named = [...groupBy(sources, ({ repository }) => repository)].filter(
    ([, own]) => own.filter(({ folder }) => tree.kindOf(folder.split('/', 2).join('/'))).length * 2 >= own.length,
  );
  return new Set(['flux-system', ...named.map(([repository]) => repository)]);
}
