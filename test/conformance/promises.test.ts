import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { projectRoot } from '../tools/tools.ts';

const read = (file) => readFileSync(path.join(projectRoot, file), 'utf8');

it('every promise in the manual names a test that exists', () => {
  const promises = read('docs/safety.md').match(/^\| (?!Promise).*$/gm);
  expect(promises.length).toBeGreaterThan(50);
  const broken = promises.filter((row) => {
    const tests = [...row.matchAll(/`(\S+\.test\.ts)`: "(.+?)"(?:;| \|)/g)];
    return tests.length === 0 || tests.some(([, file, name]) => !read(file).includes(name));
  });
  expect(broken).toEqual([]);
});
