// Narrows down which selectors can match which labels, so that schedules times policies is not quadratic.
import type { LabelSelector } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';

type Labels = Record<string, string> | undefined;

const ANY = '*';

/** Each label as `key=value` and as `key`, and the term that everything has. */
function termsOf(labels: Labels): string[] {
  return [ANY, ...Object.entries(labels ?? {}).flatMap(([key, value]) => [key, `${key}=${value}`])];
}

/** Whatever the selector matches has a term of each of these lists. */
function demandsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string[][] {
  return [
    ...Object.entries(matchLabels).map(([key, value]) => [`${key}=${value}`]),
    ...matchExpressions.flatMap(({ key, operator, values = [] }) =>
      operator === 'In' ? [values.map((value) => `${key}=${value}`)] : operator === 'Exists' ? [[key]] : [],
    ),
  ];
}

function rarest(demands: string[][], index: ReadonlyMap<string, unknown[]>): string[] {
  const cost = (terms: string[]): number => terms.reduce((sum, term) => sum + (index.get(term)?.length ?? 0), 0);
  return demands.toSorted((a, b) => cost(a) - cost(b))[0] ?? [ANY];
}

/** Gives the groups of items that a selector may match. An item without known labels is always among them. */
export function indexByLabels<T>(
  items: readonly T[],
  labelsOf: (item: T) => Labels | 'unknown',
): (selector: LabelSelector) => T[][] {
  const index = groupBy(items, (item) => {
    const labels = labelsOf(item);
    return labels === 'unknown' ? '?' : termsOf(labels);
  });
  return (selector) => [...rarest(demandsOf(selector), index), '?'].map((term) => index.get(term) ?? []);
}

/** Gives the groups of items whose selector may match some labels. */
export function indexBySelector<T>(
  items: readonly T[],
  selectorOf: (item: T) => LabelSelector,
): (labels: Labels) => T[][] {
  const demanded = groupBy(items, (item) => demandsOf(selectorOf(item)).flat());
  const index = groupBy(items, (item) => rarest(demandsOf(selectorOf(item)), demanded));
  return (labels) => termsOf(labels).map((term) => index.get(term) ?? []);
}
