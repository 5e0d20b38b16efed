// Server-side apply, for objects of any kind.

import type { KubeObject } from '@kopiur/shared/reader';
import type { Resource } from '@kopiur/shared/resources';
import { groupOf } from '@kopiur/shared/resources';
import { type Cluster, FIELD_MANAGER } from './connect.ts';

export function objectPath({ apiVersion, plural, namespaced }: Resource, namespace: string, name?: string): string {
  const segments = [...(namespaced ? ['namespaces', namespace] : []), plural, ...(name === undefined ? [] : [name])];
  // A URL would resolve these away, and address something else.
  if (segments.some((segment) => /^\.{0,2}$/.test(segment))) throw new Error('A name cannot be empty, "." or "..".');
  return [apiVersion.includes('/') ? '/apis' : '/api', apiVersion, ...segments.map(encodeURIComponent)].join('/');
}

/** Only the cluster knows for sure whether a kind has a namespace. */
function placed(cluster: Cluster, { namespaced }: Resource, object: KubeObject): KubeObject {
  const namespace = namespaced ? (object.metadata.namespace ?? cluster.namespace) : undefined;
  return { ...object, metadata: { ...object.metadata, namespace } };
}

export async function serverSideApply(
  cluster: Cluster,
  resource: Resource,
  object: KubeObject,
  { force, dryRun }: { force: boolean; dryRun?: 'All' },
): Promise<void> {
  const body = placed(cluster, resource, object);
  await cluster.transport.json({
    method: 'PATCH',
    path: objectPath(resource, body.metadata.namespace ?? '', body.metadata.name),
    query: { fieldManager: FIELD_MANAGER, fieldValidation: 'Strict', force, dryRun },
    contentType: 'application/apply-patch+yaml',
    body,
  });
}

export async function dryRunCreate(cluster: Cluster, resource: Resource, object: KubeObject): Promise<void> {
  const body = placed(cluster, resource, object);
  const query = { fieldValidation: 'Strict', dryRun: 'All' };
  await cluster.transport.json({
    method: 'POST',
    path: objectPath(resource, body.metadata.namespace ?? ''),
    query,
    body,
  });
}

/** As kubectl writes it: `snapshotpolicy.kopiur.home-operations.com/app`. */
export function describeObject({ apiVersion, kind, metadata }: KubeObject): string {
  return `${[kind.toLowerCase(), groupOf(apiVersion)].filter(Boolean).join('.')}/${metadata.name}`;
}

/** The API server may quote the value that it refuses. */
export function refusalOf({ kind }: KubeObject, message: string): string {
  const harmless =
    /^(Apply failed with \d+ conflict|The API server did not answer|\S+ "[^"]*" (is forbidden: User|not found))/;
  if (kind !== 'Secret' || harmless.test(message)) return message;
  return 'its answer is not shown, as it may quote the Secret. Check that data holds base64 and stringData holds strings, or see it with kubectl apply --dry-run=server.';
}
