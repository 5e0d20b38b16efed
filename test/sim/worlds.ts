// Worlds that change under the operator. The oracle and the proof judge them, so most need no checks of their own.

import assert from 'node:assert/strict';
import { object, policy, readyRepository, repositorySecret } from '../../controller/src/testing/objects.ts';
import { change, changes, commit, deploy, hours } from './changes.ts';
import { theLongestNames } from './fitting.ts';
import { bind, provision, volumeOf } from './kubernetes.ts';
import { addClaimToFill, claim, HOUR, quiet, snapshot } from './setting.ts';

const follows = { mirrorSource: {} };

const story =
  (git, ...steps) =>
  async (sim) => {
    await deploy(sim, git);
    for (const step of steps) {
      if (typeof step === 'number') await hours(sim, step);
      else await (typeof step === 'string' ? change(sim, step) : step(sim));
    }
  };

/** The second cluster is silent for long enough to count as stopped, and then makes one more backup. */
async function twinComesBack(sim) {
  const { twin } = sim;
  sim.stopTwin();
  twin.remove('SnapshotSchedule', 'regular');
  for (let backups = 0; backups < 3; backups += 1) {
    sim.advance(13 * HOUR);
    await sim.settle();
  }
  sim.twin = Object.assign(twin, { running: true });
  twin.add(snapshot('back-again'));
  await sim.settle();
  sim.ledger.keepLatest = 1;
  commit(sim, { keepLatest: 1 });
  await sim.settle();
}

/** The older etcd knows the run, but neither that it ended nor that it was pinned. */
async function etcdForgetsPin(sim) {
  const added = sim.add(snapshot('precious'));
  const rollBack = sim.api.save();
  await sim.settle();
  if (sim.get('Snapshot', 'precious')) sim.userProtects(added);
  await sim.settle();
  sim.forgetUnstoredProtection();
  rollBack();
}

/** The ledger is not told, as the shorter retention is not meant for the history that the policy has left. */
async function shortenForAnotherClaim(sim) {
  await sim.settle();
  commit(sim, { claim: 'logs', keepLatest: 1 });
  await sim.settle();
  commit(sim, { claim: 'data', keepLatest: 2 });
}

async function packsAreLost(sim) {
  if (!volumeOf(sim, 'data')) return;
  const { content } = volumeOf(sim, 'data');
  sim.bucket.lostContents = [content];
  const { uid } = sim.add(snapshot('damaged')).metadata;
  await sim.settle();
  const isStored = ({ backup }) => backup.snapshotUid === uid && backup.content === content;
  const reported = sim.get('Snapshot', 'damaged')?.status?.phase === 'Succeeded' && sim.bucket.manifests.some(isStored);
  assert(!reported, 'a backup that cannot be restored is reported as a success');
  sim.bucket.lostContents = [];
}

/** Under faults, a run may fail. */
const mirrorIsCurrent = (sim) =>
  assert(
    sim.chaotic || sim.storage.bucket('mirror').contents.includes(sim.bucket.contents.at(-2)),
    'the mirror has stopped',
  );

/** The provisioner ignores the claim's data source, and binds it to an empty volume while its Restore waits. */
async function claimIsBoundUnfilled(sim) {
  sim.remove('PersistentVolumeClaim', 'data');
  addClaimToFill(sim);
  const unfilled = sim.get('PersistentVolumeClaim', 'data');
  bind(sim, unfilled, provision(sim, unfilled, { emptied: true }));
  const made = sim.storage.backups.length;
  await hours(sim, 1);
  if (!sim.chaotic) {
    assert.notEqual(
      sim.get('Restore', 'back').status.phase,
      'Completed',
      'a claim that was never filled counts as restored',
    );
    assert.equal(sim.storage.backups.length, made, 'a claim that was never filled was backed up');
  }
  await change(sim, 'a claim is made again');
}

async function cloneOnPlainProvisioner(sim) {
  if (!volumeOf(sim, 'data')) return;
  sim.edit('StorageClass', 'disks', { provisioner: 'folders.test' });
  sim.edit('PersistentVolume', sim.get('PersistentVolumeClaim', 'data').spec.volumeName, { spec: { csi: null } });
  commit(sim, { copyMethod: 'Clone' });
  // Under faults, the first backup may have come before the app's first write.
  const earlier = sim.storage.backups.length;
  await hours(sim, 1);
  const isEmpty = ({ content }) => content === undefined;
  assert(!sim.storage.backups.slice(earlier).some(isEmpty), 'a clone that holds nothing was backed up');
  commit(sim, { copyMethod: 'Direct' });
}

async function neighbourTakesIdentity(sim) {
  // Under faults the app may have no history yet, and a clock that jumps back makes the neighbour the elder.
  if (sim.storage.backups.length === 0) return;
  const moved = (each) => ({ ...each, metadata: { ...each.metadata, namespace: 'other' } });
  sim.add(
    object('Namespace', 'other'),
    repositorySecret('other'),
    moved(readyRepository(quiet, { status: undefined })),
  );
  const theirs = sim.add(moved(claim()));
  bind(sim, theirs, provision(sim, theirs, { content: 'theirs' }));
  const added = [policy({ identity: { hostname: 'shop' } }), snapshot('theirs')].map((each) => sim.add(moved(each)));
  await hours(sim, 1);
  assert(!sim.bucket.contents.includes('theirs'), "a neighbour's volume was filed in the app's history");
  for (const each of added) if (sim.get(each.kind, each.metadata.name, 'other')) sim.api.remove(each);
}

async function restoreIsAppliedAgain(sim) {
  const restore = object('Restore', 'rewind', {
    source: { fromPolicy: { name: 'app' } },
    target: { pvcRef: { name: 'data' } },
  });
  sim.add(restore);
  await sim.settle();
  const completed = sim.get('Restore', 'rewind').status?.phase === 'Completed';
  sim.api.remove(restore);
  await sim.settle();
  if (!completed) return;
  volumeOf(sim, 'data').content = 'newer';
  sim.add(restore);
  await sim.settle();
  assert.equal(volumeOf(sim, 'data').content, 'newer', 'an old Restore overwrote newer data');
  sim.api.remove(restore);
}

/** One story for each change. A number lets that many hourly backups run. */
export const stories = {
  'the longest names': theLongestNames,
  'a fail-over': story({ mirror: 'mirror' }, 5, 'a fail-over to an older mirror', 1),
  'storage rolled back under two second copies': story(
    { mirror: 'mirror', far: follows, keepLatest: 3 },
    1,
    'the storage is rolled back',
    3,
  ),
  'etcd rolled back': story({}, 2, 'etcd is rolled back', 2),
  'a pin that etcd forgets': story({}, etcdForgetsPin, 1),
  'lost manifests': story({ mirror: 'mirror', far: follows, keepLatest: 3 }, 3, 'manifests are lost', 3),
  'protection through a rebuild': story({}, 2, 'a user protects a backup', 'the cluster is rebuilt', 1),
  'manifests lost between two backups': story({ keepLatest: 3 }, 3, 'manifests are lost', 'retention is shortened'),
  'a cluster that comes back': story({ keepLatest: 9 }, 'a second cluster starts from the same git', twinComesBack),
  'a plain provisioner': story({}, 1, cloneOnPlainProvisioner),
  'a neighbour': story({}, 1, neighbourTakesIdentity),
  'a Restore applied again': story({}, 1, restoreIsAppliedAgain),
  'a pin by hand': story({}, 2, 'a user pins a backup with plain kopia', 2),
  'exported Snapshots': story({}, 2, 'exported Snapshots are applied to a new cluster'),
  'two clusters': story({}, 2, 'a second cluster starts from the same git'),
  "a node's clock": story({}, 1, "a node's clock is wrong", 1, 'a claim is made again', 1),
  "the pass's clock": story({ mirror: 'mirror' }, 1, "the pass's clock is wrong", 2, mirrorIsCurrent),
  'lost packs': story({}, 1, packsAreLost),
  'a claim that is bound unfilled': story({}, 1, claimIsBoundUnfilled),
  'a collapse': story({}, 2, 'the volume is emptied', 2),
  'a renamed claim': story({}, 2, 'the claim is renamed in git'),
  'another source': story({}, 2, 'the policy backs up another claim for a while'),
  'a dormant history': story({}, 2, shortenForAnotherClaim),
  'a move': story({}, 2, 'a user protects a backup', 'the policy moves to a repository seeded from the first', 1),
  'a restore that misses': story({}, 2, 'a user restores'),
  'a stranger': story({ copyMethod: 'Snapshot' }, 1, "a stranger's volume is available"),
};

/** The seed picks the setup and four changes, and brings every kind of fault besides. */
export async function anyWorld(sim) {
  await deploy(sim, {
    keepLatest: sim.choose([1, 2, 3]),
    copyMethod: sim.choose(['Direct', 'Snapshot', 'Clone']),
    mirror: sim.choose(['mirror', undefined]),
    far: sim.choose([undefined, undefined, follows, { retention: { keepLatest: 3 } }]),
    keepDaily: sim.choose([undefined, undefined, undefined, 2]),
  });
  await hours(sim, 3);
  for (let count = 0; count < 4; count += 1) {
    await change(sim, sim.choose(Object.keys(changes)));
    await hours(sim, sim.choose([0, 1, 2]));
  }
}
