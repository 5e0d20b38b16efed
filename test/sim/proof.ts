// Doing nothing would keep every promise about data. So once the faults have stopped, the operator must show that it works.
import assert from 'node:assert/strict';
import { annotations } from '@kopiur/shared/names';
import { policy } from '../../controller/src/testing/objects.ts';
import { checkAtRest } from './invariants.ts';
import { volumeOf } from './kubernetes.ts';
import { exactly, unpruned } from './oracle.ts';
import { addClaimToFill, addRestore, HOUR, SOURCE, snapshot } from './setting.ts';

/**
 * The hours before each backup. What another installation wrote is held until three of our own backups have followed,
 * and until it has been silent for twice its own interval, which a wrong clock may have stretched to a month.
 */
const PAUSES = [13, 13, 13, 100 * 24, 24, 24];

/**
 * What the manual tells a user whose restore has failed: make the claim again, or remove the Restore. If the history is
 * really gone, the user starts empty with the command that the Restore gives.
 */
export function mendRestores(sim) {
  for (const restore of sim.all('Restore')) {
    const { spec, status } = restore;
    const waitsForSnapshot =
      spec.source.snapshotRef && !sim.get('Snapshot', spec.source.snapshotRef.name)?.status?.snapshot;
    if (!spec.target.populator && (status?.phase === 'Failed' || waitsForSnapshot)) sim.api.remove(restore);
    for (const [name, { phase, message }] of Object.entries(status?.claims ?? {})) {
      const [, key, value] = /start empty.*kubectl annotate .* (\S+)=(\S+)$/.exec(message) ?? [];
      if (!sim.get('PersistentVolumeClaim', name)) continue;
      if (key && sim.bucket.history(SOURCE).length === 0)
        sim.edit('PersistentVolumeClaim', name, { metadata: { annotations: { [key]: value } } });
      if (phase !== 'Failed') continue;
      sim.remove('PersistentVolumeClaim', name);
      addClaimToFill(sim, name);
    }
  }
}

/** After a backup, the objects that count as backups of its history are those that can be restored. */
function checkRecords(sim) {
  const { backup } = sim.bucket.manifests.at(-1);
  const { name } = sim.get('SnapshotPolicy', 'app').spec.repository;
  const counted = sim
    .all('Snapshot')
    .filter(({ status }) => status?.phase === 'Succeeded' && status.resolved?.repository?.name === name)
    .filter(
      ({ metadata }) =>
        !metadata.deletionTimestamp && !sim.condition('Snapshot', metadata.name, 'Lost')?.startsWith('True'),
    )
    .filter(({ status }) => status.snapshot?.identity.sourcePath === backup.identity.sourcePath)
    .map(({ status }) => status.timing.startTime);
  assert(counted.includes(backup.startTime), 'a backup is not reported');
  const stored = sim.bucket.history(backup.source).map(({ startTime }) => startTime);
  const phantoms = counted.filter((startTime) => !stored.includes(startTime));
  assert.deepEqual(phantoms, [], `backups that are gone still count: ${phantoms}`);
}

/** Backups succeed, retention prunes, and the newest backup comes back. */
export async function proveItWorks(sim) {
  sim.logLines.push('-- the proof');
  sim.api.intercept = () => {};
  const { spec } = sim.get('SnapshotPolicy', 'app') ?? sim.add(policy());
  // Where there is an hourly schedule, it is the schedule that must bring each backup.
  const scheduled = sim.all('SnapshotSchedule').some((each) => each.spec.schedule.cron.endsWith(' * * * *'));
  const prunes = Object.keys(spec.retention ?? {}).join() === 'keepLatest';
  const surplus = () => (prunes ? unpruned(sim, sim.bucket, sim.bucket.manifests.at(-1).backup.source) : []);
  for (let round = 1; round === 1 || surplus().length > 0; round += 1) {
    assert(round <= PAUSES.length, `retention never pruned ${round > 1 && surplus()}`);
    // A backup notices only the newest manifest that has no object, and faults can hide one behind another.
    if (round === 4 && sim.chaotic) {
      const metadata = { annotations: { [annotations.catalogScanRequestedAt]: 'by hand' } };
      for (const repository of sim.all('Repository')) sim.api.edit(repository, { metadata });
      await sim.settle();
    }
    sim.advance(PAUSES[round - 1] * HOUR);
    const content = `proof ${round}`;
    const volume = volumeOf(sim, spec.sources[0].pvc.name);
    assert(volume, 'the app never got its volume');
    volume.content = content;
    if (!scheduled) sim.add(snapshot(`proof-${round}`));
    await sim.settle();
    assert.equal(sim.bucket.contents.at(-1), content, 'no backup succeeds any more');
  }
  checkRecords(sim);
  const { backup } = sim.bucket.manifests.at(-1);
  // A free volume that is far larger rightly holds a new claim back, until its owner takes it.
  for (const volume of sim.all('PersistentVolume').filter((each) => !each.spec.claimRef))
    sim.api.edit(volume, { spec: { storageClassName: 'theirs' } });
  const { credentialProjection } = spec;
  addRestore(sim, 'proof', { fromPolicy: { name: 'app' } }, exactly(backup), { credentialProjection });
  await sim.settle();
  assert.equal(sim.get('Restore', 'proof').status.phase, 'Completed', 'no restore succeeds any more');
  await checkAtRest(sim);
}
