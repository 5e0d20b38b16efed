// Each scenario acts as a user, and returns what must be true at the end of a run that suffered at most one crash.
import assert from 'node:assert/strict';
import { timestamp } from '@kopiur/controller/pass/round';
import { object, policy, readyClusterRepository, readyRepository } from '@kopiur/controller/testing/objects';
import { annotations } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { volumeOf } from './kubernetes.ts';
import { claim, hooks, install, liveApp, oldHistory, phases, quiet, runSlots, schedule, snapshot } from './setting.ts';

export const scenarios = {
  async 'a first backup, frozen and staged'(sim) {
    liveApp(sim, { copyMethod: 'Snapshot', hooks });
    sim.add(snapshot('first'));
    await sim.settle();
    return () =>
      assert.deepEqual([phases(sim), sim.ledger.hooks.map(({ call }) => call)], [['Succeeded'], ['freeze', 'thaw']]);
  },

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
    for (const first of sim.all('Snapshot').filter(({ metadata }) => !metadata.deletionTimestamp)) sim.userPins(first);
    await runSlots(sim, 2);
    sim.remove('SnapshotSchedule', 'regular');
    return () =>
      assert.deepEqual(
        [sim.ledger.slots.length, sim.storage.manifests.map(({ pinned }) => pinned)],
        [3, [true, false]],
      );
  },

  async 'a bulk deletion of adopted history'(sim) {
    oldHistory(sim, 3);
    liveApp(sim, {}, readyRepository({ ...quiet, deletionProtection: { threshold: 3 } }, { status: undefined }));
    await sim.settle();
    const wave = sim
      .all('Snapshot')
      .filter(({ metadata, status }) => status?.origin === 'adopted' && !metadata.deletionTimestamp);
    if (wave.length >= 3) sim.ledger.unacknowledged = new Set(wave.map(({ metadata }) => metadata.uid));
    for (const each of wave) sim.userDeletes(each);
    const deletedAt = timestamp(sim.now);
    await sim.settle();
    sim.ledger.unacknowledged.clear();
    sim.edit('Repository', 'main', { metadata: { annotations: { [annotations.allowMassDeletion]: deletedAt } } });
    return () => assert.deepEqual([wave.length, sim.storage.manifests, phases(sim)], [3, [], []]);
  },

  async 'a cluster rebuilt from git'(sim) {
    oldHistory(sim, 3);
    install(sim);
    sim.ledger.backedUp.add('data');
    sim.ledger.keepLatest = 2;
    sim.add(
      claim({ dataSourceRef: { apiGroup: GROUP, kind: 'Restore', name: 'back' } }),
      object('Restore', 'back', { source: { fromPolicy: { name: 'app' } }, target: { populator: {} } }),
      schedule({ cron: '@yearly', runOnCreate: true }),
      policy({ retention: { keepLatest: 2 } }),
    );
    await sim.settle(sim.chaotic ? 6 : undefined);
    return () => {
      assert.deepEqual([phases(sim, 'Restore'), volumeOf(sim, 'data').content], [['Completed'], '1 days ago']);
      assert.deepEqual(
        sim.storage.manifests.map(({ content }) => content),
        ['1 days ago', '1 days ago'],
      );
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
    sim.add(
      object('Restore', 'back', {
        source: { snapshotRef: { name: 'two' } },
        target: { pvc: { name: 'copy', capacity: '1Gi' } },
        credentialProjection,
      }),
    );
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
      const contents = [sim.storage, sim.far].map(({ manifests }) => manifests.map(({ content }) => content));
      assert.deepEqual(
        [contents, phases(sim)],
        [
          [['live'], ['live']],
          ['Succeeded', 'Succeeded'],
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
    assert.equal(new Set(sim.ledger.slots.map((name) => name.slice(8, 16))).size, 365);
    assert.equal(sim.ledger.slots.length, 365);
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
      sim.storage.manifests.map(({ endTime }) => endTime.slice(0, 10)),
      expected,
    );
    assert.equal(sim.all('Snapshot').length, expected.length);
  };
}
