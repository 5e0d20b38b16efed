import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { encodeProgress } from '@kopiur/shared/mover/protocol';
import { describe, expect, it } from 'vitest';
import { planProjectedSecrets } from '../../jobs/gate/projection.ts';
import { backup, IDENTITY } from '../../testing/history.ts';
import {
  boundClaim,
  object,
  policy,
  readyClusterRepository,
  readyRepository,
  repositorySecret,
} from '../../testing/objects.ts';
import { derivePath } from './source-path.ts';
import { fromPolicy, RestoreWorld, stored, unavailable } from './testing/world.ts';

const fromSnapshot = { source: { snapshotRef: { name: 'a' } } };
const writesTo = (world) =>
  world.api.requests
    .filter((request) => /^(create (Job|Pers)|status Restore)/.test(request))
    .map((request) => request.split('/')[0]);

describe('a restore into a claim', () => {
  it('pins, makes a claim that outlives it, and hands every option to the mover', async () => {
    const extras = { options: { enableFileDeletion: true, skipTimes: false }, selection: { paths: ['a/b'] } };
    const world = await RestoreWorld.start({ ...fromSnapshot, ...extras }, [backup('a')]);
    expect([...new Set(writesTo(world))]).toEqual(['status Restore', 'create PersistentVolumeClaim', 'create Job']);
    expect(world.get('PersistentVolumeClaim', 'data').metadata.ownerReferences).toBeUndefined();
    expect(world.order('back')).toMatchObject({
      snapshot: { id: 'id-a', identity: IDENTITY, startTime: '2026-03-01T00:00:00Z' },
      repository: { readOnly: true },
      options: extras.options,
      paths: ['a/b'],
    });
    world.remove('Repository', 'main');
    await world.endRestores();
    expect([world.state, world.status.progress, world.status.pass]).toEqual([
      'Completed/RestoreSucceeded',
      { bytesRestored: 9, filesRestored: 2 },
      undefined,
    ]);
    expect(world.has('Resolved')).toBe('True/SourceResolved');
  });

  it.each([
    [{}, 3],
    [{ skipExisting: true }, 0],
    [{ overwriteFiles: false }, 0],
  ])('with options %j gives a pod that is killed %i successors', async (options, limit) => {
    const world = await RestoreWorld.start({ ...fromSnapshot, options, failurePolicy: { backoffLimit: 3 } }, [
      backup('a'),
    ]);
    expect(world.get('Job', 'back').spec.backoffLimit).toBe(limit);
    expect(world.events().includes('RestoreNotRepeatable')).toBe(limit === 0);
  });

  it("reads the mover's progress once, however many rounds follow each other", async () => {
    const world = await RestoreWorld.start(fromSnapshot, [backup('a')]);
    const pod = world.startPod('back', { phase: 'Running' });
    world.edit('Job', 'back', { status: { ready: 1, startTime: new Date(world.now).toISOString() } });
    world.api.podLogs.set(`${pod.metadata.namespace}/${pod.metadata.name}`, encodeProgress({ bytes: 4, files: 1 }));
    await world.after(6);
    expect(world.status.progress).toEqual({ bytesRestored: 4, filesRestored: 1 });
    expect(world.api.requests.filter((request) => request.startsWith('logs'))).toHaveLength(1);
  });

  it('names the claim that it wrote to, even if the spec was edited meanwhile', async () => {
    const world = await RestoreWorld.start(fromSnapshot, [backup('a')]);
    world.edit('Restore', 'back', { spec: { target: { pvc: { name: 'other' } } } });
    await world.endRestores();
    expect(world.status.conditions.find(({ type }) => type === 'Ready').message).toMatch(/claim data\.$/);
  });

  it('needs no known node for a claim that nothing uses, even where backups do', async () => {
    const strict = readyRepository({ moverDefaults: { sourceColocation: { mode: 'Required' } } });
    expect((await RestoreWorld.start(fromSnapshot, [backup('a'), strict])).open('restore')).toHaveLength(1);
  });

  it("warns when it has to assume which of a policy's volumes is meant", async () => {
    const world = await RestoreWorld.start({}, [
      policy({ sources: [{ pvc: { name: 'db' } }, { pvc: { name: 'media' } }] }),
    ]);
    expect([world.has('SourcePathKnown'), world.events()]).toEqual(['False/SourcePathAssumed', ['SourcePathAssumed']]);
  });

  it('leaves no copy of a Secret behind when its Job is deleted', async () => {
    const central = { status: { resolved: { repository: { kind: 'ClusterRepository', name: 'central' } } } };
    const world = await RestoreWorld.start(
      { ...fromSnapshot, credentialProjection: { enabled: true } },
      [
        backup('a', undefined, central),
        readyClusterRepository({ credentialProjection: { allowed: true } }),
        repositorySecret('kopiur-system'),
      ],
      { features: { credentialProjection: true } },
    );
    expect(world.get('Secret', 'back-restore-creds-0')).toBeDefined();
    world.planners.push(planProjectedSecrets);
    world.remove('Job', 'back');
    await world.after(60);
    await world.after(120);
    expect(world.get('Secret', 'back-restore-creds-0')).toBeUndefined();
  });

  it('fails with the cause when its mover fails', async () => {
    const world = await RestoreWorld.start(fromSnapshot, [backup('a')]);
    await world.endRestores(unavailable);
    expect([world.state, world.status.failure.message]).toEqual(['Failed/MoverJobFailed', 'no such host']);
  });

  it('waits out an outage that kept its mover from connecting', async () => {
    const world = await RestoreWorld.start(fromSnapshot, [backup('a')]);
    await world.endRestores({ ok: false, failure: { ...unavailable.failure, op: CONNECT_STEP } });
    expect([world.state, world.all('Job')]).toEqual(['Pending/RepositoryNotReady', []]);
    world.collectGarbage();
    await world.after(60);
    await world.endRestores();
    expect(world.state).toBe('Completed/RestoreSucceeded');
  });

  it('never runs twice: not after its Job vanished, nor after its claim was made again', async () => {
    const lost = await RestoreWorld.start(fromSnapshot, [backup('a')]);
    lost.remove('Job', 'back');
    await lost.pass();
    expect([lost.state, lost.all('Job')]).toEqual(['Failed/MoverJobFailed', []]);

    const done = await RestoreWorld.start(fromSnapshot, [backup('a')]);
    await done.finishJob('back', undefined, { complete: true });
    done.edit('Job', 'back', {
      metadata: { finalizers: ['foregroundDeletion'], deletionTimestamp: '2026-03-02T10:00:00Z' },
    });
    await done.pass();
    done.remove('PersistentVolumeClaim', 'data');
    expect([done.state, await done.plan()]).toEqual(['Completed/RestoreSucceeded', []]);
  });

  it("waits for a claim that it may not create, and refuses another namespace's", async () => {
    const world = await RestoreWorld.start({ ...fromSnapshot, target: { pvcRef: { name: 'data' } } }, [backup('a')]);
    await world.after(60);
    expect([world.state, world.events()]).toEqual(['Pending/MissingDependency', ['MissingDependency']]);
    const elsewhere = { ...fromSnapshot, target: { pvcRef: { name: 'data', namespace: 'other' } } };
    expect((await RestoreWorld.start(elsewhere, [backup('a'), boundClaim()])).state).toBe('Pending/InvalidSpec');
  });
});

describe('an error is never "no snapshot"', () => {
  it.each([
    ['RepositoryNotReady', (world) => world.edit('Repository', 'main', { status: { phase: 'Failed' } })],
    ['RepositoryNotReady', (world) => world.edit('Repository', 'main', { status: { phase: 'Initializing' } })],
    ['RepositorySuspended', (world) => world.edit('Repository', 'main', { spec: { suspend: true } })],
    ['RestoreReferentMissing', (world) => world.remove('SnapshotPolicy', 'app')],
    ['ResolveFailed', (world) => world.finishJob(world.open('resolve')[0].metadata.name, unavailable)],
    [
      'ResolveFailed',
      (world) => world.finishJob(world.open('resolve')[0].metadata.name, undefined, { complete: true }),
    ],
    ['ResolveFailed', (world) => world.finishJob(world.open('resolve')[0].metadata.name, { ok: true, answers: [] })],
  ])('%s holds the Restore (case %#)', async (reason, breakIt) => {
    const world = await RestoreWorld.start({});
    await breakIt(world);
    await world.pass();
    expect([world.state, world.status.resolved, world.all('PersistentVolumeClaim')]).toEqual([
      `Pending/${reason}`,
      undefined,
      [],
    ]);
  });

  it('asks again after a failed listing, and goes on unaided', async () => {
    const world = await RestoreWorld.start({});
    await world.finishJob(world.open('resolve')[0].metadata.name, unavailable);
    await world.pass();
    expect(world.open('resolve')).toEqual([]);
    await world.after(10);
    await world.answer(stored('newest'));
    expect(world.order('back').snapshot.id).toBe('newest');
  });
});

describe('when there is no snapshot', () => {
  it('Continue provides a real empty claim, and no later snapshot overwrites it', async () => {
    const world = await RestoreWorld.start({});
    await world.answer(undefined);
    expect([world.state, world.status.resolved.resolution]).toEqual(['Completed/NoSnapshotContinue', 'NoSnapshot']);
    expect([world.all('PersistentVolumeClaim').length, world.open('restore'), await world.plan()]).toEqual([1, [], []]);
  });

  it('Fail names the identity and the way to correct the path', async () => {
    const world = await RestoreWorld.start({ policy: { onMissingSnapshot: 'Fail' } });
    await world.answer(undefined);
    expect([world.state, world.status.failure.message]).toEqual([
      'Failed/MoverJobFailed',
      expect.stringMatching(/app@shop:\/pvc\/data.*sourcePath/),
    ]);
  });

  it('the window opens when the Restore can act, and pauses while the repository is suspended', async () => {
    const spec = { ...fromSnapshot, repository: { name: 'main' }, policy: { waitTimeout: '5m' } };
    const world = await RestoreWorld.start(spec, [readyRepository({}, { status: { phase: 'Pending' } })]);
    await world.after(3600);
    world.add(readyRepository());
    await world.pass();
    world.edit('Repository', 'main', { spec: { suspend: true } });
    await world.after(200);
    world.edit('Repository', 'main', { spec: { suspend: false } });
    await world.after(3600);
    await world.after(99);
    expect([world.state, world.has('Resolved')]).toEqual(['Pending/WaitingForSnapshot', 'False/WaitingForSnapshot']);
    await world.after(1);
    expect([world.state, world.has('Resolved')]).toEqual(['Failed/SnapshotNotFound', 'False/SnapshotNotFound']);
  });

  it('only a listing made after the deadline closes the window', async () => {
    const world = await RestoreWorld.start({ policy: { waitTimeout: '30s' } });
    world.advance(60);
    await world.answer(undefined);
    expect(world.state).toBe('Restoring/WaitingForSnapshot');
    await world.answer(undefined);
    expect(world.state).toBe('Completed/NoSnapshotContinue');
  });
});

it('lists the repository once for all the Restores that wait on it', async () => {
  const other = (name, source) =>
    object('Restore', name, { source, repository: { name: 'main' }, target: { pvc: { name, capacity: '1Gi' } } });
  const asOf = '2026-01-01T00:00:00Z';
  const world = await RestoreWorld.start({}, [
    other('b', { fromPolicy: { name: 'app', offset: 2, asOf } }),
    other('c', { identity: { username: 'u', hostname: 'h' } }),
  ]);
  expect(world.all('Job').map(({ metadata }) => world.order(metadata.name).questions)).toMatchObject([
    [
      { identity: IDENTITY, offset: 0 },
      { identity: IDENTITY, offset: 2, asOf },
      { identity: { username: 'u', hostname: 'h' } },
    ],
  ]);
});

it('does not let a Restore with an outsize identity hold up the others', async () => {
  const source = { identity: { username: 'u'.repeat(140_000), hostname: 'h' } };
  const world = await RestoreWorld.start({ source, repository: { name: 'main' } }, [
    object('Restore', 'other', { source: fromPolicy, target: { pvc: { name: 'other', capacity: '1Gi' } } }),
  ]);
  expect([world.state, world.open('resolve').length]).toEqual(['Pending/InvalidSpec', 1]);
});

it.each([
  ['MissingCredentialsSecret', { all: true }, 'another password'],
  ['NamespaceNotAllowed', { list: ['other'] }, 'correct horse'],
])('lists nothing for a tenant that could not do so itself: %s', async (reason, allowedNamespaces, password) => {
  const objects = [
    readyClusterRepository({ allowedNamespaces }),
    repositorySecret('kopiur-system'),
    repositorySecret('shop', password),
  ];
  const world = await RestoreWorld.start({}, [
    ...objects,
    policy({ repository: { kind: 'ClusterRepository', name: 'central' } }),
  ]);
  expect([world.state, world.all('Job')]).toEqual([`Pending/${reason}`, []]);
});

describe('the recorded identity', () => {
  const inheriting = { source: fromPolicy, mover: { inheritSecurityContextFrom: { snapshot: {} } } };

  it('comes from the very snapshot that is restored', async () => {
    const world = await RestoreWorld.start(inheriting);
    await world.answer(stored('k', { recorded: { schema: 1, src: 'explicit', uid: 2000, fsGroup: 2001 } }));
    const pod = world.get('Job', 'back').spec.template.spec;
    expect([pod.containers[0].securityContext.runAsUser, pod.securityContext.fsGroup]).toEqual([2000, 2001]);
    expect(world.has('SecurityContextInherited')).toBe('True/RecordedApplied');
  });

  it('is taken up when a Snapshot gets one later', async () => {
    const world = await RestoreWorld.start({ ...inheriting, ...fromSnapshot }, [backup('a')]);
    expect(world.state).toBe('Pending/MissingRecordedIdentity');
    world.edit('Snapshot', 'a', { status: { recorded: { schema: 1, src: 'explicit', uid: 2000 } } });
    await world.pass();
    expect(world.has('SecurityContextInherited')).toBe('True/RecordedApplied');
  });

  it.each([
    ['PrivilegedMoverNotPermitted', stored('k', { recorded: { schema: 1, src: 'explicit', uid: 0 } })],
    ['MissingRecordedIdentity', stored('k')],
    ['MissingRecordedIdentity', undefined],
  ])('holds the Restore with %s (case %#)', async (reason, snapshot) => {
    const world = await RestoreWorld.start(inheriting);
    await world.answer(snapshot);
    expect([world.state, world.open('restore'), world.all('PersistentVolumeClaim')]).toEqual([
      `Pending/${reason}`,
      [],
      [],
    ]);
  });
});

it.each([
  ['/pvc/b', [{ pvc: { name: 'a' } }, { pvc: { name: 'b' } }]],
  ['/data', [{ pvc: { name: 'a' }, sourcePathOverride: '/data' }]],
  ['/pvc/b', [{ pvc: { name: 'a' } }, { pvcSelector: {}, sourcePathStrategy: 'PvcName' }]],
  ['/pvc/shop/b', [{ pvcSelector: {}, sourcePathStrategy: 'PvcNamespacedName' }]],
  [undefined, [{ pvcSelector: {}, sourcePathOverride: '/data' }]],
  [
    undefined,
    [
      { pvcSelector: {}, sourcePathStrategy: 'PvcName' },
      { pvcSelector: {}, sourcePathStrategy: 'PvcNamespacedName' },
    ],
  ],
])('claim b is restored from %s under the sources %j', (expected, sources) => {
  expect(derivePath(policy({ sources }), 'b')).toBe(expected);
});
