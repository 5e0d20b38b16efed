import { parseSettings, type Settings } from '@kopiur/controller/kube';
import { messageOf } from '@kopiur/shared/log';
import type { KubeObject } from '@kopiur/shared/reader';
import { outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { findController, settingsOf } from '../cluster/operator.ts';
import { nameOf } from '../cluster/read.ts';
import { type Forecast, forecast } from '../insight/plan/forecast.ts';
import type { Fate } from '../insight/plan/retention.ts';
import { checkOutput, isObject } from '../manifests/check/output.ts';
import { type ManifestFlags, readInput, reportOf, review } from '../manifests/review.ts';
import { type Columns, printTable } from '../report/columns.ts';
import { printReport } from '../report/formats.ts';
import { DATA_FORMATS, isProse, print, printData, printWrapped } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import { printNotices } from './output.ts';

export async function plan(invocation: Invocation<ManifestFlags>): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, DATA_FORMATS);
  const manifests = await readManifests(invocation);
  const found = await forecast(cluster.api, await installSettings(invocation), manifests, flags.namespace);
  const inFiles = new Set(manifests.map(nameOf));
  const retention = found.retention.filter(({ policy, snapshots }) =>
    snapshots.some(({ fate }) => fate !== 'keep' || format !== 'table' || inFiles.has(policy)),
  );
  const { actions, holds, errors } = found;
  if (isProse(format)) printForecast(io, { ...found, retention });
  else printData(io, format, { actions, retention, holds, errors });
  if (errors.length > 0) io.exitCode = 1;
}

async function readManifests({ cluster, flags, io }: Invocation<ManifestFlags>): Promise<KubeObject[]> {
  if (!flags.filename && flags.kustomizeDir === undefined) return [];
  const reviewed = await review(await readInput(flags, io), flags, io, cluster);
  const report = reportOf(reviewed, flags, 'apply', checkOutput(reviewed, 'apply'));
  if (report.findings.length > 0) printReport(io, 'stderr', report);
  if (!report.valid) throw new Error('The files could not be applied, so there is no plan.');
  return reviewed.world.subjects.filter(({ manifest }) => isObject(manifest)).map(({ object }) => object);
}

/** A plan is of use before the install too, to see what a take-over would do. */
async function installSettings({ cluster, io }: Invocation<ManifestFlags>): Promise<Settings> {
  try {
    return settingsOf(await findController(cluster));
  } catch (failure) {
    printWrapped(io.stderr, 'note: ', `planning with the default settings. ${messageOf(failure)}`);
    return parseSettings(JSON.stringify({ namespace: cluster.operatorNamespace }));
  }
}

const COLUMNS: Columns<Fate> = {
  SNAPSHOT: ({ snapshot }) => snapshot,
  ENDED: ({ endTime }) => endTime.slice(0, 16).replace('T', ' '),
  FATE: ({ fate, deferred }) =>
    (fate === 'erase' || fate === 'lost' ? fate.toUpperCase() : fate) + (deferred ? ' later' : ''),
  'KEPT-BY': ({ keptBy }) => keptBy.join(','),
};

function printForecast(io: Io, { actions, retention, notices, errors }: Forecast): void {
  print(io.stdout, 'NEXT PASS');
  for (const action of actions.length > 0 ? actions : ['nothing to do']) printWrapped(io.stdout, '  - ', action);
  for (const { policy, snapshots } of retention) {
    print(io.stdout, '', `RETENTION of ${policy}`);
    printTable(io, COLUMNS, snapshots);
  }
  printNotices(io, notices);
  const count = (fate: string): number =>
    retention.flatMap(({ snapshots }) => snapshots).filter((each) => each.fate === fate).length;
  const released = count('release') > 0 ? `, and remove ${count('release')} object(s) whose data stays` : '';
  print(io.stdout, '', `Retention would erase ${count('erase')} snapshot(s)${released}.`, 'Nothing was written.');
  for (const error of errors) printWrapped(io.stderr, 'error: ', `not planned: ${error}`);
}
