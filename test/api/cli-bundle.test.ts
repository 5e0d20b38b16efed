// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux placeholders
// The bundled CLI as a process, and with the real kustomize and kubectl.
import path from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { folderWith } from '../../cli/src/testing/cli.ts';
import { policy, repository, schedule, stream } from '../../cli/src/testing/manifests.ts';
import { loadCases } from '../conformance/cases.ts';
import { projectRoot, tool } from '../tools/tools.ts';

const kopiur = (args, options = {}) =>
  execa(process.execPath, [path.join(projectRoot, 'dist/cli.js'), ...args], {
    env: {},
    extendEnv: false,
    reject: false,
    ...options,
  });

const sample = loadCases().filter(({ topic }) => topic === 'identity');

it.each([true, false].flatMap((allowed) => sample.filter((each) => each.expect.allowed === allowed).slice(0, 2)))(
  'gives the verdict of $name',
  async (each) => {
    const existing = folderWith({ 'cluster.yaml': stream(...each.existing, ...(each.old ? [each.old] : [])) })(
      'cluster.yaml',
    );
    const { exitCode, stdout } = await kopiur(['validate', '-o', 'json', '-f', '-', '--existing', existing], {
      input: stream(each.object),
    });
    expect([exitCode, JSON.parse(stdout).valid]).toEqual([each.expect.allowed ? 0 : 1, each.expect.allowed]);
  },
);

it('exits with 2 on bad usage', async () => {
  expect((await kopiur(['validate', '--nope'])).exitCode).toBe(2);
});

it.each(['kustomize', 'kubectl'])('validates what %s builds from stubs and a Component', async (program) => {
  const patch = (value) => ({
    target: { kind: 'SnapshotPolicy' },
    patch: JSON.stringify([{ op: 'add', path: '/spec/repository', value }]),
  });
  const at = folderWith({
    'base/app.yaml': stream(
      repository(),
      policy({ repository: undefined }, { name: '${APP}' }),
      schedule({ policyRef: { name: '${APP}' } }),
    ),
    'base/kustomization.yaml': stream({ resources: ['app.yaml'] }),
    'component/kustomization.yaml': stream({
      apiVersion: 'kustomize.config.k8s.io/v1alpha1',
      kind: 'Component',
      patches: [patch({ name: 'nas' })],
    }),
    'overlays/prod/kustomization.yaml': stream({
      namespace: 'shop',
      resources: ['../../base'],
      components: ['../../component'],
    }),
    'overlays/broken/kustomization.yaml': stream({ resources: ['gone.yaml'] }),
  });
  const env = { PATH: path.dirname(await tool(program)) };
  const build = (...args) =>
    kopiur(['validate', '--strict', '--var', 'APP=shop', '--kustomize-dir', at(), ...args], { env });
  expect(await build('--overlay', 'prod')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('3 Kopiur objects'),
  });
  expect(await build('--overlay', 'base')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('spec.repository: is missing'),
  });
  expect(await build('--overlay', 'broken')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('gone.yaml'),
  });
});
