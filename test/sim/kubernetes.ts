// What Kubernetes' own controllers do between two looks of a pass: run Jobs, provision and bind volumes, collect garbage.

import { labels } from '@kopiur/shared/names';
import { quantityExceeds } from '@kopiur/shared/quantity';
import { claimsOfJob, hasFinished } from '../../controller/src/kube/jobs.ts';
import { object } from '../../controller/src/testing/objects.ts';
import { runMover } from './mover.ts';
import { checkNoStranger, checkRestored, watchErasures } from './oracle.ts';

export const DRIVER = 'disks.test';
export const VOLUME = { storageClassName: 'disks', accessModes: ['ReadWriteOnce'], csi: { driver: DRIVER } };

export async function stepKubernetes(sim) {
  sim.collectGarbage();
  captureSnapshots(sim);
  bindClaims(sim);
  reclaimVolumes(sim);
  if (sim.machines) await sim.machines.step();
  else for (const job of sim.all('Job')) await stepJob(sim, job);
  for (const step of sim.controllers) step();
}

/** The data of a claim, as an object whose `content` can be changed. */
export function volumeOf(sim, claimName, namespace) {
  const claim = sim.get('PersistentVolumeClaim', claimName, namespace);
  return claim?.status?.phase === 'Bound' ? sim.disks.get(claim.spec.volumeName) : undefined;
}

function captureSnapshots(sim) {
  for (const snapshot of sim.all('VolumeSnapshot').filter(({ status }) => !status)) {
    sim.disks.set(snapshot.metadata.uid, { ...volumeOf(sim, snapshot.spec.source.persistentVolumeClaimName) });
    sim.api.edit(snapshot, { status: { readyToUse: true, restoreSize: '1Gi' } });
  }
}

/** Makes a volume for a claim, as a CSI driver does. */
export function provision(sim, { metadata: { name, namespace, uid }, spec: { resources } }, data) {
  sim.disks.set(`pvc-${uid}`, data);
  const spec = {
    ...VOLUME,
    capacity: resources.requests,
    persistentVolumeReclaimPolicy: 'Delete',
    claimRef: { name, namespace, uid },
  };
  const metadata = { annotations: { 'pv.kubernetes.io/provisioned-by': DRIVER } };
  return sim.add(object('PersistentVolume', `pvc-${uid}`, spec, { metadata }));
}

export function bind(sim, claim, volume) {
  const { name, namespace, uid } = claim.metadata;
  const annotations = volume.spec.claimRef ? {} : { 'pv.kubernetes.io/bound-by-controller': 'yes' };
  sim.api.edit(volume, {
    metadata: { annotations },
    spec: { claimRef: { name, namespace, uid } },
    status: { phase: 'Bound' },
  });
  sim.api.edit(claim, { spec: { volumeName: volume.metadata.name }, status: { phase: 'Bound' } });
}

const isFreeFor = (claim, { spec }) =>
  !spec.claimRef &&
  spec.storageClassName === claim.spec.storageClassName &&
  claim.spec.accessModes.every((mode) => spec.accessModes.includes(mode)) &&
  !quantityExceeds(claim.spec.resources.requests.storage, spec.capacity.storage);

export function bindClaims(sim) {
  for (const claim of sim.all('PersistentVolumeClaim').filter(({ spec }) => !spec.volumeName)) {
    const { namespace, uid } = claim.metadata;
    const source = claim.spec.dataSourceRef ?? claim.spec.dataSource;
    const volumes = sim.all('PersistentVolume');
    // Binding ignores the data source, and comes before provisioning. A user's claim is spared, as if it had a selector.
    const existing =
      volumes.find(({ spec }) => spec.claimRef?.uid === uid) ??
      (source?.kind === 'Restore' ? undefined : volumes.find((volume) => isFreeFor(claim, volume)));
    if (existing) bind(sim, claim, existing);
    if (existing && source?.kind === 'Restore') checkRestored(sim, uid, sim.disks.get(existing.metadata.name));
    if (existing || source?.kind === 'Restore') continue;
    const origin =
      source?.kind === 'VolumeSnapshot'
        ? sim.disks.get(sim.get('VolumeSnapshot', source.name, namespace)?.metadata.uid)
        : source && volumeOf(sim, source.name, namespace);
    // Only a CSI driver looks at the data source.
    const copies = sim.get('StorageClass', 'disks').provisioner === DRIVER;
    if (origin || !source) bind(sim, claim, provision(sim, claim, { content: copies ? origin?.content : undefined }));
  }
}

function reclaimVolumes(sim) {
  const claims = new Set(sim.all('PersistentVolumeClaim').map(({ metadata }) => metadata.uid));
  for (const volume of sim.all('PersistentVolume')) {
    const { claimRef, persistentVolumeReclaimPolicy } = volume.spec;
    if (!claimRef && volume.status.phase !== 'Available') sim.api.edit(volume, { status: { phase: 'Available' } });
    if (!claimRef || claims.has(claimRef.uid)) continue;
    if (persistentVolumeReclaimPolicy === 'Delete') sim.api.remove(volume);
    else if (volume.status?.phase !== 'Released') sim.api.edit(volume, { status: { phase: 'Released' } });
  }
  for (const [name, volume] of sim.disks)
    if (volume.stranger && !sim.get('PersistentVolume', name)) checkNoStranger(volume, 'deleted');
}

/** A Job takes two steps: its pod starts, and then does its work and ends. */
async function stepJob(sim, job) {
  const { name, namespace } = job.metadata;
  const { ttlSecondsAfterFinished: ttl, activeDeadlineSeconds, backoffLimit } = job.spec;
  if (hasFinished(job)) {
    if (sim.now >= Date.parse(job.status.conditions[0].lastTransitionTime) + ttl * 1000) sim.api.remove(job);
    return;
  }
  if (activeDeadlineSeconds === 1) return sim.finishJob(name, undefined, { namespace });
  const [claim] = claimsOfJob(job);
  const volume = claim && volumeOf(sim, claim, namespace);
  if (!job.status?.ready) return sim.startPod(name, { phase: claim && !volume ? 'Pending' : 'Running' }, namespace);
  if (claim && !volume) return sim.finishJob(name, undefined, { namespace });

  const result = await doWork(sim, job);
  // The work is done, and nobody is told.
  if (sim.mishap('a mover is killed')) {
    const failed = (job.status.failed ?? 0) + 1;
    return failed > backoffLimit
      ? sim.finishJob(name, undefined, { namespace })
      : sim.api.edit(job, { status: { failed } });
  }
  if (sim.mishap('a Job vanishes')) return vanish(sim, job);
  await sim.finishJob(name, result, { namespace });
  if (sim.mishap('a pod vanishes'))
    sim.api.remove(sim.all('Pod').find(({ metadata }) => metadata.ownerReferences?.[0].uid === job.metadata.uid));
}

/** A hook whose launch is not on record yet leaves no trace once its Job is gone, and so may run again. */
function vanish(sim, job) {
  const owner = [...sim.all('Snapshot'), ...sim.all('Restore')].find(({ metadata }) => metadata.uid === runOf(job));
  const isOnRecord = Object.values(owner?.status?.pass ?? {}).some((note) => note?.launched);
  for (const hook of sim.ledger.hooks) if (hook.job === job.metadata.uid) hook.leftNoTrace = !isOnRecord;
  sim.api.remove(job);
}

const runOf = ({ metadata }) => metadata.labels[labels.snapshotUid] ?? metadata.labels[labels.restoreUid];

export async function doWork(sim, job) {
  const { name, namespace } = job.metadata;
  const [claim] = claimsOfJob(job);
  const volume = claim && volumeOf(sim, claim, namespace);
  const order = sim.order(name, namespace);
  checkNoStranger(volume, 'mounted');
  const pod = { storage: sim.storage, now: sim.now + sim.skew.node, volume, cluster: sim };
  const call = { httpHook: callHook, notify: callReceiver }[order.op];
  const result = call ? call(sim, order, job) : await watchErasures(sim, order, () => runMover(order, pod));
  sim.logLines.push(`-- ${name}: ${order.op} ${result.ok ? 'succeeded' : result.failure.message}`);
  return result;
}

function callHook({ ledger }, { url }, job) {
  ledger.hooks.push({ run: runOf(job), job: job.metadata.uid, call: url.split('/').at(-1) });
  return { ok: true };
}

function callReceiver(sim, { notices }) {
  if (sim.refusalsLeft-- > 0)
    return { ok: false, failure: { kopiaErrorClass: 'HookFailed', message: 'down', retryRecommended: false } };
  sim.ledger.notices.push(...notices);
  return { ok: true };
}
