// What validate and render make of a GitOps repository.

import { type Io, UsageError } from '../../base/io.ts';
import type { Report } from '../../report/formats.ts';
import { asRendered } from '../check/output.ts';
import type { Problem } from '../input/problem.ts';
import { type ManifestFlags, nothingChecked, type Rendered, summarize } from '../review.ts';
import { mergeByLine } from './blame.ts';
import { remarkOn } from './build.ts';
import { isInScope } from './clusters.ts';
import { type Reviewed, reviewRepository } from './review.ts';
import { isBackupPart } from './view.ts';

function reportOn(reviewed: Reviewed, target: string, flags: ManifestFlags, more: Problem[] = []): Report {
  const { manifests, views, notFollowed } = reviewed;
  const problems = [...reviewed.problems, ...more, ...nothingChecked(reviewed, target, flags)];
  const files = [...new Set(problems.map(({ document }) => document.source.name))].sort();
  const report = summarize({ manifests, problems, files }, flags.namespace ?? 'default', flags);
  return { ...report, clusters: views.map(({ cluster }) => cluster.name), notFollowed };
}

function checkUsage({ filename = [], allNamespaces }: ManifestFlags): void {
  if (filename.length > 0) throw new UsageError('--gitops takes one path, and no other input. Leave the others out.');
  if (allNamespaces) throw new UsageError('-A is only for commands that list. Leave it out.');
}

export async function validateRepository(target: string, flags: ManifestFlags, io: Io): Promise<Report> {
  checkUsage(flags);
  return reportOn(await reviewRepository(target, flags, io, 'validate'), target, flags);
}

/** Only Kopiur objects and claims: other kinds would need the rest of kustomize, and may hold secrets. */
export async function renderRepository(target: string, flags: ManifestFlags, io: Io): Promise<Rendered> {
  checkUsage(flags);
  const reviewed = await reviewRepository(target, flags, io, 'render');
  const { views, scope } = reviewed;
  const parts = views.map(({ cluster }) => ({
    cluster: cluster.name,
    resources: cluster.resources.filter((each) => isBackupPart(each) && isInScope(each, scope)),
  }));
  const message = 'holds a placeholder whose value is not in git, and is printed as it is. Pass --var or --vars-file.';
  const unset = parts.flatMap(({ cluster, resources }) =>
    resources.flatMap((about) =>
      about.unknown.map(({ steps }) => ({
        ...remarkOn(about.at(...steps), 'warning', 'placeholder-unset', message),
        spot: about.originOf(steps),
        cluster,
      })),
    ),
  );
  const shown = flags.ignore?.includes('placeholder-unset') ? [] : mergeByLine(unset, views.length);
  return {
    report: reportOn(reviewed, target, flags, shown),
    parts: parts.map(({ cluster, resources }) => ({
      cluster,
      items: resources.map((each) => asRendered(each, flags.namespace)),
    })),
  };
}
