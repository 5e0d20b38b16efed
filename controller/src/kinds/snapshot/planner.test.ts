import { annotations, finalizers, labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import {
  boundClaim,
  object,
  policy,
  readyClusterRepository,
  readyRepository,
  repositorySecret,
  workload,
} from '../../testing/objects.ts';
import { BackupWorld, created, failure, IDENTITY, snapshot } from './testing/backup.ts';

async function passed(...args) {
  const world = new BackupWorld(...args);
  await world.pass();
  return world;
}

describe('stamping', () => {
  it("adds the finalizer, the label and the policy's deletionPolicy in one patch, before anything else", async () => {
    const world = new BackupWorld({ defaultDeletionPolicy: 'Retain' });
    expect((await world.plan()).map(({ patch }) => patch)).toEqual([
      {
        metadata: {
          finalizers: [finalizers.snapshotCleanup],
          labels: { [labels.config]: 'app' },
          annotations: { [annotations.runUid]: world.get('Snapshot', 'first').metadata.uid },
        },
        spec: { deletionPolicy: 'Retain' },
      },
    ]);
  });

  it('does not default to Delete while the policy is missing', async () => {
    const world = new BackupWorld();
    world.remove('SnapshotPolicy', 'app');
    await world.pass();
    expect(world.state()).toBe('Pending/MissingDependency');
    expect(world.get('Snapshot', 'first').spec.deletionPolicy).toBeUndefined();
    world.add(policy({ defaultDeletionPolicy: 'Retain' }));
    await world.pass();
    expect(world.get('Snapshot', 'first').spec.deletionPolicy).toBe('Retain');
  });

  it('never puts a removed label back', async () => {
    const world = await passed();
    world.edit('Snapshot', 'first', { metadata: { labels: { [labels.config]: null } } });
    await world.finish();
    expect(world.get('Snapshot', 'first').metadata.labels).toEqual({});
  });

  it.each([
    ['an adopted row without status', { metadata: { labels: { [labels.origin]: 'adopted' } } }],
    ['an unknown origin', { metadata: { labels: { [labels.origin]: 'imported' } } }],
    ['an unknown phase', { status: { phase: 'Paused' } }],
    ['an old Snapshot that ran unlabelled', { status: { phase: 'Succeeded' } }],
  ])('leaves %s alone', async (_, rest) => {
    const world = new BackupWorld();
    world.add(snapshot('first', {}, rest));
    expect(await world.plan()).toEqual([]);
  });
});

describe('a Direct run', () => {
  it('mounts the claim read-only beside its pod, and records what kopia returned', async () => {
    const world = new BackupWorld({}, { tags: { why: 'upgrade' }, description: 'before 2.0' });
    world.add(workload('web'));
    await world.pass();
    expect(world.state()).toBe('Running/MoverJobRunning');
    expect(world.order('first')).toMatchObject({ identity: IDENTITY, policyName: 'app', tags: { why: 'upgrade' } });
    const pod = world.get('Job', 'first').spec.template.spec;
    expect(pod.volumes.at(-1).persistentVolumeClaim).toEqual({ claimName: 'data', readOnly: true });
    expect(JSON.stringify(pod.affinity)).toContain('node1');

    await world.finish(created({ description: 'before 2.0' }));
    expect(world.status()).toMatchObject({
      phase: 'Succeeded',
      origin: 'manual',
      snapshot: { kopiaSnapshotID: 'k1', identity: IDENTITY, description: 'before 2.0' },
      timing: { startTime: '2026-03-02T10:00:01.123456789Z', durationSeconds: 3 },
      resolved: { repository: { name: 'main', namespace: 'shop' }, sources: [{ pvc: 'shop/data' }] },
      recorded: { schema: 1, src: 'defaults', fsGroup: 65532 },
      job: { name: 'first', attempts: 1 },
      logTail: 'Snapshot created: k1',
    });
    expect(world.status().stats).toEqual({ sizeBytes: 4096, filesNew: 7 });
    expect(world.status().pass).toBeUndefined();
    expect(world.has('Ready')).toBe('True/SnapshotCreated');
    expect(world.get('Job', 'first').spec.ttlSecondsAfterFinished).toBe(3600);
  });

  it('takes the identity from the order, whatever the pod reports', async () => {
    const world = await passed();
    await world.finish(created({ identity: { username: 'other', hostname: 'bank', sourcePath: '/pvc/ledger' } }));
    expect(world.status().snapshot.identity).toEqual(IDENTITY);
  });

  it('never runs again once its Job has expired, and costs no request', async () => {
    const world = await passed();
    await world.finish();
    world.remove('Job', 'first');
    world.api.requests = [];
    expect(await world.plan()).toEqual([]);
    expect(world.api.requests.filter((request) => /Pod|Secret|Claim/.test(request))).toEqual([]);
  });

  it('ends Unchanged without a snapshot or a pin', async () => {
    const world = await passed({ files: { ignoreIdenticalSnapshots: true } }, { pin: true });
    await world.finish({ ok: true });
    expect(world.state()).toBe('Unchanged/SnapshotUnchanged');
    expect(world.has('Ready')).toMatch(/^True/);
    expect(world.status().snapshot).toBeUndefined();
    expect(world.names('Job')).toEqual(['first']);
  });

  it('says so when files were skipped', async () => {
    const world = await passed();
    await world.finish(created({ filesFailed: 2 }));
    expect(world.status().stats.filesFailed).toBe(2);
    expect(world.has('SecurityContextCompatible')).toBe('False/SnapshotIncompleteUnreadableEntries');
    expect(world.events()).toEqual(['SnapshotIncompleteUnreadableEntries']);
  });

  it("fails once, with the mover's words and a bounded log tail", async () => {
    const world = await passed();
    await world.finish(failure('PermissionDenied', { stderrTail: 'é'.repeat(2048) }));
    expect(world.has('Stalled')).toBe('True/SnapshotFailed');
    expect(world.status().failure.kopiaErrorClass).toBe('PermissionDenied');
    expect(Buffer.byteLength(world.status().logTail)).toBe(4095);
    expect(world.events()).toEqual(['SnapshotFailed']);
    expect(world.get('Repository', 'main').metadata.annotations).toBeUndefined();
  });

  it.each([
    ['at connect', failure('AuthFailure', { op: 'repository connect' })],
    ['on an outage', failure('RepositoryUnavailable')],
    ['without a word', null],
  ])('asks for a probe when it fails %s', async (_, result) => {
    const world = await passed();
    await world.finish(result);
    expect(world.status().phase).toBe('Failed');
    expect(world.get('Repository', 'main').metadata.annotations).toHaveProperty([annotations.reverifyRequestedAt]);
  });

  it('starts a new Job if its Job vanishes, but not while the old pod lives, and without preflight', async () => {
    const world = await passed();
    const pod = world.startPod('first', { phase: 'Running' });
    world.remove('Job', 'first');
    world.edit('SnapshotPolicy', 'app', { spec: { preflight: { checks: [{ name: 'never', expr: 'false' }] } } });
    await world.pass();
    expect(world.names('Job')).toEqual([]);
    world.remove('Pod', pod.metadata.name);
    await world.pass();
    expect(world.names('Job')).toEqual(['first']);
  });

  it('repeats a Job whose result is lost, and in the end fails rather than claim a success', async () => {
    const world = await passed();
    const states = [];
    for (let round = 0; round < 3; round++) {
      await world.finishJob('first', undefined, { complete: true });
      await world.pass();
      states.push(world.state());
    }
    expect(states).toEqual(['Running/MoverJobRunning', 'Running/MoverJobRunning', 'Failed/MoverResultLost']);
  });

  it('fails a wedged pod and deletes its Job', async () => {
    const world = await passed({}, { failurePolicy: { podStartupDeadlineSeconds: 30 } });
    world.startPod('first', { phase: 'Pending' });
    await world.after(31);
    await world.finish(null);
    expect(world.state()).toBe('Failed/MoverPodWedged');
    expect(world.names('Job')).toEqual([]);
  });

  it('does not take the pause after an evicted pod for a wedged one, but does if no other ever comes', async () => {
    const world = await passed();
    const pod = world.startPod('first', { phase: 'Running' });
    await world.after(3600);
    world.remove('Pod', pod.metadata.name);
    world.edit('Job', 'first', { status: { ready: 0, failed: 1 } });
    await world.pass();
    await world.after(300);
    expect(world.get('Job', 'first').spec.activeDeadlineSeconds).toBeUndefined();
    await world.after(1);
    expect(world.get('Job', 'first').spec.activeDeadlineSeconds).toBe(1);
  });

  it('backs up an NFS export inline, whatever the copy method, under its own path', async () => {
    const source = { sourceIndex: 1, target: { pvc: { namespace: 'shop', name: 'nfs-1234' } } };
    const sources = [{ pvc: { name: 'data' } }, { nfs: { server: 'nas', path: '/' } }];
    const world = await passed({ sources, copyMethod: 'Snapshot' }, { source });
    expect(world.order('first')).toMatchObject({ mountPath: '/nfs', identity: { sourcePath: '/' } });
    expect(world.get('Job', 'first').spec.template.spec.volumes.at(-1).nfs).toEqual({
      server: 'nas',
      path: '/',
      readOnly: true,
    });
    expect(world.has('AllSourcesCovered')).toBeUndefined();
  });

  it('says that it holds only the first of several sources', async () => {
    const world = await passed({ sources: [{ pvc: { name: 'data' } }, { pvc: { name: 'logs' } }] });
    expect(world.has('AllSourcesCovered')).toBe('False/OnlyFirstSource');
    expect(world.events()).toEqual(['OnlyFirstSource']);
  });

  it.each([
    [[1000, 1000], 'True/SecurityContextCompatible'],
    [[1000, 0], undefined],
    [[1000, undefined], undefined],
  ])('with writers %j, compatibility is %s', async ([app, init], expected) => {
    const world = new BackupWorld({ mover: { inheritSecurityContextFrom: { pvcConsumer: {} } } });
    const initContainers = [{ name: 'init', securityContext: { runAsUser: init }, volumeMounts: [{ name: 'data' }] }];
    world.add(workload('web', { securityContext: { runAsUser: app }, initContainers }));
    await world.pass();
    expect(world.status().recorded).toMatchObject({ src: 'inherited', uid: 1000 });
    expect(world.has('SecurityContextCompatible')).toBe(expected);
  });
});

describe('the gates', () => {
  const target = (name, namespace = 'shop', sourceIndex = 0) => ({
    source: { sourceIndex, target: { pvc: { namespace, name } } },
  });
  const selector = { sources: [{ pvcSelector: { labelSelector: { matchLabels: { app: 'db' } } } }] };
  const several = { repositories: [{ name: 'main' }, { name: 'offsite' }] };

  it.each([
    ['no policy', {}, { policyRef: undefined }],
    ['a policy of another namespace', {}, { policyRef: { name: 'app', namespace: 'bank' } }],
    ['a selector without spec.source', selector, {}],
    ['a source that is not there', {}, target('data', 'shop', 3)],
    ['another claim than its source', {}, target('logs')],
    ['a claim of another namespace', selector, target('data', 'bank')],
    ['no repository out of several', several, {}],
    ['a repository that the policy lacks', {}, { repository: { name: 'offsite' } }],
  ])('never guess: %s fails', async (_, policySpec, spec) => {
    const world = await passed(policySpec, spec);
    expect(world.state()).toBe('Failed/InvalidSpec');
    expect(world.names('Job')).toEqual([]);
  });

  const older = { metadata: { name: 'elder', creationTimestamp: '2020-01-01T00:00:00Z' } };
  it.each([
    ['RepositoryNotReady', [readyRepository({}, { status: { phase: 'Degraded' } })]],
    ['RepositorySuspended', [readyRepository({ suspend: true })]],
    ['InvalidSpec', [policy({ retention: { keepDaily: 0 } })]],
    ['IdentityCollision', [policy({ identity: { username: 'app' } }, older)]],
    ['PrivilegedMoverNotPermitted', [policy({ mover: { securityContext: { runAsUser: 0 } } })]],
    ['MissingCredentialsSecret', [readyRepository({ encryption: { passwordSecretRef: { name: 'gone' } } })]],
    [
      'NamespaceNotAllowed',
      [
        readyClusterRepository({ allowedNamespaces: { list: ['bank'] } }),
        policy({ repository: { kind: 'ClusterRepository', name: 'central' } }),
      ],
    ],
  ])('hold on %s for as long as it takes, then resume', async (reason, objects) => {
    const world = new BackupWorld();
    world.add(...objects);
    await world.pass();
    await world.after(86_400);
    expect(world.state()).toBe(`Pending/${reason}`);
    expect(world.names('Job')).toEqual([]);
    world.add(readyRepository(), policy(), policy({}, older));
    await world.pass();
    expect(world.state()).toBe('Running/MoverJobRunning');
  });

  it('do not let a newer policy with the same identity stop the older', async () => {
    const world = new BackupWorld();
    world.advance(60);
    world.add(policy({ identity: { username: 'app' } }, { metadata: { name: 'aaa' } }));
    await world.pass();
    expect(world.status().phase).toBe('Running');
  });

  it('fail against a ReadOnly repository', async () => {
    const world = new BackupWorld();
    world.add(readyRepository({ mode: 'ReadOnly' }));
    await world.pass();
    expect(world.state()).toBe('Failed/RepositoryReadOnly');
    expect(world.has('RepositoryWritable')).toBe('False/RepositoryReadOnly');
  });

  it('start one of two backups against a limit of one, and pass over a held one', async () => {
    const world = new BackupWorld({ sources: [{ pvc: { name: 'gone' } }] });
    world.add(readyRepository({ concurrency: { maxConcurrentJobs: 1 } }), policy({}, { metadata: { name: 'ok' } }));
    world.add(snapshot('second', { policyRef: { name: 'ok' } }), snapshot('third', { policyRef: { name: 'ok' } }));
    await world.pass();
    expect(world.names('Job')).toEqual(['second']);
    expect(world.has('RepositorySlotAvailable', 'third')).toBe('False/WaitingForSlot');
    await world.finish(created(), 'second');
    expect(world.has('RepositorySlotAvailable', 'third')).toBe('True/SlotAcquired');
  });

  it('project Secrets only for the launch', async () => {
    const policySpec = {
      repository: { kind: 'ClusterRepository', name: 'central' },
      credentialProjection: { enabled: true },
    };
    const world = new BackupWorld(policySpec, {}, { features: { credentialProjection: true } });
    const encryption = { passwordSecretRef: { name: 'keys', namespace: 'kopiur-system' } };
    world.add(
      readyClusterRepository({ encryption, credentialProjection: { allowed: true } }),
      repositorySecret('kopiur-system'),
    );
    await world.pass();
    expect(world.get('Secret', 'first-creds-0')).toBeDefined();
    expect(world.status().resolved.credentialProjection).toEqual({ enabled: true });
  });
});

describe('the source claim', () => {
  const restore = (target, phase, source = { fromPolicy: { name: 'app' } }) =>
    object('Restore', 'back', { source, target }, { status: { phase } });
  const pending = (spec) => boundClaim('data', spec, { status: { phase: 'Pending' } });

  it.each([
    ['SourcePvcMissing', (world) => world.remove('PersistentVolumeClaim', 'data')],
    ['SourcePvcNotBound', (world) => world.add(pending())],
    ['SourcePvcBeingRestored', (world) => world.add(restore({ pvcRef: { name: 'data' } }, 'Pending'))],
    ['SourcePvcRestoreFailed', (world) => world.add(restore({ pvc: { name: 'data', capacity: '1Gi' } }, 'Failed'))],
  ])('%s holds the run, and fails it after 30 minutes', async (reason, arrange) => {
    const world = new BackupWorld();
    arrange(world);
    await world.pass();
    await world.after(1799);
    expect(world.state()).toBe(`Pending/${reason}`);
    await world.after(2);
    expect(world.state()).toBe(`Failed/${reason}`);
    expect(world.names('Job')).toEqual([]);
  });

  it.each([
    [
      'a populator',
      pending({ dataSourceRef: { apiGroup: 'kopiur.home-operations.com', kind: 'Restore', name: 'back' } }),
    ],
    ['a Restore into it', restore({ pvcRef: { name: 'data' } }, 'Restoring')],
    ['a Restore that has not begun', restore({ pvcRef: { name: 'data' } }, undefined)],
  ])('is not backed up while %s fills it', async (_, obstacle) => {
    const world = new BackupWorld();
    world.add(obstacle);
    await world.pass();
    await world.after(1799);
    expect(world.state()).toBe('Pending/SourcePvcBeingRestored');
    world.add(boundClaim(), restore({ pvcRef: { name: 'data' } }, 'Completed'));
    await world.pass();
    expect(world.has('SourcePvcAvailable')).toBe('True/SourcePvcFound');
    expect(world.status().phase).toBe('Running');
  });

  it('does not wait for a Restore that waits for this Snapshot', async () => {
    const world = new BackupWorld();
    world.add(restore({ pvcRef: { name: 'data' } }, 'Pending', { snapshotRef: { name: 'first' } }));
    await world.pass();
    expect(world.status().phase).toBe('Running');
  });
});

describe("the Rust operator's run", () => {
  async function inFlight() {
    const world = new BackupWorld();
    const metadata = { finalizers: [finalizers.snapshotCleanup] };
    const { uid } = world.add(snapshot('first', {}, { metadata, status: { phase: 'Running' } })).metadata;
    const owned = {
      labels: { [labels.managedBy]: 'kopiur' },
      ownerReferences: [{ kind: 'Snapshot', name: 'first', uid }],
    };
    world.add(object('Job', 'first', { template: { spec: { containers: [{ name: 'mover' }] } } }, { metadata: owned }));
    await world.pass();
    return world;
  }

  it('is awaited, and the status that its mover writes stands', async () => {
    const world = await inFlight();
    world.edit('Snapshot', 'first', {
      status: { phase: 'Succeeded', snapshot: { kopiaSnapshotID: 'r1', identity: IDENTITY } },
    });
    await world.finishJob('first', undefined, { complete: true });
    await world.pass();
    expect(world.status()).toMatchObject({ phase: 'Succeeded', snapshot: { kopiaSnapshotID: 'r1' } });
    expect(world.has('Ready')).toBe('True/SnapshotCreated');
    expect(world.status().pass).toBeUndefined();
  });

  it('is neither repeated nor failed when its Job completes without a word', async () => {
    const world = await inFlight();
    const { uid } = world.get('Job', 'first').metadata;
    await world.finishJob('first', undefined, { complete: true });
    await world.pass();
    expect(world.status().phase).toBe('Succeeded');
    expect(world.get('Job', 'first').metadata.uid).toBe(uid);
  });
});
