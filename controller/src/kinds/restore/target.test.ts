import { GROUP } from '@kopiur/shared/resources';
import { describe, expect, it } from 'vitest';
import { backup } from '../../testing/history.ts';
import {
  boundClaim,
  object,
  policy,
  readyClusterRepository,
  repositorySecret,
  workload,
} from '../../testing/objects.ts';
import { RestoreWorld, stored, unavailable } from './testing/world.ts';

const source = { snapshotRef: { name: 'a' } };
const inPlace = { source, target: { pvcRef: { name: 'data' } } };
const madeBy = (recorded) =>
  backup('a', undefined, { status: { recorded: { schema: 1, src: 'explicit', ...recorded } } });
const ALLOW = `${GROUP}/allow-overwrite`;

const podOf = (world) => world.get('Job', 'back').spec.template.spec;
const userOf = (world) => podOf(world).containers[0].securityContext;
const writers = (world) => world.open('restore').filter(({ metadata }) => world.order(metadata.name).look !== 'only');

/** Ends the Job as a mover does that has only looked. */
async function sees(world, what) {
  const failure = { kopiaErrorClass: 'InvalidSpec', message: what, retryRecommended: false, op: `look: ${what}` };
  await world.endRestores({ ok: false, failure });
  world.collectGarbage();
  await world.pass();
}

async function applyAgain(world, spec, metadata = {}) {
  world.remove('Restore', 'back');
  world.collectGarbage();
  world.add(object('Restore', 'back', spec, { metadata }));
  await world.pass();
}

describe('a claim that holds data', () => {
  it.each([
    ['TargetInUse', inPlace, [workload('app')]],
    ['TargetExists', { source }, []],
  ])('is not overwritten until the user says so: %s', async (reason, spec, pods) => {
    const world = await RestoreWorld.start(spec, [backup('a'), boundClaim(), ...pods]);
    expect(writers(world)).toEqual([]);
    await sees(world, 'data');
    expect([world.state, world.all('Job')]).toEqual([`Pending/${reason}`, []]);
    const [, key, value] = /--overwrite (\S+)=(\S+)$/.exec(
      world.status.conditions.find(({ type }) => type === 'Stalled').message,
    );
    world.edit('Restore', 'back', { metadata: { annotations: { [key]: value } } });
    await world.pass();
    expect([writers(world).length, podOf(world).securityContext.fsGroup]).toEqual([1, undefined]);
  });

  it('is restored once its app has stopped', async () => {
    const world = await RestoreWorld.start(inPlace, [backup('a'), boundClaim(), workload('app')]);
    await sees(world, 'data');
    world.remove('Pod', 'app');
    await world.pass();
    expect([writers(world).length, world.has('TargetIdle')]).toEqual([1, undefined]);
  });

  it('takes single paths while its app runs, with a warning', async () => {
    const spec = { ...inPlace, selection: { paths: ['one.jpg'] } };
    const world = await RestoreWorld.start(spec, [backup('a'), boundClaim(), workload('app')]);
    expect([writers(world).length, world.has('TargetIdle')]).toEqual([1, 'False/TargetInUse']);
  });

  it('is restored again, with no step, if an earlier Restore created it and failed', async () => {
    const world = await RestoreWorld.start({ source }, [backup('a')]);
    const { spec } = world.get('Restore', 'back');
    await world.endRestores(unavailable);
    await applyAgain(world, spec);
    expect(writers(world)).toHaveLength(1);
  });

  it('reports what differs from the backup afterwards', async () => {
    const world = await RestoreWorld.start(inPlace, [backup('a'), boundClaim()]);
    const warnings = ['NamesChanged', 'StaleJournal', 'ExtraFilesKept'].map((reason) => ({ reason, message: reason }));
    await world.endRestores({ ok: true, snapshot: stored('a'), filesRestored: 1, bytesRestored: 1, warnings });
    expect(['RestoredInFull', 'TargetMatchesBackup'].map((type) => world.has(type))).toEqual([
      'False/NamesChanged',
      'False/StaleJournal',
    ]);
  });
});

describe('a Restore that is applied again', () => {
  async function completed() {
    const world = await RestoreWorld.start(inPlace, [backup('a'), boundClaim()]);
    await world.endRestores();
    return [world, world.get('Restore', 'back').metadata.annotations];
  }

  it('leaves the claim that it has filled alone, though it comes from git and allows overwriting', async () => {
    const [world] = await completed();
    await applyAgain(world, inPlace, { annotations: { [ALLOW]: 'true' } });
    expect([world.state, world.open('restore')]).toEqual(['Pending/AlreadyRestored', []]);
  });

  it('leaves the claim alone if it first found no backup, and there are some by now', async () => {
    const request = { ...inPlace, source: { fromPolicy: { name: 'app' } } };
    const world = await RestoreWorld.start(request, [boundClaim()]);
    await world.answer(undefined);
    expect(world.state).toBe('Completed/NoSnapshotContinue');
    await applyAgain(world, request);
    expect(world.state).toBe('Pending/AlreadyRestored');
  });

  it('runs from git in a rebuild, even if the claim brought its annotations along', async () => {
    const [old] = await completed();
    const { annotations } = old.get('PersistentVolumeClaim', 'data').metadata;
    old.remove('PersistentVolumeClaim', 'data');
    old.add(boundClaim('data', {}, { metadata: { annotations } }));
    await applyAgain(old, inPlace);
    expect(writers(old)).toHaveLength(1);
  });

  it.each([
    ['our own mark', (annotations) => ({ annotations })],
    ["Velero's label", () => ({ labels: { 'velero.io/restore-name': 'all' } })],
    [
      "kubectl's record",
      () => ({ annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{"metadata":{"uid":"old"}}' } }),
    ],
  ])('is known in another cluster by %s, and fills only an empty volume', async (_, metadataOf) => {
    const [, annotations] = await completed();
    for (const [volume, state] of [
      ['data', 'Pending/AlreadyRestored'],
      ['empty', 'Restoring/MoverJobRunning'],
    ]) {
      const world = await RestoreWorld.start({ ...inPlace, source: { snapshotRef: { name: 'none' } } }, [
        backup('a'),
        boundClaim(),
      ]);
      await applyAgain(world, inPlace, metadataOf(annotations));
      expect(writers(world)).toEqual([]);
      await sees(world, volume);
      expect([world.state, writers(world).length]).toEqual([state, volume === 'empty' ? 1 : 0]);
    }
  });
});

describe('who a restore runs as', () => {
  const app = { uid: 1000, gid: 1001, fsGroup: 65532 };

  it('is the recorded user, whose group gets a new volume', async () => {
    const world = await RestoreWorld.start({ source }, [madeBy(app)]);
    expect([userOf(world), podOf(world).securityContext]).toMatchObject([
      { runAsUser: 1000, runAsGroup: 1001 },
      { fsGroup: 1001 },
    ]);
  });

  it('brings no fsGroup to a claim that exists, until a mover has found it empty', async () => {
    const world = await RestoreWorld.start(inPlace, [madeBy({ ...app, fsGroup: 2000 }), boundClaim()]);
    expect(podOf(world).securityContext).toEqual({ supplementalGroups: [1001, 2000, 65532] });
    await sees(world, 'empty');
    expect([podOf(world).securityContext.fsGroup, world.order('back').look]).toEqual([2000, undefined]);
  });

  it('is whoever the Restore names, with the fsGroup that it names', async () => {
    const mover = { podSecurityContext: { runAsUser: 7, fsGroup: 8 } };
    const world = await RestoreWorld.start({ ...inPlace, mover }, [madeBy(app), boundClaim()]);
    expect([userOf(world).runAsUser, userOf(world).runAsGroup, podOf(world).securityContext.fsGroup]).toEqual([
      7,
      undefined,
      8,
    ]);
  });

  it("is the app's user if the backup recorded none", async () => {
    const pod = workload('app', { securityContext: { runAsUser: 3000 } });
    const world = await RestoreWorld.start({ ...inPlace, selection: { paths: ['a'] } }, [
      madeBy({}),
      boundClaim(),
      pod,
    ]);
    expect(userOf(world).runAsUser).toBe(3000);
  });

  it.each([
    [{}, '3000:3001', 3000],
    [{}, '0:3001', undefined],
    [app, '3000:3001', 1000],
  ])(
    'joins the group of a volume that is closed to it, and with no other user becomes its owner (%#)',
    async (recorded, owner, uid) => {
      const world = await RestoreWorld.start(inPlace, [madeBy(recorded), boundClaim()]);
      await sees(world, `owner ${owner}`);
      const { fsGroup, supplementalGroups } = podOf(world).securityContext;
      expect([userOf(world).runAsUser, fsGroup, world.order('back').look]).toEqual([uid, undefined, undefined]);
      expect(supplementalGroups).toContain(3001);
    },
  );

  it('is root only where the namespace allows it, and else the default user with a warning', async () => {
    const refused = await RestoreWorld.start({ source }, [madeBy({ uid: 0 })]);
    expect([userOf(refused).runAsUser, refused.has('SecurityContextInherited')]).toEqual([
      undefined,
      'False/RecordedNotPermitted',
    ]);
    const open = object(
      'Namespace',
      'shop',
      {},
      { metadata: { annotations: { [`${GROUP}/privileged-movers`]: 'true' } } },
    );
    const allowed = await RestoreWorld.start({ source }, [madeBy({ uid: 0 }), open]);
    expect(userOf(allowed)).toMatchObject({ runAsUser: 0, capabilities: { add: expect.arrayContaining(['CHOWN']) } });
  });
});

it.each([
  [undefined, 'True/Projected'],
  [{ enabled: false }, 'False/MissingCredentialsSecret'],
])(
  'a Restore with credentialProjection %j and a policy that projects has the credentials %s',
  async (credentialProjection, expected) => {
    const central = { kind: 'ClusterRepository', name: 'central' };
    const objects = [
      backup('a', undefined, { status: { resolved: { repository: central } } }),
      policy({ repository: central, credentialProjection: { enabled: true } }),
      readyClusterRepository({
        credentialProjection: { allowed: true },
        encryption: { passwordSecretRef: { name: 'far' } },
      }),
      { ...repositorySecret(), metadata: { name: 'far', namespace: 'kopiur-system' } },
    ];
    const world = await RestoreWorld.start({ source, credentialProjection }, objects, {
      features: { credentialProjection: true },
    });
    expect(world.has('CredentialsAvailable')).toBe(expected);
  },
);
