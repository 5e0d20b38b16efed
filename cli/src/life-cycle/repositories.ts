import type { AnyRepository } from '@kopiur/controller/kube';
import type { KopiurKind, RepositoryRef } from '@kopiur/shared/api';
import { backendTargetKey } from '@kopiur/shared/backend';
import { UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { type Listing, listKind, nameOf, onStatus, requireObject } from '../cluster/read.ts';

/** Without a reference, the only one that there is. */
export async function chooseRepository(cluster: Cluster, ref: RepositoryRef | undefined): Promise<AnyRepository> {
  if (ref) return requireObject(cluster, ref.kind, ref.name, ref.namespace);
  const own = await listKind(cluster, 'Repository', cluster.namespace);
  const shared = await listKind(cluster, 'ClusterRepository', undefined).catch(onStatus([403], undefined));
  const [only, ...others] = [...own.objects, ...(shared?.objects ?? [])];
  if (!only) throw new Error(`Namespace ${cluster.namespace} has no repository. Check -n, or pass --repository.`);
  if (others.length === 0) return only;
  throw new UsageError(
    `Choose one with --repository and --repository-kind: ${[only, ...others].map(nameOf).join(', ')}.`,
  );
}

export function readAgain(cluster: Cluster, { kind, metadata }: AnyRepository): Promise<AnyRepository> {
  return requireObject(cluster, kind, metadata.name, metadata.namespace);
}

export function requireWritable(repository: AnyRepository): void {
  if (repository.spec.mode === 'ReadOnly')
    throw new Error(`${nameOf(repository)} is ReadOnly. Use one that may write.`);
}

export function requireActive(repository: AnyRepository): void {
  if (repository.spec.suspend) throw new Error(`${nameOf(repository)} is suspended. Resume it first.`);
}

/** Several objects may name one repository. */
export function storeOf({ spec, status }: AnyRepository): string {
  return `${status?.uniqueId} ${backendTargetKey(spec.backend)}`;
}

/** In every namespace, or for a tenant in its own. */
export async function listVisible<Kind extends KopiurKind>(cluster: Cluster, kind: Kind): Promise<Listing<Kind>> {
  const everywhere = await listKind(cluster, kind, undefined).catch(onStatus([403], undefined));
  if (everywhere) return everywhere;
  return kind === 'ClusterRepository' ? { objects: [], unreadable: [] } : listKind(cluster, kind, cluster.namespace);
}

export async function visibleRepositories(cluster: Cluster): Promise<AnyRepository[]> {
  const [own, shared] = await Promise.all([
    listVisible(cluster, 'Repository'),
    listVisible(cluster, 'ClusterRepository'),
  ]);
  return [...own.objects, ...shared.objects];
}
