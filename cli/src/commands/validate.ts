import { outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { isOurs } from '../manifests/input/manifest.ts';
import {
  type ManifestFlags,
  nothingChecked,
  readInput,
  reportOf,
  review,
  withClusterIfLive,
} from '../manifests/review.ts';
import { printReport, REPORT_FORMATS, type Report } from '../report/formats.ts';

export async function validate(flags: ManifestFlags, io: Io): Promise<void> {
  const format = outputOf(flags, REPORT_FORMATS);
  const report =
    flags.gitops === undefined
      ? await validateFiles(flags, io)
      : await (await import('../manifests/gitops/report.ts')).validateRepository(flags.gitops, flags, io);
  printReport(io, 'stdout', report, format);
  if (!report.valid) io.exitCode = 1;
}

async function validateFiles(flags: ManifestFlags, io: Io): Promise<Report> {
  const input = await readInput(flags, io);
  const reviewed = await withClusterIfLive(flags, io, async (cluster) => {
    const offline = await review(input, flags, io, cluster);
    if (!cluster || flags.admissionOnly) return offline;
    const { checkWithProvider } = await import('../manifests/provider/provider.ts');
    const subjects = offline.world.subjects.filter(({ manifest }) => isOurs(manifest));
    return checkWithProvider(offline, { cluster, subjects, flags, io, purpose: 'validate' });
  });
  const name = flags.filename?.find((each) => each !== '-') ?? input.files[0] ?? '<input>';
  return reportOf(reviewed, flags, 'validate', nothingChecked(reviewed, name, flags));
}
