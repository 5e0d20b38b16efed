// Each kubeconfig is given to the real kubectl too, and the API server says whom it took each of them for.
import { chmod, readFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, afterEach, expect, it, vi } from 'vitest';
import { folderWith } from '../../cli/src/testing/cli.ts';
import { loadConfig } from '../../controller/src/kube/kubeconfig.ts';
import { openTransport } from '../../controller/src/kube/transport.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { projectRoot, tool } from '../tools/tools.ts';

const api = await startApiServer();
afterAll(api.stop);
afterEach(() => vi.unstubAllEnvs());

const [kubectl, ca] = [await tool('kubectl'), await readFile(api.caFile)];
const REVIEWS = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
const whoAmI = async (transport) => (await transport.json({ method: 'POST', path: REVIEWS, body: {} })).status.userInfo;

/** A file whose current context has that name, with a user and a cluster of the same. */
function kubeconfig(name, user = { token: api.token, as: name }) {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace: name } }],
    clusters: [{ name, cluster: { server: api.url, 'certificate-authority': 'ca.crt' } }],
    users: [{ name, user }],
  });
}

/** `KUBECONFIG` lists the files in the order given. One whose text is undefined does not exist. */
async function setUp(configs, others = {}) {
  const present = Object.entries(configs).filter(([, text]) => text !== undefined);
  const at = folderWith({ 'ca.crt': ca, ...Object.fromEntries(present), ...others });
  if (others.plugin) await chmod(at('plugin'), 0o755);
  const KUBECONFIG = Object.keys(configs).map((name) => at(name));
  const env = { HOME: at(), PATH: process.env.PATH, KUBECONFIG: KUBECONFIG.join(path.delimiter) };
  vi.stubEnv('KUBECONFIG', env.KUBECONFIG);
  return { at, options: { env, extendEnv: false } };
}

async function withTransport(use) {
  const transport = await openTransport(loadConfig(), 'kopiur-tests');
  return use(transport).finally(transport.close);
}

const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin', interactiveMode: 'IfAvailable' };
/** Each run adds a line to the file `runs`. */
const plugin = (status, first = '') =>
  `#!/bin/sh\ncd "$(dirname "$0")"\n${first}\necho "$KUBERNETES_EXEC_INFO" >> runs\ncat <<END\n${JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', status })}\nEND\n`;
const runsOf = async (at) => (await readFile(at('runs'), 'utf8')).trim().split(/\n+/);
const admin = { username: 'admin' };

it.each([
  ['the first current context', { staging: kubeconfig('staging'), prod: kubeconfig('prod') }, { username: 'staging' }],
  [
    'the first entry of a name, whole',
    { a: kubeconfig('same', { token: api.token }), b: kubeconfig('same', { token: 'wrong', as: 'other' }) },
    admin,
  ],
  ['past missing and empty files', { gone: undefined, empty: '', prod: kubeconfig('prod') }, { username: 'prod' }],
  [
    'a context that another file defines',
    { choice: 'current-context: prod', staging: kubeconfig('staging'), prod: kubeconfig('prod') },
    { username: 'prod' },
  ],
  [
    'a tokenFile, beside its kubeconfig and before a token',
    { a: kubeconfig('a', { token: 'x', tokenFile: 'token' }) },
    admin,
  ],
  [
    'all of an impersonation',
    {
      a: kubeconfig('a', {
        token: api.token,
        as: 'ann',
        'as-uid': '7',
        'as-groups': ['ops', 'dev'],
        'as-user-extra': { 'example.com/scope': ['a', 'b'] },
      }),
    },
    { username: 'ann', uid: '7', groups: ['ops', 'dev', 'system:authenticated'] },
  ],
  ['a plugin beside its kubeconfig', { a: kubeconfig('a', { exec }) }, admin],
  ['a token before a plugin', { a: kubeconfig('a', { token: api.token, exec: { ...exec, command: 'false' } }) }, admin],
])('takes %s, as kubectl does', async (_name, configs, expected) => {
  const { options } = await setUp(configs, { token: `${api.token}\n`, plugin: plugin({ token: api.token }) });
  const theirs = JSON.parse((await execa(kubectl, ['auth', 'whoami', '-o', 'json'], options)).stdout).status.userInfo;
  expect(theirs).toMatchObject(expected);
  expect(await withTransport(whoAmI)).toEqual(theirs);
});

it('lets a plugin prompt on the terminal, and tells it what kubectl tells it', async () => {
  const asking = plugin({ token: '$answer' }, 'echo "Your token, please" >&2; read answer');
  const user = { exec: { ...exec, interactiveMode: 'Always', provideClusterInfo: true } };
  const { at, options } = await setUp({ a: kubeconfig('a', user) }, { plugin: asking });
  const kopiur = [process.execPath, path.join(projectRoot, 'dist/cli.js'), 'snapshots', 'list'];
  for (const command of [`${kubectl} get --raw /api`, kopiur.join(' ')]) {
    // script gives the command a terminal.
    const { stdout } = await execa('script', ['-qec', command, '/dev/null'], { ...options, input: `${api.token}\n` });
    expect(stdout).toContain('Your token, please');
  }
  const [theirs, ours] = (await runsOf(at)).map((line) => JSON.parse(line));
  expect(ours).toEqual(theirs);
  const { stderr } = await execa(kopiur[0], kopiur.slice(1), { ...options, input: '', reject: false });
  expect(stderr).toContain('needs a terminal');
});

it.each([
  ['once for a token that lasts', { token: api.token }, 1],
  ['again when its token has expired', { token: api.token, expirationTimestamp: '2001-01-01T00:00:00Z' }, 3],
  ['again when its token is refused', { token: `$([ $(wc -l < runs) = 1 ] && echo stale || echo ${api.token})` }, 2],
])('asks a plugin %s', async (_name, status, runs) => {
  const { at } = await setUp({ a: kubeconfig('a', { exec }) }, { plugin: plugin(status) });
  await withTransport(async (transport) => {
    expect(await Promise.all([whoAmI(transport), whoAmI(transport)])).toMatchObject([admin, admin]);
    expect(await whoAmI(transport)).toMatchObject(admin);
  });
  expect(await runsOf(at)).toHaveLength(runs);
});

it('refuses a context that does not exist, and a named file that does not', async () => {
  const { at } = await setUp({ a: 'current-context: gone', prod: kubeconfig('prod') });
  expect(() => loadConfig()).toThrow('no context "gone"');
  expect(() => loadConfig({ kubeconfig: at('missing') })).toThrow('ENOENT');
});
