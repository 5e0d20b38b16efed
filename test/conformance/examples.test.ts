import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { kopiur } from '../../cli/src/testing/cli.ts';
import { projectRoot } from '../tools/tools.ts';

function wholeManifestsIn(page) {
  const blocks = [...readFileSync(path.join(projectRoot, 'docs', page), 'utf8').matchAll(/^```yaml\n(.*?)^```/gms)];
  return blocks.map(([, text]) => text).filter((text) => /^apiVersion: kopiur/m.test(text));
}

it('kopiur validate finds nothing to say of the example files', async () => {
  const { exitCode, stdout } = await kopiur(['validate', '--strict', '-f', path.join(projectRoot, 'deploy/examples')]);
  expect(exitCode, stdout).toBe(0);
});

it('kopiur validate passes every whole manifest in the manual', async () => {
  const manifests = readdirSync(path.join(projectRoot, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .flatMap(wholeManifestsIn);
  expect(manifests.length).toBeGreaterThan(3);
  for (const stdin of manifests) {
    const { exitCode, stdout } = await kopiur(['validate', '-f', '-'], { stdin });
    expect(exitCode, stdin + stdout).toBe(0);
  }
});
