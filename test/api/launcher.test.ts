// The programs of the image start from V8's compiled code, and never depend on it.
import { cp, mkdtemp, readFile, rm, symlink, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { projectRoot, tool } from '../tools/tools.ts';

let node;
let folder;
const at = (name) => path.join(folder, 'dist', name);
const compileWith = (command) => execa(command, [at('compile.js')], { env: {}, extendEnv: false });

beforeAll(async () => {
  [node, folder] = [await tool('node'), await mkdtemp(path.join(tmpdir(), 'kopiur-launcher-'))];
  await cp(path.join(projectRoot, 'dist'), at(''), { recursive: true });
  await compileWith(node);
  return () => rm(folder, { recursive: true });
});

async function help(program, flags = [], command = node) {
  const options = { env: { NODE_DEBUG: 'kopiur' }, extendEnv: false };
  const { stdout, stderr } = await execa(command, [...flags, at(`${program}.js`), '--help'], options);
  return { usage: stdout.split('\n')[0], uncached: stderr.match(/(?<=not used: .*\/)[^/]+$/gm) ?? [], stderr };
}

async function changing(name) {
  const before = await readFile(at(name));
  onTestFinished(() => writeFile(at(name), before));
  return at(name);
}

async function expectCompiledStarts(command) {
  const manifests = await readFile(path.join(projectRoot, 'deploy/install.yaml'), 'utf8');
  for (const program of ['controller', 'webhook']) {
    const flags = new RegExp(`\\[node, (.*), /app/dist/${program}\\.js\\]`).exec(manifests)[1].split(', ');
    expect(await help(program, flags, command)).toEqual({
      usage: expect.stringContaining(`Usage: kopiur-${program}`),
      uncached: [],
      stderr: expect.stringContaining('code cache used'),
    });
  }
}

it("starts from compiled code under the chart's flags", () => expectCompiledStarts(node));

it('does so in an image that is built on the Node of these tests', async () => {
  onTestFinished(() => compileWith(node));
  await compileWith(process.execPath);
  await expectCompiledStarts(process.execPath);
});

it("starts through a link, as npm installs it, and runs the CLI without the package's manifest", async () => {
  await symlink(path.join(projectRoot, 'dist/webhook.js'), path.join(folder, 'link'));
  expect((await execa(node, [path.join(folder, 'link'), '--help'])).stdout).toContain('Usage: kopiur-webhook');
  expect(await execa(node, [at('cli.js'), '--help'])).toMatchObject({
    stdout: expect.stringContaining('Usage'),
    stderr: '',
  });
});

it('runs the source when that has changed, even at the same length', async () => {
  const file = await changing('chunks/webhook.cjs');
  await writeFile(file, (await readFile(file, 'utf8')).replace('Usage: kopiur-webhook', 'Usage: kopiur-changed'));
  expect(await help('webhook')).toMatchObject({ usage: 'Usage: kopiur-changed', uncached: ['webhook.cjs'] });
});

it.each([
  ['is absent', (file) => rm(file)],
  ['is empty', (file) => truncate(file)],
  ['was cut short', async (file) => truncate(file, (await readFile(file)).length - 1000)],
])('starts when a cache %s', async (_, damage) => {
  await damage(await changing('chunks/webhook.cjs.cache'));
  expect(await help('webhook')).toMatchObject({ usage: 'Usage: kopiur-webhook', uncached: ['webhook.cjs'] });
});

it('starts under other flags of V8, and on the Node of these tests', async () => {
  const { usage, uncached } = await help('webhook', ['--no-opt']);
  expect(usage).toBe('Usage: kopiur-webhook');
  expect(uncached).toContain('webhook.cjs');
  expect((await help('webhook', [], process.execPath)).usage).toBe('Usage: kopiur-webhook');
});

it("leaves the heap at the size that the webhook's flag gave it", async () => {
  const report = path.join(folder, 'heap.cjs');
  // Survivors make V8 grow its young generation as far as it may.
  const grow = `for (let kept = [], n = 0; n < 3e6; n++) kept[n % 2e5] = { n };
    console.error('young', require('v8').getHeapSpaceStatistics().find((each) => each.space_name === 'new_space').space_size);`;
  await writeFile(report, `process.on('exit', () => { ${grow} });`);
  const { stderr } = await help('webhook', ['--optimize-for-size', '--require', report]);
  expect(Number(/young (\d+)/.exec(stderr)[1])).toBeLessThanOrEqual(2 * 2 ** 20);
});

it("gives the garbage collector the webhook's flag back", async () => {
  const report = path.join(folder, 'flags.cjs');
  // The tag is a hash of V8's flags.
  const compare = `const tag = require('v8').cachedDataVersionTag, before = tag();
    process.on('exit', () => console.error('same flags', tag() === before));`;
  await writeFile(report, compare);
  expect((await help('webhook', ['--optimize-for-size', '--require', report])).stderr).toContain('same flags true');
});
