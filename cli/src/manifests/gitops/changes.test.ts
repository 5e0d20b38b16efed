import { execFileSync } from 'node:child_process';
import { renameSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { folderWith } from '../../testing/cli.ts';
import { appFolder, BACKUP, fluxRepository, OPERATOR } from '../../testing/flux-repository.ts';
import { edited, lineOf, validateAt } from '../../testing/gitops.ts';

const before = fluxRepository({ apps: 6 });
const KS = `${appFolder(1)}/ks.yaml`;
const POLICY = `${BACKUP}/policy.yaml`;
const NAS = `${OPERATOR}/app/repository/nas.yaml`;

function committed(files) {
  const at = folderWith(files);
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    [...identity, 'commit', '-qm', 'before'],
  ])
    execFileSync('git', args, { cwd: at() });
  return at;
}

async function change(file, from, to) {
  const [at, after] = [committed(before), edited(before, file, from, to)];
  writeFileSync(at(file), after[file]);
  return { after, ...(await validateAt(at, '', '--base', 'HEAD')) };
}

it.each([
  ['a larger claim', KS, '2Gi', '9Gi'],
  ['longer retention', POLICY, 'keepHourly: 24', 'keepHourly: 48'],
  ['an identity that is pinned to what it was', POLICY, 'spec:', `spec:\n  identity: {username: "\${APP}"}`],
])('has nothing to say about %s', async (_, file, from, to) => {
  expect((await change(file, from, to)).found).toEqual([]);
});

it.each([
  ['a renamed app', KS, 'APP: app-1', 'APP: app', 'APP:', ['history-forked', 'claim-recreated']],
  [
    'a moved app',
    KS,
    'targetNamespace: home',
    'targetNamespace: tools',
    'targetNamespace',
    ['history-forked', 'claim-recreated'],
  ],
  [
    'other identity defaults',
    NAS,
    'identityDefaults:',
    `identityDefaults:\n    usernameExpr: "'x' + policyName"`,
    'usernameExpr',
    ['history-forked'],
  ],
  ['other storage', NAS, '    s3:', '    s3:\n      prefix: new/', 'prefix', ['history-stranded']],
  ['another class', KS, '      APP:', '      STORAGE_CLASS: fast\n      APP:', 'STORAGE_CLASS', ['claim-recreated']],
  ['a smaller claim', KS, '2Gi', '1Gi', 'CAPACITY', ['claim-recreated']],
  ['shorter retention for all', POLICY, 'keepHourly: 24', 'keepHourly: 6', 'keepHourly', ['retention-shortened']],
  [
    'shorter retention for one',
    KS,
    '      APP:',
    '      KEEP_DAILY: "2"\n      APP:',
    'KEEP_DAILY',
    ['retention-shortened'],
  ],
  ['a suspended policy', POLICY, 'spec:', 'spec:\n  suspend: true', 'suspend', ['backup-lost']],
  [
    'a dropped Component',
    KS,
    '  components:\n    - ../../../../components/backup\n',
    '',
    '  name: app-1',
    ['backup-lost', 'claim-removed'],
  ],
])('says what %s does to data', async (_, file, from, to, line, codes) => {
  const { found, after } = await change(file, from, to);
  expect(found.toSorted()).toEqual(codes.map((code) => `warning ${code} ${lineOf(after, file, line)}`).toSorted());
});

it('points into the old commit for an app that is gone', async () => {
  const { found, findings } = await change('kubernetes/apps/home/kustomization.yaml', '  - app-1/ks.yaml\n', '');
  expect(found).toContain(`warning backup-lost HEAD:${lineOf(before, KS, '  name: app-1')}`);
  expect(findings[0].message).toContain('app-1@home.east:/pvc/app-1');
});

it('does not call a backup lost for a policy that has an error', async () => {
  expect((await change(POLICY, 'keepHourly: 24', 'keepHourly: many')).found).toEqual([
    expect.stringContaining('schema-type'),
  ]);
});

it('reads a repository that lies in a subfolder of git', async () => {
  const at = committed(Object.fromEntries(Object.entries(before).map(([file, text]) => [`ops/${file}`, text])));
  const after = edited(before, POLICY, 'keepHourly: 24', 'keepHourly: 6');
  writeFileSync(at(`ops/${POLICY}`), after[POLICY]);
  expect((await validateAt(at, 'ops', '--base', 'HEAD')).found).toEqual([
    `warning retention-shortened ops/${lineOf(after, POLICY, 'keepHourly')}`,
  ]);
});

it('refuses a commit that it cannot read', async () => {
  await expect(validateAt(committed(before), '', '--base', 'origin/main')).rejects.toThrow('Fetch it first');
});

const HOME = 'kubernetes/apps/home/kustomization.yaml';
const codesOf = ({ findings }) => findings.map(({ code }) => code);

async function compared(old, now, target = '') {
  const at = committed(old);
  for (const [file, text] of Object.entries(now)) writeFileSync(at(file), text);
  return validateAt(at, target, '--base', 'HEAD');
}

it('warns that renaming a Kustomization prunes its claim', async () => {
  const { found, after } = await change(KS, 'name: app-1', 'name: app-1-web');
  expect(found).toEqual([`warning claim-recreated ${lineOf(after, KS, 'app-1-web')}`]);
});

it.each([
  [KS, 'prune: true', 'prune: false'],
  [KS, 'prune: true', 'prune: true\n  deletionPolicy: Orphan'],
  [`${BACKUP}/pvc.yaml`, 'metadata:', 'metadata:\n  labels: {kustomize.toolkit.fluxcd.io/prune: disabled}'],
])('lets a Kustomization be renamed that would not prune its claim (%#)', async (file, from, to) => {
  const old = edited(before, file, from, to);
  expect((await compared(old, edited(old, KS, 'name: app-1', 'name: app-1-web'))).found).toEqual([]);
});

it('tells of an app that is switched off or on, from its own folder', async () => {
  const off = edited(before, HOME, '  - app-1/ks.yaml\n', '');
  const report = await compared(before, off, appFolder(1));
  expect(codesOf(report).filter((code) => code !== 'tenancy')).toEqual(['backup-lost', 'claim-removed']);
  expect(report.notFollowed).toEqual([expect.stringContaining('no cluster applies')]);
  expect((await compared(off, before, appFolder(1))).found).toEqual([]);
});

it("tells of stranded histories from the repository's own folder", async () => {
  const report = await compared(before, edited(before, NAS, 'bucket: ', 'bucket: new-'), OPERATOR);
  expect(codesOf(report)).toEqual(['history-stranded']);
});

it('follows one of several clusters to another folder', async () => {
  const [at, sync] = [committed(before), 'kubernetes/clusters/east/flux-system/sync.yaml'];
  writeFileSync(at(sync), before[sync].replace('east', 'orient'));
  renameSync(at('kubernetes/clusters/east'), at('kubernetes/clusters/orient'));
  expect((await validateAt(at, '', '--base', 'HEAD')).found).toEqual([]);
});

it.each([
  ['a policy', POLICY],
  ['an app', KS],
  ['the repository', NAS],
])('reports only the broken YAML of %s, not that what the file held is gone', async (_, file) => {
  const { findings, exitCode } = await change(file, 'spec:', 'spec: [');
  expect(findings.map(({ code }) => code)).toContain('yaml-syntax');
  expect(findings.filter(({ code }) => /^(backup|history|claim)-/.test(code))).toEqual([]);
  expect(exitCode).toBe(1);
});

it('notices a stream that loses its history', async () => {
  const source = `sources: [{stream: {fileName: a.sql, workloadExec: {podSelector: {matchLabels: {app: db}}, command: [dump]}}}]`;
  const { [POLICY]: text } = before;
  const withStream = text.replace(/sources:.*\n(?: {4}.*\n| {2}- .*\n)*/, `${source}\n`);
  const at = committed({ ...before, [POLICY]: withStream });
  writeFileSync(at(POLICY), withStream.replace('a.sql', 'b.sql'));
  expect((await validateAt(at, '', '--base', 'HEAD')).found.join()).toContain('history-forked');
});
