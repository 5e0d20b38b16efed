// The live cluster as the checks look things up in it.

import { listAll } from '@kopiur/controller/kube';
import { isResourceKind, type Resource } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { Cluster } from '../../cluster/connect.ts';
import { findController } from '../../cluster/operator.ts';
import { onStatus } from '../../cluster/read.ts';
import { objectPath } from '../../cluster/write.ts';
import type { Outside } from './outside.ts';
import type { Setting } from './world.ts';

const DISCOVERY = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

const Served = v.object({
  resource: v.string(),
  scope: v.string(),
  responseKind: v.optional(v.object({ kind: v.string() })),
});
const Version = v.object({ version: v.string(), resources: v.optional(v.array(Served), []) });
const Groups = v.object({
  items: v.array(v.object({ metadata: v.object({ name: v.optional(v.string(), '') }), versions: v.array(Version) })),
});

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
  let kinds: Promise<Map<string, Resource[]>> | undefined;
  return {
    extent: 'cluster',
    get: (kind, name, namespace) => api.get({ kind, name, namespace }),
    list: (kind, namespace) => listAll(api, kind, { namespace }),
    async find(kind, name, namespace) {
      if (isResourceKind(kind)) return api.get({ kind, name, namespace });
      kinds ??= servedKinds(cluster);
      const [resource, ...others] = (await kinds).get(kind) ?? [];
      if (others.length > 0) throw new Error(`several API groups have this kind. Write it as ${kind}.<group>.`);
      return (
        resource && transport.json({ path: objectPath(resource, namespace, name) }).catch(onStatus([404], undefined))
      );
    },
  };
}

/** Every kind in its preferred version, under `Kind` and under `Kind.group`. */
async function servedKinds({ transport }: Cluster): Promise<Map<string, Resource[]>> {
  const lists = await Promise.all(['/api', '/apis'].map((path) => transport.json({ path, accept: DISCOVERY })));
  const kinds = new Map<string, Resource[]>();
  for (const { metadata, versions } of lists.flatMap((list) => v.parse(Groups, list).items)) {
    for (const { version, resources } of versions) {
      const apiVersion = metadata.name ? `${metadata.name}/${version}` : version;
      for (const { resource: plural, scope, responseKind: { kind } = { kind: '' } } of resources) {
        if (kinds.has(`${kind}.${metadata.name}`)) continue;
        const resource = { apiVersion, plural, namespaced: scope === 'Namespaced' };
        kinds.set(`${kind}.${metadata.name}`, [resource]).set(kind, [...(kinds.get(kind) ?? []), resource]);
      }
    }
  }
  return kinds;
}
