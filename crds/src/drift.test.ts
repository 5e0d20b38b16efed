import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { outdated, PROJECT_ROOT } from './drift.ts';
import { generatedFiles } from './files.ts';

const files = generatedFiles();

it('finds every generated file up to date', () => {
  expect(outdated(files, PROJECT_ROOT), 'run `npm run generate`').toEqual([]);
});

it('notices a file that differs or is missing', () => {
  const changed = new Map(files).set('crds/snapshots.yaml', 'changed').set('crds/tapes.yaml', '');
  expect(outdated(changed, PROJECT_ROOT)).toEqual(expect.arrayContaining(['crds/snapshots.yaml', 'crds/tapes.yaml']));
});

it.each(['crds', 'deploy/chart/crds'])('leaves nothing but CRDs for `kubectl apply -f %s` to read', (folder) => {
  const read = readdirSync(join(PROJECT_ROOT, folder)).filter((name) => /\.(json|ya?ml)$/.test(name));
  expect(read.filter((name) => !files.has(`${folder}/${name}`))).toEqual([]);
});
