// status --check
import { formatBytes } from '@kopiur/shared/quantity';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { outputOf, type RepositoryFlags } from '../base/flags.ts';
import { takeInventory } from '../cluster/inventory.ts';
import { repositoryRefOf, whyUnreadable } from '../cluster/read.ts';
import { type App, appsOf, controllerProblems, otherProblems } from '../insight/morning.ts';
import { statusOf } from '../insight/status.ts';
import { type Columns, printTable, relativeTime } from '../report/columns.ts';
import { DATA_FORMATS, isProse, print, printData, printWrapped } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';

export interface CheckFlags extends RepositoryFlags {
  check?: boolean;
  /** In seconds. */
  maxAge?: number;
}

const COLUMNS: Columns<App> = {
  NAMESPACE: ({ namespace }) => namespace,
  POLICY: ({ policy }) => policy,
  STATE: ({ problems }) => (problems.length > 0 ? 'ATTENTION' : 'ok'),
  'LAST-RESULT': ({ lastResult }) => lastResult,
  'LAST-BACKUP': ({ lastBackup }) => relativeTime(lastBackup, Date.now()) ?? 'never',
  SIZE: ({ sizeBytes }) => (sizeBytes === undefined ? undefined : formatBytes(sizeBytes)),
  SCHEDULE: ({ schedule }) => schedule,
  RUNNING: ({ running }) => running || undefined,
};

export async function morningCheck({ cluster, flags, io }: Invocation<CheckFlags>): Promise<void> {
  const format = outputOf(flags, DATA_FORMATS);
  const now = Date.now();
  const ref = repositoryRefOf(flags);
  const key = ref && repositoryKey(ref, cluster.namespace);
  const inventory = await takeInventory(cluster, flags.allNamespaces ? undefined : cluster.namespace);
  const { objects } = statusOf(inventory.objects, key, now);
  if (key && objects.length === 0) throw new Error(`Nothing here is or uses ${key}.`);
  // A ClusterRepository that a namespace depends on shows in its policies.
  const own = objects.filter(({ metadata }) => flags.allNamespaces || key || metadata.namespace);
  const apps = await appsOf(own, { now, maxAgeSeconds: flags.maxAge });
  const problems = [
    ...(await controllerProblems(cluster, now)),
    ...inventory.refused.flatMap(({ kind, message }) =>
      kind === 'ClusterRepository' ? [] : `Not checked: ${message}`,
    ),
    ...inventory.unreadable.map(whyUnreadable),
    ...otherProblems(own, now),
  ];
  const unwell = apps.filter((app) => app.problems.length > 0);
  const ok = unwell.length + problems.length === 0;
  if (!ok) io.exitCode = 1;
  if (!isProse(format)) return printData(io, format, { ok, apps, problems });

  if (apps.length > 0) printTable(io, COLUMNS, apps, format === 'wide' ? [] : ['RUNNING', 'SCHEDULE', 'SIZE']);
  const lines = unwell.flatMap((app) => app.problems.map((problem) => `${app.namespace}/${app.policy}: ${problem}`));
  for (const line of [...lines, ...problems]) printWrapped(io.stdout, '  ! ', line);
  const others = problems.length > 0 ? `, ${problems.length} other problem(s)` : '';
  print(io.stdout, `${apps.length - unwell.length} app(s) ok, ${unwell.length} need attention${others}`);
}
