import {
  type AnyRepository,
  conditionOf,
  type KopiurObject,
  type ObjectOf,
  type SnapshotPolicy,
  type SnapshotSchedule,
} from '@kopiur/controller/kube';
import { backendName } from '@kopiur/shared/backend';
import { policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { checkNeeds, outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { ofKind, takeInventory } from '../cluster/inventory.ts';
import { nameOf, repositoryRefOf, whyUnreadable } from '../cluster/read.ts';
import { explain } from '../cluster/work.ts';
import { type Status, statusOf } from '../insight/status.ts';
import { type Columns, printTable, relativeTime } from '../report/columns.ts';
import { isProse, OBJECT_FORMATS, print, printWrapped } from '../report/print.ts';
import { proofColumns } from '../report/proof.ts';
import type { Invocation } from './flags/on-cluster.ts';
import { type CheckFlags, morningCheck } from './morning.ts';
import { printNotices, printObjects } from './output.ts';

export async function status(invocation: Invocation<CheckFlags>): Promise<void> {
  const { cluster, flags, io } = invocation;
  checkNeeds(flags, ['maxAge', 'check']);
  if (flags.check) return morningCheck(invocation);
  const format = outputOf(flags, OBJECT_FORMATS);
  const ref = repositoryRefOf(flags);
  const inventory = await takeInventory(cluster, flags.allNamespaces ? undefined : cluster.namespace);
  for (const { message } of inventory.refused) printWrapped(io.stderr, 'warning: ', `not shown: ${message}`);
  // A tenant may rarely list ClusterRepositories. Any other gap could hide trouble.
  if (inventory.refused.some(({ kind }) => kind !== 'ClusterRepository')) io.exitCode = 1;
  const key = ref && repositoryKey(ref, cluster.namespace);
  const found = statusOf(inventory.objects, key, Date.now());
  if (key && found.objects.length === 0) throw new Error(`Nothing here is or uses ${key}.`);

  if (!isProse(format)) {
    const unreadable = inventory.unreadable.map(({ object }) => object);
    return printObjects(io, format, [...found.current, ...unreadable], { list: true });
  }
  printOverview(io, found, format === 'wide');
  printNotices(io, found.notices);
  const stalled = [
    ...found.stalled.map((object) => `${nameOf(object)}: ${explain(object, 'Stalled')}`),
    ...inventory.unreadable.map(whyUnreadable),
  ];
  if (stalled.length > 0) print(io.stdout, '', 'STALLED');
  for (const line of stalled) printWrapped(io.stdout, '  ! ', line);
}

/** The columns to do without on a narrow terminal, the least missed first. */
const SPARE = [
  'FOREIGN',
  'CLUSTER',
  'DISCOVERED',
  'MODE',
  'BACKEND',
  'FAILURES',
  'SCHEDULE',
  'KIND',
  'RESTORE-TOOK',
  'LAST-VERIFIED',
  'LAST-PROVEN',
  'SOURCE',
  'MAINTENANCE',
];

function printOverview(io: Io, { objects, inFlight }: Status, wide: boolean): void {
  const section = <Row>(title: string, columns: Columns<Row>, rows: Row[]): void => {
    print(io.stdout, title);
    if (rows.length > 0) printTable(io, columns, rows, wide ? [] : SPARE);
    else print(io.stdout, '(none)');
  };
  const repositories = ofKind(objects, 'Repository', 'ClusterRepository');
  section('REPOSITORIES', REPOSITORY_COLUMNS, repositories);
  for (const repository of repositories.filter(({ status }) => status?.phase !== 'Ready')) {
    printWrapped(io.stdout, '  ! ', `${nameOf(repository)}: ${explain(repository)}`);
  }
  print(io.stdout, '');
  const policies = ofKind(objects, 'SnapshotPolicy');
  section('POLICIES', { ...POLICY_COLUMNS, ...proofColumns(policies, ({ status }) => status) }, policies);
  print(io.stdout, '');
  section('SCHEDULES', SCHEDULE_COLUMNS, ofKind(objects, 'SnapshotSchedule'));
  const replications = ofKind(objects, 'RepositoryReplication', 'SnapshotReplication');
  if (replications.length > 0) {
    print(io.stdout, '');
    section('REPLICATIONS', REPLICATION_COLUMNS, replications);
  }
  print(io.stdout, '', `IN FLIGHT: ${inFlight.snapshots} snapshot(s), ${inFlight.restores} restore(s)`);
}

const when = (time: string | undefined): string | undefined => relativeTime(time, Date.now());

const NAMES: Columns<KopiurObject> = {
  NAME: ({ metadata }) => metadata.name,
  NAMESPACE: ({ metadata }) => metadata.namespace,
};

const REPOSITORY_COLUMNS: Columns<AnyRepository> = {
  KIND: ({ kind }) => kind,
  ...NAMES,
  PHASE: ({ status }) => status?.phase,
  BACKEND: ({ spec }) => backendName(spec.backend),
  MODE: ({ spec }) => spec.mode,
  SUSPENDED: ({ spec }) => spec.suspend ?? false,
  MAINTENANCE: (repository) => {
    const condition = conditionOf(repository, 'MaintenanceConfigured');
    return condition?.reason.replace(/^Maintenance/, '');
  },
  CLUSTER: ({ spec }) => spec.identityDefaults?.cluster,
  FOREIGN: ({ status }) => status?.catalog?.foreignSnapshotCount,
  DISCOVERED: ({ status }) => status?.catalog?.discoveredBackupCount,
};

const POLICY_COLUMNS: Columns<SnapshotPolicy> = {
  ...NAMES,
  REPOSITORY: (policy) =>
    policyRepositories(policy)
      .map(({ name }) => name)
      .join(','),
  SUSPENDED: ({ spec }) => spec.suspend ?? false,
  'LAST-SNAPSHOT': ({ status }) => when(status?.lastSuccessfulSnapshot) ?? 'never',
  'LAST-VERIFIED': ({ status }) => when(status?.lastVerified),
};

const SCHEDULE_COLUMNS: Columns<SnapshotSchedule> = {
  ...NAMES,
  SCHEDULE: ({ spec }) => spec.schedule.cron,
  SUSPENDED: ({ spec }) => spec.schedule.suspend ?? false,
  'LAST-FIRE': ({ status }) => when(status?.lastSchedule?.at ?? status?.lastSchedule?.scheduledAt),
  'NEXT-FIRE': ({ status }) => when(status?.nextSchedule?.at ?? status?.nextSchedule?.scheduledAt),
  FAILURES: ({ status }) => status?.consecutiveFailures ?? 0,
};

const REPLICATION_COLUMNS: Columns<ObjectOf<'RepositoryReplication' | 'SnapshotReplication'>> = {
  KIND: ({ kind }) => kind,
  ...NAMES,
  SOURCE: ({ spec }) => spec.sourceRef.name,
  DESTINATION: ({ spec }) => ('destinationRef' in spec ? spec.destinationRef.name : backendName(spec.destination)),
  PHASE: ({ status }) => status?.phase,
  SUSPENDED: ({ spec }) => spec.suspend ?? false,
  'LAST-RUN': ({ status }) => when(status?.lastReplicated) ?? 'never',
};
