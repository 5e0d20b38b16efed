// Finding a file in a policy's history, and reading backups where the Secrets are only projected.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { GROUP } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { clusterPath } from '../cluster/layout.ts';
import { extendedScenario, scenario } from '../cluster/scenario.ts';
import { readFiles } from '../cluster/volumes.ts';
import { sharedRepository } from './shared-repository.ts';

async function scratchOf(s) {
  const scratch = await mkdtemp(path.join(tmpdir(), 'kopiur-find-'));
  s.cleanup(() => rm(scratch, { recursive: true }));
  return scratch;
}

async function output(s, ...args) {
  const { exitCode, stdout, stderr } = await s.kopiur(args);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}

scenario('a deleted file is found in the history, and its folder is saved as it was', async (s) => {
  const etc = { 'app.ini': 'old', 'sub/gone\x1b[2J.ini': 'precious' };
  const files = Object.fromEntries(Object.entries(etc).map(([name, text]) => [`etc/${name}`, text]));
  await Promise.all([s.repository(), s.claim('data', files), s.policy()]);
  await s.backup('first');
  await rm(path.join(await s.claimPath('data'), 'etc/sub'), { recursive: true });
  await s.write('data', { 'etc/app.ini': 'newer' });
  await s.backup('second');

  expect((await output(s, 'find', 'app', '*.ini')).split('\n').slice(1)).toEqual([
    expect.stringMatching(/^etc\/app.ini +5 .* 0$/),
    expect.stringMatching(/^etc\/app.ini +3 .* 1$/),
    expect.stringMatching(/^etc\/sub\/gone\\u001b\[2J.ini +8 .* 1$/),
  ]);
  expect(await output(s, 'diff', 'first', 'app')).toMatch(
    /\nchanged +etc\/app.ini +3 +5\nremoved +etc\/sub\/ .*\nremoved +etc\/sub\/gone\\u001b.*$/,
  );
  const scratch = await scratchOf(s);
  await output(s, 'download', 'app', 'etc', scratch, '--offset', '1');
  expect(await readFiles(scratch)).toEqual(files);
});

/** A kubeconfig with the rights of the browse role in one namespace, and none in any other but to see the install. */
async function kubeconfigOf(tenant) {
  const apiVersion = 'rbac.authorization.k8s.io/v1';
  const name = tenant.namespace;
  const rule = (apiGroup, resources, verbs = ['get', 'list']) => ({ apiGroups: [apiGroup], resources, verbs });
  const grant = (kind, rules) => [
    { apiVersion, kind, metadata: { name }, rules },
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata: { name },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name },
      subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: name }],
    },
  ];
  const items = [
    ...grant('ClusterRole', [rule(GROUP, ['clusterrepositories']), rule('batch', ['cronjobs'])]),
    ...grant('Role', [
      rule(GROUP, ['snapshots', 'snapshotpolicies', 'repositories']),
      rule('batch', ['jobs'], ['get', 'list', 'create', 'delete']),
      rule('', ['pods']),
      rule('', ['pods/exec'], ['get', 'create']),
    ]),
  ];
  await tenant.kubectl(['apply', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  tenant.cleanup(() => tenant.kubectl(['delete', 'clusterrole,clusterrolebinding', name]));
  const config = parse(await readFile(clusterPath('kubeconfig'), 'utf8'));
  const { stdout: token } = await tenant.kubectl(['create', 'token', 'default']);
  for (const each of config.users) each.user = { token };
  const file = path.join(await scratchOf(tenant), 'kubeconfig');
  await writeFile(file, stringify(config));
  return file;
}

extendedScenario('under projection a discovered snapshot is read by an admin, and by its tenant', async (s) => {
  const tenant = await s.otherNamespace('tenant');
  const source = await scratchOf(s);
  await writeFile(path.join(source, 'note.txt'), 'from before');
  await s.kopia(['repository', 'create']);
  await s.kopia(['snapshot', 'create', source, `--override-source=app@${tenant.namespace}:/pvc/data`]);
  const repository = await sharedRepository(s, {
    allowedNamespaces: { list: [tenant.namespace] },
    credentialProjection: { allowed: true },
    catalog: { adoption: 'Ignore' },
  });
  const { metadata, status } = await s.until('the scan', async () =>
    (await tenant.list('Snapshot')).find((each) => each.status?.phase === 'Discovered'),
  );
  expect(await output(tenant, 'cat', metadata.name, 'note.txt')).toBe('from before');
  expect([await tenant.list('Job'), await tenant.list('Secret')]).toEqual([[], []]);

  const asTenant = ['--kubeconfig', await kubeconfigOf(tenant)];
  await tenant.policy('app', { repository, credentialProjection: { enabled: true } });
  let ended = null;
  const reading = tenant.kopiur(['cat', metadata.name, 'note.txt', ...asTenant]).then((result) => (ended = result));
  await s.until('the tenant to have read the file', () => ended);
  expect(await reading, ended.stderr).toMatchObject({ exitCode: 0, stdout: 'from before' });
  expect(await tenant.list('Job')).toHaveLength(1);
  await s.until('the copy of the Secret to go', async () => (await tenant.list('Secret')).length === 0);
  const asOf = new Date(Date.parse(status.timing.endTime) + 1000).toISOString();
  expect(await output(tenant, 'cat', 'app', 'note.txt', '--as-of', asOf, ...asTenant)).toBe('from before');
  expect(await output(tenant, 'session', 'end', 'app', ...asTenant)).toMatch(/ended$/);
});
