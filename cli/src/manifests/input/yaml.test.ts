import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { writeYaml } from '../../base/yaml.ts';
import { splitDocuments } from './documents.ts';
import { Outline } from './outline.ts';
import { readYaml } from './yaml.ts';

const read = (text) => readYaml(text).value;

describe('reading YAML', () => {
  it('types scalars as kubectl does', () => {
    expect(read('[yes, On, n, yEs, ~, 0644, 0o17, 08, 0x1F, 1_000, 1e3, 1:30, 2024-01-01, <<, !x 1, "no"]')).toEqual([
      ...[true, true, false, 'yEs', null, 420, 15, 8, 31, 1000, 1000, '1:30', '2024-01-01', '<<', '1', 'no'],
    ]);
  });

  it('lets a merge override the keys above it, and those below override the merge', () => {
    expect(read('a: &a {x: 1, z: 1}\nb: &b {x: 5, w: 5}\nc: {x: 2, <<: [*a, *b], z: 2}').c).toEqual({
      x: 1,
      z: 2,
      w: 5,
    });
  });

  it('shares nothing between an alias and its anchor', () => {
    const { a, b } = read('a: &a {k: v}\nb: *a');
    expect(a).toEqual(b);
    expect(a).not.toBe(b);
  });

  it('keeps __proto__ as a key', () => {
    expect(Object.keys(read('a: &a {__proto__: {x: 1}}\nb: {<<: *a}').b)).toEqual(['__proto__']);
  });

  it.each([
    [
      'aliases that multiply',
      `a0: &a0 [x, x]\n${Array.from({ length: 40 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join('\n')}`,
    ],
    ['a long string that is repeated', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(1000)}]`],
    ['an alias of itself', 'a: &a [*a]'],
    ['deep nesting', '['.repeat(100_000)],
    ['a huge document', `a: ${'x'.repeat(33 * 1024 * 1024)}`],
  ])('refuses %s', (_, text) => {
    expect(() => read(text)).toThrow(expect.objectContaining({ code: 'input-limit' }));
  });

  it('refuses what kubectl would drop after an end marker', () => {
    expect(() => read('a: 1\n...\nb: 2\n')).toThrow(/drop everything/);
    expect(read('a: 1\n...\n')).toEqual({ a: 1 });
  });

  it('reads back whatever it writes', () => {
    const tricky = fc.constantFrom(
      'on',
      'N',
      '0644',
      '08',
      '0X1f',
      '1_0',
      '1e3',
      '~',
      '',
      '<<',
      '2024-01-01',
      ' a',
      'a\n b\n',
      '*a',
    );
    const text = fc.oneof(tricky, fc.string({ unit: 'grapheme' }));
    const value = fc.dictionary(text, fc.oneof(text, fc.integer(), fc.boolean(), fc.array(text)), {
      noNullPrototype: true,
    });
    fc.assert(fc.property(value, (each) => void expect(read(writeYaml(each))).toEqual(each)));
  });
});

describe('documents', () => {
  const split = (text) =>
    splitDocuments({ name: 'f', isFile: true, text }, text).map(({ line, text }) => [line, read(text)]);

  it('are cut at markers, and empty ones passed over', () => {
    expect(split('# a\n---\na: |\n  ---\n--- # b\n\n---\nb: 1\n')).toEqual([
      [2, { a: '---\n' }],
      [7, { b: 1 }],
    ]);
  });

  it('are cut between JSON objects', () => {
    expect(split('{"a": "}\\""}\n{"b": {}}{"c": 1}')).toEqual([
      [1, { a: '}"' }],
      [2, { b: {} }],
      [2, { c: 1 }],
    ]);
  });
});

describe('the outline', () => {
  const text =
    'base: &b\n  shared: 1\nspec:\n  empty:\n  <<: *b\n  list:\n  - # c\n    one: x\n  - {two: [p, "q"]}\n  last: z\n';
  const at = (...steps) => text.slice(new Outline(text).place(steps).key).match(/^"?\w+/)[0];

  it('finds keys and items in block and flow style, and through merges', () => {
    expect([at('spec', 'empty'), at('spec', 'last'), at('spec', 'shared')]).toEqual(['empty', 'last', 'shared']);
    expect([at('spec', 'list', 0, 'one'), at('spec', 'list', 1, 'two', 1)]).toEqual(['one', '"q']);
  });

  it('stops at the last step that exists', () => {
    expect(at('spec', 'list', 7, 'x')).toBe('list');
  });
});
