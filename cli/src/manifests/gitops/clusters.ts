// Follows apps from where a cluster begins, and gives all that each cluster would hold.
import { groupBy } from '@kopiur/shared/group';
import { isOurs } from '../input/manifest.ts';
import {
  buildApp,
  checkFluxFields,
  checkFluxType,
  checkTwins,
  destinationOf,
  isApp,
  isFlux,
  sourcesOf,
} from './apps.ts';
import { Build, type Files, type Gap, type Remark } from './build.ts';
import { discover, LOOSE, type Start } from './discover.ts';
import { addMetadata } from './kustomize/generators.ts';
import { isApplied, kustomize } from './kustomize/kustomize.ts';
import type { Resource } from './resource.ts';
import {
  checkVariableTypes,
  INLINE,
  openScope,
  type Scope,
  Settings,
  scopeOf,
  substituteIn,
  type Unset,
  unsetRemark,
} from './substitution.ts';
import { isWithin } from './tree.ts';

/** One build, and what came of it. */
export interface Delivery {
  /** Absent where a cluster begins. */
  app: Resource | undefined;
  destination: string | undefined;
  build: Build;
  resources: Resource[];
  unset: Unset[];
  isOpen: boolean;
}

export interface Cluster {
  name: string;
  deliveries: Delivery[];
  resources: Resource[];
  /** It was followed from its beginning, and no file of it is missing. */
  isWhole: boolean;
}

export interface Repository {
  clusters: Cluster[];
  gaps: Gap[];
  /** The repository has clusters, and none of them applies anything in the scope. */
  isUnapplied: boolean;
}

type Given = ReadonlyMap<string, string>;

/** The clusters that `scope` has a part in, each of them whole. */
export function buildClusters(files: Files, scope: string, given: Given): Repository {
  const { starts, loose, local, gaps } = discover(files);
  const touches = (cluster: Cluster): boolean => cluster.deliveries.some((each) => deliversTo(each, scope));
  const build = (...each: Start[]): Cluster[] =>
    each.flatMap((start) => follow(start, files, local, given)).filter(touches);
  let clusters = build(...starts);
  const isUnapplied = starts.length > 0 && clusters.length === 0;
  if (clusters.length === 0) clusters = build(loose);
  if (clusters.length === 0 && files.tree.kindOf(scope))
    clusters = build({ cluster: LOOSE, paths: [scope], isLoose: true });
  return { clusters, gaps, isUnapplied };
}

/** Whether it, or an app that leads to it, is made from a file within `scope`. */
export function isInScope(resource: Resource | undefined, scope: string): boolean {
  return (
    resource !== undefined && (resource.trail.some((file) => isWithin(file, scope)) || isInScope(resource.app, scope))
  );
}

export function deliversTo({ app, build }: Delivery, scope: string): boolean {
  return isInScope(app, scope) || [...build.read].some((file) => isWithin(file, scope));
}

function follow(start: Start, files: Files, local: ReadonlySet<string>, given: Given): Cluster[] {
  const deliveries: Delivery[] = [];
  const settings = new Settings();
  let queue: { app: Resource; parent: Delivery }[] = [];
  const seen = new Set<string>();

  function deliver(delivery: Delivery, scope: Scope | undefined): void {
    const { app, build } = delivery;
    delivery.resources = delivery.resources.filter(isApplied);
    for (const resource of delivery.resources) {
      resource.app = app;
      const { remarks = [], unset = [] } = scope ? substituteIn(resource, scope) : {};
      build.remarks.push(...remarks, ...checkFluxType(resource), ...checkFluxFields(resource));
      delivery.unset.push(...unset);
      for (const block of ['labels', 'annotations'] as const)
        if (app) addMetadata(resource, block, app.at('spec', 'commonMetadata', block));
      settings.add(resource);
      if (!isApp(resource)) continue;
      // A bootstrap Kustomization applies itself.
      const key = JSON.stringify([
        delivery.destination,
        resource.namespace,
        resource.name,
        sourcesOf(resource).map(({ folder }) => folder),
      ]);
      if (!seen.has(key) && !isOwnAncestor(resource)) queue.push({ app: resource, parent: delivery });
      if (resource.namespace) seen.add(key);
    }
    if (app) build.remarks.push(...checkTwins(delivery.resources));
    deliveries.push(delivery);
  }

  for (const path of start.paths) {
    const build = new Build(files);
    const built = files.tree.kindOf(path) === 'file' ? build.resourcesIn(path) : kustomize(path, build);
    const resources = built.map((each) => (isFlux(each) ? asItAppliesItself(each, files, local) : each));
    deliver({ app: undefined, destination: undefined, build, resources, unset: [], isOpen: true }, openScope(given));
  }
  while (queue.length > 0) {
    const scopeFor = ({ app, parent }: (typeof queue)[number]): Scope | undefined =>
      isFlux(app) ? scopeOf(app, settings, given, !parent.app || parent.build.isBroken) : undefined;
    // Flux tries again until another Kustomization has applied the ConfigMap that this one needs.
    const ready = queue.filter((each) => !scopeFor(each)?.absent.length);
    const batch = new Set(ready.length > 0 ? ready : likelyProviders(queue, files, local));
    queue = queue.filter((each) => !batch.has(each));
    for (const next of batch) {
      const [scope, build] = [scopeFor(next), new Build(files)];
      const resources = buildApp(next.app, build, local);
      const destination = destinationOf(next.app) ?? next.parent.destination;
      if (resources.some(isOurs)) build.remarks.push(...checkVariableTypes(next.app));
      deliver({ app: next.app, destination, build, resources, unset: [], isOpen: scope?.isOpen ?? false }, scope);
    }
  }

  reportUnset(deliveries);
  return [...groupBy(deliveries, ({ destination }) => destination ?? start.cluster)].map(([name, own]) => ({
    name,
    deliveries: own,
    resources: own.flatMap(({ resources }) => resources),
    isWhole: !start.isLoose && own.every(({ build }) => !build.isBroken),
  }));
}

/** When every app waits, those go first that apply other apps or what the rest wait for. */
function likelyProviders<Waiting extends { app: Resource }>(
  queue: Waiting[],
  files: Files,
  local: ReadonlySet<string>,
): Waiting[] {
  const wanted = new Set(
    queue.flatMap(({ app }) => app.at('spec', 'postBuild', 'substituteFrom').items.map((each) => each.at('name').text)),
  );
  const provides = ({ app }: Waiting): boolean =>
    buildApp(app, new Build(files), local).some((each) => isApp(each) || wanted.has(each.name));
  const first = queue.filter(provides);
  return first.length > 0 ? first : queue;
}

function isOwnAncestor(app: Resource): boolean {
  for (let above = app.app; above; above = above.app)
    if (above.document === app.document && above.base.join() === app.base.join()) return true;
  return false;
}

/** A bootstrap Kustomization is in force with the patches of the folder that it applies. */
function asItAppliesItself(app: Resource, files: Files, local: ReadonlySet<string>): Resource {
  return buildApp(app, new Build(files), local).find((each) => isFlux(each) && each.document === app.document) ?? app;
}

/** Where more variables may come from outside git, one is missed only if the neighbours set it by hand. */
function reportUnset(deliveries: Delivery[]): void {
  const users = groupBy(deliveries, ({ build }) => [...build.read]);
  for (const delivery of deliveries) {
    const { app, isOpen, build } = delivery;
    const nameless = new Set<Resource>();
    const remarks = new Map<string, Remark>();
    for (const unset of delivery.unset.toSorted((a, b) => Number(b.isVital) - Number(a.isVital))) {
      const { resource } = unset.field;
      if (!app || !(isOurs(resource) || resource.kind === 'PersistentVolumeClaim')) continue;
      const others = (users.get(resource.trail[0] ?? '') ?? []).flatMap((each) =>
        each.app && each !== delivery ? each.app : [],
      );
      const neighbours = others.filter((other) => other.at(...INLINE, unset.name).value).map(({ name }) => name);
      if (isOpen && neighbours.length * 2 <= others.length) continue;
      if (unset.isVital) nameless.add(resource);
      if (!remarks.has(unset.name)) remarks.set(unset.name, unsetRemark(unset, app, isOpen, neighbours));
    }
    build.remarks.push(...remarks.values());
    delivery.resources = delivery.resources.filter((each) => !nameless.has(each));
  }
}
