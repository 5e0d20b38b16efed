import { matchesSelector } from '@kopiur/shared/selector';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { indexByLabels, indexBySelector } from './selectors.ts';

const [key, value] = [fc.constantFrom('a', 'b', 'c'), fc.constantFrom('x', 'y', '')];
const labels = fc.dictionary(key, value);
const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist');
const selector = fc.record(
  {
    matchLabels: labels,
    matchExpressions: fc.array(fc.record({ key, operator, values: fc.array(value) }), { maxLength: 2 }),
  },
  { requiredKeys: [] },
);

it('never leaves out a pair that matches', () => {
  fc.assert(
    fc.property(fc.array(labels), fc.array(selector), (all, selectors) => {
      const [labelsNear, selectorsNear] = [
        indexByLabels(all, (each) => each),
        indexBySelector(selectors, (each) => each),
      ];
      for (const one of selectors) {
        for (const each of all.filter((own) => matchesSelector(one, own))) {
          expect(labelsNear(one).flat()).toContain(each);
          expect(selectorsNear(each).flat()).toContain(one);
        }
      }
    }),
  );
});

it('leaves one candidate of 3,000, though all share a label', () => {
  const all = Array.from({ length: 3000 }, (_, index) => ({ tier: 'gold', app: `app-${index}` }));
  expect(indexByLabels(all, (each) => each)({ matchLabels: all[7] }).flat()).toEqual([all[7]]);
  expect(indexBySelector(all, (matchLabels) => ({ matchLabels }))(all[7]).flat()).toEqual([all[7]]);
});
