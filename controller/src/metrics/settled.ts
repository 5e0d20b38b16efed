// A pass does not read a settled namespace's history, so it takes that namespace's gauges from the last text.
import { groupBy } from '@kopiur/shared/group';
import type { View } from '../pass/view.ts';
import { GAUGES, type GaugeName, type Sample } from './families.ts';
import { DROPPED } from './render.ts';

const LINE = /^kopiur_(\w+)(?:\{(.*)\})? (\S+)$/gm;
const LABEL = /(\w+)="((?:[^"\\]|\\.)*)"/g;

/** In the order of their namespaces, so that the text does not depend on which of them were read. */
export function withSettled(current: readonly Sample[], lastText: string, view: View): Sample[] {
  const isSettled = ({ name, labels: { namespace } }: Sample): boolean =>
    name === DROPPED || (namespace !== undefined && !view.hasRead({ namespace }));
  const carried = view.hasRead('everywhere') ? [] : gaugesIn(lastText).filter(isSettled);
  const all = groupBy(
    [...current.filter((each) => !isSettled(each)), ...carried],
    ({ labels }) => labels.namespace ?? '',
  );
  return [...all.keys()].sort().flatMap((namespace) => all.get(namespace) ?? []);
}

function gaugesIn(text: string): Sample[] {
  return [...text.matchAll(LINE)].flatMap(([, name = '', pairs = '', value]) => {
    if (!isGaugeName(name)) return [];
    const labels = [...pairs.matchAll(LABEL)].map(([, key, escaped = '']) => [key, labelValue(escaped)]);
    return { name, labels: Object.fromEntries(labels), value: Number(value) };
  });
}

function isGaugeName(name: string): name is GaugeName {
  return Object.hasOwn(GAUGES, name);
}

function labelValue(text: string): string {
  return text.replace(/\\(.)/g, (_, escaped: string) => (escaped === 'n' ? '\n' : escaped));
}
