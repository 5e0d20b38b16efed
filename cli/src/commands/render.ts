import { outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { writeDocuments } from '../base/yaml.ts';
import { asRendered, checkOutput, isObject } from '../manifests/check/output.ts';
import {
  type ManifestFlags,
  type Rendered,
  readInput,
  reportOf,
  review,
  withClusterIfLive,
} from '../manifests/review.ts';
import { printReport } from '../report/formats.ts';
import { inert, printData } from '../report/print.ts';

/** Prints nothing unless all of it passes, so that a pipe to kubectl never applies a part. */
export async function render(flags: ManifestFlags, io: Io): Promise<void> {
  const format = outputOf(flags, ['yaml', 'json']);
  const { report, parts } =
    flags.gitops === undefined
      ? await renderFiles(flags, io)
      : await (await import('../manifests/gitops/report.ts')).renderRepository(flags.gitops, flags, io);
  if (report.findings.length > 0 || report.notFollowed?.length) printReport(io, 'stderr', report);
  if (!report.valid) io.exitCode = 1;
  for (const { cluster, items } of report.valid ? parts : []) {
    const metadata = cluster && parts.length > 1 ? { cluster } : undefined;
    if (format === 'json') printData(io, format, { apiVersion: 'v1', kind: 'List', metadata, items });
    else io.stdout.write((metadata ? `# cluster: ${inert(metadata.cluster)}\n` : '') + writeDocuments(items));
  }
}

async function renderFiles(flags: ManifestFlags, io: Io): Promise<Rendered> {
  const input = await readInput(flags, io);
  const reviewed = await withClusterIfLive(flags, io, (cluster) =>
    review(input, { ...flags, live: false }, io, cluster),
  );
  const items = reviewed.manifests.filter(isObject).map((manifest) => asRendered(manifest, flags.namespace));
  return { report: reportOf(reviewed, flags, 'render', checkOutput(reviewed, 'render')), parts: [{ items }] };
}
