import { findObject } from '../cluster/read.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { requestRun } from './request-run.ts';

const KINDS = ['RepositoryReplication', 'SnapshotReplication'] as const;

export async function replicationRun(
  invocation: Invocation<WaitFlags & { kind?: (typeof KINDS)[number] }>,
): Promise<void> {
  const {
    cluster,
    flags,
    args: [name = ''],
  } = invocation;
  const kinds = flags.kind ? [flags.kind] : KINDS;
  const [replication, second] = (await Promise.all(kinds.map((kind) => findObject(cluster, kind, name)))).filter(
    Boolean,
  );
  if (!replication) throw new Error(`There is no ${kinds.join(' or ')} "${name}" in namespace ${cluster.namespace}.`);
  if (second)
    throw new Error(`Both kinds of replication have the name "${name}". Pass --kind repository or --kind snapshot.`);
  await requestRun(invocation, replication);
}
