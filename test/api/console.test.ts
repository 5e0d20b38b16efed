// The built console on a real API server, with the chart's own roles. No pod runs, so e2e/console.test.ts has the files.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { finalizers } from '@kopiur/shared/names';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { kopiur } from '../../cli/src/testing/cli.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { barriersOn, PHONE, pressOn, startBrowser } from '../console/browser.ts';
import { ask, BEHIND_A_PROXY, signedIn, startHosted, startLocal } from '../console/hosts.ts';
import { MARKUP, SYSTEM, seed, setLastPass } from '../console/seed.ts';
import { startTap } from '../console/tap.ts';
import { waitFor } from '../tools/daemon.ts';
import { projectRoot } from '../tools/tools.ts';
import { render } from '../webhook/chart.ts';

const rbac = {
  bindings: [
    { role: 'viewer', groups: ['viewers', 'night shift'] },
    { role: 'editor', groups: ['editors'] },
  ],
  execPolicy: { enabled: true, subjects: [{ kind: 'Group', name: 'readers' }], extraPodPrefixes: ['debug-'] },
};
const values = {
  ui: { ...BEHIND_A_PROXY, rbac, limits: { snapshotListCap: 30 } },
  features: { stopApps: { enabled: true } },
};
const [api, chart, browser] = await Promise.all([startApiServer(), render(values), startBrowser()]);
const { kube } = api;
await kube.create({ kind: 'Namespace', metadata: { name: SYSTEM } });
const items = chart.objects.filter(({ kind, metadata }) => kind === 'CronJob' || metadata.name.startsWith('kopiur-ui'));
await Promise.all([
  api.kubectl(['apply', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) }),
  seed(kube),
]);

function bind(namespace, user, kind, name) {
  const metadata = { name: `${user}-${name}`, namespace };
  return kube.create({
    kind: 'RoleBinding',
    metadata,
    roleRef: { kind, name },
    subjects: [{ kind: 'User', name: user }],
  });
}
// No controller aggregates the role `-user` here.
for (const user of ['tina', 'blind'])
  for (const role of ['viewer', 'editor']) await bind('home', user, 'ClusterRole', `kopiur-ui-${role}`);
await bind(SYSTEM, 'tina', 'Role', 'kopiur-ui-doctor');

const containerOf = (workload) => workload.spec.template.spec.containers[0];
const tap = await startTap(api, await api.kubeconfigOf(SYSTEM, 'kopiur-ui'));
const hosted = await startHosted(containerOf(chart.find('Deployment', 'kopiur-ui')), tap.kubeconfig);
afterAll(() => Promise.all([browser.close(), hosted.stop(), tap.stop()]).then(api.stop));

const USERS = {
  viewer: signedIn('vera', 'viewers'),
  editor: signedIn('ed', 'viewers,editors'),
  tenant: signedIn('tina'),
  blind: signedIn('blind'),
};
const get = (user, address, headers) => ask(hosted.url + address, { headers: { ...USERS[user], ...headers } });
const act = (user, name, body, headers) =>
  ask(`${hosted.url}api/v1/actions/${name}`, { method: 'POST', body, headers: { ...USERS[user], ...headers } });
const remove = (user, address) =>
  ask(`${hosted.url}api/v1/snapshots/${address}`, { method: 'DELETE', headers: USERS[user] });
const open = (user, address, options) =>
  browser.open(hosted.url + address, { extraHTTPHeaders: USERS[user], ...options });
const verdict = async (user, query = '?namespace=home') => (await get(user, `api/v1/overview${query}`)).json.verdict;
const names = ({ json }) => json.items.map(({ metadata }) => metadata.name);

describe('the first page', () => {
  it('says what needs a person and what to do, volumes without a policy included, as the CLI has it', async () => {
    const { json } = await get('viewer', 'api/v1/overview');
    expect(json.verdict).toEqual({ tone: 'bad', sentence: '3 of 4 apps need attention and 1 volume has no policy.' });
    expect(json.concerns.map(({ title, fix }) => [title, fix.length > 10]).sort()).toEqual([
      ['media/music', true],
      ['media/photos', true],
      ['shop/orders', true],
    ]);
    const cli = async (...args) =>
      JSON.parse((await kopiur([...args, '-o', 'json', '--kubeconfig', api.kubeconfig])).stdout);
    expect(json.apps).toEqual((await cli('status', '-A', '--check')).apps);
    expect(json.coverage).toEqual(await cli('coverage'));
    expect((await get('viewer', 'api/v1/status')).json).toEqual(await cli('status', '-A'));
  });

  it('is good only while passes run and all could be read', async () => {
    await setLastPass(kube);
    expect(await verdict('tenant')).toEqual({ tone: 'good', sentence: 'Everything is backed up.' });
    expect(await verdict('blind')).toEqual({ tone: 'unknown', sentence: 'Not everything could be checked.' });
    for (const [resource, status] of [
      ['persistentvolumeclaims', 500],
      ['persistentvolumeclaims', 403],
      ['restores', 403],
    ]) {
      expect((await tap.refusing(resource, status, () => verdict('tenant'))).tone).toBe('unknown');
    }
    const broken = await tap.refusing('snapshots', 500, () => get('tenant', '?namespace=home'));
    expect([broken.status, broken.text.includes('backed up')]).toEqual([502, false]);
    await setLastPass(kube, 3_600_000);
    expect(await verdict('tenant')).toMatchObject({ tone: 'bad', sentence: expect.stringContaining('not running') });
    await setLastPass(kube);
  });

  it('does not say that passes have stopped when it only failed to look', async () => {
    for (const resource of ['cronjobs', 'kopiur-controller'])
      expect((await tap.refusing(resource, 500, () => verdict('tenant'))).tone).toBe('unknown');
  });

  it('does not count a volume as covered by a policy that is being deleted', async () => {
    const doomed = '"kind":"SnapshotPolicy","metadata":{';
    expect(
      await tap.rewriting(doomed, `${doomed}"deletionTimestamp":"2020-01-01T00:00:00Z",`, () => verdict('tenant')),
    ).toEqual({ tone: 'warn', sentence: '1 volume has no policy.' });
  });

  it('shows an unknown phase as unknown', async () => {
    await tap.rewriting('"phase":"Succeeded"', '"phase":"Teleported"', async () => {
      expect((await verdict('tenant')).tone).not.toBe('good');
      expect((await get('tenant', 'snapshots?namespace=home')).text).toContain('Unknown (Teleported)');
    });
  });

  it('lists each kind once, and neither reads a Secret nor sends a dry run', async () => {
    const lines = (await tap.during(() => get('editor', '')))
      .map(({ line }) => line)
      .filter((line) => !line.includes('selfsubject'));
    expect(lines).toEqual([...new Set(lines)]);
    expect(lines.filter((line) => !line.startsWith('GET ') || /secrets|watch/.test(line))).toEqual([]);
  });
});

describe('a request', () => {
  it('that is a GET starts nothing', async () => {
    const object = 'object=Snapshot/home/wiki-1';
    const addresses = [
      'browse?namespace=home&policy=wiki',
      'api/v1/snapshots/home/wiki-1/tree',
      'api/v1/snapshots/home/wiki-1/session',
      ...['delete', 'restore', 'roll-back'].map((name) => `parts/dialog/${name}?${object}`),
    ];
    await kube.create({
      kind: 'ClusterRoleBinding',
      metadata: { name: 'root' },
      roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'User', name: 'root' }],
    });
    await waitFor('the role to count', async () => (await get('', 'api/v1/me', signedIn('root'))).json.can.browse);
    let answers;
    const sent = await tap.during(
      async () => (answers = await Promise.all(addresses.map((each) => get('', each, signedIn('root'))))),
    );
    expect(answers.map(({ status }) => status)).toEqual([200, 409, 404, 200, 200, 200]);
    expect(sent.filter(({ line }) => !/^GET |selfsubject/.test(line))).toEqual([]);
  });

  it('without the secret, without a user, or with two, never reaches the API server', async () => {
    const sent = await tap.during(async () => {
      for (const address of ['api/v1/me', 'api/v1/snapshots/home/wiki-1/file?path=a']) {
        expect((await get('editor', address, { 'x-kopiur-proxy-token': undefined })).problem).toBe('proxy-secret');
        expect((await get('editor', address, { 'x-user': undefined })).problem).toBe('no-identity');
        expect((await get('editor', address, { 'x-user': ['ed', 'vera'] })).problem).toBe('invalid-header-value');
        expect((await get('editor', address, { 'x-groups': 'system:masters' })).problem).toBe('forbidden-principal');
      }
    });
    expect(sent).toEqual([]);
  });

  it('goes out as its user, with a line for each group, and with none of its own credentials', async () => {
    const smuggled = {
      'impersonate-user': 'root',
      'impersonate-group': 'editors',
      authorization: 'Bearer theirs',
      cookie: 'theirs',
    };
    const sent = await tap.during(async () =>
      expect((await get('viewer', 'policies', { 'x-groups': ['night shift', 'a,b'], ...smuggled })).status).toBe(200),
    );
    for (const { headers } of sent) {
      expect(headers).toMatchObject({
        'impersonate-user': ['vera'],
        'impersonate-group': ['night shift', 'a', 'b', 'system:authenticated'],
      });
      expect(JSON.stringify(headers)).not.toContain('theirs');
    }
    expect(sent.length).toBeGreaterThan(2);
  });

  it("never gets another user's answer", async () => {
    const answers = await Promise.all(
      ['viewer', 'tenant', 'viewer', 'tenant'].map((user) => get(user, 'api/v1/policies')),
    );
    expect(answers.map(({ status, headers }) => `${status} ${headers['cache-control']}`)).toEqual([
      '200 no-store',
      '403 no-store',
      '200 no-store',
      '403 no-store',
    ]);
    expect((await get('viewer', '')).headers).toMatchObject({
      'cache-control': 'no-store',
      'content-security-policy': expect.stringMatching(/^default-src 'none'; script-src 'self'; style-src 'self';/),
    });
  });

  it.each([
    { 'x-kopiur-request': undefined },
    { 'content-type': 'text/plain' },
    { 'sec-fetch-site': 'same-site' },
    { origin: 'http://other.test' },
    { origin: 'null' },
    { origin: 'http://other.test', 'sec-fetch-site': 'none' },
  ])('changes nothing with %j', async (headers) =>
    expect((await act('editor', 'snapshot-now', { namespace: 'home', policy: 'wiki' }, headers)).problem).toBe('csrf'),
  );

  it("is taken on the browser's word, where a proxy has replaced the Host", async () => {
    const headers = { origin: 'https://backups.test', 'sec-fetch-site': 'same-origin' };
    const body = { namespace: 'home', kind: 'policy', name: 'wiki', suspend: false };
    expect((await act('editor', 'suspend', body, headers)).status).toBe(200);
  });

  it('is told what is wrong with it', async () => {
    const unknown = await act('editor', 'snapshot-now', { namespace: 'home', policy: 'wiki', pinned: true });
    expect(unknown.headers['content-type']).toBe('application/problem+json');
    expect(unknown.json).toMatchObject({
      type: 'urn:kopiur:problem:invalid-body',
      status: 400,
      why: 'pinned is not known.',
      fix: 'Remove it.',
    });
    const answers = await Promise.all([
      ...[
        'policies?colour=red',
        'snapshots?limit=501',
        'snapshots?policy=a,b',
        'nothing',
        'snapshots/home/wiki-1/tree?path=../x',
      ].map((each) => get('viewer', `api/v1/${each}`)),
      act('editor', 'snapshot-now', { namespace: 'home', policy: 'gone' }),
      act('editor', 'snapshot-now', { namespace: 'home', policy: 'wiki', description: 'x'.repeat(70_000) }),
      act('editor', 'restore', { namespace: 'home', source: {}, target: {} }),
      tap.refusing('maintenances', 404, () => get('viewer', 'api/v1/maintenance')),
    ]);
    expect(answers.map(({ problem }) => problem)).toEqual([
      'invalid-query',
      'invalid-query',
      'invalid-query',
      'not-found',
      'invalid-path',
      'not-found',
      'body-too-large',
      'invalid-body',
      'kind-not-installed',
    ]);
    expect((await ask(`${hosted.ops}metrics`)).text).toContain(
      'kopiur_ui_requests_total{route="/api/v1/actions/snapshot-now",status="400",identity_source="header"} 1',
    );
  });

  it('gets no list that is cut short in silence', async () => {
    expect((await get('viewer', 'api/v1/snapshots')).problem).toBe('list-too-large');
    expect((await get('viewer', 'snapshots')).text).toContain('Only the newest 30 of 52 are listed');
    const page = await get(
      'viewer',
      'api/v1/snapshots?policy=photos&phase=Failed&repository=Repository/media/nas&offset=1&limit=1',
    );
    expect([names(page), page.json.total]).toEqual([['photos-1'], 3]);
    expect((await get('tenant', 'api/v1/repositories?namespace=home')).json.warnings).toEqual([
      expect.stringContaining('clusterrepositories'),
    ]);
  });
});

describe('in a browser', () => {
  it('markup in a message, a description, a tag and a log is text', async () => {
    const page = await open('viewer', '?inspect=Snapshot/shop/orders-0');
    for (const part of ['main', '#inspector .facts', '#inspector pre', '#inspector .entries'])
      expect(await page.locator(part).first().innerText()).toContain(MARKUP);
    expect([await page.locator('img, b:text("bold")').count(), await barriersOn(page), browser.complaints]).toEqual([
      0,
      [],
      [],
    ]);
    expect(await page.getByRole('button', { name: 'Delete' }).isDisabled()).toBe(true);
    expect(await page.locator('#inspector').innerText()).toContain('You may not delete snapshots in shop.');
  });

  it('unfinished work is polled, by itself and only while the tab is visible', async () => {
    const empty = kube.in('empty');
    await empty.create({ kind: 'Snapshot', metadata: { name: 'slow' }, spec: { policyRef: { name: 'app' } } });
    onTestFinished(() => empty.delete('Snapshot', 'slow'));
    const page = await open('viewer', 'schedules');
    await page.clock.install();
    await page.goto(`${hosted.url}?namespace=empty`);
    await page.evaluate(
      'window.asked = []; const real = fetch; fetch = (to, init) => (asked.push(String(to)), real(to, init)); 0',
    );
    const hide = (value) =>
      page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true })`);
    await hide(true);
    await page.evaluate('asked.length = 0');
    await page.clock.runFor(10_000);
    expect(await page.evaluate('asked')).toEqual([]);
    await empty.patchStatus('Snapshot', 'slow', { phase: 'Failed' });
    await hide(false);
    await page.clock.runFor(2000);
    await page.getByText('Recent runs').waitFor();
    expect((await page.evaluate('asked'))[0]).toContain('/parts/progress?');
    expect(await page.locator('[data-poll]').count()).toBe(0);
    await page.clock.fastForward('06:00');
    await page.locator('#pass').getByText('Reload').waitFor();
  });

  it('a user of one namespace is asked for it, and suspends a policy by keyboard on a dark phone', async () => {
    const page = await open('tenant', 'policies', { ...PHONE, colorScheme: 'dark' });
    await page.locator('#asked').fill('home');
    await page.keyboard.press('Enter');
    await page.waitForURL(/namespace=home/);
    await pressOn(page, 'wiki');
    await page.locator('#inspector h2:focus').waitFor();
    await pressOn(page, 'Suspend');
    await page.getByRole('dialog').getByText('its next apply may undo this').waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await pressOn(page, 'Suspend');
    await page.locator('#inspector').getByText('Resume').waitFor();
    expect((await kube.in('home').get('SnapshotPolicy', 'wiki')).spec.suspend).toBe(true);
    expect(browser.complaints).toEqual([]);
  });
});

describe('the actions', () => {
  const ALL = (namespace, policy) => [
    ['snapshot-now', { namespace, policy, tags: [['why', 'test']], pin: true }, 201],
    [
      'restore',
      {
        namespace,
        source: { fromPolicy: { name: policy } },
        target: { pvc: { name: 'copy', size: '1Gi' } },
        name: 'back',
        paths: ['a'],
        overwrite: false,
      },
      201,
    ],
    ['rollback', { namespace, snapshot: `${policy}-2` }, 201],
    ['suspend', { namespace, kind: 'schedule', name: policy, suspend: true }, 200],
    ['scan-catalog', { namespace, kind: 'repository', name: 'nas' }, 202],
    ...(namespace === 'home'
      ? [
          ['maintenance-run', { namespace, repository: 'nas', mode: 'full' }, 202],
          ['replication-run', { namespace, name: 'mirror' }, 202],
        ]
      : []),
  ];

  it.each([
    ['viewer', 'home', 'wiki', false],
    ['tenant', 'media', 'photos', false],
    ['tenant', 'home', 'wiki', true],
    ['editor', 'media', 'photos', true],
  ])('of the %s in %s are those that RBAC allows', async (user, namespace, policy, may) => {
    const actions = ALL(namespace, policy);
    const answers = await Promise.all([
      ...actions.map(([name, body]) => act(user, name, body)),
      remove(user, `${namespace}/${policy}-4`),
    ]);
    expect(answers.map(({ status }) => status)).toEqual(
      [...actions.map(([, , status]) => status), 202].map((status) => (may ? status : 403)),
    );
    expect((await get(user, `api/v1/me?namespace=${namespace}`)).json.can).toMatchObject({
      backUp: may,
      delete: may,
      browse: false,
    });
    expect((await kube.in(namespace).get('Snapshot', `${policy}-4`)) === undefined).toBe(may);
    if (may)
      expect(answers[0].json).toEqual({
        kind: 'Snapshot',
        created: [{ namespace, name: expect.any(String) }],
        note: expect.stringContaining('next tick'),
      });
  });

  it("make a restore that fails without a backup, with the policy's projection", async () => {
    expect((await kube.in('home').get('Restore', 'back')).spec).toMatchObject({
      policy: { onMissingSnapshot: 'Fail' },
      credentialProjection: { enabled: true },
      selection: { paths: ['a'] },
      options: { overwriteFiles: false },
      target: { pvc: { capacity: '1Gi' } },
    });
  });

  it('say whether a deletion erases data, never that it is gone, and stop if that has changed', async () => {
    const media = kube.in('media');
    const dialog = async (name) => (await get('editor', `parts/dialog/delete?object=Snapshot/media/${name}`)).text;
    await media.patch('Snapshot', 'music-5', { spec: { deletionPolicy: 'Retain' } });
    await media.patch('Snapshot', 'music-6', { spec: { pin: true } });
    await media.patch('Snapshot', 'music-7', { metadata: { finalizers: [finalizers.snapshotCleanup] } });
    expect(await dialog('music-5')).toContain('No kopia snapshot is erased');
    expect(await dialog('music-6')).toContain('It is pinned');
    expect(await dialog('music-7')).toContain('will be erased for good');
    expect([
      (await remove('editor', 'media/music-6')).status,
      (await remove('editor', 'media/music-7?fate=release')).status,
    ]).toEqual([400, 400]);
    expect(await remove('editor', 'media/music-7?fate=ERASE')).toMatchObject({
      status: 202,
      json: { note: expect.stringContaining('breaker may hold it') },
    });
  });

  it('name whoever may undo a suspension', async () => {
    await kube
      .in('shop')
      .patch('SnapshotPolicy', 'orders', { metadata: { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } } });
    expect(
      (await act('editor', 'suspend', { namespace: 'shop', kind: 'policy', name: 'orders', suspend: true })).json.note,
    ).toMatch(/^Flux manages .* may undo/);
  });

  it('write a valid policy for a volume that has none', async () => {
    const page = await open('viewer', '?namespace=media');
    await page.getByRole('button', { name: 'Write a policy' }).click();
    const stdin = await page.getByRole('group', { name: 'The manifests' }).innerText();
    expect(stdin).toContain('name: downloads');
    expect(await kopiur(['validate', '-f', '-', '--live', '--kubeconfig', api.kubeconfig], { stdin })).toMatchObject({
      exitCode: 0,
    });
  });
});

describe('kopiur console', () => {
  it('answers only on 127.0.0.1, under its token and its own name, and can be read-only', async () => {
    const local = await startLocal(api.kubeconfig, '--read-only');
    onTestFinished(local.stop);
    const { origin, port, pathname } = new URL(local.url);
    expect(pathname.length).toBeGreaterThan(30);
    // The kernel's table of sockets, where 0100007F is 127.0.0.1 and 0A is listening.
    expect(readFileSync('/proc/net/tcp', 'utf8')).toMatch(
      new RegExp(` 0100007F:0*${Number(port).toString(16)} \\S+ 0A `, 'i'),
    );
    const { status, headers } = await ask(local.url);
    expect([status, headers['referrer-policy'], headers['set-cookie']]).toEqual([200, 'no-referrer', undefined]);
    for (const refused of [
      ask(`${origin}/`),
      ask(`${origin}/assets/page.js`),
      ask(`${local.url.slice(0, -2)}/`),
      ask(local.url, { headers: { host: `other.test:${port}` } }),
    ]) {
      expect(await refused).toMatchObject({ status: 404, text: 'Open the address that kopiur console printed.\n' });
    }
    expect((await ask(`${local.url}api/v1/me`)).json).toMatchObject({
      user: 'admin',
      source: 'kubeconfig',
      can: { read: true, backUp: false },
    });
    expect((await ask(`${local.url}api/v1/snapshots/home/wiki-1`, { method: 'DELETE' })).json).toMatchObject({
      status: 403,
      why: 'This console is read-only.',
    });
  });

  it("looks for a session in the install of the Snapshot's namespace", async () => {
    const { metadata, spec } = chart.find('CronJob');
    const home = kube.in('home');
    await home.create({ kind: 'CronJob', metadata: { name: 'second', labels: metadata.labels }, spec });
    onTestFinished(() => home.delete('CronJob', 'second'));
    const local = await startLocal(api.kubeconfig);
    onTestFinished(local.stop);
    expect((await ask(`${local.url}api/v1/snapshots/home/wiki-1/session`)).json.why).toBe('There is no session.');
  });

  it("is in no other program's bundle", () => {
    const reached = new Set(['cli.js', 'chunks/webhook.cjs'].map((name) => path.join(projectRoot, 'dist', name)));
    for (const file of reached) {
      const code = readFileSync(file, 'utf8');
      expect(code.includes('urn:kopiur:problem'), file).toBe(false);
      for (const [, chunk] of code.matchAll(/(?:from|import|require) ?\(?"(\.\.?\/(?!console\/)[^"]+\.c?js)"/g))
        reached.add(path.join(path.dirname(file), chunk));
    }
    expect(reached.size).toBeGreaterThan(20);
  });
});

describe('the chart', () => {
  it("lets the console's account only impersonate", () => {
    expect(chart.find('ClusterRole', 'kopiur-ui').rules.flatMap(({ verbs }) => verbs)).toEqual([
      'impersonate',
      'impersonate',
    ]);
  });

  it('limits anonymous mode to its names, and on Knative is private and has one port', async () => {
    const auth = {
      anonymous: { enabled: true, user: 'guest', groups: ['viewers'] },
      proxySecret: { existingSecret: 'proxy' },
    };
    const { find } = await render({ ui: { enabled: true, hosting: 'knative', auth } });
    expect(find('ClusterRole', 'kopiur-ui').rules.map(({ resourceNames }) => resourceNames)).toEqual([
      ['guest'],
      ['viewers', 'system:authenticated'],
    ]);
    const service = find('Service', 'kopiur-ui');
    expect(service.metadata.labels['networking.knative.dev/visibility']).toBe('cluster-local');
    const one = await startHosted(containerOf(service), tap.kubeconfig);
    onTestFinished(one.stop);
    expect((await ask(`${one.url}readyz`)).status).toBe(200);
    expect((await ask(`${one.url}api/v1/me`, { headers: USERS.editor })).json).toMatchObject({
      user: 'guest',
      can: { read: true, backUp: false },
    });
  });

  it("holds its subjects' execs to the session's command", async () => {
    const exec = async (group, pod, ...command) => {
      const query = new URLSearchParams([
        ['container', 'mover'],
        ['stdout', 'true'],
        ...command.map((word) => ['command', word]),
      ]);
      const args = [
        '--as=rita',
        `--as-group=${group}`,
        '--as-group=system:masters',
        'get',
        '--raw',
        `/api/v1/namespaces/home/pods/${pod}/exec?${query}`,
      ];
      const { stderr } = await api.kubectl(args, { reject: false });
      return /You may exec only|not found/.exec(stderr)?.[0] ?? stderr;
    };
    const read = ['node', '/app/dist/mover.js', 'read', '{}'];
    const calls = [
      ['readers', 'app', ...read],
      ['readers', 'kopiur-browse-a', 'sh'],
      ['readers', 'kopiur-browse-a', ...read],
      ['readers', 'debug-a', 'sh'],
      ['others', 'app', 'sh'],
    ];
    // No such pod exists, so "not found" means that it was admitted.
    expect(await Promise.all(calls.map((call) => exec(...call)))).toEqual([
      'You may exec only',
      'You may exec only',
      'not found',
      'not found',
      'not found',
    ]);
  });

  // The first release took anything here.
  it.each([
    false,
    'off',
    { enabled: 'false' },
    { enabled: false, ingress: {}, port: 80, download: { maxBytes: '1Gi' } },
  ])('renders no console, and does not fail, with ui: %j', async (ui) =>
    expect((await render({ ui })).objects).toEqual((await render({})).objects),
  );

  const open = { userHeader: 'X-User', acknowledgeNoProxySecret: true };
  it.each([
    ['installScope: cluster', {}, { installScope: 'namespaced' }],
    ['ui.auth.userHeader', { auth: {} }],
    ['ui.auth.anonymous.user', { auth: { ...open, anonymous: { fallback: true } } }],
    ['ui.auth.acknowledgeNoProxySecret', { auth: { userHeader: 'X-User' } }],
    ['ui.service.type', { auth: open, service: { type: 'NodePort' } }],
    ['ui.auth.proxySecret.existingSecret', { auth: open, hosting: 'knative' }],
    ['ui.auth.allowedGroups', { auth: { ...open, allowedGroups: ['a'] }, rbac }],
    ['ingress', { ingress: {} }],
    ['enabled', { enabled: 'true' }],
    ['ui.auth.userHeader', { auth: { ...open, userHeader: 'Authorization' } }],
    ['ui.auth.groupsHeader', { auth: { ...open, groupsHeader: 'Impersonate-Group' } }],
    ['ui.auth.emailHeader', { auth: { ...open, emailHeader: 'X-Kopiur-Proxy-Token' } }],
    ['ui.rbac.userRoles', { rbac: { ...rbac, userRoles: false } }],
    ['ui.networkPolicy.proxySelector', { networkPolicy: { enabled: true } }],
    ['ui.rbac.execPolicy.subjects', { rbac: { execPolicy: { enabled: true } } }],
  ])('fails, naming %s', async (name, ui, rest = {}) => {
    await expect(render({ ...rest, ui: { ...BEHIND_A_PROXY, ...ui } })).rejects.toThrow(name);
  });
});
