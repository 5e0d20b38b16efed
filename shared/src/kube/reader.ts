import { groupBy } from '../base/group.ts';
import { groupOf, isResourceKind, type ResourceKind, resources } from './resources.ts';

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

/** An object as it came from the API server or a file. Only its metadata can be relied on. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec?: unknown;
  status?: unknown;
}

/**
 * Read-only access to other objects. "Not found" is `undefined` or an empty list; a lookup that failed rejects,
 * so that it can never be mistaken for absence.
 */
export interface ClusterReader {
  get(kind: ResourceKind, name: string, namespace?: string): Promise<KubeObject | undefined>;
  /** Without a namespace, lists the whole cluster. */
  list(kind: ResourceKind, namespace?: string): Promise<readonly KubeObject[]>;
}

/**
 * A reader over a fixed set of objects, which it takes for the whole cluster.
 *
 * @example
 * await memoryReader([repository]).get('Repository', 'nas', 'media');
 */
export function memoryReader(objects: Iterable<KubeObject>): ClusterReader {
  const key = (kind: ResourceKind, name: string, namespace = ''): string =>
    `${kind}/${resources[kind].namespaced ? namespace : ''}/${name}`;
  const byKey = new Map<string, KubeObject>();
  for (const object of objects) {
    const { kind, apiVersion, metadata } = object;
    // Other operators have kinds called Snapshot, Restore and Repository too.
    if (!isResourceKind(kind) || groupOf(apiVersion) !== groupOf(resources[kind].apiVersion)) continue;
    byKey.set(key(kind, metadata.name, metadata.namespace), object);
  }
  // The same array each time, so that the rules can keep what they derive from it.
  const lists = groupBy(byKey.values(), ({ kind, metadata }) => [kind, `${kind}/${metadata.namespace}`]);
  return {
    get: async (kind, name, namespace) => byKey.get(key(kind, name, namespace)),
    list: async (kind, namespace) => lists.get(namespace === undefined ? kind : `${kind}/${namespace}`) ?? [],
  };
}
