// Who may use a ClusterRepository. This is the API's one security boundary, so whatever is unknown is refused.
import { variantOf } from '../api/build.ts';
import type { ClusterRepository, SnapshotPolicy } from '../api/index.ts';
import type { ClusterReader, KubeObject } from '../kube/reader.ts';
import { matchesSelector } from '../kube/selector.ts';
import { policyRepositories } from './repository-key.ts';

/** Only a selector needs the Namespace `object`, and it admits nothing without it. */
export function admitsNamespace(repository: ClusterRepository, namespace: string, object?: KubeObject): boolean {
  const { type, value } = variantOf(repository.spec.allowedNamespaces);
  switch (type) {
    case 'all':
      return value;
    case 'list':
      return value.includes(namespace);
    case 'selector':
      return object !== undefined && matchesSelector(value, object.metadata.labels);
  }
}

/**
 * The same, reading the Namespace if it is needed. It rejects if that lookup fails.
 *
 * @example
 * if (!(await mayUseRepository(repository, 'shop', reader))) refuse();
 */
export async function mayUseRepository(
  repository: ClusterRepository,
  namespace: string,
  reader: ClusterReader,
): Promise<boolean> {
  const needsLabels = 'selector' in repository.spec.allowedNamespaces;
  return admitsNamespace(repository, namespace, needsLabels ? await reader.get('Namespace', namespace) : undefined);
}

/** Whether a policy's backups get copies of the Secrets of the ClusterRepository with that name. */
export function projectsFrom(policy: SnapshotPolicy, repositoryName: string): boolean {
  return (
    policy.spec.credentialProjection?.enabled === true &&
    policyRepositories(policy).some(({ kind, name }) => kind === 'ClusterRepository' && name === repositoryName)
  );
}
