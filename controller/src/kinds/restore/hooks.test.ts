import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { UNFINISHED } from '../../model/claims/unfilled.ts';
import { backup } from '../../testing/history.ts';
import { boundClaim, workload } from '../../testing/objects.ts';
import { RestoreWorld, unavailable } from './testing/world.ts';

const call = (word) => [{ httpRequest: { url: `http://app/${word}` } }];
const hooks = { beforeRestore: call('stop'), afterRestore: call('start') };
const source = { snapshotRef: { name: 'a' } };
const failure = (kopiaErrorClass, more) => ({
  ok: false,
  failure: { kopiaErrorClass, message: 'it broke', retryRecommended: false, ...more },
});

const optedIn = {
  kind: 'Namespace',
  metadata: { name: 'shop', annotations: { [annotations.streamExecMovers]: 'true' } },
};

const begin = (spec, more = [], namespace = [optedIn]) =>
  RestoreWorld.start({ source, target: { pvcRef: { name: 'data' } }, hooks, ...spec }, [
    backup('a'),
    boundClaim(),
    ...namespace,
    ...more,
  ]);
const calls = (world) =>
  world.open('httpHook').map(({ metadata }) => world.order(metadata.name, metadata.namespace).url.slice(11));
const markOf = (world) => world.get('PersistentVolumeClaim', 'data').metadata.annotations?.[UNFINISHED];

async function endHook(world, word, result = { ok: true }) {
  expect([calls(world), world.open('restore')]).toEqual([[word], []]);
  const [{ metadata }] = world.open('httpHook');
  await world.finishJob(metadata.name, result, metadata);
  await world.pass();
}

async function seesData(world) {
  await world.endRestores(failure('InvalidSpec', { op: 'look: data' }));
  world.collectGarbage();
  await world.pass();
}

describe('the hooks of a Restore', () => {
  it('wait for the namespace to opt in, and so does the restore', async () => {
    const world = await begin({}, [], []);
    expect([world.state, calls(world), world.open('restore')]).toEqual(['Pending/StreamExecNotPermitted', [], []]);
    world.add(optedIn);
    await world.pass();
    expect(calls(world)).toEqual(['stop']);
  });

  it('may stop the app that uses the claim, and the phase waits for the last', async () => {
    const world = await begin({}, [workload('app')]);
    world.remove('Pod', 'app');
    await endHook(world, 'stop');
    await world.endRestores();
    expect([world.state, markOf(world)]).toEqual(['Restoring/RunningHooks', undefined]);
    await endHook(world, 'start');
    expect([world.state, world.has('HooksSucceeded')]).toEqual(['Completed/RestoreSucceeded', 'True/HooksSucceeded']);
    expect([world.get('Restore', 'back').metadata.finalizers ?? [], world.status.pass]).toEqual([[], undefined]);
  });

  it('do not permit a write under an app that goes on running', async () => {
    const world = await begin({}, [workload('app')]);
    await endHook(world, 'stop');
    await seesData(world);
    expect([world.state, calls(world)]).toEqual(['Pending/TargetInUse', []]);
    await world.after(301);
    await endHook(world, 'start');
    expect([world.state, markOf(world)]).toEqual(['Failed/TargetInUse', undefined]);
  });

  it('do not begin for a restore that is refused', async () => {
    const world = await begin({ target: { pvc: { name: 'data', capacity: '1Gi' } } });
    await seesData(world);
    expect([world.state, world.all('Job')]).toEqual(['Pending/TargetExists', []]);
  });

  it('write nothing after a before-hook that failed', async () => {
    const world = await begin();
    await endHook(world, 'stop', failure('HookFailed'));
    await endHook(world, 'start');
    expect([world.state, world.get('Job', 'back')]).toEqual(['Failed/PreHookFailed', undefined]);
  });

  it('fail the Restore if an after-hook fails, and do not call the claim half restored', async () => {
    const world = await begin();
    await endHook(world, 'stop');
    await world.endRestores();
    await endHook(world, 'start', failure('HookFailed'));
    expect([world.state, markOf(world)]).toEqual(['Failed/PostHookFailed', undefined]);
    expect(world.said()).toMatch(/is restored.*afterRestore\[0\]/);
  });

  it('run after a write that failed, which leaves its mark', async () => {
    const world = await begin();
    await endHook(world, 'stop');
    await world.endRestores(failure('TargetFull'));
    await endHook(world, 'start');
    expect([world.state, markOf(world)]).toEqual(['Failed/MoverJobFailed', 'back']);
  });

  it('do not keep the app stopped for as long as the repository is down', async () => {
    const world = await begin();
    await endHook(world, 'stop');
    world.advance(301);
    await world.endRestores({ ok: false, failure: { ...unavailable.failure, op: 'repository connect' } });
    world.collectGarbage();
    await world.pass();
    await endHook(world, 'start');
    expect([world.status.phase, markOf(world)]).toEqual(['Failed', undefined]);
  });

  it('run when the Restore is deleted and edited, once its mover has stopped', async () => {
    const world = await begin();
    await endHook(world, 'stop');
    world.startPod('back', { phase: 'Running' });
    world.edit('Restore', 'back', { spec: { hooks: null } });
    world.remove('Restore', 'back');
    await world.pass();
    expect([world.state, calls(world)]).toEqual(['Restoring/StoppingMover', []]);
    world.collectGarbage();
    await world.pass();
    await endHook(world, 'start');
    expect([world.get('Restore', 'back'), markOf(world)]).toEqual([undefined, 'back']);
  });
});
