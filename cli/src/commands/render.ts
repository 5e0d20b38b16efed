import { outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { checkOutput, isObject } from '../manifests/check/output.ts';
import { asObject } from '../manifests/check/outside.ts';
import { writeYaml } from '../manifests/input/yaml.ts';
import { readInput, reportOf, review, withClusterIfLive } from '../manifests/review.ts';
import { formatReport, wantsColour } from '../report/formats.ts';
import type { ManifestFlags } from './flags/manifests.ts';

/** Prints nothing unless all of it passes, so that a pipe to kubectl never applies a part. */
export async function render(flags: ManifestFlags, io: Io): Promise<void> {
  const format = outputOf(flags, ['yaml', 'json']);
  if (flags.gitops !== undefined)
    return (await import('./gitops.ts')).renderRepository(flags.gitops, flags, format, io);
  const input = await readInput(flags, io);
  const reviewed = await withClusterIfLive(flags, io, (cluster) =>
    review(input, { ...flags, live: false }, io, cluster),
  );
  const report = reportOf({ ...reviewed, problems: [...reviewed.problems, ...checkOutput(reviewed, 'render')] }, flags);
  if (report.findings.length > 0) io.stderr.write(formatReport(report, 'text', wantsColour(io.stderr, io.env)));
  if (!report.valid) {
    io.exitCode = 1;
    return;
  }
  const { namespace } = flags;
  const items = reviewed.manifests
    .filter(isObject)
    .map((manifest) => (namespace ? asObject(manifest.value, namespace, manifest) : manifest.value));
  printRendered(items, format, io);
}

export function printRendered(items: object[], format: 'yaml' | 'json', io: Io, metadata?: object): void {
  io.stdout.write(
    format === 'json'
      ? `${JSON.stringify({ apiVersion: 'v1', kind: 'List', metadata, items }, null, 2)}\n`
      : items.map((item) => `---\n${writeYaml(item)}`).join(''),
  );
}
