// Storage behind a proxy that has a bad day, and a cache that cannot be had.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { expect } from 'vitest';
import { condition, extendedScenario, NODE_ADDRESS, S3_ENDPOINT } from '../cluster/scenario.ts';

const NGINX_503 = '<html>\r\n<head><title>503 Service Temporarily Unavailable</title></head>\r\n</html>\r\n';

const answers = {
  well(incoming, outgoing) {
    const { method, headers, url } = incoming;
    const upstream = request(`http://${S3_ENDPOINT}${url}`, { method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  },
  'with 503': (_, outgoing) => outgoing.writeHead(503).end(NGINX_503),
  never: () => undefined,
};

async function startProxy(s) {
  const proxy = { answers: 'well' };
  const server = createServer((incoming, outgoing) => answers[proxy.answers](incoming, outgoing));
  await once(server.listen(0, NODE_ADDRESS), 'listening');
  s.cleanup(() => void server.close().closeAllConnections());
  return Object.assign(proxy, { endpoint: `${NODE_ADDRESS}:${server.address().port}` });
}

for (const [trouble, words] of [
  ['with 503', '503 Service Temporarily Unavailable'],
  ['never', 'made no progress'],
]) {
  extendedScenario(`a restore and a backup outlast a proxy that answers ${trouble}`, async (s) => {
    const proxy = await startProxy(s);
    const spec = { ...s.repositorySpec({ endpoint: proxy.endpoint }), moverDefaults: { noProgressSeconds: 75 } };
    await Promise.all([s.repository('main', spec), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
    await s.backup('first');

    // The repository is still Ready, so both movers run into it. The app's claim is made as in a rebuild.
    proxy.answers = trouble;
    const troubledAt = Date.now();
    await Promise.all([
      s.object('SnapshotSchedule', 'yearly', {
        policyRef: { name: 'app' },
        schedule: { cron: '0 0 29 2 *', runOnCreate: true },
      }),
      s.object('Restore', 'direct', {
        source: { snapshotRef: { name: 'first' } },
        target: { pvc: { name: 'copy', capacity: '1Gi' } },
      }),
      s.object('Restore', 'rebuilt', {
        source: { fromPolicy: { name: 'app' } },
        target: { populator: {} },
        policy: { onMissingSnapshot: 'Continue' },
      }),
      s.object('PersistentVolumeClaim', 'rebuilt', {
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: '1Gi' } },
        dataSourceRef: { apiGroup: 'kopiur.home-operations.com', kind: 'Restore', name: 'rebuilt' },
      }),
    ]);
    const degraded = await s.untilPhase('Repository', 'main', 'Degraded');
    const noticedAt = Date.now();
    expect(condition(degraded, 'Ready').message).toContain(words);
    await s.until('the backup to fail, and each Restore to say what it waits for', async () => {
      expect((await s.get('SnapshotSchedule', 'yearly')).status.consecutiveFailures).toBe(1);
      for (const restore of await s.list('Restore'))
        expect(condition(restore, 'Reconciling')?.message, restore.metadata.name).toContain(words);
      return true;
    });
    expect((await s.get('PersistentVolumeClaim', 'rebuilt')).status.phase).toBe('Pending');
    const doctor = JSON.parse((await s.kopiur(['doctor', '-o', 'json'])).stdout);
    const found = (check) => JSON.stringify(doctor.find((each) => each.check === check).symptoms);
    expect(found('repositories ready')).toMatch(new RegExp(`is Degraded.*${words}.*since`));
    expect(found('no blocked or stuck work')).toMatch(new RegExp(`direct.*${words}.*since`));

    proxy.answers = 'well';
    const healedAt = Date.now();
    for (const name of ['direct', 'rebuilt']) await s.untilPhase('Restore', name, 'Completed');
    await s.until('the backup', async () => (await s.get('SnapshotSchedule', 'yearly')).status.lastSuccessfulSchedule);
    const seconds = (from, to) => Math.round((to - from) / 1000);
    console.log(
      `A proxy that answers ${trouble}: Degraded after ${seconds(troubledAt, noticedAt)} s, ` +
        `and all was done ${seconds(healedAt, Date.now())} s after it healed.`,
    );
    for (const claim of ['copy', 'rebuilt']) expect(await s.files(claim)).toEqual({ 'a.txt': 'one' });
    expect(await s.manifests()).toHaveLength(2);
  });
}

extendedScenario('a backup does without a cache claim that never binds', async (s) => {
  const mover = { cache: { capacity: '1Gi', storageClassName: 'no-such-class' } };
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy('app', { mover })]);
  await s.backup('first', { failurePolicy: { podStartupDeadlineSeconds: 60 } });
  expect((await s.list('Event')).map(({ reason }) => reason)).toContain('CacheUnavailable');
});
