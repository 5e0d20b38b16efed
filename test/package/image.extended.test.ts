// deploy/Dockerfile as `docker build` runs it, from the sources. Only its three base images are stand-ins.
import { cp, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, expect, it } from 'vitest';
import { version } from '../../package.json';
import { baseTrees, commitBases } from '../cluster/images.ts';
import { buildahIn, systemPackages } from '../tools/system.ts';
import { projectRoot, tools } from '../tools/tools.ts';

const work = await mkdtemp(path.join(tmpdir(), 'kopiur-image-'));
afterAll(() => rm(work, { recursive: true, force: true }));

const npmSetting = async (name) => (await execa`npm config get ${name} --no-workspaces`).stdout;

/** Adds the npm that came with that Node, and returns the variables with which it reaches this machine's registry. */
async function addNpm(tree, node) {
  const inTree = (name) => path.join(tree, name);
  await cp(path.resolve(node, '../../lib/node_modules/npm'), inTree('usr/local/lib/npm'), { recursive: true });
  await symlink('../lib/npm/bin/npm-cli.js', inTree('usr/local/bin/npm'));
  await mkdir(inTree('usr/bin'), { recursive: true });
  await symlink('/bin/busybox', inTree('usr/bin/env'));
  await cp('/etc/ssl/certs/ca-certificates.crt', inTree('npm.crt'));
  const settings = { registry: await npmSetting('registry'), cafile: '/npm.crt', cache: '/npm', prefer_offline: true };
  return Object.entries(settings).map(([name, value]) => `npm_config_${name}=${value}`);
}

it('compiles the programs, which then start from compiled code without root', async () => {
  await systemPackages('busybox-static', 'buildah');
  const programs = await tools('node', 'kopia', 'rclone');
  const [trees, buildah] = [await baseTrees(work, programs), buildahIn(work)];
  const bases = await commitBases(buildah, trees, await addNpm(trees.node, programs.node));
  const cache = `--volume=${await npmSetting('cache')}:/npm`;
  const dockerfile = path.join(projectRoot, 'deploy/Dockerfile');
  const { stdout: steps } = await buildah(
    'bud',
    '--pull-never',
    ...bases,
    cache,
    '-f',
    dockerfile,
    '-t',
    'built',
    projectRoot,
  );
  expect(steps).toMatch(/^added \d+ packages/m);

  const { stdout: container } = await buildah('from', '--pull-never', 'built');
  const run = (...command) => buildah('run', '--env=NODE_DEBUG=kopiur', container, '--', ...command);
  expect((await run('id', '-u')).stdout).toBe('65532');
  expect((await run('node', '/app/dist/cli.js', 'version', '--client')).stdout).toBe(`client:   ${version}`);
  expect((await run('kopia', '--version')).stdout).toContain('build:');
  expect((await run('rclone', 'version')).stdout).toContain('rclone v');
  for (const program of ['controller', 'mover']) {
    // With no settings, each ends at once.
    const { stderr } = await run('node', `/app/dist/${program}.js`).catch((error) => error);
    expect(stderr).toContain(`code cache used: /app/dist/chunks/${program}.cjs`);
  }
});
