import { isPinned, policyNameOf, type Snapshot } from '@kopiur/controller/kube';
import { formatIdentity } from '@kopiur/shared/identity';
import { statedOrigin } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { formatBytes } from '@kopiur/shared/quantity';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { outputOf, type RepositoryFlags } from '../base/flags.ts';
import { listKind, repositoryRefOf } from '../cluster/read.ts';
import { remarksOn, selectSnapshots, startOf } from '../insight/snapshots.ts';
import { type Columns, formatSpan, printTable } from '../report/columns.ts';
import { isProse, OBJECT_FORMATS, print } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import { printObjects, warnOfUnreadable } from './output.ts';

interface ListFlags extends RepositoryFlags {
  policy?: string;
  origin?: string;
}

export async function snapshotsList({ cluster, flags, io }: Invocation<ListFlags>): Promise<void> {
  const format = outputOf(flags, OBJECT_FORMATS);
  const ref = repositoryRefOf(flags);
  const stored = ref && (await cluster.api.get({ ...ref, namespace: ref.namespace ?? cluster.namespace }));
  const repository = ref && { key: repositoryKey(ref, cluster.namespace), uid: stored?.metadata.uid };
  const listing = await listKind(cluster, 'Snapshot', flags.allNamespaces ? undefined : cluster.namespace);
  const snapshots = selectSnapshots(listing.objects, { ...flags, repository });
  warnOfUnreadable(io, listing.unreadable);
  const lost = snapshots.filter(isLost).length;
  if (lost > 0) print(io.stderr, `warning: ${lost} of these are lost, and cannot be restored. See kopiur status.`);
  if (!isProse(format)) printObjects(io, format, snapshots, { list: true });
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
