// Installs the package into another folder, as its users do.
import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect } from 'vitest';
import { projectRoot } from '../tools/tools.ts';

export const scratch = await mkdtemp(path.join(tmpdir(), 'kopiur-package-'));
export const checkout = path.join(scratch, 'checkout');
export const QUIET = ['--prefer-offline', '--no-audit', '--no-fund'];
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

/** `source` is what `npm install` is given. */
export async function expectUsable(source) {
  const cwd = await mkdtemp(path.join(scratch, 'user-'));
  await writeFile(path.join(cwd, 'package.json'), '{"private": true, "type": "module"}');
  await execa({ cwd })`npm install ${QUIET} ${source}`;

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
}
