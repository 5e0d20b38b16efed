// Every Kopiur object in a namespace or in the cluster, for the commands that give an overview.
import { hasStatus, type KopiurObject, type ObjectOf, type Unreadable } from '@kopiur/controller/kube';
import { KOPIUR_KINDS, type KopiurKind } from '@kopiur/shared/api';
import type { Cluster } from './connect.ts';
import { listKind } from './read.ts';

export interface Inventory {
  objects: KopiurObject[];
  unreadable: Unreadable[];
  /** The kinds that the user may not list, with the API server's word on the missing grant. */
  refused: { kind: KopiurKind; message: string }[];
}

export async function takeInventory(cluster: Cluster, namespace: string | undefined): Promise<Inventory> {
  const parts = await Promise.all(
    KOPIUR_KINDS.map(async (kind): Promise<Inventory> => {
      try {
        return { ...(await listKind(cluster, kind, namespace)), refused: [] };
      } catch (failure) {
        if (hasStatus(failure, 403))
          return { objects: [], unreadable: [], refused: [{ kind, message: failure.message }] };
        throw failure;
      }
    }),
  );
  return {
    objects: parts.flatMap(({ objects }) => objects),
    unreadable: parts.flatMap(({ unreadable }) => unreadable),
    refused: parts.flatMap(({ refused }) => refused),
  };
}

export function ofKind<Kind extends KopiurKind>(objects: readonly KopiurObject[], ...kinds: Kind[]): ObjectOf<Kind>[] {
  const wanted: string[] = kinds;
  // Each object was parsed as the kind that it names.
  return objects.filter(({ kind }) => wanted.includes(kind)) as ObjectOf<Kind>[];
}
