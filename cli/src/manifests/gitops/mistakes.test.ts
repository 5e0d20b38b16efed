import { expect, it } from 'vitest';
import { appFolder, BACKUP, fluxRepository, OPERATOR } from '../../testing/flux-repository.ts';
import { edited, lineOf, validateFiles } from '../../testing/gitops.ts';

const good = fluxRepository();
const copied = fluxRepository({ projects: false });
const ks = (index) => `${appFolder(index)}/ks.yaml`;
const KEYS = 'kubernetes/components/keys/externalsecret.yaml';
const HOME = 'kubernetes/apps/home/kustomization.yaml';
const EAST = 'kubernetes/clusters/east';

it.each([
  [true, good],
  [false, copied],
])('finds nothing wrong with a sound repository, and keeps its clusters apart (projection: %s)', async (_, files) => {
  expect(await validateFiles(files, '', '--strict')).toMatchObject({
    exitCode: 0,
    found: [],
    clusters: [EAST, 'kubernetes/clusters/western'],
    notFollowed: [],
  });
});

// The mistake; the file, its text and what that becomes; the only finding, the text of its line, and its message.
it.each([
  ['a bad value for one app', good, ks(1), 'CAPACITY: 2Gi', 'CAPACITY: 5GB', 'error', /./, '5GB', '"5GB"'],
  ['APP forgotten', good, ks(1), '      APP: app-1\n', '', 'error', 'variable-unset', 'substitute:', 'APP is not set'],
  [
    'APP pasted from a neighbour',
    good,
    ks(1),
    'APP: app-1',
    'APP: app-4',
    'error',
    'duplicate-object',
    'APP:',
    'also applied by Kustomization app-4',
  ],
  [
    'APP pasted from another namespace',
    good,
    ks(1),
    'APP: app-1',
    'APP: app-0',
    'warning',
    'variable-pasted',
    'APP:',
    'namespace media',
  ],
  ['a variable that is no string', good, ks(4), '"568"', '568', 'error', 'variable-type', 'PUID', 'quotes'],
  [
    'a Restore without projection',
    good,
    `${BACKUP}/restore.yaml`,
    'enabled: true',
    'enabled: false',
    'warning',
    'projection-not-enabled',
    'enabled:',
    'and 3 more',
  ],
  [
    'a renamed repository',
    good,
    `${BACKUP}/policy.yaml`,
    'name: nas',
    'name: expanse',
    'error',
    'tenancy',
    'expanse',
    'Did you mean nas?',
  ],
  [
    'projection off in the HelmRelease',
    good,
    `${OPERATOR}/app/helmrelease.yaml`,
    'true',
    'false',
    'error',
    'projection-disabled',
    'enabled:',
    'HelmRelease',
  ],
  [
    'a root mover',
    good,
    ks(4),
    '"568"',
    '"0"',
    'error',
    'mover-not-permitted',
    'PUID',
    'Namespace home has not opted in',
  ],
  [
    'a namespace without the ExternalSecret',
    copied,
    HOME,
    '  - ../../components/keys\n',
    '',
    'warning',
    'secret-missing',
    'namespace: home',
    KEYS,
  ],
  [
    'a bad size that only the claim has',
    edited(good, `${BACKUP}/pvc.yaml`, 'CAPACITY:=', 'SIZE:='),
    ks(1),
    'CAPACITY: 2Gi',
    'SIZE: 5GB',
    'error',
    'claim-size',
    '5GB',
    '5Gi',
  ],
  [
    'a slip in the kind of a Kustomization',
    good,
    ks(1),
    'kind: Kustomization',
    'kind: kustomization',
    'error',
    'gitops-build',
    'kind: kust',
    'Write Kustomization',
  ],
  [
    'a renamed target',
    copied,
    KEYS,
    'name: nas-keys',
    'name: backup-credentials',
    'warning',
    'secret-missing',
    'backup-credentials',
    '"nas-keys"',
  ],
  [
    'a slip in the Component',
    good,
    `${BACKUP}/schedule.yaml`,
    'timezone:',
    'timzone:',
    'error',
    'schema-unknown-field',
    'timzone',
    'Did you mean timezone?',
  ],
  ["a slip in an app's patch", good, ks(6), 'value: 10m', 'value: soon', 'error', /./, 'soon', 'soon'],
  [
    "a slip in a parent's patch",
    good,
    `${EAST}/apps.yaml`,
    'value: 4',
    'value: four',
    'error',
    'schema-type',
    'four',
    `In ${EAST}.`,
  ],
  [
    'a slip in a patch file',
    good,
    `${appFolder(7)}/app/policy-patch.yaml`,
    'compressor:',
    'compresor:',
    'error',
    'schema-unknown-field',
    'compresor',
    'compressor',
  ],
  [
    'a patch that does not apply',
    good,
    ks(6),
    '/spec/schedule/',
    '/spec/shedule/',
    'error',
    'gitops-build',
    'shedule',
    'does not apply',
  ],
  [
    'a Component that is not there',
    good,
    ks(1),
    'components/backup',
    'components/bakup',
    'warning',
    'gitops-missing',
    'bakup',
    'not in the repository',
  ],
])('catches %s at its line', async (_, base, file, from, to, severity, code, line, message) => {
  const files = edited(base, file, from, to);
  const { findings, found, exitCode } = await validateFiles(files, '', '--strict');
  expect(found).toEqual([`${severity} ${findings[0]?.code} ${lineOf(files, file, line)}`]);
  expect(findings[0].code).toMatch(code);
  expect(findings[0].message).toContain(message);
  expect(exitCode).toBe(1);
});

it('catches a schedule dropped from the Component, once for all apps', async () => {
  const files = edited(good, `${BACKUP}/kustomization.yaml`, '  - schedule.yaml\n', '');
  expect((await validateFiles(files)).found).toEqual([`warning policy-unscheduled ${BACKUP}/policy.yaml:2`]);
});

it("lets a Restore take its policy's projection, as the operator does", async () => {
  const files = edited(good, `${BACKUP}/restore.yaml`, '  credentialProjection:\n    enabled: true\n', '');
  expect(
    (await validateFiles(edited(files, HOME, 'resources:', '  - ../../components/keys\nresources:'))).found,
  ).toEqual([]);
});

it('points at the policies when the repository itself is renamed', async () => {
  const { found, findings } = await validateFiles(
    edited(good, `${OPERATOR}/app/repository/nas.yaml`, 'name: nas\n', 'name: nas2\n'),
  );
  expect(found).toEqual([`error tenancy ${lineOf(good, `${BACKUP}/policy.yaml`, 'name: nas')}`]);
  expect(findings[0].message).toContain('Did you mean nas2?');
});

it("points at one cluster's setting", async () => {
  const files = {
    ...good,
    [`${EAST}/settings.yaml`]: good[`${EAST}/settings.yaml`].replace(/Asia\/Tokyo(?!.*Asia)/s, 'Mars/Base'),
  };
  expect((await validateFiles(files)).found).toEqual([
    expect.stringContaining(lineOf(files, `${EAST}/settings.yaml`, 'Mars')),
  ]);
});

it('lets a root mover pass in a Namespace that has opted in', async () => {
  const patch = `patches:
  - target: {kind: Namespace}
    patch: '{"kind": "Namespace", "metadata": {"name": "x", "annotations": {"kopiur.home-operations.com/privileged-movers": "true"}}}'
resources:`;
  expect((await validateFiles(edited(edited(good, ks(4), '"568"', '"0"'), HOME, 'resources:', patch))).found).toEqual(
    [],
  );
});

it('still misses APP when other variables come from outside git', async () => {
  const hidden = edited(good, `${EAST}/apps.yaml`, 'name: secrets', 'name: by-hand');
  const files = edited(hidden, ks(1), '      APP: app-1\n', '');
  expect((await validateFiles(hidden, EAST)).found).toEqual([]);
  expect((await validateFiles(files, EAST)).found).toEqual([
    `warning variable-unset ${lineOf(files, ks(1), 'substitute:')}`,
  ]);
});

it('reports only on the app that it is pointed at', async () => {
  const files = edited(good, ks(1), '2Gi', '5GB');
  expect((await validateFiles(files, appFolder(1))).found).toHaveLength(1);
  expect((await validateFiles(files, `${appFolder(1)}/app`)).found).toHaveLength(1);
  expect(await validateFiles(files, appFolder(4), '--strict')).toMatchObject({ found: [], exitCode: 0 });
});

it('silences a finding by flag, by comment and by annotation, for that app only', async () => {
  const files = edited(edited(good, ks(1), 'APP: app-1', 'APP: app-0'), ks(5), 'APP: app-5', 'APP: app-6');
  const left = [`warning variable-pasted ${lineOf(files, ks(5), 'APP:')}`];
  const annotation = 'metadata:\n  annotations: {kopiur.home-operations.com/ignore: "other, variable-pasted"}';
  expect((await validateFiles(files, '', '--ignore', 'variable-pasted')).found).toEqual([]);
  expect((await validateFiles(edited(files, ks(1), 'app-0', 'app-0 # kopiur-ignore: variable-pasted'))).found).toEqual(
    left,
  );
  expect((await validateFiles(edited(files, ks(1), 'metadata:', annotation))).found).toEqual(left);
});

it("reports a mistake in the operator's folder when pointed there", async () => {
  const release = `${OPERATOR}/app/helmrelease.yaml`;
  const files = edited(good, release, 'enabled: true', 'enabled: false');
  expect((await validateFiles(files, OPERATOR)).found).toEqual([
    `error projection-disabled ${lineOf(files, release, 'enabled')}`,
  ]);
});

it('reports a Kustomization that was copied whole', async () => {
  const files = { ...good, [ks(4)]: good[ks(1)] };
  expect((await validateFiles(files)).found).toEqual([`error duplicate-object ${lineOf(files, ks(4), 'name: app-1')}`]);
});

it('reports a misspelled field of a Kustomization, which would drop the backup', async () => {
  const files = edited(good, ks(1), 'components:', 'component:');
  expect((await validateFiles(files)).found).toEqual([`error gitops-build ${lineOf(files, ks(1), 'component:')}`]);
});

it('reports an empty APP at the app, and not in the Component', async () => {
  const files = edited(good, ks(1), 'APP: app-1', 'APP:');
  const { found } = await validateFiles(files);
  expect(new Set(found.map((each) => each.split(' ')[2]))).toEqual(new Set([lineOf(files, ks(1), 'APP:')]));
});

it('reports the renamed target of an ExternalSecret beside the repository, whose keys git does not show', async () => {
  const beside = `${OPERATOR}/app/repository/keys.yaml`;
  const files = {
    ...edited(good, 'kubernetes/apps/kopiur-system/kustomization.yaml', '  - ../../components/keys\n', ''),
    [beside]: good[KEYS].replace(/ {4}template:.*(?= {2}dataFrom)/s, '').replace('nas-keys', 'credentials'),
  };
  expect((await validateFiles(files)).found).toEqual([
    `warning secret-missing ${lineOf(files, beside, 'credentials')}`,
  ]);
});

it.each([
  ['the Component', `${BACKUP}/policy.yaml`, 'keepHourly: 24', `keepHourly: \${BUCKET}`],
  ['a longer text', `${BACKUP}/schedule.yaml`, 'cron: H', `cron: \${APP}\${BUCKET}`],
])('quotes no value of a Secret that is put into %s', async (_, file, from, to) => {
  const { exitCode, stdout } = await validateFiles(edited(good, file, from, to));
  expect(exitCode).toBe(1);
  expect(stdout).not.toContain('backups-');
  expect(stdout).toContain(`\${BUCKET}`);
});

it('takes a cluster that begins in the root for whole', async () => {
  const top = `${EAST}/apps.yaml`;
  const apps = Object.entries(edited(good, `${BACKUP}/policy.yaml`, 'name: nas', 'name: nass'));
  const files = { ...Object.fromEntries(apps.filter(([file]) => !file.includes('clusters'))), 'top.yaml': good[top] };
  expect((await validateFiles(files)).found).toEqual([expect.stringMatching(/^error tenancy/)]);
});
