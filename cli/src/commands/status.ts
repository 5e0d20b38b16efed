import {
  type AnyRepository,
  conditionOf,
  type KopiurObject,
  lostSnapshots,
  noticesOf,
  type ObjectOf,
  type SnapshotPolicy,
  type SnapshotSchedule,
} from '@kopiur/controller/kube';
import type { RepositoryRef } from '@kopiur/shared/api';
import { backendName } from '@kopiur/shared/backend';
import { policyRepositories, refTo, repositoryKey } from '@kopiur/shared/repository-key';
import { matchesSelector } from '@kopiur/shared/selector';
import { outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { ofKind, takeInventory } from '../cluster/inventory.ts';
import { nameOf, policyNameOf, repositoryRefOf, repositoryRefOfSnapshot, whyUnreadable } from '../cluster/read.ts';
import { explain, isInFlight } from '../cluster/work.ts';
import { type Columns, printTable, relativeTime } from '../report/columns.ts';
import { printNotices } from '../report/notices.ts';
import { isProse, OBJECT_FORMATS, print, printObjects, printWrapped } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { RepositoryFlags } from './flags/options.ts';

export async function status({ cluster, flags, io }: Invocation<RepositoryFlags>): Promise<void> {
  const format = outputOf(flags, OBJECT_FORMATS);
  const ref = repositoryRefOf(flags);
  const inventory = await takeInventory(cluster, flags.allNamespaces ? undefined : cluster.namespace);
  for (const { message } of inventory.refused) printWrapped(io.stderr, 'warning: ', `not shown: ${message}`);
  // A tenant may rarely list ClusterRepositories. Any other gap could hide trouble.
  if (inventory.refused.some(({ kind }) => kind !== 'ClusterRepository')) io.exitCode = 1;
  const objects = ref ? concerning(repositoryKey(ref, cluster.namespace), inventory.objects) : inventory.objects;
  if (ref && objects.length === 0) throw new Error(`Nothing here is or uses ${repositoryKey(ref, cluster.namespace)}.`);

  const notices = noticesOf(objects, Date.now());
  if (isProse(format)) {
    printOverview(io, objects, format === 'wide');
    printNotices(io, notices);
    printStalled(io, [
      ...objects.filter(isStalled).map((object) => `${nameOf(object)}: ${explain(object, 'Stalled')}`),
      ...inventory.unreadable.map(whyUnreadable),
    ]);
  } else {
    const noted = new Set([...notices.map(({ object }) => object), ...lostSnapshots(objects)]);
    const isHistory = (object: KopiurObject): boolean =>
      (object.kind === 'Snapshot' || object.kind === 'Restore') && !isInFlight(object) && !isStalled(object);
    printObjects(io, format, [
      ...objects.filter((object) => !isHistory(object) || noted.has(object)),
      ...inventory.unreadable.map(({ object }) => object),
    ]);
  }
}

function isStalled(object: KopiurObject): boolean {
  return conditionOf(object, 'Stalled')?.status === 'True';
}

/** The repository of this key, and whatever uses it, directly or through a policy. */
function concerning(key: string, objects: readonly KopiurObject[]): KopiurObject[] {
  const policies = ofKind(objects, 'SnapshotPolicy').filter((policy) =>
    policyRepositories(policy).some((ref) => repositoryKey(ref) === key),
  );
  const names = new Set(policies.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`));
  return objects.filter((object) => {
    const { namespace } = object.metadata;
    const is = (ref: RepositoryRef): boolean => repositoryKey(ref, namespace) === key;
    const viaPolicy = (name?: string, where?: string): boolean => names.has(`${where || namespace}/${name}`);
    switch (object.kind) {
      case 'Repository':
      case 'ClusterRepository':
        return is(refTo(object));
      case 'SnapshotPolicy':
        return viaPolicy(object.metadata.name);
      case 'SnapshotSchedule': {
        const { policyRef, policySelector } = object.spec;
        if (!policySelector) return viaPolicy(policyRef?.name, policyRef?.namespace);
        return policies.some(
          ({ metadata }) => metadata.namespace === namespace && matchesSelector(policySelector, metadata.labels),
        );
      }
      case 'Snapshot': {
        const ref = repositoryRefOfSnapshot(object);
        return ref ? is(ref) : viaPolicy(policyNameOf(object));
      }
      case 'Restore': {
        const { source, repository = object.status?.resolved?.repository } = object.spec;
        if (repository) return is(repository);
        return 'fromPolicy' in source && viaPolicy(source.fromPolicy.name, source.fromPolicy.namespace);
      }
      case 'Maintenance':
        return is(object.spec.repository);
      case 'RepositoryReplication':
        return is(object.spec.sourceRef);
      case 'SnapshotReplication':
        return is(object.spec.sourceRef) || is(object.spec.destinationRef);
    }
    return object satisfies never;
  });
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
  'LAST-VERIFIED',
  'SOURCE',
  'MAINTENANCE',
];

function printOverview(io: Io, objects: readonly KopiurObject[], wide: boolean): void {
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
  section('POLICIES', POLICY_COLUMNS, ofKind(objects, 'SnapshotPolicy'));
  print(io.stdout, '');
  section('SCHEDULES', SCHEDULE_COLUMNS, ofKind(objects, 'SnapshotSchedule'));
  const replications = ofKind(objects, 'RepositoryReplication', 'SnapshotReplication');
  if (replications.length > 0) {
    print(io.stdout, '');
    section('REPLICATIONS', REPLICATION_COLUMNS, replications);
  }
  const [snapshots, restores] = (['Snapshot', 'Restore'] as const).map(
    (kind) => ofKind(objects, kind).filter(isInFlight).length,
  );
  print(io.stdout, '', `IN FLIGHT: ${snapshots} snapshot(s), ${restores} restore(s)`);
}

function printStalled(io: Io, lines: string[]): void {
  if (lines.length > 0) print(io.stdout, '', 'STALLED');
  for (const line of lines) printWrapped(io.stdout, '  ! ', line);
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
