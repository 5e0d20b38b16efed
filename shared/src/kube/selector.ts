interface LabelSelector {
  matchLabels?: Record<string, string> | undefined;
  matchExpressions?: { key: string; operator: string; values?: string[] | undefined }[] | undefined;
}

/**
 * Whether labels satisfy a Kubernetes label selector. An empty selector takes all; an unknown operator, none.
 *
 * @example
 * matchesSelector({ matchLabels: { tier: 'gold' } }, namespace.metadata.labels);
 */
export function matchesSelector(selector: LabelSelector, labels: Record<string, string> | undefined): boolean {
  const labelled = (key: string): string | undefined =>
    labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labelled(key) === value) &&
    (selector.matchExpressions ?? []).every(({ key, operator, values = [] }) => holds(operator, labelled(key), values))
  );
}

/** Where taking every pod would be a mistake, such a selector is refused. */
export function isEmptySelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): boolean {
  return Object.keys(matchLabels).length === 0 && matchExpressions.length === 0;
}

function holds(operator: string, value: string | undefined, values: string[]): boolean {
  const listed = value !== undefined && values.includes(value);
  if (operator === 'In') return listed;
  if (operator === 'NotIn') return !listed;
  if (operator === 'Exists') return value !== undefined;
  return operator === 'DoesNotExist' && value === undefined;
}
