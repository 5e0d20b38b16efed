// --gitops beside Flux's own build code, and as the manual, the Action and the hook run it.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { GROUP } from '@kopiur/shared/resources';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { readYaml } from '../../cli/src/manifests/input/yaml.ts';
import { folderWith, kopiur } from '../../cli/src/testing/cli.ts';
import { appFolder, fluxRepository } from '../../cli/src/testing/flux-repository.ts';
import { edited, lineOf } from '../../cli/src/testing/gitops.ts';
import { projectRoot, tool } from '../tools/tools.ts';

const ownFile = (name) => readFileSync(path.join(projectRoot, name), 'utf8');

/** Kustomize gives a namespace to kinds that it does not know to have none. The API server drops it. */
function byName(objects) {
  const named = objects
    .filter(({ apiVersion, kind }) => apiVersion.startsWith(GROUP) || kind === 'PersistentVolumeClaim')
    .map((object) => {
      if (object.kind === 'ClusterRepository') delete object.metadata.namespace;
      return [`${object.kind}/${object.metadata.namespace}/${object.metadata.name}`, object];
    });
  return Object.fromEntries(named);
}

async function expectSameAsFlux(at, folder, count) {
  const flux = JSON.parse((await execa(await tool('flux-build'), [at(), folder])).stdout);
  const { stdout, stderr } = await kopiur(['render', '--gitops', at(folder), '-o', 'json']);
  expect(stderr).not.toContain('error:');
  const { items } = JSON.parse(stdout);
  expect(items).toHaveLength(count);
  expect(byName(items)).toEqual(byName(flux));
}

it.each(['east', 'western'])(
  'builds the same objects as Flux for 60 apps in cluster %s',
  { timeout: 900_000 },
  (name) => expectSameAsFlux(folderWith(fluxRepository({ apps: 60 })), `kubernetes/clusters/${name}`, 60 * 4 + 1),
);

it('builds the same objects as Flux with the rarer parts of kustomize', { timeout: 900_000 }, async () => {
  const folder = `${appFolder(0)}/app`;
  const extra = (name) => `---
apiVersion: ${GROUP}/v1alpha1
kind: SnapshotSchedule
metadata: {name: ${name}, labels: {size: ${name}}}
spec: {policyRef: {name: app-0}, schedule: {cron: H 1 * * *, jitter: 5m}}
`;
  const at = folderWith({
    ...fluxRepository({ apps: 3 }),
    [`${folder}/base/all.yaml`]: ['one', 'two', 'three'].map(extra).join(''),
    [`${folder}/base/kustomization.yaml`]: 'namePrefix: p-\nnameSuffix: -s\nnamespace: other\nresources: [all.yaml]\n',
    [`${folder}/values.env`]: '# a comment\nHOURS=x-12\n',
    [`${folder}/operations.yaml`]: `- {op: copy, from: /spec/retention/keepHourly, path: /spec/retention/keepLatest}
- {op: move, from: /spec/retention/keepDaily, path: /spec/retention/keepMonthly}
- {op: add, path: /spec/sources/0, value: {pvc: {name: first}}}
- {op: add, path: /spec/sources/-, value: {pvc: {name: "last-\${APP^^}"}}}
- {op: replace, path: /spec/sources/2/pvc/name, value: "last-\${NOT_SET}\${APP:0:3}"}
- {op: remove, path: /spec/mover/cache}
`,
    [`${folder}/kustomization.yaml`]: `resources: [base]
commonAnnotations: {note: "costs $$5"}
configMapGenerator:
  - {name: values, envs: [values.env], literals: ['CRON="H 5 * * *"']}
patches:
  - {path: operations.yaml, target: {kind: SnapshotP.*, name: '\\$\\{APP\\}', labelSelector: '!size', version: v1alpha1}}
  - patch: '{"apiVersion": "${GROUP}/v1alpha1", "kind": "SnapshotSchedule", "metadata": {"name": "one"}, "$patch": "delete"}'
  - target: {labelSelector: "size in (two, four)"}
    patch: '{"apiVersion": "v1", "kind": "Any", "metadata": {"name": "x"}, "spec": {"schedule": {"$patch": "replace", "cron": "H 2 * * *"}}}'
replacements:
  - source: {kind: ConfigMap, name: values, fieldPath: data.HOURS, options: {delimiter: "-", index: 1}}
    targets:
      - {select: {kind: SnapshotPolicy}, fieldPaths: [spec.retention.keepHourly]}
  - source: {kind: ConfigMap, name: values, fieldPath: data.CRON}
    targets:
      - {select: {kind: SnapshotSchedule}, reject: [{name: two}], fieldPaths: [spec.schedule.cron]}
      - {select: {name: three}, fieldPaths: ["metadata.annotations.[a.b/c]"], options: {create: true}}
`,
  });
  await expectSameAsFlux(at, 'kubernetes/clusters/east', 3 * 4 + 1 + 2);
});

const manual = /^ *- run: (kopiur validate .*)$/m.exec(ownFile('docs/gitops.md'))?.[1];
const action = readYaml(ownFile('action.yml')).value;
const [hook] = readYaml(ownFile('.pre-commit-hooks.yaml')).value;
const actionEnv = {
  TARGET: action.inputs.path.default,
  STRICT: action.inputs.strict.default,
  BASE: 'HEAD^',
  IGNORE: '',
};

it.each([
  ["the manual's CI line", manual, {}],
  ['the Action', action.runs.steps.at(-1).run, { ...actionEnv, GITHUB_ACTION_PATH: projectRoot }],
  ['the hook', [path.join(projectRoot, hook.entry), ...hook.args].join(' '), {}],
])('%s passes a sound repository, and fails one with a mistake', async (_, script, env) => {
  const files = fluxRepository();
  const [at, bin] = [folderWith(files), folderWith({})];
  symlinkSync(path.join(projectRoot, 'dist/cli.js'), bin('kopiur'));
  const PATH = [bin(), path.dirname(process.execPath), process.env.PATH].join(path.delimiter);
  const shell = (line) => execa('bash', ['-ec', line], { cwd: at(), env: { ...env, PATH }, reject: false });
  const commit = 'git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m change';
  await shell(`git init -q; git add .; ${commit}; ${commit}`);
  expect(await shell(script)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('56 Kopiur objects checked in 2 clusters'),
  });

  const ks = `${appFolder(1)}/ks.yaml`;
  writeFileSync(at(ks), edited(files, ks, '2Gi', '5GB')[ks]);
  const { exitCode, stdout } = await shell(script);
  expect(exitCode).toBe(1);
  expect(stdout.replace(/^::error file=(.*?),line=/, '$1:')).toMatch(
    new RegExp(`^${lineOf(files, ks, 'CAPACITY')}\\b`),
  );
});
