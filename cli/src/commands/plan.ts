import { holdNotices, type Notice, parseSettings, type Settings } from '@kopiur/controller/kube';
import { describeAction, dryRun, loadPlanners, systemClock, View } from '@kopiur/controller/plan';
import type { Hold } from '@kopiur/shared/api';
import { messageOf } from '@kopiur/shared/log';
import type { KubeObject } from '@kopiur/shared/reader';
import { outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { findController, settingsOf } from '../cluster/operator.ts';
import { nameOf } from '../cluster/read.ts';
import { overlay } from '../insight/plan/overlay.ts';
import { deletedUids, type Fate, fatesOf, holdsAfter } from '../insight/plan/retention.ts';
import { checkOutput, isObject } from '../manifests/check/output.ts';
import { readInput, reportOf, review } from '../manifests/review.ts';
import { type Columns, printTable } from '../report/columns.ts';
import { formatReport, wantsColour } from '../report/formats.ts';
import { printNotices } from '../report/notices.ts';
import { isProse, print, printData, printWrapped } from '../report/print.ts';
import type { ManifestFlags } from './flags/manifests.ts';
import type { Invocation } from './flags/on-cluster.ts';

interface Forecast {
  actions: string[];
  retention: { policy: string; snapshots: Fate[] }[];
  holds: (Hold & { policy: string })[];
  errors: string[];
}

export async function plan(invocation: Invocation<ManifestFlags>): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, ['table', 'wide', 'json', 'yaml']);
  const manifests = await readManifests(invocation);
  const [settings, now] = [await installSettings(invocation), systemClock.now()];
  const api = await overlay(cluster.api, manifests, now);
  const results = await dryRun({ api, clock: systemClock, settings, planners: await loadPlanners() });
  const round = { view: new View(api, settings), now, settings };
  await round.view.read('everything');

  // -n narrows the report, but never hides a namespace that the files touch.
  const namespaces = new Set([undefined, flags.namespace, ...manifests.map(({ metadata }) => metadata.namespace)]);
  const shown = (object?: Pick<KubeObject, 'metadata'>): boolean =>
    !flags.namespace || namespaces.has(object?.metadata.namespace);
  const actions = results.flatMap((result) => ('planned' in result ? result.planned.actions : []));
  const [deleted, inFiles] = [deletedUids(actions), new Set(manifests.map(nameOf))];
  const policies = round.view.all('SnapshotPolicy').filter(shown);
  const fates = policies.map(async (policy) => ({
    policy: nameOf(policy),
    snapshots: await fatesOf(round, policy, deleted),
  }));
  const held = policies.map((policy) => ({ policy, holds: holdsAfter(actions, policy) }));
  const forecast: Forecast = {
    actions: actions.filter(({ target }) => shown(target)).map(describeAction),
    retention: (await Promise.all(fates)).filter(({ policy, snapshots }) =>
      snapshots.some(({ fate }) => fate !== 'keep' || format !== 'table' || inFiles.has(policy)),
    ),
    holds: held.flatMap(({ policy, holds }) => holds.map((hold) => ({ policy: nameOf(policy), ...hold }))),
    errors: results.flatMap((result) =>
      'error' in result && shown(result.task.subject) ? `${result.task.name}: ${messageOf(result.error)}` : [],
    ),
  };
  const notices = held.flatMap(({ policy, holds }) => holdNotices(policy, holds, now));
  if (isProse(format)) printForecast(io, forecast, notices);
  else printData(io, format, forecast);
  if (forecast.errors.length > 0) io.exitCode = 1;
}

async function readManifests({ cluster, flags, io }: Invocation<ManifestFlags>): Promise<KubeObject[]> {
  if (!flags.filename && flags.kustomizeDir === undefined) return [];
  const reviewed = await review(await readInput(flags, io), flags, io, cluster);
  const report = reportOf({ ...reviewed, problems: [...reviewed.problems, ...checkOutput(reviewed, 'apply')] }, flags);
  if (report.findings.length > 0) io.stderr.write(formatReport(report, 'text', wantsColour(io.stderr, io.env)));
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

function printForecast(io: Io, { actions, retention, errors }: Forecast, notices: readonly Notice[]): void {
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
