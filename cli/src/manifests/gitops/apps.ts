// An app is a Flux Kustomization or an Argo CD Application: an object that has a folder of git applied.

import { closest } from '@kopiur/shared/api/suggest';
import { quote } from '@kopiur/shared/finding';
import { globMatcher } from '@kopiur/shared/glob';
import { groupBy } from '@kopiur/shared/group';
import { isNamespaced } from '../input/manifest.ts';
import { type Build, type Remark, remarkOn } from './build.ts';
import { kustomize } from './kustomize/kustomize.ts';
import type { Field, Resource } from './resource.ts';
import { join, walk } from './tree.ts';

export const FLUX_GROUP = 'kustomize.toolkit.fluxcd.io';

export function isFlux({ kind, group }: Resource): boolean {
  return kind === 'Kustomization' && group === FLUX_GROUP;
}

export function isApp(resource: Resource): boolean {
  return isFlux(resource) || (resource.kind === 'Application' && resource.group === 'argoproj.io');
}

/** One with a slip in its type would be passed over as another kind, and all that it applies with it. */
export function checkFluxType(resource: Resource): Remark[] {
  const hasGroup = resource.group === FLUX_GROUP;
  const looksLikeOne = hasGroup || (/^kustomization/i.test(resource.kind) && resource.at('spec', 'sourceRef').value);
  if (!looksLikeOne || isFlux(resource)) return [];
  const [key, right] = hasGroup ? ['kind', 'Kustomization'] : ['apiVersion', `${FLUX_GROUP}/v1`];
  const message = `is not that of a Flux Kustomization, so the cluster refuses this and nothing in it was checked. Write ${right}.`;
  return [remarkOn(resource.at(key), 'error', 'gitops-build', message)];
}

/** A later Flux may have more fields, so only a near miss of one that shapes the build is taken for a slip. */
const SHAPING = ['components', 'patches', 'postBuild', 'targetNamespace', 'commonMetadata'];

export function checkFluxFields(resource: Resource): Remark[] {
  if (!isFlux(resource)) return [];
  return resource.at('spec').entries.flatMap(([key]) => {
    const meant = key.startsWith('patches') || SHAPING.includes(key) ? undefined : closest(key, SHAPING);
    if (!meant || Math.abs(meant.length - key.length) > 2) return [];
    const message = `is no field of a Flux Kustomization, so it takes no effect. Did you mean ${meant}?`;
    return [remarkOn(resource.at('spec', key), 'error', 'gitops-build', message)];
  });
}

/** An app's file that was copied and not edited. Only one of the two is followed, so nothing else would show it. */
export function checkTwins(built: Resource[]): Remark[] {
  const byName = groupBy(built, (each) =>
    isApp(each) && !each.at('metadata', 'name').isUnknown ? `${each.kind}/${each.namespace}/${each.name}` : undefined,
  );
  const isAtHome = ({ trail, name }: Resource): number => Number(trail[0]?.includes(name));
  return [...byName.values()].flatMap((twins) => {
    const [first, ...copies] = twins.toSorted((a, b) => isAtHome(b) - isAtHome(a));
    return copies.map((copy) => {
      const message = `${copy.kind} ${quote(copy.name)} is also in ${first?.trail[0]}, so both cannot be applied. Rename or remove one.`;
      return remarkOn(copy.at('metadata', 'name'), 'error', 'duplicate-object', message);
    });
  });
}

/** Such an object makes apps from a template, in the cluster. */
export function makesApps({ kind, group }: Resource): boolean {
  return (
    (kind === 'ApplicationSet' && group === 'argoproj.io') || (kind === 'ResourceSet' && group.startsWith('fluxcd.'))
  );
}

export interface AppSource {
  /** The block that has the `path`. */
  spec: Field;
  /** The repository, by its name for Flux and by its address for Argo CD. */
  repository: string;
  folder: string;
}

export function sourcesOf(app: Resource): AppSource[] {
  const spec = app.at('spec');
  const several = spec.at('sources').items;
  return (isFlux(app) ? [spec] : several.length > 0 ? several : [spec.at('source')]).map((each) => ({
    spec: each,
    repository: (each.at('sourceRef', 'name').text ?? each.at('repoURL').text ?? '').replace(/(\.git)?\/?$/, ''),
    folder: join(each.at('path').text ?? '.'),
  }));
}

/** The cluster that it applies to, if that is not its own. */
export function destinationOf(app: Resource): string | undefined {
  const [remote, destination] = [app.at('spec', 'kubeConfig'), app.at('spec', 'destination')];
  const named = isFlux(app)
    ? (remote.at('secretRef', 'name').text ?? remote.at('configMapRef', 'name').text)
    : (destination.at('name').text ?? destination.at('server').text);
  return named === 'in-cluster' || named?.startsWith('https://kubernetes.default.svc') ? undefined : named;
}

/** What an app builds, before any substitution. `local` holds the names under which apps know this repository. */
export function buildApp(app: Resource, build: Build, local: ReadonlySet<string>): Resource[] {
  return sourcesOf(app).flatMap(({ spec, repository, folder }) => {
    if (spec.at('ref').text && !spec.at('path').text) return [];
    const obstacle = obstacleIn(spec, folder, build) ?? (local.has(repository) ? undefined : 'another repository');
    if (obstacle) {
      build.skip(spec, obstacle);
      return [];
    }
    // Its Components can be checked even if its folder is missing.
    if (folder !== '.') build.follow(spec.at('path'), '.');
    return isFlux(app) ? buildForFlux(spec, folder, build) : buildForArgo(app, spec, folder, build);
  });
}

function obstacleIn(spec: Field, folder: string, { files }: Build): string | undefined {
  if (isFlux(spec.resource)) return undefined;
  if (spec.at('plugin').value) return 'an Argo CD plugin';
  const isChart = spec.at('chart').value ?? spec.at('helm').value ?? files.tree.kindOf(join(folder, 'Chart.yaml'));
  return isChart ? 'a Helm chart' : undefined;
}

function buildForFlux(spec: Field, folder: string, build: Build): Resource[] {
  const additions = {
    ...Object.fromEntries(pick(spec, 'patchesStrategicMerge', 'patchesJson6902')),
    namespace: spec.at('targetNamespace'),
  };
  return kustomize(folder, build, { additions, mayLackComponents: spec.at('ignoreMissingComponents').value === true });
}

function buildForArgo(app: Resource, source: Field, folder: string, build: Build): Resource[] {
  const additions = Object.fromEntries(pick(source.at('kustomize'), 'namespace', 'commonLabels', 'commonAnnotations'));
  const resources = build.files.kustomizationIn(folder)
    ? kustomize(folder, build, { additions })
    : plainFiles(source.at('directory'), folder, build).flatMap((file) => build.resourcesIn(file));
  const namespace = app.at('spec', 'destination', 'namespace');
  for (const resource of resources) {
    if (namespace.text && !resource.namespace && isNamespaced(resource.kind))
      resource.write(['metadata', 'namespace'], namespace.text, namespace.origin);
  }
  return resources;
}

/** These settings, and those that both tools have. */
function pick(block: Field, ...keys: string[]): [string, Field][] {
  return ['components', 'patches', 'namePrefix', 'nameSuffix', ...keys].map((key) => [key, block.at(key)]);
}

function plainFiles(directory: Field, folder: string, { files: { tree } }: Build): string[] {
  if (tree.kindOf(folder) !== 'folder') return [];
  const matches = (key: string, file: string): boolean | undefined =>
    directory
      .at(key)
      .text?.replace(/^\{(.*)\}$/, '$1')
      .split(',')
      .some((pattern) => globMatcher(pattern.trim())(folder === '.' ? file : file.slice(folder.length + 1)));
  return [...walk(tree, folder, () => directory.at('recurse').value !== true)].filter(
    (file) =>
      /\.(ya?ml|json)$/.test(file) &&
      tree.kindOf(file) === 'file' &&
      matches('include', file) !== false &&
      !matches('exclude', file),
  );
}
