import { DEFAULT_IGNORE_RULES } from '@kopiur/shared/api';
import { annotations, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../../../kube/api.ts';
import { noticesOf } from '../../../metrics/notices.ts';
import { UNFINISHED } from '../../../model/claims/unfilled.ts';
import { judgeHistory } from '../../../model/history/judge.ts';
import { boundClaim, object, policy, readyRepository, repositorySecret, workload } from '../../../testing/objects.ts';
import { planSnapshots } from '../../snapshot/planner.ts';
import { created, failure, IDENTITY, snapshot } from '../../snapshot/testing/backup.ts';
import { planRestores } from '../plan.ts';
import { planResolveJobs } from '../resolver.ts';
import { deployment, enforceFence, stepApps } from '../testing/apps.ts';
import { fromPolicy, RestoreWorld, stored, unavailable } from '../testing/world.ts';

const toGood = { source: { snapshotRef: { name: 'good' } }, target: { pvcRef: { name: 'data' } } };
const rollback = (name = 'back', spec = {}, rest = {}) =>
  object('Restore', name, { ...toGood, rollback: {}, ...spec }, rest);
const recorded = {
  snapshot: { kopiaSnapshotID: 'k0', identity: IDENTITY },
  resolved: { repository: { name: 'main' } },
};
const good = snapshot('good', {}, { status: { phase: 'Succeeded', ...recorded } });
const brokeOff = failure('RepositoryDamaged', { op: 'snapshot restore' });

class RollbackWorld extends RestoreWorld {
  /** `objects` replace those of the same name. */
  static with(objects = [], stopApps = true) {
    const world = new RollbackWorld([planRestores, planResolveJobs, planSnapshots], { features: { stopApps } });
    world.add(readyRepository(), repositorySecret(), policy(), boundClaim(), good, deployment('app', 2), rollback());
    world.add(...objects);
    enforceFence(world);
    stepApps(world);
    return world;
  }

  static async at(stage, objects) {
    const world = RollbackWorld.with(objects);
    await world.run();
    if (stage !== 'Saving') await world.endBackups();
    if (stage === 'PuttingBack') await world.endWrites(brokeOff);
    expect(world.status.rollback.stage).toBe(stage);
    return world;
  }

  async run(seconds = 0, options = {}) {
    this.advance(seconds);
    for (let times = 0; times < 2; times += 1) {
      await this.pass(options);
      stepApps(this);
    }
  }

  async endBackups(result = created({ pinned: true })) {
    for (const { metadata } of this.open('backup')) await this.finishJob(metadata.name, result);
    await this.run();
  }

  async endWrites(result) {
    await this.endRestores(result, { pass: false });
    await this.run();
  }

  get replicas() {
    return this.get('Deployment', 'app').spec.replicas;
  }

  get mark() {
    return this.get('PersistentVolumeClaim', 'data').metadata.annotations?.[UNFINISHED];
  }

  orders(op) {
    return this.open(op).map(({ metadata }) => this.order(metadata.name));
  }

  expectStarted(state) {
    expect([this.state, this.replicas, this.mark]).toEqual([state, 2, undefined]);
    expect([this.status.rollback?.fencedClaim, this.get('Restore', 'back').metadata.finalizers ?? []]).toEqual([
      undefined,
      [],
    ]);
  }
}

describe('a rollback', () => {
  it('stops the app, saves the volume, restores it exactly, and starts the app', async () => {
    const world = await RollbackWorld.at('Saving', [deployment('other', 1, ['elsewhere'])]);
    expect([world.replicas, world.get('Deployment', 'other').spec.replicas]).toEqual([0, 1]);
    expect([world.orders('backup'), world.orders('restore')]).toMatchObject([[{ pin: true }], []]);
    await world.endBackups();
    expect(world.orders('restore')).toMatchObject([{ snapshot: { id: 'k0' }, options: { enableFileDeletion: true } }]);
    expect([world.replicas, world.mark]).toEqual([0, 'back']);
    await world.endWrites();
    world.expectStarted('Completed/RestoreSucceeded');
    expect(await world.plan()).toEqual([]);
  });

  it("saves what the policy leaves out, with no hook, and as the app's user although that has stopped", async () => {
    const hook = [{ httpRequest: { url: 'http://app/freeze' } }];
    const own = policy({
      hooks: { beforeSnapshot: hook, afterSnapshot: hook },
      files: { ignoreRules: ['/media'] },
      errorHandling: { ignoreFileErrors: true },
      mover: { inheritSecurityContextFrom: { pvcConsumer: {} } },
    });
    const app = deployment('app', 2, ['data'], { securityContext: { runAsUser: 1000 } });
    const world = await RollbackWorld.at('Saving', [own, app]);
    const [{ settings, everything, recorded: user, appRecord }] = world.orders('backup');
    expect([settings.files.ignoreRules.includes('/media'), settings.errorHandling, everything]).toEqual([
      false,
      undefined,
      true,
    ]);
    expect([user.uid, world.all('Job').length]).toEqual([1000, 1]);
    expect(appRecord).toContain('/media');
  });

  it.each([
    [undefined, DEFAULT_IGNORE_RULES],
    [[], ['/lost+found']],
    [
      ['/media', '**/.snapshot'],
      ['/lost+found', '.snapshot'],
    ],
  ])('leaves out no folder that a policy with the rules %j backs up', async (ignoreRules, left) => {
    const world = await RollbackWorld.at('Saving', [policy({ files: { ignoreRules } })]);
    expect(world.orders('backup')[0].settings.files.ignoreRules).toEqual(left);
  });

  it("writes as the stopped app's user if the backup recorded none, and puts back as that too", async () => {
    const world = await RollbackWorld.at('Writing', [
      deployment('app', 2, ['data'], { securityContext: { runAsUser: 1000 } }),
    ]);
    const user = () => world.open('restore')[0].spec.template.spec.containers[0].securityContext.runAsUser;
    expect(user()).toBe(1000);
    await world.endWrites(brokeOff);
    expect(user()).toBe(1000);
  });

  it('scales the app down again if a sync scales it up, and then gives it the replicas that it had', async () => {
    const world = await RollbackWorld.at('Writing');
    world.edit('Deployment', 'app', { spec: { replicas: 1 } });
    await world.run();
    expect(world.replicas).toBe(0);
    await world.endWrites();
    world.expectStarted('Completed/RestoreSucceeded');
  });

  it('leaves an app that was stopped before stopped', async () => {
    const world = await RollbackWorld.at('Writing', [deployment('app', 0)]);
    await world.endWrites();
    expect([world.status.phase, world.replicas]).toEqual(['Completed', 0]);
  });

  it('stops a StatefulSet whose claim comes from its template', async () => {
    const spec = { replicas: 3, template: {}, volumeClaimTemplates: [{ metadata: { name: 'data' } }] };
    const name = 'data-db-1';
    const objects = [boundClaim(name), policy({ sources: [{ pvc: { name } }] }), object('StatefulSet', 'db', spec)];
    const world = await RollbackWorld.at('Writing', [...objects, rollback('back', { target: { pvcRef: { name } } })]);
    expect([world.get('StatefulSet', 'db').spec.replicas, world.replicas]).toEqual([0, 2]);
    await world.endWrites();
    expect(world.get('StatefulSet', 'db').spec.replicas).toBe(3);
  });

  it('starts an app with two claims only when both rollbacks have ended', async () => {
    const both = policy({ sources: [{ pvc: { name: 'data' } }, { pvc: { name: 'logs' } }] });
    const world = await RollbackWorld.at('Writing', [both, boundClaim('logs'), deployment('app', 2, ['data', 'logs'])]);
    world.add(rollback('second', { target: { pvcRef: { name: 'logs' } } }));
    await world.run();
    await world.endWrites();
    expect([world.status.phase, world.replicas]).toEqual(['Completed', 0]);
    await world.endBackups();
    await world.endWrites();
    expect([world.get('Restore', 'second').status.phase, world.replicas]).toEqual(['Completed', 2]);
  });

  it("keeps its safety backup out of another claim's freeze", async () => {
    const hook = [{ httpRequest: { url: 'http://app/freeze' } }];
    const sources = [{ pvc: { name: 'data' } }, { pvc: { name: 'logs' } }];
    const source = { sourceIndex: 1, target: { pvc: { namespace: 'shop', name: 'logs' } } };
    const awaitsAnother = { metadata: { annotations: { [annotations.slot]: 'nightly/2' } } };
    const world = RollbackWorld.with([
      policy({ sources, hooks: { beforeSnapshot: hook, afterSnapshot: hook } }),
      boundClaim('logs'),
      snapshot('logs', { source }, awaitsAnother),
    ]);
    await world.run();
    const safety = world.condition('Snapshot', world.status.rollback.safetySnapshot);
    expect([safety, world.replicas]).toEqual(['False/WaitingForThaw', 2]);
  });

  it('does not let its safety backup age out the backup that it went back to', () => {
    const at = (endTime) => ({ phase: 'Succeeded', ...recorded, timing: { endTime } });
    const metadata = { uid: 'u', labels: { [labels.safetyFor]: 'r' } };
    const kept = (pin) =>
      judgeHistory(
        [
          snapshot('good', {}, { status: at('2026-03-01T00:00:00Z') }),
          snapshot('safety', { pin }, { metadata, status: at('2026-03-02T00:00:00Z') }),
        ],
        { retention: { keepLatest: 1 }, now: Date.parse('2026-03-03T00:00:00Z') },
      ).map(({ keptBy }) => keptBy.length > 0);
    expect([kept(true), kept(false)]).toEqual([
      [true, true],
      [true, false],
    ]);
  });
});

describe('no app is stopped', () => {
  const losing = object('StatefulSet', 'db', {
    template: deployment('db', 1).spec.template,
    volumeClaimTemplates: [{ metadata: { name: 'cache' } }],
    persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
  });
  const exported = { metadata: { labels: { 'velero.io/restore-name': 'r' } } };
  const elsewhere = { target: { pvcRef: { name: 'data', namespace: 'bank' } } };

  it.each([
    ["for another namespace's claim", [rollback('back', elsewhere)], 'Pending/InvalidSpec'],
    ['for a part of the volume', [rollback('back', { selection: { paths: ['a'] } })], 'Pending/InvalidSpec'],
    [
      'for a backup that is missing',
      [snapshot('good', {}, { status: { phase: 'Failed' } })],
      'Failed/SnapshotNotFound',
    ],
    [
      'in a rebuild, whose claim is not filled yet',
      [boundClaim('data', {}, { status: {} })],
      'Failed/MissingDependency',
    ],
    ['by an exported copy', [rollback('back', {}, exported)], 'Pending/AlreadyRestored'],
    ['without a policy for the claim', [policy({ sources: [{ pvc: { name: 'x' } }] })], 'Pending/NoSafetyPolicy'],
    [
      'by a policy that is not there',
      [rollback('back', { rollback: { safetyPolicy: 'x' } })],
      'Pending/NoSafetyPolicy',
    ],
    ['beside a bare pod', [workload('debug', { labels: { app: 'app' } })], 'Pending/CannotStopApp'],
    ['if that would delete claims', [losing], 'Pending/CannotStopApp'],
    ['while another Restore waits for that', [object('Restore', 'plain', toGood)], 'Pending/WaitingForRestore'],
    ['if the repository takes no safety backup', [readyRepository({ mode: 'ReadOnly' })], 'Failed/SafetyBackupFailed'],
  ])('%s', async (_, objects, state) => {
    const world = RollbackWorld.with(objects);
    await world.run();
    world.expectStarted(state);
    expect(world.api.requests.filter((request) => request.startsWith('scale'))).toEqual([]);
  });

  it('without the feature, and backups then go on', async () => {
    const world = RollbackWorld.with([snapshot('nightly')], false);
    await world.run();
    world.expectStarted('Pending/StopAppsDisabled');
    expect(world.open('backup')).toHaveLength(1);
  });

  it('for a safety backup that waits for a person, and it is given up in time', async () => {
    const world = RollbackWorld.with([
      policy({ sources: [{ pvc: { name: 'data' }, nfs: { server: 'a', path: '/' } }] }),
    ]);
    await world.run();
    expect([world.has('Stalled'), world.replicas]).toEqual(['True/PreparingRollback', 2]);
    await world.run(800);
    world.expectStarted('Failed/SafetyBackupFailed');
  });

  it('if a policy has no backup', async () => {
    const world = RollbackWorld.with([rollback('back', { source: fromPolicy })]);
    await world.run();
    await world.answer(undefined);
    world.expectStarted('Failed/MoverJobFailed');
  });

  it('unless the API server is seen to enforce the fence', async () => {
    const world = RollbackWorld.with();
    world.api.rehearse = async () => {};
    await world.run();
    expect([world.state, world.replicas]).toEqual(['Restoring/FenceNotEnforced', 2]);
    await world.run(200);
    world.expectStarted('Failed/FenceNotEnforced');
    expect(world.open('backup')).toEqual([]);
  });

  it('while a backup reads the claim, and the next backup waits for the rollback', async () => {
    const world = RollbackWorld.with([snapshot('early')]);
    world.remove('Restore', 'back');
    await world.run();
    world.add(rollback());
    await world.run();
    world.add(snapshot('late'));
    await world.run();
    expect([world.state, world.replicas]).toEqual(['Pending/PreparingRollback', 2]);
    await world.endBackups();
    await world.endBackups();
    expect(world.condition('Snapshot', 'late')).toBe('False/SourcePvcBeingRestored');
    await world.endWrites();
    expect(world.open('backup')).toMatchObject([{ metadata: { name: 'late' } }]);
  });
});

describe('the app is started on its untouched volume', () => {
  const untouched = (world, state) => {
    world.expectStarted(state);
    expect([world.said(), world.all('Restore').length]).toEqual([expect.stringContaining('Nothing was written'), 1]);
  };

  it('if the safety backup fails', async () => {
    const world = await RollbackWorld.at('Saving');
    await world.endBackups(failure());
    untouched(world, 'Failed/SafetyBackupFailed');
  });

  it('if a pod never stops', async () => {
    const world = RollbackWorld.with();
    world.edit('Pod', 'app-1-a', { metadata: { finalizers: ['a-dead/node'] } });
    await world.run();
    expect([world.state, world.open('backup')]).toEqual(['Restoring/StoppingApp', []]);
    await world.run(800);
    untouched(world, 'Failed/CannotStopApp');
  });

  it('if the mover may not write', async () => {
    const world = await RollbackWorld.at('Writing');
    await world.endWrites(failure('PermissionDenied', { op: 'restore prepare' }));
    untouched(world, 'Failed/MoverJobFailed');
  });

  it('if the storage stays away', async () => {
    const world = await RollbackWorld.at('Writing');
    await world.endRestores({ ...unavailable, failure: { ...unavailable.failure, op: 'repository connect' } });
    world.edit('Repository', 'main', { status: { phase: 'Degraded' } });
    await world.run(60);
    expect([world.state, world.replicas]).toEqual(['Restoring/RepositoryNotReady', 0]);
    await world.run(800);
    untouched(world, 'Failed/RepositoryNotReady');
  });

  it('if the spec is edited midway, even to a plain Restore', async () => {
    const world = await RollbackWorld.at('Saving');
    world.edit('Restore', 'back', { spec: { rollback: null } });
    await world.run();
    untouched(world, 'Failed/RollbackCancelled');
  });

  it('if its Job is refused', async () => {
    const world = await RollbackWorld.at('Saving');
    await world.finishJob(world.status.rollback.safetySnapshot, created({ pinned: true }));
    world.api.intercept = (verb, { kind }) => {
      if (verb === 'create' && kind === 'Job') throw new ApiError(403, 'exceeded quota');
    };
    await world.run(0, { faults: true });
    untouched(world, 'Failed/KubeApiError');
  });

  it('if the Restore is deleted, which also cancels the safety backup', async () => {
    const world = await RollbackWorld.at('Saving');
    world.remove('Restore', 'back');
    await world.run();
    expect([world.all('Restore'), world.replicas, world.open('backup')]).toEqual([[], 2, []]);
  });
});

describe('after a write that broke off', () => {
  async function stranded() {
    const world = await RollbackWorld.at('PuttingBack');
    await world.endWrites(brokeOff);
    return world;
  }

  it('passes stay for it, but not once it waits for a person', async () => {
    const worlds = [await RollbackWorld.at('PuttingBack'), await stranded()];
    expect(await Promise.all(worlds.map((world) => world.isAtStake()))).toEqual([true, false]);
  });

  it('the safety backup is put back before the app starts', async () => {
    const world = await RollbackWorld.at('PuttingBack');
    expect(world.orders('restore')).toMatchObject([{ snapshot: { id: 'k1' }, options: { enableFileDeletion: true } }]);
    expect([world.state, world.replicas]).toEqual(['Restoring/PuttingBack', 0]);
    await world.endWrites();
    world.expectStarted('Failed/MoverJobFailed');
    expect(world.said()).toContain('back as it was');
  });

  it('so it is if its Snapshot has gone meanwhile, as it does with its policy', async () => {
    const world = await RollbackWorld.at('Writing');
    const name = world.status.rollback.safetySnapshot;
    world.edit('Snapshot', name, { metadata: { annotations: { [annotations.skipSnapshotCleanup]: 'true' } } });
    world.remove('Snapshot', name);
    world.remove('SnapshotPolicy', 'app');
    await world.run();
    await world.endWrites(brokeOff);
    for (const { metadata } of world.open('resolve')) {
      expect(world.order(metadata.name).questions).toMatchObject([{ id: 'k1' }]);
      await world.answer(stored('k1'));
    }
    expect(world.orders('restore')).toMatchObject([{ snapshot: { id: 'k1' }, options: { enableFileDeletion: true } }]);
    await world.endWrites();
    world.expectStarted('Failed/MoverJobFailed');
  });

  it('so it is if a pod got past the fence', async () => {
    const world = await RollbackWorld.at('Writing');
    world.hasFence = false;
    world.edit('Deployment', 'app', { spec: { replicas: 1 } });
    stepApps(world);
    await world.run();
    expect(world.orders('restore')).toMatchObject([{ snapshot: { id: 'k1' } }]);
    await world.endWrites();
    world.expectStarted('Failed/AppStartedMidway');
  });

  it('the app stays stopped if that fails too, loudly, and even if the Restore is deleted', async () => {
    const world = await stranded();
    world.remove('Restore', 'back');
    world.add(snapshot('nightly'));
    await world.run(3600);
    expect([world.state, world.replicas, world.status.rollback.fencedClaim]).toEqual([
      'Failed/VolumeHalfWritten',
      0,
      'data',
    ]);
    expect(noticesOf(world.all('Restore'), world.now)).toMatchObject([{ level: 'fail', reason: 'VolumeHalfWritten' }]);
    expect([world.events().includes('VolumeHalfWritten'), world.open('backup')]).toEqual([true, []]);
  });

  it('an outage makes it loud too, and its end starts the app', async () => {
    const world = await RollbackWorld.at('Writing');
    world.edit('Repository', 'main', { status: { phase: 'Degraded' } });
    await world.endWrites(brokeOff);
    await world.run(800);
    expect([world.state, world.replicas]).toEqual(['Failed/VolumeHalfWritten', 0]);
    world.edit('Repository', 'main', { status: { phase: 'Ready' } });
    await world.run();
    await world.endWrites();
    world.expectStarted('Failed/MoverJobFailed');
  });

  it.each([
    ['another try', (world) => world.remove('Restore', world.status.rollback.putBackRestore)],
    ["a Restore of the user's", (world) => world.add(object('Restore', 'mend', toGood))],
    [
      "the user's word",
      (world) => world.edit('PersistentVolumeClaim', 'data', { metadata: { annotations: { [UNFINISHED]: null } } }),
    ],
  ])('%s starts it', async (_, act) => {
    const world = await stranded();
    act(world);
    world.collectGarbage();
    await world.run();
    expect(world.replicas).toBe(world.open('restore').length > 0 ? 0 : 2);
    await world.endWrites();
    world.expectStarted('Failed/MoverJobFailed');
    expect(world.has('VolumeWhole')).toBeUndefined();
  });
});

it('a plain Restore that meets a rollback fails, and a second rollback waits', async () => {
  const world = await RollbackWorld.at('Writing');
  world.add(object('Restore', 'plain', toGood), rollback('again'));
  await world.run();
  expect(['plain', 'again'].map((name) => world.condition('Restore', name))).toEqual([
    'False/ClaimBeingRolledBack',
    'False/WaitingForRestore',
  ]);
  expect(world.open('restore')).toHaveLength(1);
});
