// What a whole cluster does over hours, with every planner at work.

import { labels } from '@kopiur/shared/names';
import { expect, it } from 'vitest';
import { backup } from '../../controller/src/testing/history.ts';
import { object, policy, readyClusterRepository, readyRepository } from '../../controller/src/testing/objects.ts';
import { volumeOf } from './kubernetes.ts';
import { addClaimToFill, install, liveApp, oldHistory, phases, populator, quiet, snapshot } from './setting.ts';
import { Simulation } from './simulation.ts';

const range = (length) => Array.from({ length }, (_, index) => index);
const named = (name) => ({ metadata: { name } });

function apps(count, cron, specOf) {
  return range(count).flatMap((index) => [
    policy(specOf(index), named(`app${index}`)),
    object('SnapshotSchedule', `app${index}`, { policyRef: { name: `app${index}` }, schedule: { cron } }),
  ]);
}

it('takes a six-hour outage under 25 hourly schedules for one problem, and then runs each once', async () => {
  const sim = new Simulation();
  liveApp(sim, {}, readyRepository({ maintenance: { enabled: false } }, { status: undefined }));
  sim.add(...apps(25, '30 * * * *', () => ({ copyMethod: 'Snapshot' })));
  const runFor = async (minutes, afterEach = () => {}) => {
    for (const end = sim.now + minutes * 60_000; sim.now < end; sim.advance(9 * 60)) await sim.tick().then(afterEach);
  };
  await sim.settle();
  sim.storage.down = true;
  let degradedAt;
  await runFor(6 * 60 + 30, () => {
    if (sim.get('Repository', 'main').status.phase === 'Degraded') degradedAt ??= sim.api.requests.length;
  });
  const launches = sim.api.requests
    .slice(degradedAt)
    .filter((each) => /^create (VolumeSnapshot|Job\/shop\/app)/.test(each));
  expect([degradedAt > 0, launches]).toEqual([true, []]);

  sim.storage.down = false;
  await runFor(50);
  expect(sim.get('Repository', 'main').status.phase).toBe('Ready');
  expect(sim.bucket.manifests.map(({ backup }) => backup.identity.username).sort()).toEqual(
    range(25)
      .map((index) => `app${index}`)
      .sort(),
  );
});

it('lists each kind once, reads no history and writes only its Lease while 43 policies and 1,850 Snapshots are idle', async () => {
  const sim = new Simulation();
  const repositoryOf = (index) => ({ name: `store${index % 3}` });
  install(sim, readyRepository(quiet, named('store0')));
  sim.add(readyRepository(quiet, named('store1')), readyRepository(quiet, named('store2')));
  sim.add(...apps(43, '@yearly', (index) => ({ repository: repositoryOf(index), adoption: 'Ignore' })));
  await sim.settle();
  sim.add(
    ...range(1850).map((index) =>
      backup(`run${index}`, undefined, {
        metadata: { labels: { [labels.config]: `app${index % 43}` } },
        status: { resolved: { repository: repositoryOf(index % 43) } },
      }),
    ),
  );
  await sim.pass();
  // This one is told of what the first has written.
  await sim.pass();
  sim.api.requests = [];
  await sim.pass();
  const requests = sim.api.requests.filter((each) => !/Lease|CustomResourceDefinition/.test(each));
  expect(requests.filter((each) => !each.startsWith('list '))).toEqual([]);
  expect([requests.length, new Set(requests).size]).toEqual([12, 12]);
  expect(requests.filter((each) => each.startsWith('list Snapshot/'))).toEqual([
    'list Snapshot/unfinished',
    'list Snapshot/changes',
  ]);
});

it('gives every Snapshot and Restore a phase in the first pass, whatever it lacks', async () => {
  const sim = new Simulation();
  const source = { fromPolicy: { name: 'absent' } };
  sim.add(
    snapshot('no-policy'),
    object('Snapshot', 'empty', {}),
    object('Restore', 'direct', { source, target: { pvcRef: { name: 'absent' } } }),
    object('Restore', 'unclaimed', { source, target: { populator: {} } }),
  );
  await sim.pass();
  expect([...phases(sim), ...phases(sim, 'Restore')]).toEqual(Array(4).fill(expect.stringMatching(/Pending|Failed/)));
});

it('restores what it chose, although a newer backup appears meanwhile', async () => {
  const sim = new Simulation();
  oldHistory(sim, 1);
  install(sim);
  addClaimToFill(sim);
  sim.add(policy({ adoption: 'Ignore' }), populator());
  sim.api.intercept = () => {
    const chosen = sim.get('Restore', 'back').status?.resolved;
    if (chosen && sim.bucket.manifests.length === 1) sim.bucket.add(chosen.identity, sim.now, 'newer');
  };
  await sim.settle();
  expect([sim.bucket.manifests.length, volumeOf(sim, 'data').content]).toEqual([2, '1 days ago']);
});

it('shows objects that are valid alone but not together, rests, and goes on once they are mended', async () => {
  const sim = new Simulation();
  const central = readyClusterRepository({ allowedNamespaces: { list: ['shop'] } }, { status: undefined });
  const repository = { kind: 'ClusterRepository', name: 'central' };
  liveApp(sim, { repository, credentialProjection: { enabled: true } }, central);
  const states = () => [
    sim.condition('ClusterRepository', 'central', 'MaintenanceConfigured'),
    sim.condition('SnapshotPolicy', 'app'),
  ];
  await sim.settle();
  expect([states(), await sim.plan()]).toEqual([
    ['False/MaintenanceApplyFailed', 'False/MissingCredentialsSecret'],
    [],
  ]);
  sim.api.edit(central, {
    spec: { allowedNamespaces: { list: ['shop', 'kopiur-system'] }, credentialProjection: { allowed: true } },
  });
  await sim.settle(5);
  expect(states()).toEqual([expect.stringMatching(/^True/), 'True/Reconciled']);
});
