import { expect } from 'vitest';
import { condition, extendedScenario, NODE_ADDRESS, scenario } from '../cluster/scenario.ts';
import { startReceiver } from '../tools/receiver.ts';

async function listen(s) {
  const receiver = await startReceiver(undefined, NODE_ADDRESS);
  s.cleanup(receiver.close);
  const taken = (path) => receiver.requests.filter(({ url, status }) => url.startsWith(path) && status === 200);
  return Object.assign(receiver, { taken });
}

async function untilAllIsSent(s, kind, name) {
  await s.until(`${kind} ${name} to have no notice left`, async () => {
    const { status } = await s.get(kind, name);
    return Object.values(status.pass.notify).every(({ waiting }) => waiting.length === 0);
  });
}

scenario('a receiver whose URL is in a Secret is told of a backup that fails', async (s) => {
  const receiver = await listen(s);
  await s.secret('pager', { url: `http://${receiver.host}/hush-hush\n` });
  // The backup then needs no mover to fail.
  await s.repository('main', { mode: 'ReadOnly' }, { wait: false });
  await s.policy('app', { notify: [{ urlSecretRef: { name: 'pager' }, format: 'healthchecks' }] });
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  await s.until('the notice', () => receiver.requests.length > 0);
  await untilAllIsSent(s, 'SnapshotPolicy', 'app');
  expect(receiver.requests).toMatchObject([{ url: '/hush-hush/fail', body: expect.stringContaining('Backup first') }]);
  const pods = await s.list('Pod', { labelSelector: 'kopiur.home-operations.com/op=notify' });
  const logs = await Promise.all(pods.map(({ metadata }) => s.logs(metadata.name)));
  const seen = [await s.get('SnapshotPolicy', 'app'), pods, logs, await s.list('Event'), await s.passLines()];
  expect([pods.length, JSON.stringify(seen).includes('hush-hush')]).toEqual([1, false]);
});

extendedScenario('an outage gives one failure notice and one recovery, also to a receiver that was down', async (s) => {
  const [receiver, minio] = await Promise.all([listen(s), s.minio()]);
  const to = (path) => [{ url: `http://${receiver.host}${path}` }];
  await Promise.all([
    s.repository('main', { ...s.repositorySpec({ endpoint: minio.endpoint }), notify: to('/repository') }),
    s.claim('data', { 'a.txt': 'one' }),
    s.policy('app', { notify: to('/policy') }),
  ]);
  receiver.answer = ({ url }, response) => response.writeHead(url === '/policy' ? 503 : 200).end();
  await minio.stop();
  const failurePolicy = { backoffLimit: 0 };
  for (const name of ['one', 'two']) await s.object('Snapshot', name, { policyRef: { name: 'app' }, failurePolicy });
  for (const name of ['one', 'two']) await s.untilPhase('Snapshot', name, 'Failed');
  const unheard = await s.untilCondition('SnapshotPolicy', 'app', 'Notified', { status: 'False' });
  expect(condition(unheard, 'Notified').message).toContain('HTTP 503');
  expect((await s.kopiur(['doctor'])).stdout).toContain('NoticeUndelivered');

  await minio.start();
  receiver.answer = (_, response) => response.end();
  // An edit ends the pause of a repository that was found down.
  await s.patch('Repository', 'main', { spec: { concurrency: { maxConcurrentJobs: 5 } } });
  await s.backup('three');
  await s.until('both recoveries', () => receiver.taken('/').length >= 4);
  await untilAllIsSent(s, 'SnapshotPolicy', 'app');
  await untilAllIsSent(s, 'Repository', 'main');
  await s.pass();
  for (const path of ['/policy', '/repository']) {
    expect(receiver.taken(path).map(({ body }) => JSON.parse(body))).toMatchObject([
      { event: 'Failure', namespace: s.namespace, name: 'app' },
      { event: 'Recovery', namespace: s.namespace, name: 'app', snapshot: 'three' },
    ]);
  }
  expect(condition(await s.get('SnapshotPolicy', 'app'), 'Notified')).toBeUndefined();
});
