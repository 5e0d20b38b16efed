import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { condition, extendedScenario, NODE_ADDRESS, scenario } from '../cluster/scenario.ts';
import { hooks, journal, say, startApp } from './frozen-app.ts';

const start = (s, name, spec = {}) => s.object('Snapshot', name, { policyRef: { name: 'app' }, ...spec });

scenario('each form of hook runs once and in order, and a failing one stops the backup', async (s) => {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, body: await text(request), auth: headers.authorization, journal: await journal(s) });
    response.end();
  }).listen(0, NODE_ADDRESS);
  s.cleanup(() => server.close());
  await Promise.all([once(server, 'listening'), s.repository(), startApp(s)]);
  const dump = {
    containers: [
      {
        name: 'dump',
        image: 'localhost/busybox:local',
        command: ['sh', '-c', 'echo dump >> /data/journal'],
        volumeMounts: [{ name: 'data', mountPath: '/data' }],
      },
    ],
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
  };
  const beforeSnapshot = [
    say('freeze'),
    { runJob: { jobSpec: { ttlSecondsAfterFinished: 0, template: { spec: dump } } } },
  ];
  const ping = {
    httpRequest: { url: `http://me:hush-hush@${NODE_ADDRESS}:${server.address().port}/done`, body: 'cost: $(5)' },
  };
  await s.policy('app', { hooks: { beforeSnapshot, afterSnapshot: [say('thaw'), ping] } });

  const first = await s.backup('first');
  const auth = `Basic ${btoa('me:hush-hush')}`;
  expect(requests).toEqual([
    { method: 'POST', url: '/done', body: 'cost: $(5)', auth, journal: ['freeze', 'dump', 'thaw'] },
  ]);
  const [{ rootEntry }] = await s.manifests();
  expect((await s.kopia(['show', `${rootEntry.obj}/journal`])).trim()).toBe('freeze\ndump');
  expect(condition(first, 'HooksSucceeded').status).toBe('True');
  expect(JSON.stringify(first)).not.toContain('hush-hush');

  const refuses = { workloadExec: { ...say('').workloadExec, command: ['sh', '-c', 'echo database is busy; exit 3'] } };
  await s.policy('app', { hooks: { ...hooks, beforeSnapshot: [refuses] } });
  await start(s, 'second');
  const second = await s.untilPhase('Snapshot', 'second', 'Failed');
  expect(condition(second, 'HooksSucceeded')).toMatchObject({
    reason: 'PreHookFailed',
    message: expect.stringMatching(/beforeSnapshot\[0\] \(workloadExec\).*3.*database is busy/s),
  });
  expect([await s.get('Job', 'second'), (await journal(s)).slice(3)]).toEqual([undefined, ['thaw']]);
});

scenario('a frozen app is thawed when staging fails', async (s) => {
  const policy = { hooks, copyMethod: 'Snapshot' };
  await Promise.all([s.repository(), startApp(s, { '.fail-snapshots': '' }), s.policy('app', policy)]);
  await start(s, 'first');
  // The limit passes only once the driver has answered, however long that takes.
  await s.until('the capture to fail', async () =>
    condition(await s.get('Snapshot', 'first'), 'Ready')?.message.includes('out of snapshot space'),
  );
  expect(await journal(s)).toEqual(['freeze']);
  await s.policy('app', { ...policy, staging: { timeout: '1s' } });
  const first = await s.untilPhase('Snapshot', 'first', 'Failed');
  expect(condition(first, 'Ready')).toMatchObject({
    reason: 'VolumeSnapshotFailed',
    message: expect.stringContaining('out of snapshot space'),
  });
  expect(await journal(s)).toEqual(['freeze', 'thaw']);
  // The snapshotter lets go of a capture only once the driver has given it a final answer.
  await rm(join(await s.claimPath('data'), '.fail-snapshots'));
  await s.untilGone('VolumeSnapshot', 'first-snap');
});

extendedScenario(
  'a frozen app is thawed when the mover is killed, or the Snapshot or its policy is deleted',
  async (s) => {
    await Promise.all([
      s.repository('main', { moverDefaults: { throttle: { uploadBytesPerSecond: 50_000 } } }),
      startApp(s, { large: randomBytes(32 << 20) }),
      s.policy('app', { hooks }),
    ]);
    const killMover = () =>
      s.kubectl(['delete', 'pod', '-l', 'batch.kubernetes.io/job-name=killed', '--grace-period=1']);
    const interruptions = {
      killed: () => killMover().then(() => s.untilPhase('Snapshot', 'killed', 'Failed')),
      deleted: () =>
        s
          .delete('Snapshot', 'deleted', { propagationPolicy: 'Foreground' })
          .then(() => s.untilGone('Snapshot', 'deleted')),
      orphaned: () => s.delete('SnapshotPolicy', 'app').then(() => s.untilGone('Snapshot', 'orphaned')),
    };
    const expected = [];
    for (const [name, interrupt] of Object.entries(interruptions)) {
      await start(s, name, { failurePolicy: { backoffLimit: 0 } });
      await s.until(`the mover of ${name} to run`, async () => (await s.get('Job', name))?.status.ready);
      expect(await journal(s)).toEqual([...expected, 'freeze']);
      await interrupt();
      expected.push('freeze', 'thaw');
      expect(await journal(s)).toEqual(expected);
    }
    expect(await s.manifests()).toEqual([]);
  },
);

extendedScenario('the hooks of a slot run once, and the thaw outlasts a quota and finds the frozen pod', async (s) => {
  const name = `${'long-'.repeat(11)}name`;
  // Each ends once a file of its name is there.
  const inPod = (word) => ({
    workloadExec: {
      ...say('').workloadExec,
      command: [
        'sh',
        '-c',
        `echo ${word} $(hostname) >> /data/journal; until [ -e /data/${word} ]; do sleep 0.2; done`,
      ],
    },
  });
  const pod = { containers: [{ name: 'note', image: 'localhost/busybox:local', command: ['true'] }] };
  const pairs = {
    beforeSnapshot: [inPod('freeze')],
    afterSnapshot: [inPod('flush'), { runJob: { jobSpec: { template: { spec: pod } } } }, inPod('thaw')],
  };
  const sources = ['data', 'logs'].map((claim) => ({ pvc: { name: claim } }));
  await Promise.all([
    s.repository(),
    startApp(s),
    s.claim('logs', { log: 'one' }),
    s.policy('app', { hooks: pairs, sources }),
  ]);
  expect((await s.kopiur(['snapshot', 'now', '--policy', 'app', '--name', name])).exitCode).toBe(0);
  await s.until('the freeze', async () => (await journal(s)).length > 0);
  await s.pod('a-replica', { claim: 'data', metadata: { labels: { app: 'db' } } });
  await s.write('data', { freeze: '' });
  await s.until('the first after-hook', async () => (await journal(s)).length > 1);
  expect(await s.manifests()).toHaveLength(2);
  await s.kubectl(['create', 'quota', 'jobs', '--hard=count/jobs.batch=0']);
  await s.wait(
    'the quota to count',
    async () => (await s.kubectl(['get', 'quota', 'jobs', '-o', 'jsonpath={.status.used}'])).stdout,
  );
  await s.write('data', { flush: '', thaw: '' });

  await s.until('the thaw to be blocked', async () =>
    (await s.list('Snapshot')).some((each) => condition(each, 'Thawed')),
  );
  expect((await s.kopiur(['doctor'])).stdout).toMatch(/ThawBlocked.*exceeded quota.*since/s);
  expect(await journal(s)).toHaveLength(2);
  await s.kubectl(['delete', 'quota', 'jobs']);
  for (const { metadata } of await s.list('Snapshot')) await s.untilPhase('Snapshot', metadata.name, 'Succeeded');
  expect(await journal(s)).toEqual(['freeze db-0', 'flush db-0', 'thaw db-0']);
  expect((await s.list('Job')).filter(({ metadata }) => metadata.name.length > 57)).toEqual([]);
});
