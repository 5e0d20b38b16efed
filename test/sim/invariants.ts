// What must hold whatever goes wrong. The checks use the ledger and the storage, and none of the planners' own logic.
import assert from 'node:assert/strict';

const owning = (sim) =>
  sim
    .all('Snapshot')
    .filter(
      ({ metadata, status }) => status?.snapshot && status.origin !== 'discovered' && !metadata.deletionTimestamp,
    );
const repeated = (values) => values.filter((value, index) => values.indexOf(value) !== index);

export function checkAfterStep(sim) {
  const { storage, far, ledger } = sim;
  for (const { manifest, by, left } of [...storage.erased.splice(0), ...far.erased.splice(0)]) {
    const deletedByUser = ledger.deletedByUser.has(by) && !ledger.unacknowledged.has(by);
    if (deletedByUser) ledger.erasedByUser.push(manifest);
    // A prune that has begun is not taken back when the user then deletes the backup that outranked it.
    const newer = [...left, ...ledger.erasedByUser].filter(({ endTime }) => endTime > manifest.endTime);
    const outranked = newer.length >= ledger.keepLatest;
    assert(
      deletedByUser || (outranked && !ledger.pinned.has(by)),
      `a snapshot was erased that the rules keep: ${manifest.endTime}`,
    );
  }
  const owners = owning(sim);
  assert.deepEqual(repeated(storage.manifests.flatMap(({ owner }) => owner ?? [])), [], 'a Snapshot has two manifests');
  assert.deepEqual(
    repeated(owners.map(({ status }) => status.snapshot.kopiaSnapshotID)),
    [],
    'a manifest has two owners',
  );
  for (const { metadata, status } of owners) {
    const { manifests } = status.origin === 'replicated' ? far : storage;
    const exists = manifests.some(({ startTime }) => startTime === status.timing.startTime);
    assert(exists, `Snapshot ${metadata.name} claims a backup that does not exist`);
  }
  assert.deepEqual(repeated(ledger.slots), [], 'a slot fired twice');
  assert.deepEqual(
    repeated(ledger.hooks.flatMap(({ run, call }) => (call === 'freeze' ? run : []))),
    [],
    'a before-hook ran twice',
  );
  for (const { name, content } of ledger.populated) {
    assert(content !== undefined || !ledger.backedUp.has(name), `claim ${name} was bound empty while a backup exists`);
  }
  assert(
    storage.manifests.every(({ content }) => content !== undefined),
    'an empty volume was backed up',
  );
}

/** Once the faults have stopped. */
export async function checkAtRest(sim) {
  const names = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  const lastCalls = new Map(sim.ledger.hooks.map(({ run, call }) => [run, call]));
  assert(![...lastCalls.values()].includes('freeze'), 'an app was left frozen');
  // A run rightly waits for a policy that is gone, or for a claim whose restore has failed.
  const excused =
    sim.all('SnapshotPolicy').length === 0 || sim.all('Restore').some(({ status }) => status.phase === 'Failed');
  const unsettled = sim.all('Snapshot').filter(({ metadata, status }) => {
    const held = sim.condition('Snapshot', metadata.name, 'DeletionHeld')?.startsWith('True');
    return metadata.deletionTimestamp ? !held : ['Pending', 'Running', undefined].includes(status?.phase) && !excused;
  });
  assert.deepEqual(names(unsettled), [], 'work never settled');
  const ours = ({ metadata }) => metadata.labels?.['app.kubernetes.io/managed-by'] === 'kopiur';
  // A populator keeps the Job and the prime of a claim that failed, to be looked at.
  const keptForFailure = ({ metadata }) =>
    sim
      .all('Restore')
      .some(
        (restore) => restore.status.phase === 'Failed' && metadata.ownerReferences?.[0].uid === restore.metadata.uid,
      );
  const leaked = [
    ...sim.all('Job').filter(({ spec }) => spec.ttlSecondsAfterFinished === undefined),
    ...[...sim.all('VolumeSnapshot'), ...sim.all('Secret')].filter(ours),
    ...sim
      .all('PersistentVolumeClaim')
      .filter((claim) => ours(claim) && claim.metadata.labels['kopiur.home-operations.com/op'] !== 'restore-target'),
    ...sim.all('PersistentVolume').filter(({ spec }) => spec.persistentVolumeReclaimPolicy === 'Retain'),
  ];
  assert.deepEqual(names(leaked.filter((object) => !keptForFailure(object))), [], 'something leaked');
  assert.deepEqual(await sim.plan(), [], 'an idle pass would write');
}
