// Each part of a stream is killed in the middle of a real pg_dump.
import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { processes } from '../cluster/processes.ts';
import { extendedScenario, SYSTEM_NAMESPACE } from '../cluster/scenario.ts';
import { allowStreams, startDatabase, streamOf } from './database-pods.ts';

/** It stops after 8 MiB, far more than the pipes hold, until the file `go` appears. */
const HELD_DUMP = `set -o pipefail; pg_dump -U postgres -Fc -Z0 shop |
  { dd bs=1M count=8 iflag=fullblock 2>/dev/null; touch /tmp/midway; until [ -e /tmp/go ]; do sleep 0.2; done; cat; }`;

async function kill(pattern, op) {
  const isMeant = async (pid) => !op || (await readFile(`/proc/${pid}/environ`, 'utf8')).includes(`"op":"${op}"`);
  const pids = [];
  for (const pid of await processes(pattern)) if (await isMeant(pid)) pids.push(pid);
  expect(pids, `processes like ${pattern}`).not.toEqual([]);
  for (const pid of pids) process.kill(pid, 'SIGKILL');
}

const MOVER = /^node \S*mover\.js $/;
const VICTIMS = {
  dump: [() => kill(/^pg_dump /), { kopiaErrorClass: 'StreamFailed', message: expect.stringContaining('137') }],
  relay: [() => kill(MOVER, 'relay'), { kopiaErrorClass: 'Interrupted' }],
  mover: [() => kill(MOVER, 'backup'), {}],
  'api-server': [() => kill(/^\S*kube-apiserver /), { kopiaErrorClass: 'Interrupted' }],
};

extendedScenario('a dump whose command, relay, mover or API server is killed leaves nothing to restore', async (s) => {
  const [postgres] = await Promise.all([
    startDatabase(s, 'postgres'),
    s.repository(),
    allowStreams(s),
    s.policy('app', { sources: [{ stream: streamOf('postgres', HELD_DUMP) }] }),
  ]);
  await postgres.sql('CREATE TABLE notes AS SELECT n, repeat(md5(n::text), 8) FROM generate_series(1, 60000) n');
  // The runtime leaves the command of a broken exec blocked on its output, with its locks.
  async function endStrandedDumps() {
    await postgres.exec('sh', '-c', 'killall -q -KILL pg_dump cat; true');
    await s.wait('earlier dumps to end', async () => (await processes(/^(pg_dump |sh -c set -o)/)).length === 0);
  }
  async function killMidway(name, act, spec) {
    await endStrandedDumps();
    await postgres.exec('rm', '-f', '/tmp/midway', '/tmp/go');
    await s.object('Snapshot', name, { policyRef: { name: 'app' }, ...spec });
    await s.until('the middle of the dump', () => postgres.exec('ls', '/tmp/midway'));
    await act();
    await s.wait('the dump to be let go', () => postgres.exec('touch', '/tmp/go').then(() => true));
  }

  for (const [name, [act, failure]] of Object.entries(VICTIMS)) {
    await killMidway(name, act, { failurePolicy: { backoffLimit: 0 } });
    const { status } = await s.untilPhase('Snapshot', name, 'Failed');
    expect(status.failure, name).toMatchObject(failure);
    expect(await s.manifests(), name).toEqual([]);
  }
  const load = streamOf('postgres', 'pg_restore -U postgres --single-transaction -d shop');
  const restore = { source: { fromPolicy: { name: 'app' } }, target: { streamExec: load } };
  expect((await s.restore('nothing', restore)).status.resolved.resolution).toBe('NoSnapshot');

  await killMidway('retried', VICTIMS.relay[0]);
  expect((await s.untilPhase('Snapshot', 'retried', 'Succeeded')).status.job.attempts).toBe(2);
  expect(await s.manifests()).toHaveLength(1);
  await endStrandedDumps();
  await postgres.sql('DROP TABLE notes');
  await s.restore('back', restore);
  expect(await postgres.sql('SELECT count(*) FROM notes')).toBe('60000');
  const relays = () =>
    s.in(SYSTEM_NAMESPACE).list('Job', { labelSelector: 'kopiur.home-operations.com/op=stream-relay' });
  await s.until('every relay to be let go', async () =>
    (await relays()).every(({ spec }) => 'ttlSecondsAfterFinished' in spec),
  );
});
