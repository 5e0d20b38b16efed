import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@kopiur/shared/log';
import { outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { type Cluster, withCluster } from '../cluster/connect.ts';
import { findResource } from '../cluster/discovery.ts';
import { startPass } from '../cluster/operator.ts';
import { describeObject, refusalOf, serverSideApply } from '../cluster/write.ts';
import { checkOutput, isObject } from '../manifests/check/output.ts';
import type { Subject } from '../manifests/check/world.ts';
import type { Loaded } from '../manifests/input/load.ts';
import { isOurs } from '../manifests/input/manifest.ts';
import { checkAppliable, inDependencyOrder } from '../manifests/provider/order.ts';
import { checkWithProvider } from '../manifests/provider/provider.ts';
import { type ManifestFlags, readInput, reportOf, review } from '../manifests/review.ts';
import { printReport, REPORT_FORMATS, type ReportFormat } from '../report/formats.ts';
import { print } from '../report/print.ts';

/** How often, and how far apart, to look for a kind whose CRD has just been applied. */
const NEW_KIND_TRIES = 40;
const NEW_KIND_PAUSE_MS = 250;

export async function apply(flags: ManifestFlags, io: Io): Promise<void> {
  const format = outputOf(flags, REPORT_FORMATS);
  await applyInput(await readInput(flags, io), flags, format, io);
}

export async function applyInput(input: Loaded, flags: ManifestFlags, format: ReportFormat, io: Io): Promise<void> {
  await withCluster(flags, io, async (cluster) => {
    const offline = await review(input, flags, io, cluster);
    const subjects = inDependencyOrder(
      offline.world.subjects.filter(({ manifest }) => isObject(manifest)),
      offline.world,
    );
    const problems = [
      ...offline.problems.filter(({ code }) => code !== 'duplicate-object'),
      ...checkOutput(offline, 'apply'),
      ...checkAppliable(subjects),
    ];
    const reviewed = await checkWithProvider(
      { ...offline, problems },
      { cluster, subjects, flags, io, purpose: 'apply' },
    );
    const report = reportOf(reviewed, flags, 'apply');
    // With -o json, stdout holds the report and nothing else.
    const progress = format === 'json' ? io.stderr : io.stdout;
    if (format === 'json' || report.findings.length > 0) printReport(io, 'stdout', report, format);
    if (!report.valid) throw new Error('Nothing was applied.');
    if (subjects.length === 0) throw new Error('The input holds no Kubernetes object, so nothing was applied.');

    for (const [index, subject] of subjects.entries()) {
      if (!flags.dryRun)
        await applyOne(cluster, subject, flags, `${index} of ${subjects.length} objects were applied before it`);
      print(progress, `${describeObject(subject.object)} ${flags.dryRun ? 'would be applied' : 'applied'}`);
    }
    const pass = !flags.dryRun && subjects.some(({ manifest }) => isOurs(manifest)) && (await startPass(cluster, io));
    if (pass) progress.write(`started a pass: Job ${pass}\n`);
  });
}

async function applyOne(cluster: Cluster, { object }: Subject, flags: ManifestFlags, progress: string): Promise<void> {
  try {
    let resource = await findResource(cluster, object);
    for (let tries = 1; !resource && tries < NEW_KIND_TRIES; tries += 1) {
      await sleep(NEW_KIND_PAUSE_MS);
      resource = await findResource(cluster, object, { fresh: true });
    }
    if (!resource) throw new Error('the cluster does not serve its kind');
    await serverSideApply(cluster, resource, object, { force: flags.forceConflicts ?? false });
  } catch (failure) {
    throw new Error(
      `${describeObject(object)} was not applied (${progress}): ${refusalOf(object, messageOf(failure))}`,
    );
  }
}
