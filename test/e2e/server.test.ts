import { expect } from 'vitest';
import { scenario } from '../cluster/scenario.ts';

/** A browser's session: the API wants the page's cookie and token beside the login. */
async function openUi(url, login) {
  const authorization = `Basic ${btoa(login)}`;
  const page = await fetch(url, { headers: { authorization } });
  expect(page.status).toBe(200);
  const [, token] = /kopia-csrf-token" content="(\w+)"/.exec(await page.text());
  const cookie = page.headers
    .getSetCookie()
    .map((each) => each.split(';')[0])
    .join('; ');
  const headers = { authorization, cookie, 'X-Kopia-Csrf-Token': token };
  return (route, body) =>
    fetch(`${url}api/v1/${route}`, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) });
}

scenario('shows the snapshots in a read-only web UI, only to those who have its login', async (s) => {
  const name = 'main-kopia-ui';
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
  await s.backup('first');
  await s.patch('Repository', 'main', { spec: { server: { readOnly: true } } });
  const { status } = await s.untilCondition('Repository', 'main', 'ServerReady');
  expect(status.server.endpoint).toBe(`${name}.${s.namespace}.svc:51515`);

  const url = `http://${(await s.get('Service', name)).spec.clusterIP}:51515/`;
  const { username, password } = (await s.get('Secret', status.server.generatedSecretRef.name)).data;
  await s.wait('the Service', async () => (await fetch(url, { signal: AbortSignal.timeout(5000) })).status === 401);
  expect((await fetch(url, { headers: { authorization: `Basic ${btoa('kopia:guess')}` } })).status).toBe(401);

  const call = await openUi(url, `${atob(username)}:${atob(password)}`);
  const source = { userName: 'app', host: s.namespace, path: '/pvc/data' };
  const [{ id }] = await s.manifests();
  expect((await (await call(`snapshots?${new URLSearchParams(source)}`)).json()).snapshots).toMatchObject([{ id }]);
  const erasure = await call('snapshots/delete', { source, snapshotManifestIds: [id] });
  expect(await erasure.text()).toMatch(/read-?only/i);
  expect(await s.manifests()).toMatchObject([{ id }]);

  await s.patch('Repository', 'main', { spec: { server: null } });
  await s.untilGone('Deployment', name);
  await s.untilGone('Service', name);
  await s.untilGone('Secret', `${name}-auth`);
});
