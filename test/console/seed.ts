// Objects as a cluster has them after some weeks, for an API server on which no controller runs.
import { annotations, labels } from '@kopiur/shared/names';
import pMap from 'p-map';

export const SYSTEM = 'kopiur-system';
export const MARKUP = '<img src=x onerror=alert(1)><b>"bold"</b>';

const [HOUR, DAY, MIB] = [3_600_000, 86_400_000, 2 ** 20];
const ago = (ms) => new Date(Date.now() - ms).toISOString();
const condition = (type, status, reason, message = '') => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: ago(HOUR),
});
const READY = [condition('Ready', 'True', 'Reconciled')];

async function add(kube, kind, metadata, spec, status) {
  await kube.create({ kind, metadata, spec });
  if (status) await kube.patchStatus(kind, metadata.name, status);
}

function addClaim(kube, name) {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '5Gi' } } };
  return add(kube, 'PersistentVolumeClaim', { name }, spec);
}

function addRepository(kube, name) {
  const spec = { backend: { s3: { bucket: name } }, encryption: { passwordSecretRef: { name: 'keys' } } };
  return add(kube, 'Repository', { name }, spec, {
    phase: 'Ready',
    uniqueId: name,
    storageStats: { totalSizeBytes: 9000 * MIB, snapshotCount: 48 },
    catalog: { lastRefreshAt: ago(5 * HOUR) },
    health: { lastProbeAt: ago(HOUR / 6) },
    conditions: READY,
  });
}

/** One letter a day, up to today: `o` a backup, `x` a failure, `v` a nearly empty backup, `.` nothing. */
async function addApp(
  kube,
  namespace,
  name,
  days,
  mib,
  message = 'The storage refused the upload: bucket quota exceeded.',
) {
  const repository = { kind: 'Repository', name: 'nas', namespace };
  const sourcePath = `/pvc/${name}`;
  await addClaim(kube, name);
  const spec = {
    repository,
    sources: [{ pvc: { name } }],
    retention: { keepDaily: 30, keepLatest: 3 },
    credentialProjection: { enabled: true },
  };
  const lastSuccessfulSnapshot = ago((days.length - 1 - days.search(/[ov][^ov]*$/)) * DAY + HOUR / 3);
  const lastResult = days.endsWith('x') ? 'Failed' : 'Succeeded';
  const collapse = {
    reason: 'BackupCollapsed',
    history: `${name}@${namespace}:${sourcePath}`,
    count: 1,
    sizeBytes: 1100 * MIB,
    message:
      'Backup music-1 (2 files, 1.0 MiB) holds far less than the one before it, music-2 (4014 files, 1.1 GiB), which is therefore kept.',
  };
  const holds = days.includes('v') ? [collapse] : undefined;
  await add(kube, 'SnapshotPolicy', { name }, spec, { conditions: READY, lastSuccessfulSnapshot, lastResult, holds });
  const slots = { lastSchedule: { at: ago(HOUR / 3) }, nextSchedule: { at: ago(-23 * HOUR) }, conditions: READY };
  await add(kube, 'SnapshotSchedule', { name }, { policyRef: { name }, schedule: { cron: 'H 2 * * *' } }, slots);
  const addRun = (letter, index) => {
    const age = days.length - 1 - index;
    const time = ago(age * DAY + HOUR / 3);
    const metadata = { name: `${name}-${age}`, labels: { [labels.config]: name, [labels.origin]: 'scheduled' } };
    const common = {
      origin: 'scheduled',
      timing: { startTime: time, endTime: time, durationSeconds: 41 },
      resolved: { repository, sources: [{ pvc: `${namespace}/${name}`, sourcePath }] },
    };
    const status =
      letter === 'x'
        ? {
            phase: 'Failed',
            failure: { kopiaErrorClass: 'Unknown', message, retryRecommended: false },
            logTail: message,
            conditions: [condition('Ready', 'False', 'MoverJobFailed', message)],
          }
        : {
            phase: 'Succeeded',
            snapshot: {
              kopiaSnapshotID: `${name}${age}`,
              identity: { username: name, hostname: namespace, sourcePath },
            },
            stats:
              letter === 'v'
                ? { sizeBytes: MIB, filesNew: 2 }
                : { sizeBytes: Math.round(mib * MIB * (1 + index / 60)), filesNew: 4000 + index },
            conditions: [{ ...condition('Ready', 'True', 'SnapshotCreated'), lastTransitionTime: time }],
          };
    const own = {
      policyRef: { name },
      deletionPolicy: 'Delete',
      description: message.includes('<') ? message : undefined,
      tags: message.includes('<') ? { note: message } : undefined,
    };
    return letter !== '.' && add(kube, 'Snapshot', metadata, own, { ...common, ...status });
  };
  await pMap(days, addRun, { concurrency: 8 });
}

export function setLastPass(kube, msAgo = 0) {
  const metadata = {
    name: 'kopiur-controller',
    namespace: SYSTEM,
    annotations: { [annotations.lastGoodPass]: ago(msAgo) },
  };
  return kube.apply({ kind: 'Lease', metadata });
}

/** `home` is well. `media` has a failure, a collapse and a volume without a policy. `shop` has markup in its texts. */
export async function seed(kube) {
  const [home, media, shop] = ['home', 'media', 'shop'].map(kube.in);
  for (const name of ['home', 'media', 'shop', 'empty']) await kube.create({ kind: 'Namespace', metadata: { name } });
  await Promise.all([home, media, shop].map((each) => addRepository(each, 'nas')));
  await Promise.all([
    addApp(home, 'home', 'wiki', 'oooooooo', 300),
    addApp(media, 'media', 'photos', 'oooooo..oooxoooooooooooxx', 4000),
    addApp(media, 'media', 'music', 'ooooooooooooooovv', 900),
    addApp(shop, 'shop', 'orders', 'ooox', 50, MARKUP),
    addClaim(media, 'downloads'),
    addRepository(media, 'offsite'),
  ]);
  const schedule = { cron: '0 5 * * *' };
  const copied = { phase: 'Succeeded', lastReplicated: ago(7 * HOUR), conditions: READY };
  await add(
    media,
    'SnapshotReplication',
    { name: 'to-offsite' },
    { sourceRef: { name: 'nas' }, destinationRef: { name: 'offsite' }, schedule },
    copied,
  );
  await add(
    home,
    'RepositoryReplication',
    { name: 'mirror' },
    { sourceRef: { name: 'nas' }, destination: { s3: { bucket: 'mirror' } }, schedule },
    copied,
  );
  const upkeep = {
    repository: { name: 'nas' },
    schedule: { quick: schedule, full: schedule },
    ownership: { owner: 'home' },
  };
  await add(home, 'Maintenance', { name: 'nas' }, upkeep, {
    quick: { lastRunAt: ago(HOUR) },
    full: { lastRunAt: ago(DAY) },
    conditions: READY,
  });
  const restore = {
    source: { snapshotRef: { name: 'photos-3' } },
    target: { pvcRef: { name: 'photos' } },
    selection: { paths: ['2025/beach.jpg'] },
  };
  await add(media, 'Restore', { name: 'beach' }, restore, {
    phase: 'Completed',
    progress: { bytesRestored: 4 * MIB },
    conditions: READY,
  });
  await setLastPass(kube);
}
