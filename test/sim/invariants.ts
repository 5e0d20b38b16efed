// What must hold of the operator's own work, whatever goes wrong. The promises about data are in oracle.ts.
import assert from 'node:assert/strict';
import { describeAction } from '../../controller/src/pass/actions.ts';
import { volumeOf } from './kubernetes.ts';
import { checkRestored } from './oracle.ts';

const repeated = (values) => values.filter((value, index) => values.indexOf(value) !== index);

export function checkAfterStep(sim) {
  const { ledger } = sim;
  for (const { metadata, spec, status } of sim.all('Restore')) {
    if (status?.phase === 'Completed' && spec.target.pvc)
      checkRestored(sim, metadata.uid, volumeOf(sim, spec.target.pvc.name) ?? {});
  }
  for (const { name, manifests } of sim.storage.buckets.values()) {
    const uids = manifests.flatMap(({ tags }) => tags['tag:kopiur-uid'] ?? []);
    assert.deepEqual(repeated(uids), [], `a Snapshot has two manifests in ${name}`);
  }
  // A run that failed holds no backup, whatever its mover left behind, so there is nothing that its pin protects.
  for (const { metadata, status } of sim.all('Snapshot'))
    if (status?.phase === 'Failed' && !status.snapshot) ledger.protected.delete({ snapshotUid: metadata.uid });
  const reported = sim.all('Snapshot').filter(({ status }) => status?.snapshot && status.phase === 'Succeeded');
  for (const { metadata, status } of reported) {
    const wasMade = sim.storage.backups.some(({ startTime }) => startTime === status.timing.startTime);
    assert(wasMade, `Snapshot ${metadata.name} reports a backup that was never made`);
  }
  assert.deepEqual(repeated(sim.slots), [], 'a slot fired twice');
  assert.deepEqual(
    repeated(ledger.hooks.flatMap(({ run, call, leftNoTrace }) => (call === 'freeze' && !leftNoTrace ? run : []))),
    [],
    'a before-hook ran twice',
  );
}

/** After a pass that found nothing to do in the little that it read. */
export async function checkNothingMissed(sim) {
  assert.deepEqual((await sim.plan()).map(describeAction), [], 'a full read would find work');
}

/** Once the faults have stopped, and the user has mended what failed. */
export async function checkAtRest(sim) {
  // A slot may have fallen due since the last pass.
  if ((await sim.plan()).length > 0) await sim.settle();
  const names = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  const lastCalls = new Map(sim.ledger.hooks.map(({ run, call }) => [run, call]));
  assert(![...lastCalls.values()].includes('freeze'), 'an app was left frozen');
  const unsettled = sim.all('Snapshot').filter(({ metadata, spec, status }) => {
    if (metadata.deletionTimestamp)
      return !sim.condition('Snapshot', metadata.name, 'DeletionHeld')?.startsWith('True');
    // A run rightly waits for a policy that is gone.
    const hasPolicy = !spec.policyRef || sim.get('SnapshotPolicy', spec.policyRef.name);
    return hasPolicy && ['Pending', 'Running', undefined].includes(status?.phase);
  });
  const restoring = sim.all('Restore').filter(({ status }) => !['Completed', 'Failed'].includes(status?.phase));
  const stuck = names([...unsettled, ...restoring]);
  assert.deepEqual(stuck, [], `work never settled: ${stuck}`);
  const owned = sim
    .all('Snapshot')
    .filter(({ metadata, status }) => status?.snapshot && status.origin !== 'discovered' && !metadata.deletionTimestamp)
    .map(({ status }) => `${status.resolved?.repository?.name} ${status.snapshot.kopiaSnapshotID}`);
  assert.deepEqual(repeated(owned), [], 'a manifest has two owners');
  const ours = ({ metadata }) => metadata.labels?.['app.kubernetes.io/managed-by'] === 'kopiur';
  const leaked = names([
    ...sim.all('Job').filter(({ spec }) => spec.ttlSecondsAfterFinished === undefined),
    ...[...sim.all('VolumeSnapshot'), ...sim.all('Secret')].filter(ours),
    ...sim
      .all('PersistentVolumeClaim')
      .filter((claim) => ours(claim) && claim.metadata.labels['kopiur.home-operations.com/op'] !== 'restore-target'),
    // A stranger's volume must be free again and retained, as it was, and no other may be left retained.
    ...sim.all('PersistentVolume').filter(({ metadata, spec }) => {
      const retained = spec.persistentVolumeReclaimPolicy === 'Retain';
      return sim.disks.get(metadata.name).stranger ? !retained || spec.claimRef : retained;
    }),
  ]);
  assert.deepEqual(leaked, [], `something leaked: ${leaked}`);
  assert.deepEqual(await sim.plan(), [], 'an idle pass would write');
}
