// What the user may do. It only decides which buttons are enabled: the API server judges each request itself.
import { groupOf, type ResourceKind, resources } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { Cluster } from '../../cluster/connect.ts';

export type Right = readonly [verb: string, kind: ResourceKind, subresource?: string];

/** What the user menu and `me` list. */
export const ABILITIES = {
  read: { label: 'See backups', right: ['list', 'Snapshot'] },
  backUp: { label: 'Back up now', right: ['create', 'Snapshot'] },
  restore: { label: 'Restore and roll back', right: ['create', 'Restore'] },
  delete: { label: 'Delete backups', right: ['delete', 'Snapshot'] },
  suspend: { label: 'Suspend and resume', right: ['patch', 'SnapshotPolicy'] },
  browse: { label: 'Read files in backups', right: ['create', 'Pod', 'exec'] },
} satisfies Record<string, { label: string; right: Right }>;

const Allowed = v.object({ status: v.object({ allowed: v.literal(true) }) });

/** Without a namespace, in all of them. */
export async function isAllowed(
  { transport }: Cluster,
  [verb, kind, subresource]: Right,
  namespace?: string,
): Promise<boolean> {
  const { apiVersion, plural: resource } = resources[kind];
  const resourceAttributes = { verb, group: groupOf(apiVersion), resource, subresource, namespace };
  const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } };
  const path = `/apis/${body.apiVersion}/selfsubjectaccessreviews`;
  return v.is(Allowed, await transport.json({ method: 'POST', path, body }));
}

export function describeLack([verb, kind, subresource]: Right, namespace?: string): string {
  const resource = [resources[kind].plural, subresource].filter(Boolean).join('/');
  return `You may not ${verb} ${resource} ${namespace ? `in ${namespace}` : 'across the cluster'}.`;
}
