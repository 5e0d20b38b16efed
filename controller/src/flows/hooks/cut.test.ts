import { describe, expect, it } from 'vitest';
import { failure, snapshot } from '../../kinds/snapshot/testing/backup.ts';
import { CsiWorld, csiVolume } from '../../kinds/snapshot/testing/csi.ts';
import { ApiError } from '../../kube/api.ts';
import { boundClaim, workload } from '../../testing/objects.ts';

const exec = (word) => [{ workloadExec: { podSelector: { matchLabels: { app: 'db' } }, command: [word] } }];
const hooks = { beforeSnapshot: exec('freeze'), afterCapture: exec('thaw'), afterSnapshot: exec('tidy') };
const CUT = { creationTime: '2026-03-02T10:00:00Z', readyToUse: false };

class CutWorld extends CsiWorld {
  constructor(spec = {}) {
    super({ hooks, ...spec });
    this.add(workload('db-0', { labels: { app: 'db' } }));
  }

  get #hookJobs() {
    return this.all('Job').filter(({ metadata, status }) => /hook-\d$/.test(metadata.name) && !status?.conditions);
  }

  /** What runs now, and in which pod. */
  get hooks() {
    const orders = this.#hookJobs.map(({ metadata }) => this.order(metadata.name, metadata.namespace));
    return orders.map(({ command, pod }) => `${command} ${pod}`);
  }

  async endHook(word, result = { ok: true }) {
    expect(this.hooks).toEqual([`${word} db-0`]);
    const [{ metadata }] = this.#hookJobs;
    await this.finishJob(metadata.name, result, metadata);
    await this.pass();
  }
}

async function frozen(spec) {
  const world = new CutWorld(spec);
  await world.pass();
  await world.endHook('freeze');
  return world;
}

describe('afterCapture', () => {
  it('runs in the frozen pod once the snapshot is cut, and afterSnapshot keeps its time', async () => {
    const world = await frozen();
    world.edit('Pod', 'db-0', { metadata: { labels: { app: 'standby' } } });
    world.add(workload('db-1', { labels: { app: 'db' } }));
    await world.captured({ ...CUT, error: { message: 'busy' } });
    expect(world.hooks).toEqual([]);
    await world.captured({ ...CUT, error: null });
    await world.endHook('thaw');
    await world.captured();
    await world.bound();
    expect([world.state(), world.hooks]).toEqual(['Running/MoverJobRunning', []]);
    await world.finish();
    await world.endHook('tidy');
    expect([world.state(), world.has('HooksSucceeded')]).toEqual(['Succeeded/SnapshotCreated', 'True/HooksSucceeded']);
  });

  it.each([
    [true, exec('tidy')],
    [false, undefined],
  ])(
    'leaves something at stake during the upload only if afterSnapshot is to come: %s',
    async (stays, afterSnapshot) => {
      const world = await frozen({ hooks: { ...hooks, afterSnapshot } });
      await world.captured(CUT);
      expect(await world.isAtStake()).toBe(true);
      await world.endHook('thaw');
      expect(await world.isAtStake()).toBe(stays);
    },
  );

  it.each(['Direct', 'Clone'])('waits for the end of the upload with %s', async (copyMethod) => {
    const world = await frozen({ copyMethod });
    if (copyMethod === 'Clone') await world.bound();
    expect([world.state(), world.hooks]).toEqual(['Running/MoverJobRunning', []]);
    await world.finish();
    await world.endHook('thaw');
    await world.endHook('tidy');
    expect(world.state()).toBe('Succeeded/SnapshotCreated');
  });

  it('runs when the snapshot is never cut', async () => {
    const world = await frozen();
    await world.after(601);
    await world.endHook('thaw');
    await world.endHook('tidy');
    expect(world.state()).toBe('Failed/StagingTimedOut');
  });

  it('fails the run if it fails, but neither stops the upload nor skips afterSnapshot', async () => {
    const world = await frozen();
    await world.captured();
    await world.endHook('thaw', failure('HookFailed'));
    expect(world.has('HooksSucceeded')).toBe('False/PostHookFailed');
    await world.bound();
    await world.finish();
    await world.endHook('tidy');
    expect([world.state(), world.status().snapshot.kopiaSnapshotID]).toEqual(['Failed/PostHookFailed', 'k1']);
  });

  it('is tried until its Job is accepted', async () => {
    const world = await frozen();
    world.api.intercept = (verb, { name }) => {
      if (verb === 'create' && name.endsWith('cuthook-0')) throw new ApiError(403, 'exceeded quota');
    };
    world.edit('VolumeSnapshot', 'first-snap', { status: CUT });
    for (let tick = 0; tick < 6; tick += 1) await world.after(60, { faults: true });
    expect(world.has('Thawed')).toBe('False/ThawBlocked');
    world.api.intercept = () => {};
    await world.after(60);
    await world.endHook('thaw');
  });

  it.each([
    ['the snapshot is removed', (world) => world.remove('VolumeSnapshot', 'first-snap')],
    ['the policy turns to Direct', (world) => world.edit('SnapshotPolicy', 'app', { spec: { copyMethod: 'Direct' } })],
  ])('never lets a thawed app be captured: %s', async (_, change) => {
    const world = await frozen();
    await world.captured(CUT);
    await world.endHook('thaw');
    change(world);
    await world.pass();
    await world.endHook('tidy');
    expect([world.state(), world.get('Job', 'first')]).toEqual(['Failed/CaptureLost', undefined]);
  });

  it.each([
    ['goes on', () => {}],
    ['has ended', (world, name) => world.remove('Snapshot', name)],
  ])('waits for the last cut of a slot whose leader %s', async (_, befall) => {
    const names = ['data', 'logs'];
    const world = new CutWorld({ sources: names.map((name) => ({ pvc: { name } })) });
    world.remove('Snapshot', 'first');
    world.add(boundClaim('logs', { storageClassName: 'fast' }), csiVolume('pv-logs'));
    for (const [sourceIndex, name] of names.entries())
      world.add(snapshot(name, { source: { sourceIndex, target: { pvc: { name, namespace: 'shop' } } } }));
    await world.pass();
    await world.endHook('freeze');
    const [leader, member] = world.status('data').pass.hooksLead ? names : names.toReversed();
    world.edit('VolumeSnapshot', `${leader}-snap`, { status: CUT });
    await world.pass();
    befall(world, leader);
    await world.pass();
    expect(world.hooks).toEqual([]);
    world.edit('VolumeSnapshot', `${member}-snap`, { status: CUT });
    await world.pass();
    await world.endHook('thaw');
    expect(world.hooks).toEqual([]);
  });
});
