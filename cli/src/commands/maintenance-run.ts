import { hasStatus } from '@kopiur/controller/kube';
import type { Maintenance, RepositoryRef } from '@kopiur/shared/api';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { listKind, nameOf, repositoryRefOf, requireObject } from '../cluster/read.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { RepositoryFlags, WaitFlags } from './flags/options.ts';
import { requestRun } from './request-run.ts';

export async function maintenanceRun(
  invocation: Invocation<RepositoryFlags & WaitFlags & { full?: boolean }>,
): Promise<void> {
  const {
    cluster,
    flags,
    args: [name],
  } = invocation;
  const ref = repositoryRefOf(flags);
  if (!ref === !name) throw new UsageError('Pass either the name of a Maintenance or --repository.');
  const maintenance = ref ? await maintenanceOf(cluster, ref) : await requireObject(cluster, 'Maintenance', name ?? '');
  // The mode is always written, or that of an earlier request would apply.
  await requestRun(invocation, maintenance, flags.full ? 'full' : 'quick');
}

/** It may live in any namespace: that of a ClusterRepository is the operator's. */
async function maintenanceOf(cluster: Cluster, ref: RepositoryRef): Promise<Maintenance> {
  const key = repositoryKey(ref, cluster.namespace);
  const { objects } = await listKind(cluster, 'Maintenance', undefined).catch((failure: unknown) => {
    if (hasStatus(failure, 403)) return listKind(cluster, 'Maintenance', cluster.namespace);
    throw failure;
  });
  const found = objects.filter(({ spec, metadata }) => repositoryKey(spec.repository, metadata.namespace) === key);
  if (found.length > 1) throw new Error(`${key} has several: ${found.map(nameOf).join(', ')}. Name one, with -n.`);
  if (found[0]) return found[0];
  throw new Error(
    `No Maintenance was found for ${key}. Check the name, and that spec.maintenance.enabled is not false.`,
  );
}
