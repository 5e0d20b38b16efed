import { expect, it } from 'vitest';
import { indexesNotInherited } from './blobs.ts';

const blobs = (ids) => new Map(ids.map((id, time) => [id, { id, length: 1, time }]));
const [n1, n2] = ['1', '2'].map((digit) => `n${digit.repeat(32)}`);

it.each([
  ['a source that has only grown', ['xn0_a', 'xw1', 'xe1', 'p1'], ['xn0_a', 'xn0_b'], []],
  ['an epoch that was compacted', ['xn0_a', 'xn1_b'], ['xs0_c', 'xn1_b'], []],
  ['compactions that a range covers', ['xs3_a', 'xr0_3_b', 'xn7_c'], ['xr0_7_d'], []],
  ['writes that the source lacks', ['xn1_a', 'xn10_b', 'xn10_c', 'xn9_d'], ['xs1_e'], ['xn10_c', 'xn10_b', 'xn9_d']],
  ['an epoch that each side compacted for itself', ['xs0_a'], ['xs0_b'], ['xs0_a']],
  ['an older copy of format 1', [n1, n2], [n1], [n2]],
  ['a compaction in format 1', [n1], [n2], []],
])('judges %s', (_name, mirror, source, missing) => {
  expect(indexesNotInherited(blobs(mirror), blobs(source)).map(({ id }) => id)).toEqual(missing);
});

it('lets no later compaction explain an index that was found missing', () => {
  expect(indexesNotInherited(blobs(['xn0_a']), blobs(['xs0_b']), 'xn0_a')).toHaveLength(1);
});
