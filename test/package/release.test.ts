// What can be checked of a release without building one. test/neighbours/release.test.ts builds and installs it.
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { folderWith } from '../../cli/src/testing/cli.ts';
import { buildArchives, sha256 } from '../../deploy/release/archives.mjs';
import { basesOf } from '../../deploy/release/image.mjs';
import { fillIn, releaseOf } from '../../deploy/release/names.mjs';
import { publish } from '../../deploy/release/publish.mjs';
import { read } from '../conformance/pages.ts';
import { serveFiles } from '../neighbours/release-inputs.ts';
import { projectRoot, tool } from '../tools/tools.ts';

const flags = { tag: 'v1.2.3-rc.1', registry: 'registry.test/Someone', home: 'https://forge.test/Someone/backups' };

it('has workflows that pass actionlint and shellcheck', async () => {
  const inFolder = (folder) => readdirSync(path.join(projectRoot, folder)).map((name) => `${folder}/${name}`);
  const run = execa({ cwd: projectRoot });
  await run`${await tool('actionlint')} -shellcheck ${await tool('shellcheck')} ${inFolder('.github/workflows')}`;
  await run`${await tool('shellcheck')} ${inFolder('deploy/release').filter((name) => name.endsWith('.sh'))}`;
});

it('builds on the versions that the tests run', async () => {
  const tested = read('test/tools/tools.ts') + read('test/tools/go/kopia/go.mod');
  const patterns = { NODE_IMAGE: /'nodejs=(\S+)'/, KOPIA_IMAGE: /kopia\/kopia v(\S+)/, RCLONE_IMAGE: /'rclone=(\S+)'/ };
  const bases = await basesOf(projectRoot);
  expect(Object.keys(bases)).toEqual(Object.keys(patterns));
  for (const [name, base] of Object.entries(bases))
    expect(/:([\d.]+)/.exec(base)[1], base).toBe(patterns[name].exec(tested)[1]);
});

describe('the names', () => {
  it('follow from the tag and the owner', () => {
    const text = 'oci://ghcr.io/OWNER/charts/kopiur 0.1.0, https://github.com/OWNER/kopiur-ts/x, 10.0.1.0 and 0.1.01.';
    expect(fillIn(read('README.md') + read('docs/releasing.md'), releaseOf(flags), '0.1.0')).not.toContain('/OWNER');
    expect(fillIn(read('docs/install.md'), releaseOf(flags), '0.1.0')).not.toContain('OWNER');
    expect(fillIn(text, releaseOf(flags), '0.1.0')).toBe(
      `oci://registry.test/someone/charts/kopiur 1.2.3-rc.1, ${flags.home}/x, 10.0.1.0 and 0.1.01.`,
    );
  });

  it.each([
    ['tag', '1.2.3'],
    ['tag', 'v1.2'],
    ['tag', 'v1.2.3+build'],
    ['registry', 'oci://registry.test'],
    ['registry', 'registry.test/'],
    ['home', undefined],
  ])('refuse --%s %s', (name, value) => {
    expect(() => releaseOf({ ...flags, [name]: value })).toThrow(`--${name} is`);
  });
});

it('packs no Node whose checksum is wrong', async () => {
  const at = folderWith({
    'v1.0.0/node-v1.0.0-linux-x64.tar.gz': 'cut off',
    'v1.0.0/SHASUMS256.txt': `${sha256('whole')}  node-v1.0.0-linux-x64.tar.gz\n`,
  });
  const mirror = await serveFiles(at);
  onTestFinished(mirror.stop);
  const where = { root: projectRoot, work: at(), files: at(), node: { mirror: mirror.url, version: '1.0.0' } };
  await expect(buildArchives(releaseOf(flags), where)).rejects.toThrow('does not have the checksum');
});

describe('publish refuses', () => {
  // It has no image to push, so a guard that failed would send nothing.
  const built = (changes) => ({
    'release.json': JSON.stringify({ registry: 'registry.test', isModified: true }),
    'files/a.yaml': 'one',
    'files/checksums.txt': `${sha256('one')}  a.yaml\n`,
    ...changes,
  });

  it.each([
    ['a build that broke off', { 'files/a.yaml': 'one' }, 'no finished build'],
    ['a file that was changed', built({ 'files/a.yaml': 'two' }), 'have changed'],
    ['a file that was added', built({ 'files/b.yaml': 'two' }), 'have changed'],
    ['what no commit holds', built(), 'no commit holds'],
  ])('%s', async (_, files, message) => {
    await expect(publish({ out: folderWith(files)(), key: 'key' })).rejects.toThrow(message);
  });

  it('to choose a way of signing by itself', async () => {
    await expect(publish({ out: folderWith({})() })).rejects.toThrow('Sign with either');
  });
});

describe('announce.sh, with scripts in place of gh and npm,', () => {
  async function callsOf(tag, env, { isReleased = false } = {}) {
    const at = folderWith({
      gh: `#!/bin/sh\n[ "$2" = view ] && exit ${isReleased ? 0 : 1}\necho gh "$@"\n`,
      npm: '#!/bin/sh\n[ "$1" = config ] && exec echo https://npm.test/\necho npm "$@"\ncat "$TMPDIR"/tmp.*\n',
      'out/files/install.yaml': '',
    });
    await execa`chmod +x ${at('gh')} ${at('npm')}`;
    const options = { cwd: at(), env: { PATH: `${at()}:/usr/bin:/bin`, TMPDIR: at(), ...env }, extendEnv: false };
    return (await execa(path.join(projectRoot, 'deploy/release/announce.sh'), [tag], options)).stdout.split('\n');
  }

  it('leaves npm alone without a token', async () => {
    expect(await callsOf('v1.2.3')).toEqual([
      expect.stringMatching(/^gh release create v1.2.3 .*--prerelease=false .*install.yaml$/),
    ]);
  });

  it('goes on to npm when it is run again, and keeps the token out of arguments and files', async () => {
    expect(await callsOf('v1.2.3-rc.1', { NODE_AUTH_TOKEN: 'secret' }, { isReleased: true })).toEqual([
      expect.stringMatching(/^npm publish .*--tag=next \S+kopiur-ts-1.2.3-rc.1.tgz$/),
      expect.stringMatching(/^\/\/npm.test\/:_authToken=\$\{NODE_AUTH_TOKEN\}$/),
    ]);
  });
});
