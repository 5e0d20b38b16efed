// The live cluster as the checks look things up in it.

import { listAll } from '@kopiur/controller/kube';
import { isResourceKind } from '@kopiur/shared/resources';
import type { Cluster } from '../../cluster/connect.ts';
import { findKind } from '../../cluster/discovery.ts';
import { findController } from '../../cluster/operator.ts';
import { onStatus } from '../../cluster/read.ts';
import { objectPath } from '../../cluster/write.ts';
import type { Outside } from './outside.ts';
import type { Setting } from './world.ts';

export async function liveSetting(cluster: Cluster): Promise<Setting> {
  // Most rules are skipped when a lookup fails, so a cluster that cannot be reached must end the run here.
  await cluster.transport.json({ path: '/api/v1' });
  const controller = await findController(cluster).catch(() => undefined);
  return {
    outside: liveOutside(cluster),
    namespace: cluster.namespace,
    namespaceIsAssumed: false,
    operatorNamespace: cluster.operatorNamespace ?? controller?.metadata.namespace,
  };
}

function liveOutside(cluster: Cluster): Outside {
  const { api, transport } = cluster;
  return {
    extent: 'cluster',
    get: (kind, name, namespace) => api.get({ kind, name, namespace }),
    list: (kind, namespace) => listAll(api, kind, { namespace }),
    async find(kind, name, namespace) {
      if (isResourceKind(kind)) return api.get({ kind, name, namespace });
      const resource = await findKind(cluster, kind);
      return (
        resource && transport.json({ path: objectPath(resource, namespace, name) }).catch(onStatus([404], undefined))
      );
    },
  };
}
