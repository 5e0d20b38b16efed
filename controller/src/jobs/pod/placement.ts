import type { Affinity, Toleration } from '../../kube/objects.ts';

export interface Placement {
  node?: string | undefined;
  /** Those of the pod that holds the volume, which got onto that node with them. */
  tolerations?: Toleration[] | undefined;
}

export const HOSTNAME = 'kubernetes.io/hostname';

/** Requires `node` on top of whatever the affinity requires already. */
export function requireNode(affinity: Affinity | undefined, node: string | undefined): Affinity | undefined {
  if (!node) return affinity;
  const configured = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  // Terms are alternatives, so each gets the match. A node's name and its hostname label can differ: either will do.
  const nodeSelectorTerms = (configured?.length ? configured : [{}]).flatMap((term) => [
    {
      ...term,
      matchExpressions: [...(term.matchExpressions ?? []), { key: HOSTNAME, operator: 'In', values: [node] }],
    },
    { ...term, matchFields: [...(term.matchFields ?? []), { key: 'metadata.name', operator: 'In', values: [node] }] },
  ]);
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return { ...affinity, nodeAffinity };
}
