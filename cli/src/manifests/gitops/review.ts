// `--gitops`: builds what a repository would apply, and checks each of its clusters.

import path from 'node:path';
import { pathSteps } from '@kopiur/shared/path';
import type { GlobalFlags } from '../../base/flags.ts';
import type { Io } from '../../base/io.ts';
import { checkAll } from '../check/check.ts';
import { isSilenced, isUnreadable } from '../check/silence.ts';
import { countLines } from '../input/documents.ts';
import { offsetAt } from '../input/locate.ts';
import type { Problem } from '../input/problem.ts';
import { readVariables } from '../input/variables.ts';
import type { ManifestFlags } from '../review.ts';
import { mergeByLine, type Placed, spotOf } from './blame.ts';
import { Files, type Gap, type Remark } from './build.ts';
import { checkChanges } from './changes.ts';
import { checkClaimSizes, restsOnUnseenClaim } from './checks/claims.ts';
import { checkMovers } from './checks/movers.ts';
import { checkNames } from './checks/names.ts';
import { buildClusters, type Cluster, deliversTo, isInScope } from './clusters.ts';
import { findRoot } from './discover.ts';
import { gitTree } from './git-tree.ts';
import { Resource, type Spot } from './resource.ts';
import { withoutSecrets } from './secrets.ts';
import { diskTree, isWithin, join } from './tree.ts';
import { View } from './view.ts';

type Flags = GlobalFlags & Partial<ManifestFlags>;

export interface Built {
  root: string;
  scope: string;
  given: ReadonlyMap<string, string>;
  views: View[];
  notFollowed: string[];
  isUnapplied: boolean;
}

export interface Reviewed extends Built {
  /** Those within the path that was asked for. */
  manifests: Resource[];
  problems: Problem[];
}

export async function buildRepository(target: string, flags: Flags, io: Io): Promise<Built> {
  const { root, scope } = findRoot(target);
  const given = await readVariables(flags.varsFile ?? [], flags.var ?? [], io);
  const { clusters, gaps, isUnapplied } = buildClusters(new Files(diskTree(root)), scope, given);
  const deliveries = clusters.flatMap((cluster) => cluster.deliveries).filter((each) => deliversTo(each, scope));
  const near = gaps.filter(({ spot }) => liesIn(spot, { root, scope }));
  const notFollowed = [...new Set([...near, ...deliveries.flatMap(({ build }) => build.gaps)].map(describeGap))];
  return { root, scope, given, notFollowed, isUnapplied, views: clusters.map((cluster) => new View(cluster, flags)) };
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
      if (!spot || (about && !isInScope(about, scope) && !liesIn(spot, built))) continue;
      const beside = [about, about?.app].filter((each) => each !== undefined);
      if (!isSilenced(remark, spot.document, beside, flags.ignore, purpose))
        placed.push({ ...remark, message: withoutSecrets(remark.message, about), spot, cluster: name });
    }
  };
  for (const view of views) add(view.cluster, await checkCluster(view, scope));
  const pairs = flags.base === undefined ? [] : comparisons(built, flags.base, flags, io);
  // Whatever an unreadable file holds would seem to be gone. Its error cannot be silenced, so the run fails anyway.
  if (!placed.some((each) => each.severity === 'error' && isUnreadable(each))) {
    for (const [before, after] of pairs) add(before.cluster, await checkChanges(before, after));
  }
  const manifests = views.flatMap(({ cluster }) => cluster.resources).filter((each) => isInScope(each, scope));
  return { ...built, manifests, problems: mergeByLine(placed, views.length) };
}

/** Each cluster of the commit `base`, with what has become of it. */
function comparisons(
  { root, scope, given, views, isUnapplied }: Built,
  base: string,
  flags: Flags,
  io: Io,
): [View, View][] {
  const old = buildClusters(new Files(gitTree(root, base, io)), scope, given);
  // What no cluster applied had no data.
  if (old.isUnapplied && !isUnapplied) return [];
  const isLeft = ({ name }: Cluster): boolean => views.some(({ cluster }) => cluster.name === name);
  const gone = old.clusters.filter((each) => !isLeft(each));
  const fresh = views.filter(({ cluster }) => !old.clusters.some(({ name }) => name === cluster.name));
  // A cluster that has dropped the scope is still there.
  const others = gone.length > 0 && scope !== '.' ? buildClusters(new Files(diskTree(root)), '.', given).clusters : [];
  // One cluster may have moved to another folder. Any other is gone, with all that it held.
  const moved = gone.length === 1 && fresh.length === 1 ? fresh[0] : undefined;
  return old.clusters.map((cluster) => {
    const other = others.find(({ name }) => name === cluster.name);
    const after =
      views.find((view) => view.cluster.name === cluster.name) ??
      (other ? undefined : moved) ??
      new View(other ?? { ...cluster, deliveries: [], resources: [] }, flags);
    return [new View(cluster, flags), after];
  });
}

function liesIn({ document: { source } }: Spot, { root, scope }: Pick<Built, 'root' | 'scope'>): boolean {
  return source.isFile && isWithin(join(...path.relative(root, source.name).split(path.sep)), scope);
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
