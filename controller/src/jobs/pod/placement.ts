import type { Affinity, NodeSelectorTerm, Toleration } from '../../kube/objects.ts';

export interface Placement {
  node?: string | undefined;
  /** In place of a node: where a volume can be reached. */
  terms?: NodeSelectorTerm[] | undefined;
  /** Those of the pod that holds the volume, which got onto that node with them. */
  tolerations?: Toleration[] | undefined;
}

export const HOSTNAME = 'kubernetes.io/hostname';

/** Each driver has its own label for a node, such as `openebs.io/nodeid` or `topology.topolvm.io/node`. */
const NODE_LABEL = /(^|\/)(node|host)[^/]*$/i;

/** The nodes that a volume on their own disks is tied to. None for one that a whole zone, or any node, can reach. */
export function nodesNamedIn(terms: readonly NodeSelectorTerm[] = []): string[] {
  return terms
    .flatMap(({ matchExpressions = [] }) => matchExpressions)
    .flatMap(({ key, operator, values = [] }) => (operator === 'In' && NODE_LABEL.test(key) ? values : []));
}

/** Requires the placement on top of whatever the affinity requires already. */
export function requirePlace(affinity: Affinity | undefined, { node, terms }: Placement = {}): Affinity | undefined {
  // A node's name and its hostname label can differ: either will do.
  const places: NodeSelectorTerm[] | undefined = node
    ? [
        { matchExpressions: [{ key: HOSTNAME, operator: 'In', values: [node] }] },
        { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] },
      ]
    : terms;
  if (!places?.length) return affinity;
  const configured = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  // Terms are alternatives, so each is joined with each.
  const nodeSelectorTerms = (configured?.length ? configured : [{}]).flatMap((term) =>
    places.map(({ matchExpressions, matchFields }) => ({
      ...term,
      ...(matchExpressions && { matchExpressions: [...(term.matchExpressions ?? []), ...matchExpressions] }),
      ...(matchFields && { matchFields: [...(term.matchFields ?? []), ...matchFields] }),
    })),
  );
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return { ...affinity, nodeAffinity };
}
