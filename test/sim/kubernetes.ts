// What Kubernetes' own controllers do between two looks of a pass: run Jobs, provision and bind volumes, collect garbage.
import { claimsOfJob, hasFinished } from '@kopiur/controller/jobs/state';
import { object } from '@kopiur/controller/testing/objects';

export const DRIVER = 'disks.test';

export async function stepKubernetes(sim) {
  sim.collectGarbage();
  captureSnapshots(sim);
  bindClaims(sim);
  reclaimVolumes(sim);
  for (const job of sim.all('Job')) await stepJob(sim, job);
}

/** The data of a claim, as an object whose `content` can be changed. */
export function volumeOf(sim, claimName, namespace) {
  const claim = sim.get('PersistentVolumeClaim', claimName, namespace);
  return claim?.status?.phase === 'Bound' ? sim.disks.get(claim.spec.volumeName) : undefined;
}

function captureSnapshots(sim) {
  for (const snapshot of sim.all('VolumeSnapshot').filter(({ status }) => !status)) {
    sim.disks.set(snapshot.metadata.name, { ...volumeOf(sim, snapshot.spec.source.persistentVolumeClaimName) });
    sim.api.edit(snapshot, { status: { readyToUse: true, restoreSize: '1Gi' } });
  }
}

function bindClaims(sim) {
  for (const claim of sim.all('PersistentVolumeClaim').filter(({ spec }) => !spec.volumeName)) {
    const { name, namespace, uid } = claim.metadata;
    const source = claim.spec.dataSourceRef ?? claim.spec.dataSource;
    if (source?.kind !== 'Restore') {
      sim.disks.set(`pv-${uid}`, { ...sim.disks.get(source?.name) });
      sim.add(
        object('PersistentVolume', `pv-${uid}`, {
          persistentVolumeReclaimPolicy: 'Delete',
          csi: { driver: DRIVER },
          claimRef: { name, namespace, uid },
        }),
      );
    }
    const volume = sim.all('PersistentVolume').find(({ spec }) => spec.claimRef.uid === uid);
    if (!volume) continue;
    sim.api.edit(claim, { spec: { volumeName: volume.metadata.name }, status: { phase: 'Bound' } });
    if (source?.kind === 'Restore')
      sim.ledger.populated.push({ name, content: sim.disks.get(volume.metadata.name).content });
  }
}

function reclaimVolumes(sim) {
  const claims = new Set(sim.all('PersistentVolumeClaim').map(({ metadata }) => metadata.uid));
  for (const volume of sim.all('PersistentVolume')) {
    if (!claims.has(volume.spec.claimRef.uid) && volume.spec.persistentVolumeReclaimPolicy === 'Delete')
      sim.api.remove(volume);
  }
}

/** A Job takes two steps: its pod starts, and then does its work and ends. */
async function stepJob(sim, job) {
  const { name, namespace, ownerReferences } = job.metadata;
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

  const order = sim.order(name, namespace);
  const result =
    order.op === 'httpHook'
      ? callHook(sim, order, job)
      : runMover(sim, order, { now: sim.now, volume, owner: ownerReferences?.[0].uid });
  // The work is done, and nobody is told.
  if (sim.mishap('a mover is killed')) {
    const failed = (job.status.failed ?? 0) + 1;
    return failed > backoffLimit
      ? sim.finishJob(name, undefined, { namespace })
      : sim.api.edit(job, { status: { failed } });
  }
  if (sim.mishap('a Job vanishes')) return sim.api.remove(job);
  await sim.finishJob(name, result, { namespace });
  if (sim.mishap('a pod vanishes'))
    sim.api.remove(sim.all('Pod').find(({ metadata }) => metadata.ownerReferences?.[0].uid === job.metadata.uid));
}

/** A mirror's bucket is not modelled, so its order goes to the source. */
function runMover(sim, order, pod) {
  if (order.op === 'migrate') return sim.far.run(order, { ...pod, source: sim.storage });
  const { backend } = order.repository ?? order.source;
  return (backend.s3.bucket === 'far' ? sim.far : sim.storage).run(order, pod);
}

function callHook({ ledger }, { url }, job) {
  const run = job.metadata.labels['kopiur.home-operations.com/snapshot-uid'];
  ledger.hooks.push({ run, call: url.split('/').at(-1) });
  return { ok: true };
}
