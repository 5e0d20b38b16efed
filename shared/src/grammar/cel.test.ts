import { expect, it } from 'vitest';
import { checkCel, evaluateCel } from './cel.ts';

const variables = {
  namespace: 'shop',
  labels: { app: 'db', namespace: 'label' },
  stats: { files: 3, most: 2n ** 63n - 1n },
};

it.each([
  ["namespace + '-namespace'", 'shop-namespace'],
  [`r'\\' + namespace + "'namespace" // namespace's`, "\\shop'namespace"],
  ["labels.namespace + labels['namespace']", 'labellabel'],
  ['has(labels.team) ? labels.team : labels.app', 'db'],
  ["['x'].map(namespace, namespace + 'y')[0]", 'xy'],
  ["namespace.matches('^s[a-z]{1,62}$') && type(namespace) == string ? 'yes' : 'no'", 'yes'],
  ['string(stats.files / 2) + string(stats.most)', '19223372036854775807'],
])('evaluates %s', async (source, value) => {
  expect(await evaluateCel(source, variables, 'string')).toEqual({ value });
});

it.each(["labels['team'] == 'a'", 'stats.files / 0 > 1', 'true || nothing'])(
  'passes %s, which other data may run',
  async (source) => {
    expect(await checkCel(source, variables, 'bool')).toBeUndefined();
  },
);

it.each([
  ['', 'does not parse'],
  ['namespace +', 'does not parse'],
  ['nothing || true', '"nothing"'],
  ['has(nothing.here)', '"nothing"'],
  ['constructor == 1', '"constructor"'],
  ['namespace.shout()', '"shout()"'],
  ['stats.files', 'returns int, not bool'],
  [`'${'é'.repeat(510)}' == ''`, '1024 bytes'],
  [`${'('.repeat(500)}true${')'.repeat(500)}`, 'nests'],
])('refuses %s', async (source, reason) => {
  expect(await checkCel(source, variables, 'bool')).toContain(reason);
});

it.each([
  ['nested loops', `${'[1,2,3,4,5,6,7,8,9].all(x,'.repeat(20)}true${')'.repeat(20)} || true`],
  ['a doubling string', `['a']${'.map(a,a+a)'.repeat(80)} == []`],
  ['a doubling list', `[[1]]${'.map(a,a+a)'.repeat(80)} == []`],
  ['a list that holds itself twice', `[1]${'.map(a,[a,a])'.repeat(60)}.all(a, a == a)`],
  ['a large regular expression', `'a'.matches('${'a{1000}'.repeat(100)}')`],
])('stops %s', async (_name, source) => {
  expect(await checkCel(source, variables, 'bool')).toContain('too many steps');
});

it('can still loop over the labels and annotations of a large object', async () => {
  const annotations = {
    applied: 'x'.repeat(100_000),
    ...Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`key${n}`, 'value'])),
  };
  const source = "annotations.filter(key, key.endsWith('59'))[0]";
  expect(await evaluateCel(source, { annotations }, 'string')).toEqual({ value: 'key59' });
});
