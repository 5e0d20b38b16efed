import { fanOut } from '@kopiur/shared/fan-out';
import { describe, expect, it } from 'vitest';
import { BackupWorld, created, failure, snapshot } from '../../kinds/snapshot/testing/backup.ts';
import { boundClaim, readyRepository } from '../../testing/objects.ts';

const call = (word) => [{ httpRequest: { url: `http://app/${word}` } }];
const hooks = { beforeSnapshot: call('freeze'), afterSnapshot: call('thaw') };
const CLAIMS = ['a', 'b', 'c'];

/** A policy of three claims. The Snapshots of its slot are named after them, and `a` comes to lead. */
class SlotWorld extends BackupWorld {
  constructor(spec = {}, present = CLAIMS) {
    super({ hooks, sources: CLAIMS.map((name) => ({ pvc: { name } })), ...spec });
    this.remove('Snapshot', 'first');
    this.add(...CLAIMS.map((name) => boundClaim(name)));
    for (const name of present) this.addMember(name);
  }

  addMember(name) {
    const { children } = fanOut(this.get('SnapshotPolicy', 'app'), [], 'slot');
    const { spec, annotations } = children[CLAIMS.indexOf(name)];
    this.add(snapshot(name, spec, { metadata: { annotations } }));
  }

  /** The Jobs at work, each hook by its word. */
  get working() {
    return new Map(
      this.all('Job')
        .filter(({ status }) => !status?.conditions)
        .map(({ metadata }) => [
          this.order(metadata.name, metadata.namespace).url?.slice(11) ?? metadata.name,
          metadata,
        ]),
    );
  }

  async end(word, result = /freeze|thaw/.test(word) ? { ok: true } : created()) {
    const job = this.working.get(word);
    await this.finishJob(job.name, result, job);
    await this.pass();
  }

  /** Ends whatever works, until nothing does. Returns what worked side by side in each step. */
  async course() {
    await this.pass();
    const steps = [];
    while (this.working.size > 0) {
      const hookJobs = this.all('Job').filter(
        ({ metadata, status }) => /hook/.test(metadata.name) && !status?.conditions,
      );
      expect(hookJobs.length).toBeLessThan(2);
      const words = [...this.working.keys()].sort();
      steps.push(words.join('+'));
      for (const word of words) await this.end(word);
    }
    return steps;
  }

  get phases() {
    return this.all('Snapshot').map(({ status }) => status.phase);
  }
}

async function frozen() {
  const world = new SlotWorld();
  await world.pass();
  await world.end('freeze');
  return world;
}

describe('the hooks of a slot', () => {
  it('run once around all of its claims, and leave no note', async () => {
    const world = new SlotWorld();
    expect(await world.course()).toEqual(['freeze', 'a+b+c', 'thaw']);
    expect(world.all('Snapshot').map(({ status }) => [status.phase, status.pass])).toEqual(
      Array(3).fill(['Succeeded', undefined]),
    );
    expect(world.has('HooksSucceeded', 'b')).toBe('True/HooksShared');
  });

  it('run once if there is only a before-hook, and its Snapshot then waits for no other', async () => {
    const world = new SlotWorld({ hooks: { beforeSnapshot: call('freeze') } });
    await world.pass();
    await world.end('freeze');
    await world.end('a');
    expect([world.phases, await world.course()]).toEqual([['Succeeded', 'Running', 'Running'], ['b+c']]);
  });

  it('keep to a limit of one Job, ahead of an older run of another policy', async () => {
    const world = new SlotWorld();
    world.add(readyRepository({ concurrency: { maxConcurrentJobs: 1 } }));
    await world.pass();
    const { kind, apiVersion, spec } = world.get('SnapshotPolicy', 'app');
    world.add({
      kind,
      apiVersion,
      metadata: { name: 'other', namespace: 'shop' },
      spec: { ...spec, hooks: undefined },
    });
    world.advance(-60);
    world.add(snapshot('older', { policyRef: { name: 'other' } }));
    world.advance(60);
    expect(await world.course()).toEqual(['freeze', 'a', 'b', 'c', 'older+thaw']);
  });

  it('go one by one beyond the limit while other work fills it, and keep the app frozen no longer', async () => {
    const world = new SlotWorld();
    world.add(readyRepository({ concurrency: { maxConcurrentJobs: 1 } }));
    await world.pass();
    await world.end('freeze');
    const { metadata, spec } = world.get('Job', 'a');
    world.add({ kind: 'Job', metadata: { name: 'long', namespace: 'shop', labels: metadata.labels }, spec });
    const steps = [];
    for (const word of ['a', 'b', 'c']) {
      await world.end(word);
      steps.push([...world.working.keys()].filter((name) => name !== 'long'));
      expect(steps.at(-1)).toHaveLength(1);
    }
    expect(steps.flat()).toEqual(['b', 'c', 'thaw']);
  });

  it('wait for a member that is not created yet, but not for ever', async () => {
    const world = new SlotWorld({}, ['a']);
    expect([await world.course(), world.state('a')]).toEqual([[], 'Pending/GatheringSlot']);
    world.addMember('b');
    await world.pass();
    await world.after(181);
    expect(await world.course()).toEqual(['freeze', 'a+b', 'thaw']);
  });

  it('do not wait for a claim that is not ready, which gets a pair of its own', async () => {
    const world = new SlotWorld();
    world.remove('PersistentVolumeClaim', 'c');
    await world.pass();
    await world.end('freeze');
    world.add(boundClaim('c'));
    expect(await world.course()).toEqual(['a+b', 'thaw', 'freeze', 'c', 'thaw']);
  });

  it('fail every member if the freeze fails, and thaw once', async () => {
    const world = new SlotWorld();
    await world.pass();
    await world.end('freeze', failure('HookFailed'));
    expect([await world.course(), CLAIMS.map((name) => world.state(name))]).toEqual([
      ['thaw'],
      Array(3).fill('Failed/PreHookFailed'),
    ]);
  });

  it('thaw once if preflight fails for all', async () => {
    const world = new SlotWorld({ preflight: { checks: [{ name: 'never', expr: 'false' }] } });
    await world.pass();
    await world.after(600);
    expect(await world.course()).toEqual(['thaw']);
  });

  it.each([
    ['the leader fails', (world) => world.end('a', failure()), 'b+c'],
    ['the leader is deleted', (world) => world.remove('Snapshot', 'a'), 'b+c'],
    ['a member fails', (world) => world.end('b', failure()), 'a+c'],
    ['a member is deleted', (world) => world.remove('Snapshot', 'b'), 'a+c'],
  ])('hold the freeze for the rest if %s', async (_, arrange, rest) => {
    const world = await frozen();
    await arrange(world);
    expect(await world.course()).toEqual([rest, 'thaw']);
  });

  it('thaw at once if all are deleted', async () => {
    const world = await frozen();
    for (const name of CLAIMS) world.remove('Snapshot', name);
    expect([await world.course(), world.phases]).toEqual([['thaw'], []]);
  });

  it('start over for the rest if the leader is deleted during the freeze', async () => {
    const world = new SlotWorld();
    await world.pass();
    world.advance(181);
    world.remove('Snapshot', 'a');
    expect(await world.course()).toEqual(['freeze', 'thaw', 'freeze', 'b+c', 'thaw']);
  });

  it('that an earlier release began for each claim thaw only after the last', async () => {
    const world = await frozen();
    world.edit('Snapshot', 'a', { status: { pass: { hooksLead: null } } });
    for (const name of ['b', 'c'])
      world.edit('Snapshot', name, { status: { pass: { hooksWith: null, afterHooks: { hooks: call('thaw') } } } });
    await world.end('a');
    await world.end('b');
    expect([[...world.working.keys()], world.state('a')]).toEqual([['c'], 'Running/WaitingForMembers']);
    await world.end('c');
    expect([...world.working.keys()]).toEqual(['thaw']);
  });
});

it('gives two runs of one claim a pair each, one after the other', async () => {
  const world = new SlotWorld({ sources: [{ pvc: { name: 'a' } }] }, []);
  world.add(snapshot('one'), snapshot('two'));
  expect(await world.course()).toEqual(['freeze', 'one', 'thaw', 'freeze', 'two', 'thaw']);
});
