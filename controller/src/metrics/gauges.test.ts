import { labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { backup, dailyBackups } from '../testing/history.ts';
import { object, policy, readyRepository } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { publishing } from './testing/published.ts';

const APP = 'namespace=shop,policy=app';
const day = (n) => `2026-02-${String(n).padStart(2, '0')}T00:00:00Z`;
const seconds = (n) => Date.parse(day(n)) / 1000;
const run = (name, n, phase, spec = {}) =>
  backup(name, day(n), {
    spec,
    status: {
      phase,
      ...(phase !== 'Succeeded' && { snapshot: undefined }),
      ...(spec?.repository && { resolved: { repository: spec.repository } }),
    },
  });
const ofClaim = (name) => ({ source: { sourceIndex: 0, target: { pvc: { name, namespace: 'shop' } } } });

async function published(...objects) {
  const world = new World([]);
  const reader = publishing(world);
  world.add(...objects);
  await world.pass();
  return { world, ...reader };
}

describe('the gauges of a policy', () => {
  it("give the run's own end and figures, and leave out what is unknown", async () => {
    const { series } = await published(policy(), backup('a', day(1), { status: { stats: { sizeBytes: 42 } } }));
    expect(series('policy_last_backup_success_timestamp_seconds')).toEqual({ [APP]: seconds(1) });
    expect(series('policy_last_backup_size_bytes')).toEqual({ [APP]: 42 });
    expect(series('policy_last_backup_files')).toEqual({});
    expect(series('snapshot_verified_timestamp_seconds')).toEqual({});
  });

  it('count failures since the last success, and take Unchanged for one', async () => {
    const { world, series } = await published(
      policy(),
      run('a', 1, 'Succeeded'),
      run('b', 2, 'Failed'),
      run('c', 3, 'Failed'),
    );
    expect(series('snapshot_consecutive_failures')).toEqual({ 'namespace=shop,name=app': 2 });
    expect(series('snapshotpolicy_last_backup_success')).toEqual({ [APP]: 0 });
    world.add(run('d', 4, 'Unchanged'));
    await world.pass();
    expect(series('snapshot_consecutive_failures')).toEqual({ 'namespace=shop,name=app': 0 });
    expect(series('policy_last_backup_success_timestamp_seconds')).toEqual({ [APP]: seconds(4) });
    expect(series('snapshots_live')).toEqual({ 'namespace=shop,name=app': 1 });
  });

  it("never let one repository's success hide another's failure", async () => {
    const [near, far] = ['near', 'far'].map((name) => ({ kind: 'Repository', name }));
    const runs = [run('a', 1, 'Failed', { repository: far }), run('b', 2, 'Succeeded', { repository: near })];
    const { series } = await published(policy({ repositories: [near, far] }), ...runs);
    expect(series('snapshotpolicy_last_backup_success')).toEqual({
      [`${APP},repository=Repository/shop/near`]: 1,
      [`${APP},repository=Repository/shop/far`]: 0,
    });
  });

  it("keep one volume's failure in sight until it has left the policy", async () => {
    const { world, series } = await published(
      policy(),
      run('a', 1, 'Failed', ofClaim('db')),
      run('b', 2, 'Succeeded', ofClaim('web')),
    );
    expect(series('snapshotpolicy_last_backup_success')).toEqual({ [APP]: 0 });
    world.add(run('c', 3, 'Succeeded', ofClaim('web')));
    await world.pass();
    expect(series('snapshotpolicy_last_backup_success')).toEqual({ [APP]: 1 });
  });

  it('show a policy that never ran', async () => {
    const { series } = await published(policy());
    expect(Object.keys(series('policy_created_timestamp_seconds'))).toEqual([APP]);
    expect(series('snapshotpolicy_last_backup_success')).toEqual({});
  });
});

it('shows what waits, and why a breaker is open', async () => {
  const lastTransitionTime = day(5);
  const pending = (name, type, reason) =>
    object(
      'Snapshot',
      name,
      { policyRef: { name: 'app' } },
      {
        status: { phase: 'Pending', conditions: [{ type, reason, status: 'False', message: '', lastTransitionTime }] },
      },
    );
  const conditions = [{ type: 'Ready', status: 'False', reason: 'x', message: '', lastTransitionTime }];
  const setback = { cause: 'slow', reason: 'BootstrapDeadlineExceeded', message: '' };
  const status = { phase: 'Degraded', conditions, pass: { connect: { everReady: true, setback } } };
  const { series } = await published(
    policy(),
    readyRepository({}, { status }),
    pending('gated', 'Ready', 'RepositoryNotReady'),
    pending('queued', 'RepositorySlotAvailable', 'WaitingForSlot'),
  );
  const main = 'kind=Repository,namespace=shop,name=main';
  expect(series('snapshot_gated')).toEqual({ [APP]: 1 });
  expect(series('snapshot_waiting_for_slot')).toEqual({
    'repository_kind=Repository,repository=main,namespace=shop,name=queued': 1,
  });
  expect(series('repository_breaker_open')).toEqual({ [`${main},reason=timed_out`]: 1 });
  expect(series('repository_breaker_open_since_timestamp_seconds')).toEqual({ [main]: seconds(5) });
});

it('drops the series of a deleted object', async () => {
  const { world, stored } = await published(policy(), readyRepository());
  world.remove('SnapshotPolicy', 'app');
  world.remove('Repository', 'main');
  await world.pass();
  expect(stored().data.metrics).not.toContain('shop');
});

it('publishes as many series for a long history as for a short one', async () => {
  const lines = async (count) =>
    (await published(policy(), ...dailyBackups(count))).stored().data.metrics.split('\n').length;
  expect(await lines(500)).toBe(await lines(2));
});

it('fits a ConfigMap with any number of policies, keeps what alerts need, and says what it left out', async () => {
  const names = Array.from({ length: 800 }, (_, index) => `a-policy-with-quite-a-long-name-${index}`);
  const objects = names.flatMap((name) => [
    policy({}, { metadata: { name } }),
    backup(name, day(1), {
      spec: { policyRef: { name } },
      metadata: { labels: { [labels.config]: name } },
      status: { stats: { sizeBytes: 1, filesNew: 1 } },
    }),
  ]);
  const { stored, series } = await published(...objects);
  expect(JSON.stringify(stored()).length).toBeLessThan(2 ** 20);
  expect(Object.keys(series('snapshotpolicy_last_backup_success'))).toHaveLength(800);
  expect(series('metrics_dropped_series')['']).toBeGreaterThan(0);
});

it('shows a failed verification, maintenance or replication', async () => {
  const saying = (type, status) => ({
    status: { conditions: [{ type, status, reason: 'Failed', message: '', lastTransitionTime: day(1) }] },
  });
  const cron = { cron: '@daily' };
  const care = { repository: { name: 'main' }, schedule: { quick: cron, full: cron }, ownership: { owner: 'me' } };
  const mirror = { sourceRef: { name: 'main' }, destination: { s3: { bucket: 'far' } }, schedule: cron };
  const { series } = await published(
    policy({}, saying('Verified', 'False')),
    object('Maintenance', 'care', care, saying('Stalled', 'True')),
    object('RepositoryReplication', 'mirror', mirror, saying('Stalled', 'True')),
    object('RepositoryReplication', 'sound', mirror, saying('Stalled', 'False')),
  );
  expect(Object.keys(series('upkeep_failing'))).toEqual([
    'kind=SnapshotPolicy,namespace=shop,name=app',
    'kind=Maintenance,namespace=shop,name=care',
    'kind=RepositoryReplication,namespace=shop,name=mirror',
  ]);
});

it('says how much of a repository the last scan listed, and nothing before the first', async () => {
  const scanned = readyRepository({}, { status: { catalog: { coverage: 'Capped' } } });
  const coverage = async (repository) => (await published(repository)).series('repo_catalog_coverage');
  expect(await coverage(scanned)).toEqual({ 'namespace=shop,name=main,state=capped': 1 });
  expect(await coverage(readyRepository())).toEqual({});
});
