// Which kinds the cluster serves.

import type { KubeObject } from '@kopiur/shared/reader';
import { remember } from '@kopiur/shared/remember';
import type { Resource } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { Cluster } from './connect.ts';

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

type Kind = Resource & { group: string; kind: string | undefined };

const discovered = new WeakMap<Cluster, Promise<Kind[]>>();

/** `undefined` if the cluster does not serve this kind in this version. */
export async function findResource(
  cluster: Cluster,
  { apiVersion, kind }: KubeObject,
  { fresh = false } = {},
): Promise<Resource | undefined> {
  if (fresh) discovered.delete(cluster);
  const served = await remember(discovered, cluster, () => discover(cluster));
  return served.find((each) => each.kind === kind && each.apiVersion === apiVersion);
}

/** `Kind` or `Kind.group`, in its preferred version. */
export async function findKind(cluster: Cluster, name: string): Promise<Resource | undefined> {
  const served = await remember(discovered, cluster, () => discover(cluster));
  const [first, ...others] = served.filter(({ kind, group }) => name === kind || name === `${kind}.${group}`);
  if (others.every(({ group }) => group === first?.group)) return first;
  throw new Error(`several API groups have this kind. Write it as ${name}.<group>.`);
}

/** Each group's versions come in the order of preference. */
async function discover({ transport }: Cluster): Promise<Kind[]> {
  const lists = await Promise.all(['/api', '/apis'].map((path) => transport.json({ path, accept: DISCOVERY })));
  const groups = lists.flatMap((list) => v.parse(Groups, list).items);
  return groups.flatMap(({ metadata: { name: group }, versions }) =>
    versions.flatMap(({ version, resources }) =>
      resources.map(({ resource, scope, responseKind }) => ({
        group,
        kind: responseKind?.kind,
        apiVersion: group ? `${group}/${version}` : version,
        plural: resource,
        namespaced: scope === 'Namespaced',
      })),
    ),
  );
}
