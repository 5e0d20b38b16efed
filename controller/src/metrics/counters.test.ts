import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { planDeleteBatches } from '../flows/erase/batches.ts';
import { planMirrors } from '../kinds/replication/mirror.ts';
import { planRepositories } from '../kinds/repository/plan.ts';
import { planSchedules } from '../kinds/schedule/plan.ts';
import { planSnapshots } from '../kinds/snapshot/planner.ts';
import { BackupWorld, failure, snapshot } from '../kinds/snapshot/testing/backup.ts';
import { ApiError } from '../kube/api.ts';
import { forEach, task } from '../pass/planner.ts';
import { backup } from '../testing/history.ts';
import { object, policy, readyRepository, repositorySecret } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { publishing } from './testing/published.ts';

const APP = 'namespace=shop,policy=app';
const openJob = (world) => world.all('Job').find(({ status }) => !status?.conditions).metadata.name;

function worldOf(planners, ...objects) {
  const world = new World(planners);
  world.add(readyRepository(), repositorySecret(), policy(), ...objects);
  return { world, ...publishing(world) };
}

it('counts a run once, however many passes see it, and writes nothing when idle', async () => {
  const world = new BackupWorld();
  const { series, stored } = publishing(world);
  await world.pass();
  await world.finish();
  world.add(snapshot('second'));
  await world.pass();
  await world.finish(failure(), 'second');
  const settled = stored().metadata.resourceVersion;
  await world.after(60);
  await world.after(60);
  expect(series('snapshots_completed_total')).toEqual({ [`${APP},result=succeeded`]: 1, [`${APP},result=failed`]: 1 });
  expect(stored().metadata.resourceVersion).toBe(settled);

  world.remove('SnapshotPolicy', 'app');
  await world.pass();
  expect(series('snapshots_completed_total')).toEqual({});
});

it.each([
  ['the write that it counts is refused', 'status'],
  ['a later write of the plan is refused', 'patch'],
])('counts once when %s, and the object is planned again', async (_, refusedVerb) => {
  const markAndCount = forEach('SnapshotPolicy', (draft) => {
    if (!draft.status.lastVerified) {
      draft.status.lastVerified = '2026-03-02T10:00:00Z';
      draft.count('repository_seed_total', {});
    }
    if (!draft.object.metadata.annotations) draft.annotate(draft.object, 'seen', 'yes');
  });
  const { world, series } = worldOf([markAndCount]);
  await world.plan();
  world.api.intercept = (verb, { kind }) => {
    if (verb !== refusedVerb || kind !== 'SnapshotPolicy') return;
    world.api.intercept = () => {};
    throw new ApiError(409, 'the object has been modified');
  };
  expect((await world.pass()).rounds).toBe(3);
  expect(series('repository_seed_total')).toEqual({ '': 1 });
});

it('counts nothing for an object that the API server refuses, or for a plan that changes nothing', async () => {
  const idle = forEach('SnapshotPolicy', (draft) => draft.count('repository_seed_total', {}));
  const refused = (round) => [
    task('refused', round, (plan) => {
      if (world.logLines.join().includes('exceeded quota')) return;
      plan.createIfAccepted(snapshot('over-quota'));
      plan.count('repository_seed_total', {});
    }),
  ];
  const { world, series } = worldOf([idle, refused]);
  world.api.intercept = (verb, { kind }) => {
    if (verb === 'create' && kind === 'Snapshot') throw new ApiError(403, 'exceeded quota');
  };
  await world.pass();
  expect(world.logLines.join()).toContain('exceeded quota');
  expect(series('repository_seed_total')).toEqual({});
});

it('counts a refusal', async () => {
  const world = new BackupWorld();
  const { series } = publishing(world);
  world.edit('Repository', 'main', { spec: { mode: 'ReadOnly' } });
  await world.pass();
  await world.pass();
  expect(series('snapshot_refusals_total')).toEqual({ 'namespace=shop,name=first,reason=RepositoryReadOnly': 1 });
});

it('counts the Snapshots of a schedule', async () => {
  const schedule = { cron: '0 2 * * *', runOnCreate: true };
  const { world, series } = worldOf(
    [planSchedules],
    object('SnapshotSchedule', 'nightly', { policyRef: { name: 'app' }, schedule }),
  );
  await world.pass();
  expect(series('schedule_snapshots_created_total')).toEqual({ 'namespace=shop,name=nightly': 1 });
});

it('counts deletions by what became of the data', async () => {
  const names = ['Delete', 'Retain', 'Orphan'];
  const backups = names.map((deletionPolicy) =>
    backup(deletionPolicy.toLowerCase(), undefined, { spec: { deletionPolicy } }),
  );
  const { world, series } = worldOf([planSnapshots, planDeleteBatches], ...backups);
  const key = world.get('Snapshot', 'delete').metadata.uid;
  for (const name of names) world.remove('Snapshot', name.toLowerCase());
  await world.pass();
  for (const name of ['retain', 'orphan']) await world.finishJob(`${name}-pin`, failure());
  for (const result of [failure(), { ok: true, members: [{ key, outcome: 'deleted' }] }]) {
    world.advance(120);
    await world.pass();
    await world.finishJob(openJob(world), result);
    await world.pass();
  }
  expect(series('snapshot_deletions_total')).toEqual({
    'namespace=shop,outcome=deleted': 1,
    'namespace=shop,outcome=retained': 1,
    'namespace=shop,outcome=orphaned': 1,
  });
  expect(series('snapshot_deletion_failures_total')).toEqual({ 'namespace=shop': 1 });
  expect(series('snapshot_delete_batch_jobs_total')).toEqual({ 'outcome=failed': 1, 'outcome=succeeded': 1 });
});

it.each(['held', 'kept'])('does not count as erased what the mover %s', async (outcome) => {
  const { world, series } = worldOf([planSnapshots, planDeleteBatches], backup('held'));
  const key = world.get('Snapshot', 'held').metadata.uid;
  world.remove('Snapshot', 'held');
  await world.pass();
  world.advance(120);
  await world.pass();
  await world.finishJob(openJob(world), { ok: true, members: [{ key, outcome, message: 'It is pinned.' }] });
  await world.pass();
  expect(series('snapshot_deletions_total')).toEqual({ 'namespace=shop,outcome=retained': 1 });
});

it('counts failed probes, and the trip of the breaker', async () => {
  const { world, series } = worldOf([planRepositories]);
  await world.pass();
  for (let probes = 0; probes < 3; probes += 1) {
    world.advance(3600);
    await world.pass();
    await world.finishJob(openJob(world), failure('RepositoryUnavailable'));
    await world.pass();
  }
  const main = 'kind=Repository,name=main,namespace=shop';
  expect(series('repository_health_probe_failures_total')).toEqual({ [`${main},outcome=unreachable`]: 3 });
  expect(series('repository_breaker_trips_total')).toEqual({ [`${main},probe_kind=unreachable`]: 1 });
});

it('counts replication runs by trigger and outcome', async () => {
  const spec = {
    sourceRef: { name: 'main' },
    schedule: { cron: '0 3 * * *' },
    destination: { s3: { bucket: 'far', auth: { secretRef: { name: 'keys' } } } },
  };
  const { world, series } = worldOf([planMirrors], object('RepositoryReplication', 'copy', spec));
  await world.pass();
  world.advance(86_400);
  await world.pass();
  await world.finishJob(openJob(world), { ok: true, blobs: 1, bytes: 1 });
  await world.pass();
  world.edit('RepositoryReplication', 'copy', {
    metadata: { annotations: { 'kopiur.home-operations.com/run-requested': new Date(world.now).toISOString() } },
  });
  await world.pass();
  await world.finishJob(openJob(world), failure());
  await world.pass();
  expect(series('replication_runs_total')).toEqual({
    'kind=RepositoryReplication,trigger=cron,outcome=succeeded': 1,
    'kind=RepositoryReplication,trigger=manual,outcome=failed': 1,
  });
});

it('counts a task that fails, and starts again from counters that cannot be read', async () => {
  const { world, series } = worldOf([() => [{ name: 'broken', plan: () => Promise.reject(new Error('no')) }]]);
  await world.pass({ faults: true });
  await world.pass({ faults: true });
  expect(series('controller_reconcile_errors_total')).toEqual({ 'kind=none,class=terminal': 2 });
  world.edit('ConfigMap', 'kopiur-metrics', { data: { counters: '{' } }, 'kopiur-system');
  await world.pass({ faults: true });
  expect(series('controller_reconcile_errors_total')).toEqual({ 'kind=none,class=terminal': 1 });
  expect(series('pass_faults')).toEqual({ '': 1 });
});

it('pushes on every pass, and keeps the password of the URL out of the log', async () => {
  const pushes = [];
  const gateway = createServer(async (request, response) => {
    pushes.push({
      method: request.method,
      url: request.url,
      auth: request.headers.authorization,
      body: await text(request),
    });
    response.writeHead(pushes.length === 1 ? 200 : 500).end();
  });
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void gateway.close());
  const world = new World([], {
    metrics: { pushUrl: `http://me:hunter%402@127.0.0.1:${gateway.address().port}/metrics/job/kopiur` },
  });
  publishing(world);
  await world.pass();
  await world.pass();
  expect(pushes).toHaveLength(2);
  expect(pushes[0]).toMatchObject({ method: 'PUT', url: '/metrics/job/kopiur', auth: `Basic ${btoa('me:hunter@2')}` });
  expect(pushes[0].body).toContain(`\nkopiur_pass_last_success_timestamp_seconds ${world.now / 1000}\n`);
  expect(world.logLines.join()).toContain('HTTP 500');
  expect(world.logLines.join()).not.toContain('hunter');
});

it('counts each mover Job once, and how long it took', async () => {
  const world = new BackupWorld();
  const { series } = publishing(world);
  await world.pass();
  world.advance(20);
  await world.finish();
  for (const [name, seconds, result] of [
    ['second', 20_000, undefined],
    ['third', 5, failure()],
  ]) {
    world.add(snapshot(name));
    await world.pass();
    world.advance(seconds);
    await world.finish(result, name);
  }
  await world.after(60);
  const [good, bad] = ['succeeded', 'failed'].map((result) => `operation=backup,result=${result}`);
  expect(series('mover_operations_total')).toEqual({ [good]: 2, [bad]: 1 });
  expect(series('mover_operation_duration_seconds_count')).toEqual({ [good]: 2, [bad]: 1 });
  expect(series('mover_operation_duration_seconds_sum')).toEqual({ [good]: 20_020, [bad]: 5 });
  const buckets = series('mover_operation_duration_seconds_bucket');
  expect([10, 30, 14_400, '+Inf'].map((le) => buckets[`${good},le=${le}`])).toEqual([0, 1, 1, 2]);
});
