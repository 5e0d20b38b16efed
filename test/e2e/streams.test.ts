import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { allowStreams, streamOf } from './database-pods.ts';

async function startApp(s, files) {
  await s.claim('data', files);
  await s.pod('app', { claim: 'data', metadata: { labels: { app: 'app' } } });
}

const into = (script, fileName) => ({
  source: { fromPolicy: { name: 'app' } },
  target: { streamExec: streamOf('app', script, fileName) },
});

scenario("a command's output is backed up, and comes back into another command", async (s) => {
  const dump = randomBytes(4 << 20).toString('hex');
  const policy = { sources: [{ stream: streamOf('app', 'cat /data/dump') }], copyMethod: undefined };
  await Promise.all([s.repository(), startApp(s, { dump }), allowStreams(s), s.policy('app', policy)]);

  const { status } = await s.backup('first');
  expect(status).toMatchObject({
    stats: { filesNew: 1, sizeBytes: dump.length },
    snapshot: { identity: { sourcePath: '/stream/dump' } },
  });
  expect((await s.get('Job', 'first')).spec.template.spec.automountServiceAccountToken).toBe(false);

  await s.restore('back', { ...into('cat > /data/back'), source: { snapshotRef: { name: 'first' } } });
  expect((await s.files('data')).back === dump).toBe(true);
});

extendedScenario('a stream waits for the opt-in, fails with its command, and can be browsed', async (s) => {
  const stream = streamOf('app', 'yes loud | head -c 3000000 >&2; cat /data/dump');
  await Promise.all([
    s.repository(),
    startApp(s, { dump: 'one\n'.repeat(1 << 20) }),
    s.policy('app', { sources: [{ stream }] }),
  ]);
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  await s.untilCondition('Snapshot', 'first', 'MoverPermitted', { status: 'False', reason: 'StreamExecNotPermitted' });
  await allowStreams(s);
  expect(condition(await s.untilPhase('Snapshot', 'first', 'Succeeded'), 'MoverPermitted').status).toBe('True');

  const failure = async (name, spec) => {
    await s.object('Restore', name, spec);
    return (await s.untilPhase('Restore', name, 'Failed')).status.failure;
  };
  const [early, broken] = await Promise.all([
    failure('early', into('head -c 10')),
    failure('broken', into('echo no such table >&2; exit 3')),
  ]);
  expect(early.message).toMatch(/before it had read all.*may be partial/s);
  expect(broken).toMatchObject({ kopiaErrorClass: 'StreamFailed', stderrTail: 'no such table\n' });

  const browsed = await s.kopiur(['cat', 'first', 'dump', '--local'], { stripFinalNewline: false });
  expect(browsed.stdout.length, browsed.stderr).toBe(4 << 20);
});
