// Fills an API server with policies, schedules and finished Snapshots, as a cluster has them after some weeks.
import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { finalizers, labels } from '@kopiur/shared/names';
import { API_VERSION, GROUP } from '@kopiur/shared/resources';
import pMap from 'p-map';
import { waitFor } from '../tools/daemon.ts';

const REPOSITORIES = 3;
const PUTS_AT_ONCE = 100;
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
const inParallel = (items, work) => pMap(items, work, { concurrency: 8 });

function conditions(reason, lastTransitionTime) {
  const states = [
    ['Ready', 'True', reason],
    ['Reconciling', 'False', 'Settled'],
    ['Stalled', 'False', 'NotStalled'],
  ];
  return states.map(([type, status, why]) => ({
    type,
    status,
    reason: why,
    message: '',
    lastTransitionTime,
    observedGeneration: 1,
  }));
}

/** They count as Ready and freshly scanned, so that no mover is due. */
export async function addRepositories(kube, spec = {}) {
  await kube.create({
    kind: 'Secret',
    metadata: { name: 'keys' },
    stringData: { KOPIA_PASSWORD: 'a', AWS_ACCESS_KEY_ID: 'b', AWS_SECRET_ACCESS_KEY: 'c' },
  });
  const now = new Date().toISOString();
  for (const name of range(0, REPOSITORIES).map((index) => `store-${index}`)) {
    const quiet = { maintenance: { enabled: false }, catalog: { adoption: 'Ignore' } };
    await kube.create({
      kind: 'Repository',
      metadata: { name },
      spec: {
        backend: { s3: { bucket: name } },
        encryption: { passwordSecretRef: { name: 'keys' } },
        ...quiet,
        ...spec,
      },
    });
    const status = {
      phase: 'Ready',
      uniqueId: name,
      observedGeneration: 1,
      health: { lastProbeAt: now },
      catalog: { lastRefreshAt: now },
    };
    await kube.patchStatus('Repository', name, { ...status, conditions: conditions('Bootstrapped', now) });
  }
}

const repositoryOf = (app) => ({ kind: 'Repository', name: `store-${app % REPOSITORIES}`, namespace: 'default' });

/** The apps numbered `from` up to `to`, with `snapshots` backups among them. An `etcdUrl` makes that ten times as quick. */
export async function addApps(kube, { from = 0, to, snapshots = 0, schedule = {}, etcdUrl }) {
  const owners = await inParallel(range(from, to), async (app) => {
    const metadata = { name: `app-${app}` };
    const spec = {
      repository: repositoryOf(app),
      sources: [{ pvc: metadata }],
      copyMethod: 'Direct',
      retention: { keepLatest: 500, keepDaily: 7 },
    };
    await kube.create({ kind: 'SnapshotPolicy', metadata, spec });
    return kube.create({
      kind: 'SnapshotSchedule',
      metadata,
      spec: { policyRef: metadata, schedule: { cron: '0 0 29 2 *', ...schedule } },
    });
  });
  const all = range(0, snapshots).map((index) =>
    finishedSnapshot(index, from + (index % owners.length), owners[index % owners.length].metadata),
  );
  async function create({ status, ...snapshot }) {
    await kube.create(snapshot);
    return kube.patchStatus('Snapshot', snapshot.metadata.name, status);
  }
  if (!etcdUrl) return inParallel(all, create);
  await storeLike(await create(all[0]), all.slice(1, -1), etcdUrl);
  // Those share revisions, so the API server's cache passes for current before it is. A later revision ends that.
  const { resourceVersion } = (await create(all.at(-1))).metadata;
  const path = `/apis/${API_VERSION}/snapshots?limit=1&resourceVersionMatch=NotOlderThan&resourceVersion=${resourceVersion}`;
  await waitFor("the API server's cache", () => kube.request({ path }), { seconds: 600, everyMs: 500 });
}

function finishedSnapshot(index, app, owner) {
  const [name, time] = [`${owner.name}-${index}`, new Date(Date.UTC(2026, 0, 1) + index * 60_000).toISOString()];
  const [id, sourcePath] = [createHash('md5').update(name).digest('hex'), `/pvc/${owner.name}`];
  return {
    kind: 'Snapshot',
    metadata: {
      name,
      labels: { [labels.config]: owner.name, [labels.origin]: 'scheduled', [labels.schedule]: owner.name },
      finalizers: [finalizers.snapshotCleanup],
      ownerReferences: [
        { apiVersion: API_VERSION, kind: 'SnapshotSchedule', name: owner.name, uid: owner.uid, controller: true },
      ],
    },
    spec: { policyRef: { name: owner.name }, deletionPolicy: 'Delete', onScheduleDelete: 'Retain' },
    status: {
      phase: 'Succeeded',
      origin: 'scheduled',
      observedGeneration: 1,
      conditions: conditions('SnapshotCreated', time),
      snapshot: { kopiaSnapshotID: id, identity: { username: owner.name, hostname: 'default', sourcePath } },
      timing: { startTime: time, endTime: time, durationSeconds: 4 },
      stats: { sizeBytes: 123_456_789, filesNew: 4321 },
      job: { name, attempts: 1 },
      resolved: { repository: repositoryOf(app), sources: [{ pvc: `default/${owner.name}`, sourcePath }] },
      recorded: { schema: 1, src: 'defaults', fsGroup: 65532 },
      logTail: `Snapshot created: ${id}`,
    },
  };
}

/** Writes Snapshots to etcd, with all that the API server added to the sample, such as its managedFields. */
async function storeLike(sample, snapshots, etcdUrl) {
  const base64 = (text) => Buffer.from(text).toString('base64');
  for (let start = 0; start < snapshots.length; start += PUTS_AT_ONCE) {
    const success = snapshots.slice(start, start + PUTS_AT_ONCE).map(({ metadata, spec, status }) => {
      const own = { ...sample.metadata, ...metadata, uid: randomUUID(), resourceVersion: undefined };
      const value = JSON.stringify({ ...sample, metadata: own, spec: { ...sample.spec, ...spec }, status });
      return { requestPut: { key: base64(`/registry/${GROUP}/snapshots/default/${own.name}`), value: base64(value) } };
    });
    const response = await fetch(`${etcdUrl}/v3/kv/txn`, { method: 'POST', body: JSON.stringify({ success }) });
    assert(response.ok, await response.text());
  }
}
