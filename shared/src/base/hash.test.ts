import { expect, it } from 'vitest';
import { cap, fnv, h8 } from './hash.ts';

it('matches the published FNV-1a values', () => {
  expect(fnv('')).toBe(0xcbf29ce484222325n);
  expect(fnv('foobar')).toBe(0x85944171f73967e8n);
});

it("gives the Rust operator's short hash", () => {
  expect(h8('postgres-data')).toBe('5a5d7a49');
});

it('hashes text as UTF-8', () => {
  expect(fnv('é')).toBe(fnv(Uint8Array.of(0xc3, 0xa9)));
});

it('leaves a name that fits, and keeps longer ones apart', () => {
  const fits = 'a'.repeat(63);
  expect(cap(fits)).toBe(fits);
  expect(cap(`${fits}1`)).toMatch(/^a{46}-[0-9a-f]{16}$/);
  expect(cap(`${fits}1`)).not.toBe(cap(`${fits}2`));
});

it('gives a valid name when the cut falls after a dash or a dot', () => {
  expect(cap(`${'a'.repeat(44)}--${'b'.repeat(30)}`)).toMatch(/^a{44}-[0-9a-f]{16}$/);
  expect(cap(`${'a'.repeat(45)}.${'b'.repeat(30)}`)).toMatch(/^a{45}-[0-9a-f]{16}$/);
});
