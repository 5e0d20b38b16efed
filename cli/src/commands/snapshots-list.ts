import { conditionOf, isPinned, placeInHistory, type Snapshot } from '@kopiur/controller/kube';
import { liesAhead } from '@kopiur/shared/future';
import { formatIdentity } from '@kopiur/shared/identity';
import { labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { formatBytes } from '@kopiur/shared/quantity';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { outputOf } from '../base/flags.ts';
import type { Cluster } from '../cluster/connect.ts';
import { listKind, policyNameOf, repositoryRefOf, repositoryRefOfSnapshot, whyUnreadable } from '../cluster/read.ts';
import { type Columns, formatSpan, printTable } from '../report/columns.ts';
import { isProse, OBJECT_FORMATS, print, printObjects } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { RepositoryFlags } from './flags/options.ts';

interface ListFlags extends RepositoryFlags {
  policy?: string;
  origin?: string;
}

export async function snapshotsList({ cluster, flags, io }: Invocation<ListFlags>): Promise<void> {
  const format = outputOf(flags, OBJECT_FORMATS);
  const inRepository = await repositoryFilter(cluster, flags);
  const { objects, unreadable } = await listKind(
    cluster,
    'Snapshot',
    flags.allNamespaces ? undefined : cluster.namespace,
  );
  const snapshots = objects
    .filter((each) => flags.policy === undefined || policyNameOf(each) === flags.policy)
    .filter((each) => flags.origin === undefined || statedOrigin(each) === flags.origin)
    .filter(inRepository)
    .sort((a, b) => orderOf(b) - orderOf(a) || a.metadata.name.localeCompare(b.metadata.name));
  print(io.stderr, ...unreadable.map((each) => `warning: ${whyUnreadable(each)}`));
  const lost = snapshots.filter(isLost).length;
  if (lost > 0) print(io.stderr, `warning: ${lost} of these are lost, and cannot be restored. See kopiur status.`);
  if (!isProse(format)) printObjects(io, format, snapshots);
  else if (snapshots.length === 0)
    print(io.stderr, `No Snapshots found${flags.allNamespaces ? '' : ` in namespace ${cluster.namespace}`}.`);
  else {
    const columns: Columns<Snapshot> = {
      ...(flags.allNamespaces && { NAMESPACE: ({ metadata }: Snapshot) => metadata.namespace }),
      ...COLUMNS,
      ...(format === 'wide' && WIDE_COLUMNS),
      ...(snapshots.some((each) => remarksOn(each).length > 0) && {
        NOTE: (each: Snapshot) => remarksOn(each).join(','),
      }),
    };
    printTable(io, columns, snapshots, format === 'wide' ? [] : ['SNAPSHOT-ID', 'START', 'FILES', 'ORIGIN', 'POLICY']);
  }
}

/** A discovered Snapshot knows its repository only by UID. */
export async function repositoryFilter(
  cluster: Cluster,
  flags: RepositoryFlags,
): Promise<(snapshot: Snapshot) => boolean> {
  const ref = repositoryRefOf(flags);
  if (!ref) return () => true;
  const key = repositoryKey(ref, cluster.namespace);
  const uid = (await cluster.api.get({ ...ref, namespace: ref.namespace ?? cluster.namespace }))?.metadata.uid;
  return (snapshot) => {
    const [own, { metadata }] = [repositoryRefOfSnapshot(snapshot), snapshot];
    if (own && repositoryKey(own, metadata.namespace) === key) return true;
    return uid !== undefined && metadata.labels?.[labels.repositoryUid] === uid;
  };
}

/** A discovered Snapshot is much younger than its backup. */
function startOf({ status, metadata }: Snapshot): number {
  return Date.parse(status?.timing?.startTime ?? '') || Date.parse(metadata.creationTimestamp ?? '');
}

/** A backup that follows one with a later date is the newer, whatever the clocks said. */
function orderOf(snapshot: Snapshot): number {
  return snapshot.status?.timing?.orderTime ? placeInHistory(snapshot) : startOf(snapshot);
}

/** What its phase does not tell. */
function remarksOn(snapshot: Snapshot): string[] {
  const own = snapshot.metadata.labels ?? {};
  const remarks = {
    LOST: isLost(snapshot),
    unfaithful: conditionOf(snapshot, 'BackupFaithful')?.status === 'False',
    misdated: liesAhead(startOf(snapshot), Date.now()),
    dormant: own[labels.setAside]?.startsWith('dormant'),
    'other-writer': labels.otherWriter in own,
  };
  return Object.entries(remarks).flatMap(([remark, applies]) => (applies ? remark : []));
}

const COLUMNS: Columns<Snapshot> = {
  NAME: ({ metadata }) => metadata.name,
  POLICY: policyNameOf,
  ORIGIN: statedOrigin,
  PHASE: ({ status }) => status?.phase,
  'SNAPSHOT-ID': ({ status }) => status?.snapshot?.kopiaSnapshotID,
  SIZE: ({ status }) => (status?.stats?.sizeBytes === undefined ? undefined : formatBytes(status.stats.sizeBytes)),
  FILES: ({ status }) => {
    const counts = [status?.stats?.filesNew, status?.stats?.filesModified, status?.stats?.filesUnchanged].flatMap(
      (count) => count ?? [],
    );
    return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : undefined;
  },
  START: ({ status }) => status?.timing?.startTime?.replace(/\.\d+/, ''),
  AGE: (snapshot) => formatSpan(Date.now() - startOf(snapshot)),
};

const WIDE_COLUMNS: Columns<Snapshot> = {
  IDENTITY: ({ status }) => status?.snapshot && formatIdentity(status.snapshot.identity),
  'DELETION-POLICY': ({ spec }) => spec.deletionPolicy,
  PINNED: isPinned,
  RECORDED: ({ status }) => status?.recorded && `${status.recorded.uid ?? '-'}:${status.recorded.gid ?? '-'}`,
};
