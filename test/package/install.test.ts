// The package as its users get it: packed, or straight from git, and installed into another folder.
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { PAGES, proseOf } from '../conformance/pages.ts';
import { projectRoot } from '../tools/tools.ts';

const scratch = await mkdtemp(path.join(tmpdir(), 'kopiur-package-'));
const checkout = path.join(scratch, 'checkout');
const QUIET = ['--prefer-offline', '--no-audit', '--no-fund'];
afterAll(() => rm(scratch, { recursive: true, force: true }));

/** The working tree as a git repository of its own, so that uncommitted changes are tested and dist/ is left alone. */
beforeAll(async () => {
  const { stdout } = await execa({ cwd: projectRoot })`git ls-files -z --cached --others --exclude-standard`;
  for (const file of stdout.split('\0').filter((name) => name && existsSync(path.join(projectRoot, name)))) {
    await cp(path.join(projectRoot, file), path.join(checkout, file));
  }
  const inCheckout = execa({ cwd: checkout, env: { GIT_CONFIG_GLOBAL: '/dev/null' } });
  await inCheckout`git init --quiet`;
  await inCheckout`git add --all`;
  await inCheckout`git -c user.name=test -c user.email=test@example.com commit --quiet --message=test`;
});

let packing = null;
async function pack() {
  await execa({ cwd: checkout })`npm ci --ignore-scripts --include=dev ${QUIET}`;
  const { stdout } = await execa({ cwd: checkout })`npm pack --silent --pack-destination ${scratch}`;
  return path.join(scratch, stdout.split('\n').at(-1));
}

const sources = {
  'npm pack': () => (packing ??= pack()),
  'a git URL': async () => `git+file://${checkout}`,
};

const schedule = (cron) => ({
  apiVersion: 'kopiur.home-operations.com/v1alpha1',
  kind: 'SnapshotSchedule',
  metadata: { name: 'nightly', namespace: 'shop' },
  spec: { policyRef: { name: 'app' }, schedule: { cron } },
});

const USER_PROGRAM = `
import { admit, memoryReader } from 'kopiur-ts/shared';
import { createApp } from 'kopiur-ts/webhook';

const verdict = await admit({ object: ${JSON.stringify(schedule('0 25 * * *'))} }, memoryReader([]));
// @ts-expect-error This line compiles only if the types have decayed to any.
verdict.findings[0]?.noSuchField;
const health: Response = await createApp({}).request('/healthz');
console.log(verdict.allowed, health.status);
`;

it.each(Object.keys(sources))('installs from %s, validates, and exports typed libraries', async (name) => {
  const cwd = path.join(scratch, name);
  await mkdir(cwd);
  await writeFile(path.join(cwd, 'package.json'), '{"private": true, "type": "module"}');
  await execa({ cwd })`npm install ${QUIET} ${await sources[name]()}`;

  const validate = (cron) =>
    execa('node_modules/.bin/kopiur', ['validate', '-f', '-'], {
      cwd,
      input: JSON.stringify(schedule(cron)),
      reject: false,
      all: true,
    });
  expect(await validate('0 2 * * *')).toMatchObject({ exitCode: 0 });
  expect(await validate('0 25 * * *')).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining('spec.schedule.cron'),
  });
  for (const file of ['crds/snapshots.yaml', 'deploy/chart/Chart.yaml', 'deploy/Dockerfile', 'docs/install.md']) {
    expect(existsSync(path.join(cwd, 'node_modules/kopiur-ts', file)), file).toBe(true);
  }

  await writeFile(path.join(cwd, 'user.ts'), USER_PROGRAM);
  const tsc = path.join(projectRoot, 'node_modules/.bin/tsc');
  await execa({ cwd })`${tsc} --strict --module nodenext --target es2023 user.ts`;
  expect((await execa({ cwd })`${process.execPath} user.js`).stdout).toBe('false 200');
});

it('runs with npx, which needs a command of the same name as the package', async () => {
  const tarball = `./${path.basename(await sources['npm pack']())}`;
  const { stdout } = await execa({ cwd: scratch })`npx --yes ${QUIET} ${tarball} version --client`;
  expect(stdout).toMatch(/^client: +\d/);
});

it('holds every file that its manual links to', async () => {
  const { stdout: packed } = await execa({ lines: true })`tar -tzf ${await sources['npm pack']()}`;
  const targets = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/(?<=\]\()(?!https?:)[^)#\s]+/g)].map(([link]) =>
      path.join('package', path.dirname(page), link),
    ),
  );
  expect(targets).toContain('package/docs/install.md');
  expect(targets.filter((target) => !packed.includes(target))).toEqual([]);
});
