// Kustomize, as far as it shapes backups. The program itself could not tell which line gave a field its value, would
// fetch remote bases, and gives nothing once one file is missing.
import { isNamespaced } from '../../input/manifest.ts';
import type { Build } from '../build.ts';
import type { Field, Resource } from '../resource.ts';
import { isYaml, join, walk } from '../tree.ts';
import { addMetadata, generate } from './generators.ts';
import { applyPatch } from './patches.ts';
import { applyReplacements } from './replacements.ts';

const NOT_RUN = {
  helmCharts: 'a Helm chart',
  generators: 'a generator plugin',
  transformers: 'a transformer',
  vars: 'a kustomize variable',
};

/** What Flux or Argo CD puts into the kustomization file before it builds: lists are added to, texts replaced. */
type Additions = Partial<Record<string, Field>>;

interface Options {
  additions?: Additions;
  /** Of those in `additions`. */
  mayLackComponents?: boolean;
  /** For a Component, what it is added to. */
  earlier?: Resource[];
  /** The folders that led here. */
  above?: string[];
}

/** What kustomize makes of a folder. One without a kustomization file is read as Flux reads it. */
export function kustomize(folder: string, build: Build, options: Options = {}): Resource[] {
  const { additions = {}, earlier = [] } = options;
  const above = [...(options.above ?? []), folder];
  const file = build.files.kustomizationIn(folder);
  const own = file ? build.resourcesIn(file)[0]?.at() : undefined;
  const list = (key: string): Field[] => [...(own?.at(key).items ?? []), ...(additions[key]?.items ?? [])];
  const setting = (key: string): Field | undefined => [additions[key], own?.at(key)].find((each) => each?.text);

  function include(entry: Field, into: Resource[] = []): Resource[] {
    const found = build.follow(entry, folder);
    if (!found) return into;
    if (build.files.tree.kindOf(found) === 'file') return [...into, ...build.resourcesIn(found)];
    if (!above.includes(found)) return kustomize(found, build, { earlier: into, above });
    build.fail(entry, 'This folder includes itself, so the build would fail. Remove the entry.');
    return into;
  }

  const listed = file
    ? [...list('resources'), ...list('bases')].flatMap((each) => include(each))
    : scan(folder, build, above);
  let resources = [...earlier, ...listed];
  if (own) resources = generate(own, resources, folder, build);
  for (const component of list('components')) {
    const isOptional = options.mayLackComponents && component.resource !== own?.resource;
    if (!isOptional || build.files.tree.kindOf(join(folder, component.text ?? '')))
      resources = include(component, resources);
  }
  for (const [key, what] of Object.entries(NOT_RUN)) for (const entry of list(key)) build.skip(entry, what);

  const patch = (key: string): void => {
    for (const entry of list(key)) resources = applyPatch(entry, resources, folder, build);
  };
  patch('patchesStrategicMerge');
  patch('patches');
  for (const resource of resources) {
    place(resource, setting('namespace'));
    rename(resource, setting('namePrefix'), setting('nameSuffix'));
    for (const pairs of [
      ...list('labels').map((each) => each.at('pairs')),
      own?.at('commonLabels'),
      additions.commonLabels,
    ])
      if (pairs) addMetadata(resource, 'labels', pairs);
    for (const pairs of [own?.at('commonAnnotations'), additions.commonAnnotations])
      if (pairs) addMetadata(resource, 'annotations', pairs);
    resource.trail.push(file ?? folder);
  }
  patch('patchesJson6902');
  for (const entry of list('replacements')) applyReplacements(entry, resources, folder, build);
  return resources;
}

/** Every YAML file at any depth, but a folder with a kustomization file is built. */
function scan(folder: string, build: Build, above: string[]): Resource[] {
  const { files } = build;
  if (files.tree.kindOf(folder) !== 'folder') return [];
  const isBuilt = (each: string): boolean => files.kustomizationIn(each) !== undefined;
  return [...walk(files.tree, folder, isBuilt)].flatMap((each) => {
    if (isBuilt(each)) return above.includes(each) ? [] : kustomize(each, build, { above });
    return isYaml(each) ? build.resourcesIn(each) : [];
  });
}

function place(resource: Resource, namespace: Field | undefined): void {
  if (!namespace) return;
  if (resource.kind === 'Namespace') resource.write(['metadata', 'name'], namespace.text, namespace.origin);
  else if (isNamespaced(resource.kind)) resource.write(['metadata', 'namespace'], namespace.text, namespace.origin);
}

/** Kustomize does not know the references in our kinds, and leaves them as they are. */
function rename(resource: Resource, prefix: Field | undefined, suffix: Field | undefined): void {
  const cause = prefix ?? suffix;
  if (!cause || ['Namespace', 'CustomResourceDefinition', 'APIService'].includes(resource.kind)) return;
  resource.write(['metadata', 'name'], `${prefix?.text ?? ''}${resource.name}${suffix?.text ?? ''}`, cause.origin);
}

/** Such an object serves the build, and is not part of its result. */
export function isApplied(resource: Resource): boolean {
  const local = resource.at('metadata', 'annotations', 'config.kubernetes.io/local-config').value;
  return resource.kind !== '' && (local === undefined || local === 'false');
}
