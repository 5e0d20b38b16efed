// Which repository a reference means. Two references mean the same one when their keys are equal.
import type { AnyRepository, RepositoryRef, SnapshotPolicy } from '../api/index.ts';

/** The reference with its namespace settled: that of the holder if it is omitted, and none for a ClusterRepository. */
export function normalizeRef({ kind, name, namespace }: RepositoryRef, holderNamespace?: string): RepositoryRef {
  return kind === 'ClusterRepository' ? { kind, name } : { kind, name, namespace: namespace || holderNamespace };
}

/**
 * `ClusterRepository/<name>` or `Repository/<namespace>/<name>`.
 *
 * @example
 * repositoryKey({ kind: 'Repository', name: 'nas' }, 'media'); // Repository/media/nas
 */
export function repositoryKey(ref: RepositoryRef, holderNamespace?: string): string {
  const { kind, name, namespace = '' } = normalizeRef(ref, holderNamespace);
  return kind === 'ClusterRepository' ? `${kind}/${name}` : `${kind}/${namespace}/${name}`;
}

/** The normalized reference to a repository object. */
export function refTo({ kind, metadata }: Pick<AnyRepository, 'kind' | 'metadata'>): RepositoryRef {
  return normalizeRef({ kind, name: metadata.name }, metadata.namespace);
}

export function keyOfRepository(repository: Pick<AnyRepository, 'kind' | 'metadata'>): string {
  return repositoryKey(refTo(repository));
}

/** True even for a list of one. */
export function isMultiRepository({ spec }: SnapshotPolicy): boolean {
  return (spec.repositories?.length ?? 0) > 0;
}

/** The normalized references of a policy, in its order. */
export function policyRepositories(policy: SnapshotPolicy): RepositoryRef[] {
  const { repository, repositories = [] } = policy.spec;
  const refs = isMultiRepository(policy) || !repository ? repositories : [repository];
  return refs.map((ref) => normalizeRef(ref, policy.metadata.namespace));
}
