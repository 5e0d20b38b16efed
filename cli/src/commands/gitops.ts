// validate, render and coverage on a GitOps repository.
import { warning } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { type GlobalFlags, outputOf } from '../base/flags.ts';
import { type Io, UsageError } from '../base/io.ts';
import { asObject } from '../manifests/check/outside.ts';
import { mergeByLine } from '../manifests/gitops/blame.ts';
import { isInScope } from '../manifests/gitops/clusters.ts';
import { protectionsIn } from '../manifests/gitops/protection.ts';
import { buildRepository, type Reviewed, reviewRepository } from '../manifests/gitops/review.ts';
import { isBackupPart } from '../manifests/gitops/view.ts';
import { pathOf } from '../manifests/input/steps.ts';
import { nothingChecked, summarize } from '../manifests/review.ts';
import { printTable } from '../report/columns.ts';
import { formatReport, inert, type Report, wantsColour } from '../report/formats.ts';
import { isProse, print, printData } from '../report/print.ts';
import type { ManifestFlags } from './flags/manifests.ts';
import { printRendered } from './render.ts';

function reportOn({ manifests, problems, views, notFollowed }: Reviewed, flags: ManifestFlags): Report {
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
  const reviewed = await reviewRepository(target, flags, io, 'validate');
  return reportOn({ ...reviewed, problems: [...reviewed.problems, ...nothingChecked(reviewed, target, flags)] }, flags);
}

/** Only Kopiur objects and claims: other kinds would need the rest of kustomize, and may hold secrets. */
export async function renderRepository(
  target: string,
  flags: ManifestFlags,
  format: 'yaml' | 'json',
  io: Io,
): Promise<void> {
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
        ...warning('placeholder-unset', pathOf(steps), message),
        about,
        spot: about.originOf(steps),
        cluster,
      })),
    ),
  );
  const shown = flags.ignore?.includes('placeholder-unset') ? [] : mergeByLine(unset, views.length);
  const report = reportOn(
    { ...reviewed, problems: [...reviewed.problems, ...shown, ...nothingChecked(reviewed, target, flags)] },
    flags,
  );
  if (report.findings.length + reviewed.notFollowed.length > 0)
    io.stderr.write(formatReport(report, 'text', wantsColour(io.stderr, io.env)));
  if (!report.valid) {
    io.exitCode = 1;
    return;
  }
  for (const { cluster, resources } of parts) {
    const items = resources.map((each) => (flags.namespace ? asObject(each.value, flags.namespace, each) : each.value));
    if (parts.length > 1 && format === 'yaml') io.stdout.write(`# cluster: ${inert(cluster)}\n`);
    printRendered(items, format, io, parts.length > 1 ? { cluster } : undefined);
  }
}

/** Worst first. */
const STATES = ['unprotected', 'unscheduled', 'suspended', 'scheduled'] as const;

interface Coverage {
  cluster: string;
  namespace: string | undefined;
  claim: string;
  state: (typeof STATES)[number];
  policy: string | undefined;
  file: string;
}

export async function coverageOfRepository(target: string, flags: GlobalFlags, io: Io): Promise<void> {
  const format = outputOf(flags, ['table', 'wide', 'json', 'yaml']);
  const { views, scope, notFollowed } = await buildRepository(target, { ...flags, namespace: undefined }, io);
  const rows: Coverage[] = [];
  for (const view of views) {
    const protections = groupBy(await protectionsIn(view), ({ namespace, volume }) => `${namespace}/${volume}`);
    for (const claim of view.claims) {
      const { namespace, name, document } = claim;
      if (!isInScope(claim, scope) || (flags.namespace && flags.namespace !== namespace)) continue;
      const own = protections.get(`${namespace ?? 'default'}/${name}`) ?? [];
      const best = own.find(({ state }) => state === 'scheduled') ?? own[0];
      const [state, policy] = [best?.state ?? ('unprotected' as const), best?.policy.resource.name];
      rows.push({ cluster: view.cluster.name, namespace, claim: name, state, policy, file: document.source.name });
    }
  }
  rows.sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
  const isBroken = views.some(({ cluster }) => cluster.deliveries.some(({ build }) => build.isBroken));
  print(io.stderr, ...notFollowed.map((each) => `not followed: ${each}`));
  if (isBroken)
    print(
      io.stderr,
      'warning: Files are missing or broken, so claims may be missing here. Run kopiur validate --gitops.',
    );
  if (!isProse(format)) return printData(io, format, rows);
  const titles = ['cluster', 'namespace', 'claim', 'state', 'policy', 'file'] as const;
  const columns = titles.slice(views.length > 1 ? 0 : 1).map((key) => [key.toUpperCase(), (row: Coverage) => row[key]]);
  if (rows.length > 0) printTable(io, Object.fromEntries(columns), rows, format === 'wide' ? [] : ['FILE']);
  print(io.stdout, STATES.map((state) => `${rows.filter((row) => row.state === state).length} ${state}`).join(', '));
}
