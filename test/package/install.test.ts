// The package as `npm pack` makes it.
import path from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, it } from 'vitest';
import { PAGES, proseOf } from '../conformance/pages.ts';
import { checkout, expectUsable, QUIET, scratch } from './installing.ts';

let tarball;
beforeAll(async () => {
  await execa({ cwd: checkout })`npm ci --ignore-scripts --include=dev ${QUIET}`;
  const { stdout } = await execa({ cwd: checkout })`npm pack --silent --pack-destination ${scratch}`;
  tarball = path.join(scratch, stdout.split('\n').at(-1));
});

it('installs, validates, and exports typed libraries', () => expectUsable(tarball));

it('runs with npx, which needs a command of the same name as the package', async () => {
  const file = `./${path.basename(tarball)}`;
  const { stdout } = await execa({ cwd: scratch })`npx --yes ${QUIET} ${file} version --client`;
  expect(stdout).toMatch(/^client: +\d/);
});

it('holds every file that its manual links to', async () => {
  const { stdout: packed } = await execa({ lines: true })`tar -tzf ${tarball}`;
  const targets = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/(?<=\]\()(?!https?:)[^)#\s]+/g)].map(([link]) =>
      path.join('package', path.dirname(page), link),
    ),
  );
  expect(targets).toContain('package/docs/install.md');
  expect(targets.filter((target) => !packed.includes(target))).toEqual([]);
});
