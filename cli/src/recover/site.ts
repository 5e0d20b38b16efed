// What the cluster that is recovered into has already.

import type { Settings } from '@kopiur/controller/kube';
import { homeNamespace, mayProject, View } from '@kopiur/controller/plan';
import type { AnyRepository, SnapshotPolicy } from '@kopiur/shared/api';
import type { KubeObject } from '@kopiur/shared/reader';
import type { ResourceKind } from '@kopiur/shared/resources';
import type { Cluster } from '../cluster/connect.ts';
import { listKind, onStatus } from '../cluster/read.ts';

export interface Site {
  repository: AnyRepository;
  /** Where its Secrets are. */
  home: string;
  mayProject: boolean;
  /** A namespaced install has no populator. */
  mayPopulate: boolean;
  /** Rejects if the user may not read them: what cannot be seen could be overwritten. */
  policiesIn(namespace: string): Promise<readonly SnapshotPolicy[]>;
  /** `unknown` if the user may not read it. */
  get(kind: ResourceKind, name: string, namespace?: string): Promise<KubeObject | undefined | 'unknown'>;
}

export function siteOf(cluster: Cluster, repository: AnyRepository, settings: Settings): Site {
  const round = { view: new View(cluster.api, settings), settings, now: Date.now() };
  return {
    repository,
    home: homeNamespace(round, repository),
    mayProject: mayProject(round, repository),
    mayPopulate: settings.scope === 'cluster',
    policiesIn: async (namespace) => (await listKind(cluster, 'SnapshotPolicy', namespace)).objects,
    get: (kind, name, namespace) => round.view.get(kind, name, namespace).catch(onStatus([403], 'unknown' as const)),
  };
}
