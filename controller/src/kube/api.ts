import type { KubeObject } from '@kopiur/shared/reader';
import type { ResourceKind } from '@kopiur/shared/resources';

export interface Address {
  kind: ResourceKind;
  name: string;
  namespace?: string | undefined;
}

export interface ListOptions {
  namespace?: string | undefined;
  labelSelector?: string | undefined;
  fieldSelector?: string | undefined;
}

/** That an object was written or removed. */
export interface Change {
  name: string;
  namespace: string;
  resourceVersion: string;
  isGone: boolean;
}

interface Preconditions {
  uid?: string | undefined;
  resourceVersion?: string | undefined;
}

/** Each request beside another needs a connection of its own, whose handshake costs more than a small answer. */
export const READS_AT_ONCE = 2;

/** All that a pass asks of the API server. Every call rejects with an `ApiError` when it fails. */
export interface Api {
  /** `undefined` if there is no such object. */
  get(address: Address, options?: { metadataOnly?: boolean }): Promise<KubeObject | undefined>;
  /** One consistent list, in the pieces in which it arrives. It rejects if the list is cut short. */
  pages(kind: ResourceKind, options?: ListOptions): AsyncIterable<KubeObject[]>;
  /** A resourceVersion that any later list of the kind is at least as new as. */
  latestVersion(kind: ResourceKind, namespace: string | undefined): Promise<string>;
  /** The first of the changes after a version, in order. It rejects with 410 if the server has forgotten them. */
  changesSince(kind: ResourceKind, version: string, namespace: string | undefined): Promise<Change[]>;
  create(object: KubeObject): Promise<KubeObject>;
  /** A JSON merge patch. */
  patch(address: Address, patch: object, subresource?: 'status' | 'scale'): Promise<KubeObject>;
  /** Sends a merge patch through admission, and stores nothing. */
  rehearse(address: Address, patch: object): Promise<unknown>;
  /** Deletes dependents in the background. Returns the object if a finalizer still holds it. */
  delete(address: Address, preconditions?: Preconditions, gracePeriodSeconds?: number): Promise<KubeObject | undefined>;
  /** The container is always named, since a pod may have been given others. */
  logs(namespace: string, pod: string, options: { container: string; tailLines?: number }): Promise<string>;
}

export class ApiError extends Error {
  /** The HTTP status, or 0 if no answer came. */
  readonly code: number;
  /** Kubernetes' own word, such as `AlreadyExists`. */
  readonly reason: string | undefined;

  constructor(code: number, message: string, reason?: string) {
    super(message);
    this.code = code;
    this.reason = reason;
  }

  /** Nothing is wrong with the request itself: the same one may work later. */
  get transient(): boolean {
    return this.code === 0 || this.code === 410 || this.code === 429 || this.code >= 500;
  }
}

export function hasStatus(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export async function listAll(api: Api, kind: ResourceKind, options?: ListOptions): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  for await (const page of api.pages(kind, options)) objects.push(...page);
  return objects;
}

export function addressOf({ kind, metadata }: Pick<KubeObject, 'kind' | 'metadata'>): Address {
  // Objects reach us only through `resources`, so their kind is one of its keys.
  return { kind: kind as ResourceKind, name: metadata.name, namespace: metadata.namespace };
}

/** `Kind/namespace/name`, or `Kind/name` for a cluster-scoped object. */
export function describe({ kind, namespace, name }: Address): string {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}
