// `--gitops`: builds what a repository would apply, and checks each of its clusters.
import { pathSteps } from '@kopiur/shared/path';
import { checkAll } from '../check/check.ts';
import { isSilenced } from '../check/silence.ts';
import type { ManifestFlags } from '../commands/manifests.ts';
import type { GlobalFlags } from '../flags.ts';
import { countLines } from '../input/documents.ts';
import { readVariables } from '../input/variables.ts';
import type { Io } from '../io.ts';
import type { Problem } from '../problem.ts';
import { offsetAt } from '../report/locate.ts';
import { mergeByLine, type Placed, spotOf } from './blame.ts';
import { Files, type Gap, type Remark } from './build.ts';
import { checkChanges } from './changes.ts';
import { checkClaimSizes, restsOnUnseenClaim } from './checks/claims.ts';
import { checkMovers } from './checks/movers.ts';
import { checkNames } from './checks/names.ts';
import { buildClusters, type Cluster, deliversTo, isInScope } from './clusters.ts';
import { findRoot } from './discover.ts';
import { gitTree } from './git-tree.ts';
import { Resource } from './resource.ts';
import { diskTree } from './tree.ts';
import { View } from './view.ts';

type Flags = GlobalFlags & Partial<ManifestFlags>;

export interface Built {
  root: string;
  scope: string;
  given: ReadonlyMap<string, string>;
  views: View[];
  notFollowed: string[];
}

export interface Reviewed extends Built {
  /** Those within the path that was asked for. */
  manifests: Resource[];
  problems: Problem[];
}

export async function buildRepository(target: string, flags: Flags, io: Io): Promise<Built> {
  const { root, scope } = findRoot(target);
  const given = await readVariables(flags.varsFile ?? [], flags.var ?? [], io);
  const { clusters, gaps } = buildClusters(new Files(diskTree(root)), scope, given);
  const deliveries = clusters.flatMap((cluster) => cluster.deliveries).filter((each) => deliversTo(each, scope));
  const notFollowed = [...new Set([...gaps, ...deliveries.flatMap(({ build }) => build.gaps)].map(describeGap))];
  return { root, scope, given, notFollowed, views: clusters.map((cluster) => new View(cluster, flags)) };
}

function describeGap({ spot: { document, steps }, what }: Gap): string {
  const line = document.line + countLines(document.text.slice(0, offsetAt(document, steps, '')));
  return `${document.source.name}:${line}: ${what}`;
}

export async function reviewRepository(
  target: string,
  flags: Flags,
  io: Io,
  purpose: 'validate' | 'render',
): Promise<Reviewed> {
  const built = await buildRepository(target, flags, io);
  const { views, scope } = built;
  const placed: Placed[] = [];
  const add = ({ name }: Cluster, remarks: Remark[]): void => {
    for (const remark of remarks) {
      const [spot, about] = [spotOf(remark), remark.about];
      if (!spot || (about && !isInScope(about, scope))) continue;
      const beside = [about, about?.app].filter((each) => each !== undefined);
      if (!isSilenced(remark, spot.document, beside, flags.ignore, purpose))
        placed.push({ ...remark, spot, cluster: name });
    }
  };
  for (const view of views) add(view.cluster, await checkCluster(view, scope));
  if (flags.base !== undefined) {
    const tree = gitTree(built.root, flags.base, io);
    const { clusters } = buildClusters(new Files(tree), scope, built.given);
    for (const cluster of clusters) {
      const after =
        views.find((view) => view.cluster.name === cluster.name) ??
        successorOf(cluster, clusters.length === 1 ? views : [], flags);
      add(cluster, await checkChanges(new View(cluster, flags), after));
    }
  }
  const manifests = views.flatMap(({ cluster }) => cluster.resources).filter((each) => isInScope(each, scope));
  return { ...built, manifests, problems: mergeByLine(placed, views.length) };
}

/** The only cluster may have moved to another folder. Any other is gone, with all that it held. */
function successorOf(cluster: Cluster, [only, another]: View[], flags: Flags): View {
  return only && !another ? only : new View({ ...cluster, deliveries: [], resources: [] }, flags);
}

async function checkCluster(view: View, scope: string): Promise<Remark[]> {
  const ofBuilds = view.cluster.deliveries
    .filter((each) => deliversTo(each, scope))
    .flatMap(({ build }) => build.remarks);
  const unfinished = new Set(
    view.cluster.deliveries.flatMap(({ build, resources }) => (build.isWhole ? [] : resources)),
  );
  const ofMovers = await checkMovers(view);
  const lacksSecret = new Set(ofMovers.filter(({ code }) => code === 'secret-missing').map(({ about }) => about));
  const ofObjects = (await checkAll(view.world, {}))
    .flatMap(({ manifest, severity, code, field, message }) =>
      manifest instanceof Resource ? [{ severity, code, field, message, about: manifest }] : [],
    )
    .map((each): Remark => (mayBeCompleted(each, unfinished) ? { ...each, severity: 'warning' } : each))
    .filter((each) => !restsOnUnseenClaim(each, view))
    .filter(({ code, about }) => code !== 'projection-not-enabled' || !lacksSecret.has(about));
  return [...ofBuilds, ...ofObjects, ...checkNames(view), ...checkClaimSizes(view), ...ofMovers];
}

/** A field that is absent may come from a patch that could not be read. */
function mayBeCompleted({ about, field }: Remark, unfinished: ReadonlySet<Resource>): boolean {
  return about !== undefined && unfinished.has(about) && about.at(...pathSteps(field)).value === undefined;
}
