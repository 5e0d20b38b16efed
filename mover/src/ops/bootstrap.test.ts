import { expect, it } from 'vitest';
import { maintenanceFlags } from './bootstrap.ts';

const off = { enabled: false };

it.each([
  ['', [], true],
  ['kopiur@old', ['kopiur@old'], true],
  ['kopiur@west', ['kopiur@old'], false],
  ['kopiur@west', 'any', true],
  ['kopiur@east', 'any', false],
])('with the owner %j, and replacing %j, stamps: %s', (owner, replaces, stamps) => {
  const flags = maintenanceFlags({ owner, quick: off, full: off }, { owner: 'kopiur@east', replaces });
  expect(flags).toEqual(stamps ? ['--owner=kopiur@east'] : []);
});
