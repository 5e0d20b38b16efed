import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { NOTES } from '@kopiur/shared/api/notes';
import { REASONS } from '@kopiur/shared/api/reasons';
import { expect, it } from 'vitest';
import { PROJECT_ROOT } from './drift.ts';

const source = ['controller/src', 'mover/src', 'shared/src']
  .flatMap((folder) => readdirSync(join(PROJECT_ROOT, folder), { recursive: true }).map((path) => join(folder, path)))
  .filter((path) => path.endsWith('.ts') && !/\.test\.ts$|\/testing\/|\/api\/(reasons|notes)\.ts$/.test(path))
  .map((path) => readFileSync(join(PROJECT_ROOT, path), 'utf8'))
  .join('\n');
const reasons = Object.values(REASONS).flatMap(Object.keys);

it('explains no reason that the source never names', () => {
  expect(reasons.filter((reason) => !source.includes(`'${reason}'`))).toEqual([]);
});

it('explains each reason once', () => {
  expect(reasons.filter((reason, index) => reasons.indexOf(reason) < index)).toEqual([]);
});

it('lists no note that the source never names', () => {
  expect(NOTES.filter(({ key }) => !source.includes(`'${key.replace('*', '')}'`))).toEqual([]);
});

it('keeps both tables out of every bundle, since programs import only their types', () => {
  expect(source.match(/^(import|export) (?!type )[^;]*(api\/|\.\/)(reasons|notes)(\.ts)?';/gm)).toBeNull();
});
