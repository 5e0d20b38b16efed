// What the Rust operator leaves behind, built from its documented formats. The operator itself is not run.
import { mkdtemp, writeFile } from 'node:fs/promises';
import { API_VERSION, GROUP } from '@kopiur/shared/resources';
import { timestamp } from '../../controller/src/pass/round.ts';
import { isTrue } from '../cluster/kube.ts';
import { clusterPath } from '../cluster/layout.ts';

const HOUR = 3600_000;
const MANAGED = { 'app.kubernetes.io/managed-by': 'kopiur' };
const RECORDED = { schema: 1, src: 'defaults', fsGroup: 65532 };

function settled(reason, ...others) {
  const entries = [
    ['Ready', 'True', reason],
    ['Reconciling', 'False', 'Settled'],
    ['Stalled', 'False', 'NotStalled'],
  ];
  const conditions = [...entries, ...others].map(([type, status, why]) => ({
    type,
    status,
    reason: why,
    message: why,
    observedGeneration: 1,
    lastTransitionTime: timestamp(Date.now() - HOUR),
  }));
  return { observedGeneration: 1, conditions };
}

function ownedBy({ kind, metadata: { name, uid } }) {
  return { ownerReferences: [{ apiVersion: API_VERSION, kind, name, uid, controller: true }] };
}

async function stored(s, kind, name, spec, metadata, status) {
  await s.object(kind, name, spec, metadata);
  return s.patchStatus(kind, name, status);
}

/** A Job that carries no order of ours, and has completed. */
async function finishedJob(s, name, owner) {
  const containers = [{ name: 'mover', image: 'localhost/busybox:local', command: ['true'] }];
  const spec = { template: { metadata: { labels: MANAGED }, spec: { restartPolicy: 'Never', containers } } };
  await s.object('Job', name, spec, { labels: MANAGED, ...ownedBy(owner) });
  return s.wait(`the Job ${name}`, async () => {
    const job = await s.get('Job', name);
    return isTrue(job, 'Complete') && job;
  });
}

async function kopiaHistory(s, owner, texts) {
  await s.kopia(['repository', 'create']);
  await s.kopia(['maintenance', 'set', `--owner=${owner}`]);
  const manifests = [];
  for (const text of texts) {
    const folder = await mkdtemp(clusterPath('source-'));
    await writeFile(`${folder}/a.txt`, text);
    const tags = ['--tags=kopiur:config:app', `--tags=kopiur-meta:${JSON.stringify(RECORDED)}`];
    const source = `--override-source=app@${s.namespace}:/pvc/data`;
    manifests.push(JSON.parse(await s.kopia(['snapshot', 'create', folder, source, ...tags, '--json'])));
  }
  return manifests;
}

/**
 * Two scheduled backups, holding `older` and `newer`. The operator was stopped at the worst moment: the second Job has
 * finished, but its Snapshot still says Running, and the schedule has not yet moved on from that slot.
 */
export async function leaveRustState(s) {
  const { namespace } = s;
  const maintenanceOwner = `kopiur@kopiur-${namespace}-main`;
  const [manifests] = await Promise.all([kopiaHistory(s, maintenanceOwner, ['older', 'newer']), s.keys()]);
  const uniqueId = JSON.parse(await s.kopia(['repository', 'status', '--json'])).uniqueIDHex;
  const identity = { username: 'app', hostname: namespace, sourcePath: '/pvc/data' };
  const repositoryRef = { kind: 'Repository', name: 'main', namespace };
  const lastHour = Math.floor(Date.now() / HOUR) * HOUR;
  const slots = [lastHour - 25 * HOUR, lastHour - HOUR];
  const names = slots.map((slot) => `nightly-${timestamp(slot).replace(/\D/g, '')}`);

  const repository = await stored(
    s,
    'Repository',
    'main',
    { ...s.repositorySpec(), maintenance: undefined },
    {},
    {
      ...settled('Bootstrapped', ['Bootstrapped', 'True', 'Bootstrapped']),
      phase: 'Ready',
      backend: 'S3',
      uniqueId,
      storageStats: { snapshotCount: 2 },
    },
  );
  const lease = `kopiur/${namespace}/main`;
  const upkeep = {
    repository: { kind: 'Repository', name: 'main' },
    schedule: { quick: { cron: '0 */6 * * *', jitter: '30m' }, full: { cron: '0 3 * * *', jitter: '1h' } },
    ownership: { owner: lease },
  };
  const ran = { lastRunAt: timestamp(Date.now()) };
  await stored(
    s,
    'Maintenance',
    'main',
    upkeep,
    { labels: MANAGED, ...ownedBy(repository) },
    {
      ...settled('Reconciled', ['LeaseOwned', 'True', 'LeaseClaimed']),
      ownership: { owner: lease, claimedAt: ran.lastRunAt },
      quick: ran,
      full: ran,
    },
  );
  const recipe = {
    repository: { name: 'main' },
    sources: [{ pvc: { name: 'data' } }],
    copyMethod: 'Direct',
    retention: { keepLatest: 3 },
  };
  await stored(
    s,
    'SnapshotPolicy',
    'app',
    recipe,
    { finalizers: [`${GROUP}/policy-cleanup`] },
    {
      ...settled('Reconciled'),
      resolved: { identity },
    },
  );
  const timing = {
    policyRef: { name: 'app' },
    schedule: { cron: `0 ${new Date(slots[1]).getUTCHours()} * * *`, runOnCreate: true },
  };
  const schedule = await stored(
    s,
    'SnapshotSchedule',
    'nightly',
    timing,
    {},
    {
      ...settled('Scheduled'),
      lastSchedule: { at: timestamp(slots[0]), snapshotRef: { name: names[0] } },
      nextSchedule: { at: timestamp(slots[1]), timezone: 'UTC' },
    },
  );

  const spec = { policyRef: { name: 'app' }, deletionPolicy: 'Delete', onScheduleDelete: 'Retain' };
  const metadata = {
    ...ownedBy(schedule),
    finalizers: [`${GROUP}/snapshot-cleanup`],
    labels: {
      ...MANAGED,
      [`${GROUP}/origin`]: 'scheduled',
      [`${GROUP}/schedule`]: 'nightly',
      [`${GROUP}/config`]: 'app',
    },
  };
  const [, running] = await Promise.all(
    manifests.map(({ id, startTime, endTime }, index) =>
      stored(s, 'Snapshot', names[index], spec, metadata, {
        ...(index === 0 ? { ...settled('SnapshotCreated'), phase: 'Succeeded' } : { phase: 'Running' }),
        origin: 'scheduled',
        job: { name: names[index] },
        resolved: { repository: repositoryRef, sources: [{ pvc: `${namespace}/data`, sourcePath: '/pvc/data' }] },
        recorded: RECORDED,
        snapshot: { kopiaSnapshotID: id, identity },
        timing: { startTime, endTime, durationSeconds: 0 },
        stats: { sizeBytes: 5, filesNew: 1 },
        logTail: `Snapshot created: ${id}`,
      }),
    ),
  );
  const [job] = await Promise.all([finishedJob(s, names[1], running), finishedJob(s, 'main-discovery', repository)]);
  return { names, ids: manifests.map(({ id }) => id), uniqueId, maintenanceOwner, job };
}
