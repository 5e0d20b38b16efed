// Kopiur's own objects, typed. One that cannot be understood is reported, never passed over.
import {
  addressOf,
  describe,
  hasStatus,
  listAll,
  type ObjectOf,
  type ObjectOfKind,
  type Unreadable,
} from '@kopiur/controller/kube';
import type { KopiurKind, RepositoryRef } from '@kopiur/shared/api';
import { parseStored } from '@kopiur/shared/api/parse';
import type { KubeObject } from '@kopiur/shared/reader';
import { normalizeRef } from '@kopiur/shared/repository-key';
import type { ResourceKind } from '@kopiur/shared/resources';
import type { RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import type { Cluster } from './connect.ts';

export interface Listing<Kind extends KopiurKind> {
  objects: ObjectOf<Kind>[];
  unreadable: Unreadable[];
}

/** Parsing fills in defaults and drops unknown fields, and `-o yaml` must show neither. */
const originals = new WeakMap<KubeObject, KubeObject>();

export function asStored(object: KubeObject): KubeObject {
  return originals.get(object) ?? object;
}

type Parsed<Kind extends KopiurKind> = { object: ObjectOf<Kind> } | { problem: string };

function parse<Kind extends KopiurKind>(kind: Kind, stored: KubeObject): Parsed<Kind> {
  const parsed = parseStored(kind, stored);
  if ('object' in parsed) originals.set(parsed.object, stored);
  // The API server has given it a UID and a namespace.
  return parsed as Parsed<Kind>;
}

/** For `catch`: gives `fallback` if the API server answered with one of these statuses. */
export function onStatus<T>(codes: number[], fallback: T): (failure: unknown) => T {
  return (failure) => {
    if (hasStatus(failure, ...codes)) return fallback;
    throw failure;
  };
}

export function listBuiltIn<Kind extends ResourceKind>(
  { api }: Cluster,
  kind: Kind,
  options?: Parameters<typeof listAll>[2],
): Promise<ObjectOfKind<Kind>[]> {
  // The API server has validated them.
  return listAll(api, kind, options) as Promise<ObjectOfKind<Kind>[]>;
}

/** Without a namespace, across the cluster. */
export async function listKind<Kind extends KopiurKind>(
  { api }: Cluster,
  kind: Kind,
  namespace: string | undefined,
  labelSelector?: string,
): Promise<Listing<Kind>> {
  const stored = await listAll(api, kind, { namespace, labelSelector }).catch((failure: unknown) => {
    throw hasStatus(failure, 404) ? new Error(`The cluster has no kind ${kind}. Apply Kopiur's CRDs.`) : failure;
  });
  const listing: Listing<Kind> = { objects: [], unreadable: [] };
  for (const object of stored) {
    const parsed = parse(kind, object);
    if ('object' in parsed) listing.objects.push(parsed.object);
    else listing.unreadable.push({ object, problem: parsed.problem });
  }
  return listing;
}

export async function findObject<Kind extends KopiurKind>(
  cluster: Cluster,
  kind: Kind,
  name: string,
  namespace = cluster.namespace,
): Promise<ObjectOf<Kind> | undefined> {
  const object = await cluster.api.get({ kind, name, namespace });
  if (!object) return undefined;
  const parsed = parse(kind, object);
  if ('object' in parsed) return parsed.object;
  throw new Error(whyUnreadable({ object, problem: parsed.problem }));
}

export async function requireObject<Kind extends KopiurKind>(
  cluster: Cluster,
  kind: Kind,
  name: string,
  namespace = cluster.namespace,
): Promise<ObjectOf<Kind>> {
  const object = await findObject(cluster, kind, name, namespace);
  if (object) return object;
  const place =
    kind === 'ClusterRepository' ? '. Check the name.' : ` in namespace ${namespace}. Check the name, or pass -n.`;
  throw new Error(`There is no ${kind} "${name}"${place}`);
}

export function nameOf(object: KubeObject): string {
  return describe(addressOf(object));
}

export function whyUnreadable({ object, problem }: Unreadable): string {
  return `${nameOf(object)} cannot be read: ${problem}`;
}

/** The reference that the `--repository` flags spell, as it would be written in a spec. */
export function repositoryRefOf(flags: RepositoryFlags): RepositoryRef | undefined {
  const { repository: name, repositoryKind: kind, repositoryNamespace: namespace } = flags;
  if (name === undefined && (kind || namespace)) {
    throw new UsageError('--repository-kind and --repository-namespace need --repository.');
  }
  if (kind === 'ClusterRepository' && namespace) {
    throw new UsageError('A ClusterRepository has no namespace. Remove --repository-namespace.');
  }
  return name === undefined ? undefined : normalizeRef({ kind: kind ?? 'Repository', name, namespace });
}
