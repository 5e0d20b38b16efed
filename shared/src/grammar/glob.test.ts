import fc from 'fast-check';
import { expect, it } from 'vitest';
import { identitySelector } from '../domain/identity-matcher.ts';
import { globMatcher } from './glob.ts';

it('gives a meaning to * and ? and to nothing else', () => {
  const text = fc.string({ unit: fc.constantFrom(...'aA/\\.*?!#[]{}(|)+@_x\n😀Ā'), maxLength: 5 });
  const literal = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  const model = (pattern) =>
    new RegExp(`^${[...pattern].map((each) => ({ '*': '.*', '?': '.' })[each] ?? literal(each)).join('')}$`, 'su');
  const agrees = fc.property(text, text, (pattern, filler) => {
    for (const subject of [filler, pattern, pattern.replaceAll('*', () => filler).replaceAll('?', '😀')]) {
      expect(globMatcher(pattern)(subject)).toBe(model(pattern).test(subject));
    }
  });
  fc.assert(agrees, { seed: 3, numRuns: 2000 });
});

it('answers for a pattern that would make a regular expression backtrack for ever', () => {
  expect(globMatcher(`${'*a'.repeat(30)}*b`)('a'.repeat(250))).toBe(false);
});

it('selects identities, letting an exclusion win', () => {
  const identity = { username: 'db', hostname: 'shop' };
  const selects = (identities) => identitySelector({ identities })(identity);
  expect(selects({ include: [] })).toBe(true);
  expect(selects({ include: [{ hostname: 's*', sourcePath: '*' }] })).toBe(true);
  expect(selects({ include: [{ hostname: 's*', username: 'web' }] })).toBe(false);
  expect(selects({ include: [{}] })).toBe(false);
  expect(selects({ include: [{ hostname: 's*' }], exclude: [{ username: 'd?' }] })).toBe(false);
});
