import { type GlobalFlags, outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { coverageInGit, GIT_STATES, type GitCoverage } from '../insight/git-coverage.ts';
import { buildRepository } from '../manifests/gitops/review.ts';
import { printTable } from '../report/columns.ts';
import { DATA_FORMATS, isProse, print, printData } from '../report/print.ts';

export async function coverageOfRepository(target: string, flags: GlobalFlags, io: Io): Promise<void> {
  const format = outputOf(flags, DATA_FORMATS);
  const { views, scope, notFollowed } = await buildRepository(target, { ...flags, namespace: undefined }, io);
  const rows = await coverageInGit(views, scope, flags.namespace);
  const isBroken = views.some(({ cluster }) => cluster.deliveries.some(({ build }) => build.isBroken));
  print(io.stderr, ...notFollowed.map((each) => `not followed: ${each}`));
  if (isBroken)
    print(
      io.stderr,
      'warning: Files are missing or broken, so claims may be missing here. Run kopiur validate --gitops.',
    );
  if (!isProse(format)) return printData(io, format, rows);
  const titles = ['cluster', 'namespace', 'claim', 'state', 'policy', 'file'] as const;
  const columns = titles
    .slice(views.length > 1 ? 0 : 1)
    .map((key) => [key.toUpperCase(), (row: GitCoverage) => row[key]]);
  if (rows.length > 0) printTable(io, Object.fromEntries(columns), rows, format === 'wide' ? [] : ['FILE']);
  print(
    io.stdout,
    GIT_STATES.map((state) => `${rows.filter((row) => row.state === state).length} ${state}`).join(', '),
  );
}
