// Each scenario acts as a user, and returns what must be true at the end of a run that suffered at most one crash.

import assert from 'node:assert/strict';
import { annotations } from '@kopiur/shared/names';
import { timestamp } from '../../controller/src/pass/round.ts';
import { object, policy, readyClusterRepository, readyRepository } from '../../controller/src/testing/objects.ts';
import { volumeOf } from './kubernetes.ts';
import { exactly } from './oracle.ts';
import { twoClaimsFrozenOnce } from './pairs.ts';
import {
  addClaimToFill,
  addRestore,
  hooks,
  install,
  liveApp,
  oldHistory,
  phases,
  populator,
  quiet,
  runSlots,
  schedule,
  snapshot,
} from './setting.ts';

export const scenarios = {
  async 'a first backup, frozen and staged'(sim) {
    liveApp(sim, { copyMethod: 'Snapshot', hooks });
    sim.add(snapshot('first'));
    await sim.settle();
    return () =>
      assert.deepEqual([phases(sim), sim.ledger.hooks.map(({ call }) => call)], [['Succeeded'], ['freeze', 'thaw']]);
  },

  'two claims, frozen once': twoClaimsFrozenOnce,

  async 'a policy deleted while its app is frozen'(sim) {
    liveApp(sim, { copyMethod: 'Snapshot', hooks });
    sim.add(snapshot('first'));
    sim.api.intercept = () => {
      const live = sim.ledger.hooks.length > 0 && sim.get('SnapshotPolicy', 'app');
      if (live && !live.metadata.deletionTimestamp) sim.api.remove(live);
    };
    await sim.settle();
    return () => assert.deepEqual([phases(sim), sim.ledger.hooks.at(-1).call], [[], 'thaw']);
  },

  async 'a schedule with retention and a pin, deleted in the end'(sim) {
    liveApp(sim, { retention: { keepLatest: 1 } });
    sim.add(schedule());
    await runSlots(sim, 1);
    for (const first of sim.all('Snapshot').filter(({ metadata }) => !metadata.deletionTimestamp))
      sim.userProtects(first);
    await runSlots(sim, 2);
    sim.forgetUnstoredProtection();
    sim.remove('SnapshotSchedule', 'regular');
    return () =>
      assert.deepEqual([sim.slots.length, sim.bucket.manifests.map(({ pins }) => pins.length > 0)], [3, [true, false]]);
  },

  async 'a bulk deletion of adopted history'(sim) {
    oldHistory(sim, 3);
    liveApp(sim, {}, readyRepository({ ...quiet, deletionProtection: { threshold: 3 } }, { status: undefined }));
    await sim.settle();
    const wave = sim
      .all('Snapshot')
      .filter(({ metadata, status }) => status?.origin === 'adopted' && !metadata.deletionTimestamp);
    if (wave.length >= 3) for (const each of wave) sim.ledger.unconfirmed.add(each);
    for (const each of wave) sim.userDeletes(each);
    const deletedAt = timestamp(sim.now);
    await sim.settle();
    sim.ledger.unconfirmed.clear();
    sim.edit('Repository', 'main', { metadata: { annotations: { [annotations.allowMassDeletion]: deletedAt } } });
    return () => assert.deepEqual([wave.length, sim.bucket.manifests, phases(sim)], [3, [], []]);
  },

  async 'a cluster rebuilt from git'(sim) {
    oldHistory(sim, 3);
    install(sim);
    sim.ledger.keepLatest = 2;
    addClaimToFill(sim);
    sim.add(populator(), schedule({ cron: '@yearly', runOnCreate: true }), policy({ retention: { keepLatest: 2 } }));
    await sim.settle(sim.chaotic ? 6 : undefined);
    return () => {
      assert.deepEqual([phases(sim, 'Restore'), volumeOf(sim, 'data').content], [['Completed'], '1 days ago']);
      // The old cluster might still run, so its backups are not pruned yet.
      assert.deepEqual(sim.bucket.contents, ['3 days ago', '2 days ago', '1 days ago', '1 days ago']);
    };
  },

  async 'two backups against a limit of one, and a restore, on projected Secrets'(sim) {
    const central = readyClusterRepository(
      { ...quiet, credentialProjection: { allowed: true }, concurrency: { maxConcurrentJobs: 1 } },
      { status: undefined },
    );
    const credentialProjection = { enabled: true };
    liveApp(sim, { repository: { kind: 'ClusterRepository', name: 'central' }, credentialProjection }, central);
    sim.add(snapshot('one'), snapshot('two'));
    sim.api.intercept = () => {
      const running = sim.api
        .readAll('Job')
        .filter(({ metadata, status }) => ['one', 'two'].includes(metadata.name) && !status?.conditions);
      assert(running.length <= 1, 'two backups ran against a limit of one');
    };
    await sim.settle();
    const uid = sim.get('Snapshot', 'two')?.metadata.uid;
    const ofTwo = (volume) => exactly(sim.storage.backups.find(({ snapshotUid }) => snapshotUid === uid))(volume);
    addRestore(sim, 'copy', { snapshotRef: { name: 'two' } }, ofTwo, { credentialProjection });
    return () =>
      assert.deepEqual(
        [phases(sim), phases(sim, 'Restore'), volumeOf(sim, 'copy').content],
        [['Succeeded', 'Succeeded'], ['Completed'], 'live'],
      );
  },

  async 'maintenance, verification and both replications'(sim) {
    const yearly = { cron: '@yearly' };
    const retention = { keepLatest: 1 };
    const maintenance = { schedule: { quick: yearly, full: yearly } };
    const sourceRef = { name: 'main' };
    const auth = { secretRef: { name: 'keys' } };
    oldHistory(sim, 1);
    sim.ledger.followers.add('mirror');
    sim.ledger.copies.add('far');
    liveApp(
      sim,
      { retention, verification: { quick: { schedule: yearly } } },
      readyRepository({ ...quiet, maintenance }, { status: undefined }),
    );
    sim.add(
      readyRepository(
        { ...quiet, backend: { s3: { bucket: 'far' } } },
        { metadata: { name: 'far' }, status: undefined },
      ),
      object('RepositoryReplication', 'mirror', {
        sourceRef,
        destination: { s3: { bucket: 'mirror', auth } },
        schedule: yearly,
      }),
      object('SnapshotReplication', 'copy', {
        sourceRef,
        destinationRef: { name: 'far' },
        schedule: yearly,
        pruning: { retention },
      }),
    );
    await sim.settle();
    sim.add(snapshot('new'));
    await sim.settle();
    sim.edit('SnapshotReplication', 'copy', {
      metadata: { annotations: { [annotations.runRequested]: timestamp(sim.now) } },
    });
    return () => {
      const states = [
        sim.condition('Maintenance', 'main', 'LeaseOwned'),
        sim.condition('SnapshotPolicy', 'app', 'Verified'),
        ...phases(sim, 'RepositoryReplication'),
      ];
      assert.deepEqual(states, ['True/LeaseClaimed', 'True/VerificationSucceeded', 'Succeeded']);
      const contents = ['vault', 'far'].map((name) => sim.storage.bucket(name).contents);
      assert.deepEqual(
        [contents, phases(sim)],
        [
          [['1 days ago', 'live'], ['live']],
          ['Succeeded', 'Succeeded', 'Succeeded'],
        ],
      );
    };
  },
};

/** A daily backup through both of Oslo's clock changes. The pass runs once a day, at 05:00 UTC. */
export async function aYear(sim) {
  liveApp(sim, { retention: { keepLatest: 3, keepDaily: 7, keepMonthly: 4 } });
  sim.add(schedule({ cron: '30 2 * * *', timezone: 'Europe/Oslo', jitter: '20m' }));
  await sim.settle();
  for (let day = 3; day <= 367; day += 1) {
    sim.now = Date.UTC(2026, 2, day, 5);
    await sim.settle();
  }
  return () => {
    assert.equal(new Set(sim.slots.map((name) => name.slice(8, 16))).size, 365);
    assert.equal(sim.slots.length, 365);
    const expected = [
      '2026-12-31',
      '2027-01-31',
      '2027-02-24',
      '2027-02-25',
      '2027-02-26',
      '2027-02-27',
      '2027-02-28',
      '2027-03-01',
      '2027-03-02',
    ];
    assert.deepEqual(
      sim.bucket.manifests.map(({ backup }) => backup.startTime.slice(0, 10)),
      expected,
    );
    assert.equal(sim.all('Snapshot').length, expected.length);
  };
}
