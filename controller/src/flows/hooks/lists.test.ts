import { describe, expect, it } from 'vitest';
import { BackupWorld, created, failure, snapshot } from '../../kinds/snapshot/testing/backup.ts';
import { CsiWorld } from '../../kinds/snapshot/testing/csi.ts';
import { ApiError } from '../../kube/api.ts';
import { boundClaim, readyRepository, workload } from '../../testing/objects.ts';

const exec = (word, rest = {}) => ({
  workloadExec: { podSelector: { matchLabels: { app: 'db' } }, command: [word], ...rest },
});
const job = (jobSpec = {}, rest = {}) => ({
  runJob: { jobSpec: { template: { spec: { containers: [{ name: 'a' }] } }, ...jobSpec }, ...rest },
});
const hooks = { beforeSnapshot: [exec('freeze')], afterSnapshot: [exec('thaw')] };
const PASSED = { ok: true };
const WEBHOOK_DOWN = new ApiError(500, 'Internal error occurred: failed calling webhook "mesh"');

function app(policySpec = {}, Kind = BackupWorld) {
  const world = new Kind({ hooks, ...policySpec });
  world.add(workload('db-0', { labels: { app: 'db' }, securityContext: { runAsUser: 999 } }));
  return world;
}

const liveHooks = (world) =>
  world.all('Job').filter(({ metadata, status }) => /hook-\d$/.test(metadata.name) && !status?.conditions);

/** Ends the one hook Job that runs, and returns the end of its name. */
async function endHook(world, result = PASSED, options = {}) {
  expect(liveHooks(world)).toHaveLength(1);
  const { name, namespace } = liveHooks(world)[0].metadata;
  await world.finishJob(name, result, { namespace });
  await world.pass(options);
  return /\w+-\d$/.exec(name)[0];
}

function refuse(world, name, error = new ApiError(403, 'exceeded quota')) {
  world.api.intercept = (verb, address) => {
    if (verb === 'create' && address.name === name) throw error;
  };
}

async function frozen(policySpec = {}, Kind = BackupWorld) {
  const world = app(policySpec, Kind);
  await world.pass();
  await endHook(world);
  return world;
}

describe('hooks', () => {
  it('run in order around the capture, each as one Job, and the phase waits for the last', async () => {
    const world = app(
      { hooks: { ...hooks, beforeSnapshot: [exec('freeze'), { httpRequest: { url: 'http://db/flush' } }] } },
      CsiWorld,
    );
    await world.pass();
    const [{ metadata, spec }] = liveHooks(world);
    expect(world.order(metadata.name, 'kopiur-system')).toMatchObject({
      namespace: 'shop',
      pod: 'db-0',
      container: 'app',
      timeoutSeconds: 300,
    });
    expect(spec).toMatchObject({ backoffLimit: 0, template: { spec: { serviceAccountName: 'kopiur-hook' } } });
    await endHook(world);
    expect(liveHooks(world)[0].spec.template.spec.automountServiceAccountToken).toBe(false);
    expect(world.names('VolumeSnapshot')).toEqual([]);
    await endHook(world);
    await world.captured();
    await world.bound();
    expect(liveHooks(world)).toEqual([]);
    await world.finish();
    expect(world.state()).toBe('Running/RunningHooks');
    expect(await endHook(world)).toBe('posthook-0');
    expect([world.state(), world.has('HooksSucceeded')]).toEqual(['Succeeded/SnapshotCreated', 'True/HooksSucceeded']);
    expect(Object.keys(world.status().hooks)).toEqual(['preCompletedAt', 'postCompletedAt']);
    expect(world.status().pass).toBeUndefined();
    expect(world.all('Job').map((each) => each.spec.ttlSecondsAfterFinished)).toEqual([3600, 3600, 3600, 3600]);
  });

  it('take no snapshot if a before-hook fails, skip the rest of its list, and still thaw', async () => {
    const world = app({ hooks: { ...hooks, beforeSnapshot: [exec('freeze'), exec('flush')] } });
    await world.pass();
    await endHook(world, failure('HookFailed', { message: 'exit status 3' }));
    expect(await endHook(world)).toBe('posthook-0');
    expect([world.state(), world.has('HooksSucceeded')]).toEqual(['Failed/PreHookFailed', 'False/PreHookFailed']);
    expect(world.message()).toBe('Hook beforeSnapshot[0] (workloadExec) failed: exit status 3');
    expect(world.get('Job', 'first')).toBeUndefined();
  });

  it('go on under continueOnFailure, and say so', async () => {
    const world = new BackupWorld({ hooks: { beforeSnapshot: [exec('freeze', { continueOnFailure: true })] } });
    await world.pass();
    await world.finish();
    expect([world.status().phase, world.events()]).toEqual(['Succeeded', ['PreHookFailed']]);
    expect(world.message('HooksSucceeded')).toContain('no running pod');
  });

  it('turn a success into Failed but keep its snapshot, if an after-hook fails', async () => {
    const world = await frozen();
    await world.finish();
    await endHook(world, failure('HookFailed'));
    expect([world.state(), world.status().snapshot.kopiaSnapshotID]).toEqual(['Failed/PostHookFailed', 'k1']);
    expect(world.events()).toEqual(['PostHookFailed']);
  });

  it('never hide an earlier failure', async () => {
    const world = await frozen();
    await world.finish(failure());
    await endHook(world, failure('HookFailed'));
    expect([world.state(), world.has('HooksSucceeded')]).toEqual(['Failed/SnapshotFailed', 'False/PostHookFailed']);
  });

  it('never repeat a before-hook whose Job was deleted, but do repeat an after-hook', async () => {
    const world = app();
    const deleteHook = async () => {
      world.api.remove(liveHooks(world)[0]);
      await world.pass();
    };
    await world.pass();
    await deleteHook();
    await deleteHook();
    expect(await endHook(world)).toBe('posthook-0');
    expect(world.state()).toBe('Failed/PreHookFailed');
  });

  it('keep the inherited identity when the before-hook stops the workload', async () => {
    const world = app({ mover: { inheritSecurityContextFrom: { pvcConsumer: {} } } });
    await world.pass();
    world.remove('Pod', 'db-0');
    await endHook(world);
    expect(world.order('first').recorded).toMatchObject({ src: 'inherited', uid: 999 });
  });

  it("hold back a runJob's TTL until its outcome is recorded, and bound it by the timeout", async () => {
    const world = app({ hooks: { beforeSnapshot: [job({ ttlSecondsAfterFinished: 0 }, { timeout: '30s' })] } });
    await world.pass();
    const { spec, metadata } = world.get('Job', 'first-prehook-0');
    expect(spec).toEqual({
      activeDeadlineSeconds: 30,
      template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a' }] } },
    });
    expect(metadata.ownerReferences).toMatchObject([{ kind: 'Snapshot', name: 'first' }]);
    await endHook(world);
    expect(world.get('Job', 'first-prehook-0').spec.ttlSecondsAfterFinished).toBe(0);
    expect(world.status().phase).toBe('Running');
  });

  it('give up on a Job that never ends, and delete it', async () => {
    const world = app({ hooks: { beforeSnapshot: [job({ suspend: true }, { timeout: '30s' })] } });
    await world.pass();
    await world.after(91);
    expect([world.state(), world.names('Job')]).toEqual(['Failed/PreHookFailed', []]);
  });

  it.each([
    ['the backup', { files: { ignoreRules: Array(7000).fill('/cache/0123456789') } }, 'Failed/OrderTooLarge'],
    ['the hook', { hooks: { beforeSnapshot: [exec('x'.repeat(140_000))] } }, 'Failed/PreHookFailed'],
  ])('freeze nothing, and fail once, if %s does not fit a Job', async (_, spec, state) => {
    const world = app(spec);
    await world.pass();
    expect([world.state(), world.names('Job')]).toEqual([state, []]);
    expect(world.message()).toMatch(/Shorten its (settings|command)/);
  });

  it('leave no Job behind a Snapshot whose finalizer was forced off', async () => {
    const world = app();
    await world.pass();
    world.edit('Snapshot', 'first', { metadata: { finalizers: [] } });
    world.remove('Snapshot', 'first');
    await world.pass();
    expect(world.names('Job')).toEqual([]);
  });
});

describe('what was frozen is thawed', () => {
  it('when staging fails', async () => {
    const world = await frozen({}, CsiWorld);
    await world.after(601);
    expect(await endHook(world)).toBe('posthook-0');
    expect([world.state(), world.leftovers()]).toEqual(['Failed/StagingTimedOut', []]);
  });

  it.each([
    ['the policy is deleted', 'MissingDependency', (world) => world.remove('SnapshotPolicy', 'app')],
    [
      'the policy turns invalid',
      'InvalidSpec',
      (world) => world.edit('SnapshotPolicy', 'app', { spec: { retention: {} } }),
    ],
    [
      'the policy turns unreadable',
      'InvariantViolated',
      (world) => world.edit('SnapshotPolicy', 'app', { spec: { sources: 7 } }),
    ],
    [
      'the repository goes down',
      'RepositoryNotReady',
      (world) => world.add(readyRepository({}, { status: { phase: 'Degraded' } })),
    ],
    ["the mover's Job is refused", 'KubeApiError', (world) => refuse(world, 'first')],
    ["the mover's Job meets a webhook that is down", 'KubeApiError', (world) => refuse(world, 'first', WEBHOOK_DOWN)],
  ])('when %s before the mover starts', async (_, reason, arrange) => {
    const world = app();
    await world.pass();
    arrange(world);
    await endHook(world, PASSED, { faults: true });
    await world.pass();
    expect(await endHook(world)).toBe('posthook-0');
    expect(world.state()).toBe(`Failed/${reason}`);
  });

  it('when the claim is never let go', async () => {
    const world = app();
    world.add(boundClaim('data', { accessModes: ['ReadWriteOncePod'] }));
    await world.pass();
    await endHook(world);
    expect(world.state()).toBe('Pending/ClaimInUse');
    await world.after(301);
    expect(await endHook(world)).toBe('posthook-0');
  });

  it('when the policy is deleted under a running mover', async () => {
    const world = await frozen();
    world.remove('SnapshotPolicy', 'app');
    await world.finish();
    await endHook(world);
    expect(world.status().phase).toBe('Succeeded');
  });

  it('when the Snapshot is deleted, even before its mover has stopped', async () => {
    const world = await frozen();
    const pod = world.startPod('first', { phase: 'Running' });
    world.remove('Snapshot', 'first');
    await world.pass();
    expect(await endHook(world)).toBe('posthook-0');
    world.remove('Pod', pod.metadata.name);
    await world.pass();
    expect(world.names('Snapshot')).toEqual([]);
  });

  it('only after the freeze has ended, when the Snapshot is deleted during it', async () => {
    const world = app({ hooks: { ...hooks, beforeSnapshot: [exec('freeze'), exec('flush')] } });
    await world.pass();
    world.remove('Snapshot', 'first');
    await world.pass();
    expect([await endHook(world), await endHook(world)]).toEqual(['prehook-0', 'posthook-0']);
    expect(world.names('Snapshot')).toEqual([]);
  });

  it('before the run that replaces it freezes, whose capture it would otherwise thaw', async () => {
    const world = await frozen();
    world.remove('Snapshot', 'first');
    world.add(snapshot('second'));
    await world.pass();
    expect(world.state('second')).toBe('Pending/WaitingForThaw');
    expect([await endHook(world), await endHook(world)]).toEqual(['posthook-0', 'prehook-0']);
    expect(world.status('second').phase).toBe('Running');
  });

  it('and a backup that ended just before the deletion is on record for the finalizer', async () => {
    const world = await frozen();
    await world.finishJob('first', created());
    world.remove('Snapshot', 'first');
    await world.pass();
    expect(world.status()).toMatchObject({ phase: 'Deleting', snapshot: { kopiaSnapshotID: 'k1' } });
  });

  it('or is given up, in a namespace that takes no more Jobs', async () => {
    const world = await frozen({ hooks: { ...hooks, afterSnapshot: [job()] } });
    refuse(
      world,
      'first-posthook-0',
      new ApiError(403, 'unable to create new content in namespace shop because it is being terminated'),
    );
    world.remove('Snapshot', 'first');
    await world.pass({ faults: true });
    await world.after(121);
    expect(world.names('Snapshot')).toEqual([]);
    expect(world.events()).toContain('PostHookFailed');
  });

  it('when preflight fails, although nothing was frozen', async () => {
    const world = app({ preflight: { checks: [{ name: 'never', expr: 'false' }] } });
    await world.pass();
    await world.after(600);
    expect(await endHook(world)).toBe('posthook-0');
    expect(world.state()).toBe('Failed/PreflightFailed');
  });

  it('whichever write a pass dies at, and nothing runs twice or is left', async () => {
    async function runDyingAt(fatal) {
      const world = app({}, CsiWorld);
      const launched = [];
      let [writes, dead] = [0, false];
      world.api.intercept = (verb, { kind, name }) => {
        if (verb === 'get' || verb === 'list' || kind === 'Lease') return;
        dead ||= ++writes === fatal;
        if (dead) throw new ApiError(0, 'the pass is dead');
        if (verb === 'create' && kind === 'Job') launched.push(name.replace(/^first-.{8}-/, ''));
      };
      for (let tick = 0; tick < 10; tick++) {
        await world.after(1, { faults: true });
        dead = false;
        for (const { metadata } of world.all('Job').filter(({ status }) => !status?.conditions)) {
          await world.finishJob(metadata.name, metadata.name === 'first' ? created() : PASSED, metadata);
        }
        if (world.get('VolumeSnapshot', 'first-snap'))
          world.edit('VolumeSnapshot', 'first-snap', { status: { readyToUse: true } });
        if (world.get('PersistentVolumeClaim', 'first-src')) world.provision();
      }
      const { phase, pass, recorded } = world.status();
      expect({ fatal, phase, pass, launched, left: world.leftovers(), src: recorded.src }).toEqual({
        fatal,
        phase: 'Succeeded',
        launched: ['prehook-0', 'first', 'posthook-0'],
        left: [],
        src: 'defaults',
      });
      return writes;
    }
    const writes = await runDyingAt(0);
    expect(writes).toBeGreaterThan(20);
    for (let fatal = 1; fatal <= writes; fatal++) await runDyingAt(fatal);
  }, 120_000);
});

describe('the thaw goes to the pod that was frozen', () => {
  const replica = (name) => workload(name, { labels: { app: 'db' } });
  const thawedPod = (world) => world.order(liveHooks(world)[0].metadata.name, 'kopiur-system').pod;

  it.each([
    ['a replica that sorts first has appeared', () => {}],
    ['its labels have moved on', (world) => world.edit('Pod', 'db-0', { metadata: { labels: { app: 'old' } } })],
    [
      'an earlier release froze it',
      (world) => world.edit('Snapshot', 'first', { status: { pass: { hookPods: null } } }),
    ],
  ])('although %s', async (_, arrange) => {
    const world = await frozen();
    world.add(replica('db-'));
    arrange(world);
    await world.finish();
    expect(thawedPod(world)).toBe('db-0');
    await endHook(world);
    expect([world.has('HooksSucceeded'), world.status().pass]).toEqual(['True/HooksSucceeded', undefined]);
  });

  it('or to its successor once that runs, with a warning', async () => {
    const world = await frozen();
    world.remove('Pod', 'db-0');
    await world.finish();
    expect(world.state()).toBe('Running/ThawBlocked');
    world.add(replica('db-0'));
    await world.after(30);
    await endHook(world);
    expect([world.status().phase, world.has('HooksSucceeded'), world.has('Thawed')]).toEqual([
      'Succeeded',
      'False/FrozenPodGone',
      undefined,
    ]);
    expect(world.events()).toContain('FrozenPodGone');
  });
});

describe('an after-hook that cannot start', () => {
  async function refused(afterSnapshot, error) {
    const world = await frozen({ hooks: { ...hooks, afterSnapshot } });
    await world.finishJob('first', created());
    refuse(world, 'first-posthook-0', error);
    for (const seconds of [1, 60, 3600]) await world.after(seconds, { faults: true });
    return world;
  }

  it.each([
    ['a quota', undefined, 'exceeded quota'],
    ['a webhook that is down', WEBHOOK_DOWN, 'failed calling webhook'],
  ])('for %s says so, and is tried until it has run', async (_, error, cause) => {
    const world = await refused([job()], error);
    expect([world.state(), world.has('Thawed')]).toEqual(['Running/ThawBlocked', 'False/ThawBlocked']);
    expect(world.message()).toContain(cause);
    expect(world.events().filter((reason) => reason === 'ThawBlocked')).toHaveLength(1);
    world.api.intercept = () => {};
    await world.after(60);
    await endHook(world);
    expect([world.state(), world.has('Thawed')]).toEqual(['Succeeded/SnapshotCreated', undefined]);
  });

  it('can be given up by hand', async () => {
    const world = await refused([job()]);
    world.edit('Snapshot', 'first', {
      metadata: { annotations: { 'kopiur.home-operations.com/give-up-thaw': 'true' } },
    });
    await world.pass();
    expect([world.state(), world.has('Thawed')]).toEqual(['Failed/PostHookFailed', undefined]);
  });

  it('fails if its Job is invalid', async () => {
    const world = await refused([job()], new ApiError(422, 'Job.batch "first-posthook-0" is invalid: no image'));
    expect(world.state()).toBe('Failed/PostHookFailed');
  });

  it('makes way for the thaw behind it under continueOnFailure', async () => {
    const world = await refused([job({}, { continueOnFailure: true }), exec('thaw')]);
    expect(await endHook(world)).toBe('posthook-1');
  });

  it.each([
    ['is refused', undefined, 'Running/ThawBlocked'],
    ['stays Pending', 'Pending', 'Running/ThawBlocked'],
    ['ran', 'Running', 'Failed/PostHookFailed'],
  ])('whose pod %s until the deadline', async (_, phase, state) => {
    const world = await frozen({ hooks: { ...hooks, afterSnapshot: [job()] } });
    await world.finish();
    const pod = phase && world.startPod('first-posthook-0', { phase });
    await world.after(120);
    if (pod) world.api.remove(pod);
    const conditions = [{ type: 'Failed', status: 'True', reason: 'DeadlineExceeded' }];
    world.edit('Job', 'first-posthook-0', { status: { conditions, failed: pod && 1 } });
    await world.after(180);
    expect([world.state(), liveHooks(world).length]).toEqual([state, phase === 'Running' ? 0 : 1]);
  });
});
