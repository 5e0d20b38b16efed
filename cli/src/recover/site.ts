// What the cluster that is recovered into has already.

import { managedNamespace, type Settings } from '@kopiur/controller/kube';
import { homeNamespace, mayProject, View } from '@kopiur/controller/plan';
import type { AnyRepository, SnapshotPolicy } from '@kopiur/shared/api';
import type { KubeObject } from '@kopiur/shared/reader';
import type { ResourceKind } from '@kopiur/shared/resources';
import type { Cluster } from '../cluster/connect.ts';
import { type Listing, listKind, onStatus } from '../cluster/read.ts';

export interface Site {
  repository: AnyRepository;
  /** Where its Secrets are. */
  home: string;
  mayProject: boolean;
  /** The one namespace of a namespaced install, which has no populator. */
  confinedTo: string | undefined;
  /** Those of the cluster, or failing the right to that, of the namespace. What cannot be seen could be overwritten. */
  policiesNear(namespace: string): Promise<readonly SnapshotPolicy[]>;
  /** `unknown` if the user may not read it. */
  get(kind: ResourceKind, name: string, namespace?: string): Promise<KubeObject | undefined | 'unknown'>;
}

export function siteOf(cluster: Cluster, repository: AnyRepository, settings: Settings): Site {
  const round = { view: new View(cluster.api, settings), settings, now: Date.now() };
  let everywhere: Promise<Listing<'SnapshotPolicy'> | undefined> | undefined;
  return {
    repository,
    home: homeNamespace(round, repository),
    mayProject: mayProject(round, repository),
    confinedTo: managedNamespace(settings),
    async policiesNear(namespace) {
      everywhere ??= listKind(cluster, 'SnapshotPolicy', undefined).catch(onStatus([403], undefined));
      return ((await everywhere) ?? (await listKind(cluster, 'SnapshotPolicy', namespace))).objects;
    },
    get: (kind, name, namespace) => round.view.get(kind, name, namespace).catch(onStatus([403], 'unknown' as const)),
  };
}
