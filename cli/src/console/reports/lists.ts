// The lists that a request needs, each read once.
import { hasStatus, type ObjectOf, type Snapshot, type Unreadable } from '@kopiur/controller/kube';
import type { KopiurKind } from '@kopiur/shared/api';
import { labels } from '@kopiur/shared/names';
import { repositoryKey } from '@kopiur/shared/repository-key';
import * as v from 'valibot';
import { listBuiltIn, listKind, onStatus, whyUnreadable } from '../../cluster/read.ts';
import { selectSnapshots } from '../../insight/snapshots.ts';
import { Name, Offset, Target, wholeNumber } from '../request/fields.ts';
import type { Visit } from '../request/visit.ts';

/** By the address of their page. */
export const LISTS = {
  repositories: ['Repository', 'ClusterRepository'],
  policies: ['SnapshotPolicy'],
  schedules: ['SnapshotSchedule'],
  restores: ['Restore'],
  maintenance: ['Maintenance'],
  replications: ['RepositoryReplication', 'SnapshotReplication'],
} as const;

export interface Listed<Kind extends KopiurKind> {
  objects: ObjectOf<Kind>[];
  unreadable: Unreadable[];
  /** What is missing from `objects`, and why. */
  gaps: string[];
}

/** It rejects if no namespaced kind may be listed, so that nobody is shown an empty cluster. */
export async function listKinds<Kind extends KopiurKind>(
  { cluster, once, namespace: scope }: Visit,
  kinds: readonly Kind[],
  { namespace = scope, selector }: { namespace?: string | undefined; selector?: string } = {},
): Promise<Listed<Kind>> {
  const parts = await Promise.all(
    kinds.map((kind) =>
      once(`list ${kind} ${namespace} ${selector}`, () => listKind(cluster, kind, namespace, selector)).catch(
        (failure: unknown) => (hasStatus(failure, 403) ? failure : Promise.reject(failure)),
      ),
    ),
  );
  const refused = parts.filter((part) => part instanceof Error);
  const listings = parts.flatMap((part) => (part instanceof Error ? [] : part));
  if (parts.every((part, index) => part instanceof Error || kinds[index] === 'ClusterRepository') && refused[0])
    throw refused[0];
  const unreadable = listings.flatMap((each) => each.unreadable);
  return {
    objects: listings.flatMap(({ objects }) => objects),
    unreadable,
    gaps: [...refused.map(({ message }) => `Not shown: ${message}`), ...unreadable.map(whyUnreadable)],
  };
}

export const SNAPSHOT_FILTERS = {
  /** A name, or `Kind/namespace/name`. */
  repository: v.optional(v.union([Name, Target], 'must be a name, or Kind/namespace/name')),
  policy: v.optional(Name),
  origin: v.optional(Name),
  phase: v.optional(v.string()),
  offset: Offset,
  limit: wholeNumber(1, 500, 50),
};
type Filters = Partial<v.InferOutput<v.ObjectSchema<typeof SNAPSHOT_FILTERS, undefined>>>;

/** Newest first, and all of them. */
export async function listSnapshots(
  visit: Visit,
  { repository: wanted, policy, origin, phase }: Filters,
  namespace = visit.namespace,
): Promise<Listed<'Snapshot'>> {
  const selector = [policy && `${labels.config}=${policy}`, origin && `${labels.origin}=${origin}`]
    .filter(Boolean)
    .join();
  const listed = await listKinds(visit, ['Snapshot'], { namespace, selector: selector || undefined });
  const repository = wanted === undefined ? undefined : await repositoryMeant(visit, wanted);
  const isInPhase = ({ status }: Snapshot): boolean => !phase || (status?.phase ?? 'Pending') === phase;
  return { ...listed, objects: selectSnapshots(listed.objects, { repository }).filter(isInPhase) };
}

async function repositoryMeant(
  { cluster }: Visit,
  wanted: string | Target,
): Promise<{ key: string; uid: string | undefined }> {
  const { name, namespace, kind: word } = typeof wanted === 'string' ? { name: wanted, ...cluster, kind: '' } : wanted;
  const ref = { kind: word === 'ClusterRepository' ? word : 'Repository', name, namespace } as const;
  const stored = await cluster.api.get(ref).catch(onStatus([403], undefined));
  return { key: repositoryKey(ref), uid: stored?.metadata.uid };
}

/** Few may list Namespaces. The others get those that have a policy or a claim, if they may see that. */
export async function namespacesOf({ cluster }: Visit): Promise<string[]> {
  const all = await listBuiltIn(cluster, 'Namespace').catch(onStatus([403], undefined));
  if (all) return all.map(({ metadata }) => metadata.name);
  const kinds = ['SnapshotPolicy', 'PersistentVolumeClaim'] as const;
  const lists = await Promise.all(kinds.map((kind) => listBuiltIn(cluster, kind).catch(onStatus([403], []))));
  return [...new Set(lists.flat().flatMap(({ metadata }) => metadata.namespace ?? []))].sort();
}
