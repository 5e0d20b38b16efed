import { encodeResult } from '@kopiur/shared/mover/protocol';
import { describe, expect, it } from 'vitest';
import { BackupWorld, created, failure } from '../../kinds/snapshot/testing/backup.ts';
import { timestamp } from '../../pass/round.ts';
import { mayStillRun } from './pods.ts';
import { planStuckJobs } from './stuck.ts';

const hook = (word) => [{ httpRequest: { url: `http://db/${word}` } }];
const hooks = { beforeSnapshot: hook('freeze'), afterSnapshot: hook('thaw') };
const hookJob = (world, list) => world.all('Job').find(({ metadata }) => metadata.name.endsWith(`${list}hook-0`));

async function running(policy = {}) {
  const world = new BackupWorld(policy);
  world.planners.push(planStuckJobs);
  await world.pass();
  if (policy.hooks) await endHook(world, 'pre');
  return world;
}

async function endHook(world, list) {
  const { name, namespace } = hookJob(world, list).metadata;
  await world.finishJob(name, { ok: true }, { namespace });
  await world.pass();
}

/** The pod as it is left when its node dies. Kubernetes deletes it later, and nothing confirms that. */
function onDeadNode(world, job = world.get('Job', 'first')) {
  const { name, namespace } = job.metadata;
  const conditions = [
    { type: 'Ready', status: 'False', lastTransitionTime: timestamp(world.now) },
    { type: 'ContainersReady', status: 'True' },
  ];
  const pod = world.startPod(name, { phase: 'Running', startTime: timestamp(world.now), conditions }, namespace);
  world.api.edit(pod, { metadata: { finalizers: ['batch.kubernetes.io/job-tracking'] }, spec: { nodeName: 'gone' } });
  world.api.edit(job, { status: { ready: 0 } });
  return { evict: () => world.api.remove(pod) };
}

/** The mover has exited, and a container that another webhook put first goes on. */
async function outlived(world, exitCode, result) {
  const { message } = await encodeResult(result);
  const containerStatuses = [
    { name: 'linkerd-proxy', state: { running: {} } },
    { name: 'mover', state: { terminated: { exitCode, message } } },
  ];
  const pod = world.startPod('first', { phase: 'Running', containerStatuses });
  world.api.edit(pod, { spec: { containers: [{ name: 'linkerd-proxy' }, ...pod.spec.containers] } });
  world.edit('Job', 'first', { status: { ready: 0 } });
  await world.after(10);
}

describe('a node that dies', () => {
  it('is named after a minute, and the app is thawed without a word from Kubernetes', async () => {
    const world = await running({ hooks });
    const pod = onDeadNode(world);
    await world.after(61);
    expect(world.has('MoverRunning')).toBe('False/MoverPodWaiting');
    expect(world.message('MoverRunning')).toMatch(/^Job first: Node gone has stopped reporting/);
    await world.after(240);
    expect(world.get('Job', 'first').spec.activeDeadlineSeconds).toBe(1);
    pod.evict();
    await world.after(59);
    expect(hookJob(world, 'post')).toBeUndefined();
    await world.after(2);
    await endHook(world, 'post');
    expect([world.state(), world.has('MoverRunning')]).toEqual(['Failed/MoverNodeLost', undefined]);
    expect([world.status().pass, await world.plan()]).toEqual([undefined, []]);
  });

  it('is forgotten if it reports again in time', async () => {
    const world = await running();
    onDeadNode(world);
    await world.after(61);
    world.edit('Job', 'first', { status: { ready: 1 } });
    await world.after(600);
    expect([world.state(), world.has('MoverRunning')]).toEqual(['Running/MoverJobRunning', undefined]);
  });

  it('holds up no Snapshot that is being deleted', async () => {
    const world = await running();
    onDeadNode(world).evict();
    world.remove('Snapshot', 'first');
    await world.pass();
    expect(world.state()).toBe('Deleting/StoppingMover');
    await world.after(61);
    expect(world.get('Snapshot', 'first')).toBeUndefined();
  });

  it('under an after-hook makes that hook run again, and one under a before-hook does not', async () => {
    const world = new BackupWorld({ hooks });
    world.planners.push(planStuckJobs);
    await world.pass();
    onDeadNode(world, hookJob(world, 'pre')).evict();
    await world.after(61);
    const first = hookJob(world, 'post');
    onDeadNode(world, first).evict();
    await world.after(61);
    expect(hookJob(world, 'post').metadata.uid).not.toBe(first.metadata.uid);
    await endHook(world, 'post');
    expect([world.state(), world.status().hooks.postCompletedAt]).toEqual(['Failed/PreHookFailed', expect.any(String)]);
  });

  it("may only be cut off, so its pod counts as at work until the pod's own deadline", () => {
    const start = Date.parse('2026-03-02T10:00:00Z');
    const pod = {
      metadata: { deletionTimestamp: timestamp(start + 400_000) },
      spec: { activeDeadlineSeconds: 3600 },
      status: { phase: 'Running', startTime: timestamp(start) },
    };
    expect([3000, 3700].map((seconds) => mayStillRun(pod, start + seconds * 1000))).toEqual([true, false]);
  });
});

describe('an injected container that never exits', () => {
  it('does not keep a backup from succeeding, and goes with the Job', async () => {
    const world = await running();
    await outlived(world, 0, created());
    expect([world.state(), world.status().snapshot.kopiaSnapshotID]).toEqual(['Succeeded/SnapshotCreated', 'k1']);
    expect([world.names('Job'), world.status().pass]).toEqual([[], undefined]);
  });

  it('does not hide a failure, and is stopped once that is recorded', async () => {
    const world = await running();
    await outlived(world, 78, failure('AuthFailure'));
    expect([world.state(), world.status().failure.kopiaErrorClass]).toEqual(['Failed/SnapshotFailed', 'AuthFailure']);
    expect(world.get('Job', 'first').spec).toMatchObject({ activeDeadlineSeconds: 1, ttlSecondsAfterFinished: 3600 });
  });

  it('does not cost a run its further pods', async () => {
    const world = await running();
    await outlived(world, 1, failure('RepositoryUnavailable'));
    expect([world.state(), world.names('Pod')]).toEqual(['Running/MoverJobRunning', []]);
  });

  it('that fails by itself does not undo a backup that was seen to succeed', async () => {
    const world = await running();
    await world.finishJob('first', created());
    world.api.edit(world.all('Pod')[0], { status: { phase: 'Failed' } });
    world.edit('Job', 'first', { status: { conditions: [{ type: 'Failed', status: 'True' }] } });
    await world.pass();
    expect(world.state()).toBe('Succeeded/SnapshotCreated');
  });
});

it('says since when a run has waited for this one thing', async () => {
  const world = new BackupWorld();
  world.edit('Repository', 'main', { spec: { suspend: true } });
  await world.pass();
  world.edit('Repository', 'main', { spec: { suspend: false } });
  world.advance(600);
  const since = timestamp(world.now);
  await world.pass();
  await world.after(30);
  const waits = world.status().conditions.find(({ type }) => type === 'Reconciling');
  expect(waits).toMatchObject({ reason: 'MoverJobRunning', lastTransitionTime: since });
});
