// The console's main jobs, in Chromium.
import { randomBytes } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { IMAGE } from '../cluster/images.ts';
import { clusterPath, SYSTEM_NAMESPACE } from '../cluster/layout.ts';
import { extendedScenario, scenario } from '../cluster/scenario.ts';
import { barriersOn, PAGES, PHONE, pressOn, startBrowser } from '../console/browser.ts';
import { ask, BEHIND_A_PROXY, PROXY_TOKEN, signedIn, startLocal, startProxy } from '../console/hosts.ts';
import { render } from '../webhook/chart.ts';

const ODD_NAME = '<img src=x onerror=alert(1)> "é".txt';

async function openLocal(s) {
  const [local, browser] = await Promise.all([startLocal(clusterPath('kubeconfig')), startBrowser()]);
  s.cleanup(local.stop);
  s.cleanup(browser.close);
  return { local, browser, at: (page, query = '') => `${local.url}${page}?namespace=${s.namespace}${query}` };
}

const click = (scope, name) =>
  scope
    .getByRole('button', { name, exact: true })
    .or(scope.getByRole('link', { name, exact: true }))
    .first()
    .click();

async function saved(page, start) {
  const [download] = await Promise.all([page.waitForEvent('download'), start()]);
  return download.path();
}

/** The page must get there by its own polling. */
function untilShown(s, page, word) {
  return s.until(
    `the console to show ${word}`,
    async () => {
      const shown = await page.locator('#inspector > header .badge').allInnerTexts();
      if (shown.includes(word)) return true;
      throw new Error(`it shows ${await page.locator('#inspector').innerText()}`);
    },
    { seconds: 240 },
  );
}

scenario('the console gets a file back', async (s) => {
  await Promise.all([s.repository(), s.claim('data', { [ODD_NAME]: 'odd', 'note.txt': 'one' }), s.policy()]);
  await s.backup('first');
  const { browser, at } = await openLocal(s);
  const page = await browser.open(at('browse', '&snapshot=first'));
  await click(page, 'Open this backup');
  const file = await saved(page, () => click(page, ODD_NAME));
  expect(await readFile(file, 'utf8')).toBe('odd');
  expect([await page.locator('main img').count(), await barriersOn(page), browser.complaints]).toEqual([0, [], []]);
  await s.kopiur(['session', 'end', 'first']);
});

extendedScenario('the console backs up, compares, downloads, restores, rolls back and deletes', async (s) => {
  const photo = randomBytes(5 << 20);
  const files = { [ODD_NAME]: 'odd', 'note.txt': 'one', 'album/photo.bin': photo, 'album/empty': '' };
  await Promise.all([
    // Slow enough for its progress to show.
    s.repository('main', { moverDefaults: { throttle: { uploadBytesPerSecond: 200_000 } } }),
    s.claim('data', files),
    s.claim('forgotten'),
    s.policy('app', { retention: { keepLatest: 9 } }),
  ]);
  const { local, browser, at } = await openLocal(s);
  const page = await browser.open(at(''));
  const [dialog, inspector] = [page.getByRole('dialog'), page.locator('#inspector')];
  const barriers = [];
  const check = async () => barriers.push(...(await barriersOn(page)));
  expect(await page.locator('h1').innerText()).toBe('1 of 1 app needs attention and 1 volume has no policy.');
  await check();

  // By keyboard alone.
  await pressOn(page, 'Back up now');
  await dialog.getByText('Nothing in the volume changes').waitFor();
  await check();
  await pressOn(page, 'Back up now');
  await inspector.getByRole('progressbar').waitFor();
  await s.until('the progress to show', () => inspector.getByText(/MiB, \d+ files$/).count(), { seconds: 240 });
  await untilShown(s, page, 'Succeeded');
  expect(await inspector.innerText()).toMatch(/Kept by\s+latest/);
  await check();
  const [
    {
      metadata: { name: first },
    },
  ] = await s.list('Snapshot');

  await rm(path.join(await s.claimPath('data'), ODD_NAME));
  await s.write('data', { 'note.txt': 'two', 'new.txt': 'new' });
  await s.backup('second');
  await s.delete('PersistentVolumeClaim', 'forgotten');
  await s.object('SnapshotSchedule', 'rarely', { policyRef: { name: 'app' }, schedule: { cron: '0 0 29 2 *' } });
  await s.until(
    'a good verdict',
    async () => (await page.goto(at(''))) && (await page.locator('h1').innerText()) === 'Everything is backed up.',
  );

  await page.goto(at('browse', '&policy=app'));
  const api = `${local.url}api/v1/snapshots/${s.namespace}/${first}`;
  expect((await ask(`${api}/tree`)).problem).toBe('session-required');
  expect(await s.list('Job', { labelSelector: 'kopiur.home-operations.com/session' })).toEqual([]);
  await click(page, 'Open this backup');
  await page.getByRole('link', { name: 'new.txt' }).waitFor();
  await page.getByLabel('Moment').selectOption(first);
  await click(page, 'Show');
  await page.getByLabel(`Tick ${ODD_NAME}`).check();
  await page.getByLabel('Tick album').check();
  await check();
  const zip = await saved(page, () => click(page, 'Download'));
  const unzip = async (name) =>
    (await execa('busybox', ['unzip', '-p', zip, name], { encoding: 'buffer', stripFinalNewline: false })).stdout;
  expect([photo.equals(await unzip('album/photo.bin')), `${Buffer.from(await unzip('*.txt'))}`]).toEqual([true, 'odd']);
  expect((await ask(`${api}/file?path=note.txt`)).headers).toMatchObject({
    'content-length': '3',
    'content-disposition': expect.stringMatching(/^attachment; filename="note.txt"/),
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  });
  expect((await ask(`${api}/file?path=note.txt`, { headers: { 'sec-fetch-site': 'cross-site' } })).problem).toBe(
    'csrf',
  );
  expect((await ask(`${api}/tree?limit=1`)).json).toMatchObject({
    total: 3,
    entries: [{ name: 'album', type: 'dir' }],
  });
  expect(await s.kopiur(['cat', first, 'note.txt'])).toMatchObject({ stdout: 'one', stderr: '' });

  await page.getByLabel('Compare with').selectOption('second');
  await click(page, 'Show');
  await page.getByText('− removed').waitFor();
  expect((await page.locator('.files tbody tr').allInnerTexts()).map((row) => row.replace(/\s+/g, ' ').trim())).toEqual(
    [`${ODD_NAME} − removed 3 B –`, 'new.txt + added – 3 B', 'note.txt ≠ changed 3 B 3 B'],
  );
  await page.getByLabel(`Tick ${ODD_NAME}`).check();
  await click(page, 'Restore');
  await dialog.getByText('Files at these paths in data are overwritten').waitFor();
  await check();
  await click(dialog, 'Restore');
  await untilShown(s, page, 'Completed');
  expect(await s.files('data')).toMatchObject({ [ODD_NAME]: 'odd', 'note.txt': 'two', 'new.txt': 'new' });
  expect((await ask(`${api}/session`, { method: 'DELETE' })).status).toBe(204);

  await page.goto(at('snapshots', `&inspect=Snapshot/${s.namespace}/${first}`));
  await click(inspector, 'Roll back');
  await dialog.getByText('Take a pinned safety backup').waitFor();
  await click(dialog, 'Roll back');
  await untilShown(s, page, 'Completed');
  expect(Object.keys(await s.files('data')).sort()).toEqual(Object.keys(files).sort());
  expect((await s.files('data'))['note.txt']).toBe('one');

  const { kopiaSnapshotID } = (await s.get('Snapshot', 'second')).status.snapshot;
  const isStored = async () => (await s.manifests()).some(({ id }) => id === kopiaSnapshotID);
  await click(page.locator('main'), 'second');
  await click(inspector, 'Delete');
  await dialog.getByText('will be erased for good').waitFor();
  expect(await isStored()).toBe(true);
  await click(dialog, 'Erase the backup');
  await s.untilGone('Snapshot', 'second');
  expect(await isStored()).toBe(false);

  for (const look of [{}, { colorScheme: 'dark' }, PHONE]) {
    const other = await browser.open(at('', `&inspect=SnapshotPolicy/${s.namespace}/app`), look);
    barriers.push(...(await barriersOn(other)));
    for (const name of PAGES) {
      expect((await other.goto(at(name))).status(), name).toBe(200);
      barriers.push(...(await barriersOn(other)));
    }
  }
  expect([barriers, browser.complaints]).toEqual([[], []]);
});

extendedScenario("the chart's console acts as the user whom the proxy names, in an exec too", async (s) => {
  const rbac = {
    browseRole: true,
    bindings: [
      { role: 'viewer', groups: ['viewers'] },
      { role: 'user', users: ['ed'] },
    ],
    execPolicy: { enabled: true, subjects: [{ kind: 'User', name: 'tina' }] },
  };
  // Only the console's own objects, so that the install which other scenarios use stays as it is.
  const { objects } = await render({ image: IMAGE, ui: { ...BEHIND_A_PROXY, rbac } });
  const items = objects.filter(({ metadata }) => metadata.labels?.['app.kubernetes.io/component'] === 'ui');
  const kubectl = (verb) =>
    execa(clusterPath('bin/kubectl'), ['--kubeconfig', clusterPath('kubeconfig'), verb, '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
  const system = s.in(SYSTEM_NAMESPACE);
  await system.apply({ kind: 'Secret', metadata: { name: 'proxy' }, stringData: { token: PROXY_TOKEN } });
  await kubectl('apply');
  s.cleanup(() => kubectl('delete'));
  const bind = (kube, kind, role) =>
    kube.apply({
      kind: 'RoleBinding',
      metadata: { name: `tina-${role}` },
      roleRef: { kind, name: `kopiur-ui-${role}` },
      subjects: [{ kind: 'User', name: 'tina' }],
    });
  await Promise.all([bind(s, 'ClusterRole', 'user'), bind(s, 'ClusterRole', 'browse'), bind(system, 'Role', 'doctor')]);
  await Promise.all([s.repository(), s.claim('data', { 'note.txt': 'one' }), s.policy()]);
  const { clusterIP } = (await system.get('Service', 'kopiur-ui')).spec;
  const url = `http://${clusterIP}:8090/`;
  await s.wait('the console to answer', async () => (await ask(url)).status === 401);

  const browser = await startBrowser();
  s.cleanup(browser.close);
  async function as(address, ...who) {
    const proxy = await startProxy(url, signedIn(...who));
    s.cleanup(proxy.stop);
    return browser.open(proxy.url + address);
  }
  const policy = `policies?inspect=SnapshotPolicy/${s.namespace}/app`;
  const viewer = await as(policy, 'vera', 'viewers');
  expect(await viewer.getByRole('button', { name: 'Back up now' }).isDisabled()).toBe(true);
  expect(await viewer.locator('#inspector').innerText()).toContain(`You may not create snapshots in ${s.namespace}.`);

  const editor = await as(policy, 'ed');
  await click(editor, 'Back up now');
  await click(editor.getByRole('dialog'), 'Back up now');
  await editor.getByText("Work begins at the controller's next tick.").waitFor();
  await untilShown(s, editor, 'Succeeded');
  await click(editor.locator('#inspector'), 'Browse files');
  await editor.getByText('You may not create pods/exec').waitFor();

  const tenant = await as('', 'tina');
  await tenant.locator('#asked').fill(s.namespace);
  await tenant.keyboard.press('Enter');
  await tenant.getByRole('link', { name: 'app', exact: true }).waitFor();
  await click(tenant, 'Browse files');
  await click(tenant, 'Browse');
  await click(tenant, 'Open this backup');
  expect(await readFile(await saved(tenant, () => click(tenant, 'note.txt')), 'utf8')).toBe('one');
  expect((await ask(`${url}snapshots?namespace=default`, { headers: signedIn('tina') })).status).toBe(403);

  // This user can find the session, and lacks only the exec.
  const rules = [{ apiGroups: ['', 'batch'], resources: ['pods', 'jobs'], verbs: ['get', 'list'] }];
  await s.apply({ kind: 'Role', metadata: { name: 'looker' }, rules });
  await s.apply({
    kind: 'RoleBinding',
    metadata: { name: 'looker' },
    roleRef: { kind: 'Role', name: 'looker' },
    subjects: [{ kind: 'User', name: 'ed' }],
  });
  const api = `${url}api/v1/snapshots/${s.namespace}/${(await s.list('Snapshot'))[0].metadata.name}`;
  await s.wait('the role to count', async () => (await ask(`${api}/session`, { headers: signedIn('ed') })).json.ready);
  expect((await ask(`${api}/file?path=note.txt`, { headers: signedIn('ed') })).json).toMatchObject({
    status: 403,
    why: expect.stringContaining('Cannot exec'),
  });
  expect((await ask(`${api}/session`, { method: 'DELETE', headers: signedIn('tina') })).status).toBe(204);
  expect((await ask(`http://${clusterIP}:8091/metrics`)).text).toContain(
    'kopiur_ui_requests_total{route="/",status="401",identity_source="none"}',
  );
  expect(browser.complaints).toEqual([]);
});
