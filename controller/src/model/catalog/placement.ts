// In which namespace a discovered snapshot appears.

import { readHost } from '@kopiur/shared/identity';
import type { KubeObject } from '@kopiur/shared/reader';
import { admitsNamespace } from '@kopiur/shared/tenancy';
import type { AnyRepository } from '../../kube/objects.ts';

/** `ignored` is meant to have no row; `unplaced` should have one and has nowhere to go. */
export type Place = { namespace: string } | 'ignored' | 'unplaced';

/** Whether another cluster that shares the storage wrote under this hostname. */
export function isForeign({ spec }: AnyRepository, hostname: string): boolean {
  return readHost(hostname, spec.identityDefaults?.cluster).kind === 'foreign';
}

export function ignoresForeign({ kind, spec }: AnyRepository): boolean {
  return kind === 'Repository' || spec.catalog?.foreignSnapshots !== 'Fallback';
}

export function placer(repository: AnyRepository, namespaces: readonly KubeObject[]): (hostname: string) => Place {
  if (repository.kind === 'Repository') {
    const own = { namespace: repository.metadata.namespace };
    return (hostname) => (isForeign(repository, hostname) ? 'ignored' : own);
  }
  const live = namespaces.filter(({ metadata }) => !metadata.deletionTimestamp);
  const usable = new Set(
    live.filter((each) => admitsNamespace(repository, each.metadata.name, each)).map(({ metadata }) => metadata.name),
  );
  const { catalog, identityDefaults } = repository.spec;
  const found = live.find(({ metadata }) => metadata.name === catalog?.fallbackNamespace);
  const fallback = found ? { namespace: found.metadata.name } : 'unplaced';
  return (hostname) => {
    const host = readHost(hostname, identityDefaults?.cluster);
    if (host.kind !== 'foreign' && usable.has(host.namespace)) return { namespace: host.namespace };
    const mayBeAnothers = host.kind === 'foreign' || (host.kind === 'bare' && Boolean(identityDefaults?.cluster));
    return mayBeAnothers && ignoresForeign(repository) ? 'ignored' : fallback;
  };
}
