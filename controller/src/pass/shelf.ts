// The objects of one kind, as they were listed and parsed.
import type { KopiurKind } from '@kopiur/shared/api';
import { parseStored } from '@kopiur/shared/api/parse';
import type { KubeObject } from '@kopiur/shared/reader';
import { resources } from '@kopiur/shared/resources';
import { type Address, type Api, addressOf, describe, type ListOptions } from '../kube/api.ts';
import type { KopiurObject, ObjectOf } from '../kube/objects.ts';

/** A stored object that does not fit its schema. It is never deleted, and never counted as absent. */
export interface Unreadable {
  object: KubeObject;
  problem: string;
}

export type Entry = { object: KopiurObject; problem?: undefined } | Unreadable;
/** By `keyOf`. */
export type Shelf = Map<string, Entry>;

export async function listShelf(api: Api, kind: KopiurKind, options: ListOptions, known?: Shelf): Promise<Shelf> {
  const shelf: Shelf = new Map();
  for await (const page of api.pages(kind, options)) {
    for (const object of page) {
      const key = keyOf(addressOf(object));
      const earlier = known?.get(key);
      // An unchanged object keeps its identity, so whatever is cached on it lasts for the pass.
      const unchanged = earlier && earlier.object.metadata.resourceVersion === object.metadata.resourceVersion;
      shelf.set(key, unchanged ? earlier : toEntry(kind, object));
    }
  }
  return shelf;
}

export function toEntry(kind: KopiurKind, object: KubeObject): Entry {
  // Often half of an object's size, and of no use here.
  Object.assign(object.metadata, { managedFields: undefined });
  const parsed = parseStored(kind, object);
  // The API server has given it a UID and a namespace.
  return 'problem' in parsed ? { object, problem: parsed.problem } : (parsed as Entry);
}

export function isUnreadable(entry: Entry): entry is Unreadable {
  return entry.problem !== undefined;
}

/** A shelf holds only what parsed as its kind, hence the casts here and in `open`. */
export function readableIn<Kind extends KopiurKind>(entries: readonly Entry[]): ObjectOf<Kind>[] {
  return entries.filter((entry) => !isUnreadable(entry)).map(({ object }) => object as ObjectOf<Kind>);
}

export function open<Kind extends KopiurKind>(entry: Entry | undefined): ObjectOf<Kind> | undefined {
  if (entry?.problem) throw new Error(`${describe(addressOf(entry.object))} cannot be read: ${entry.problem}`);
  return entry?.object as ObjectOf<Kind> | undefined;
}

export function keyOf({ kind, name, namespace }: Address): string {
  return resources[kind].namespaced ? `${namespace}/${name}` : name;
}
