// An app that is deployed from git, and the ways in which the world changes under it.
import assert from 'node:assert/strict';
import { object, policy, readyRepository } from '../../controller/src/testing/objects.ts';
import { bindClaims, VOLUME, volumeOf } from './kubernetes.ts';
import { exactly, theLatest } from './oracle.ts';
import { mendRestores } from './proof.ts';
import { addClaimToFill, addRestore, addVolume, HOUR, install, populator, quiet, SOURCE, schedule } from './setting.ts';

const MONTH = 30 * 24 * HOUR * 1000;
const s3 = (bucket) => ({ s3: { bucket, auth: { secretRef: { name: 'keys' } } } });
const repository = (name, bucket, spec) =>
  readyRepository({ ...quiet, backend: { s3: { bucket } }, ...spec }, { metadata: { name }, status: undefined });

/** `git` says where the app's data lives, where it goes, and which second copies are made. */
function manifestsIn({ repositories, claim, keepLatest, keepDaily, copyMethod, mirror, far }) {
  const sourceRef = { name: repositories.at(-1).name };
  const everyThirdHour = { cron: '45 */3 * * *' };
  return [
    ...repositories.map(({ name, bucket, seed }) => repository(name, bucket, { seed })),
    policy({
      repository: sourceRef,
      sources: [{ pvc: { name: claim } }],
      retention: { keepLatest, keepDaily },
      copyMethod,
    }),
    schedule(),
    populator(),
    mirror &&
      object('RepositoryReplication', 'mirror', {
        sourceRef,
        destination: s3(mirror),
        schedule: everyThirdHour,
        sync: { deleteExtra: true },
      }),
    far && repository('far', 'far'),
    far &&
      object('SnapshotReplication', 'copy', {
        sourceRef,
        destinationRef: { name: 'far' },
        schedule: everyThirdHour,
        pruning: far,
      }),
  ].filter(Boolean);
}

export function commit(sim, change = {}) {
  const git = Object.assign(sim.git, change);
  sim.bucket = sim.storage.bucket(git.repositories.at(-1).bucket);
  sim.ledger.followers = new Set([git.mirror, git.far?.mirrorSource && 'far']);
  sim.ledger.copies.add('far');
  for (const manifest of manifestsIn(git)) {
    const live = sim.get(manifest.kind, manifest.metadata.name);
    if (live) sim.api.edit(live, { spec: manifest.spec });
    else sim.add(manifest);
  }
}

function bootstrap(sim) {
  install(sim, manifestsIn(sim.git)[0]);
  commit(sim);
  addClaimToFill(sim, sim.git.claim);
}

export async function deploy(sim, choices = {}) {
  sim.git = { repositories: [{ name: 'main', bucket: 'vault' }], claim: 'data', keepLatest: 2, ...choices };
  // Most backups must be left to retention, or it would have nothing to get wrong.
  sim.odds = { ...sim.odds, 'a user meddles': 200, 'a user edits a spec': 200 };
  sim.git.copyMethod ??= 'Direct';
  sim.ledger.keepLatest = sim.git.keepLatest;
  bootstrap(sim);
  await sim.settle();
}

/** The app writes, unless it has lost its data, and the hour's backup is due. */
export async function hours(sim, count) {
  for (let hour = 0; hour < count; hour += 1) {
    for (const cluster of [sim, sim.twin].filter(Boolean)) {
      if (sim.chaotic) mendRestores(cluster);
      const volume = volumeOf(cluster, cluster.git.claim);
      if (volume && !volume.emptied) volume.content = `written ${new Date(sim.now).toISOString()}`;
    }
    sim.advance(HOUR - (Math.floor(sim.now / 1000) % HOUR));
    await sim.settle();
  }
}

const backedUp = (sim) => sim.all('Snapshot').filter((each) => each.status?.snapshot && sim.governs(each));
const sourceOf = ({ git }) => SOURCE.replace(/data$/, git.claim);

const nextCluster = (sim) => sim.ledger.changes.length + 1;

function rebuild(sim) {
  sim.forgetUnstoredProtection();
  sim.rebuild(nextCluster(sim));
  bootstrap(sim);
}

/** Each takes as many hours as it needs to have an effect. Without a seed, `choose` takes the first. */
export const changes = {
  async 'a fail-over to an older mirror'(sim) {
    const { mirror, repositories } = sim.git;
    if (!mirror || !sim.storage.bucket(mirror).uniqueId) return;
    sim.stopTwin();
    sim.bucket.destroyed = true;
    commit(sim, { repositories: [{ name: repositories.at(-1).name, bucket: mirror }], mirror: `${mirror}-2` });
    await sim.settle();
    if (sim.choose([true, false])) await changes['a claim is made again'](sim);
  },

  async 'the storage is rolled back'(sim) {
    const { bucket } = sim;
    const { blobs } = bucket;
    await hours(sim, sim.choose([3, 1, 2, 4]));
    sim.logLines.push('-- rolled back');
    bucket.blobs = blobs;
  },

  async 'etcd is rolled back'(sim) {
    const [rollBack, slots] = [sim.api.save(), [...sim.slots]];
    await hours(sim, sim.choose([3, 1, 2]));
    sim.logLines.push('-- rolled back');
    sim.forgetUnstoredProtection();
    rollBack();
    sim.slots = slots;
  },

  async 'manifests are lost'(sim) {
    const { bucket, ledger } = sim;
    for (const manifest of bucket.manifests.slice(sim.choose([1, 0, -1]))) {
      ledger.erasedByHand.add(manifest.backup);
      bucket.erase(manifest);
    }
  },

  async 'the cluster is rebuilt'(sim) {
    rebuild(sim);
    await sim.settle();
  },

  async 'exported Snapshots are applied to a new cluster'(sim) {
    const exported = backedUp(sim).map(
      ({ kind, spec, metadata: { name, namespace, labels, annotations, finalizers } }) => ({
        kind,
        metadata: { name, namespace, labels, annotations, finalizers },
        spec,
      }),
    );
    rebuild(sim);
    const backups = sim.storage.backups.length;
    const uids = exported.map((each) => sim.add(each).metadata.uid);
    await sim.settle();
    await hours(sim, 1);
    const ranAgain = sim.storage.backups.slice(backups).some(({ snapshotUid }) => uids.includes(snapshotUid));
    assert(!ranAgain, 'an exported Snapshot ran again');
  },

  async 'a second cluster starts from the same git'(sim) {
    if (sim.twin) return sim.stopTwin();
    const twin = sim.startTwin(nextCluster(sim));
    twin.git = { ...sim.git };
    bootstrap(twin);
    await hours(sim, 3);
  },

  async "a node's clock is wrong"(sim) {
    sim.skew.node = sim.choose([MONTH, -MONTH]);
    await hours(sim, sim.choose([2, 1, 3]));
    sim.skew.node = 0;
  },

  async "the pass's clock is wrong"(sim) {
    sim.skew.pass = sim.choose([MONTH, -MONTH]);
    await sim.settle();
    sim.skew.pass = 0;
  },

  async 'the volume is emptied'(sim) {
    const volume = volumeOf(sim, sim.git.claim) ?? {};
    Object.assign(volume, { content: undefined, emptied: true });
    await hours(sim, sim.choose([3, 1, 2]));
    if (sim.choose([true, false])) await changes['a claim is made again'](sim);
    volume.emptied = false;
  },

  async 'a claim is made again'(sim) {
    sim.remove('PersistentVolumeClaim', sim.git.claim);
    addClaimToFill(sim, sim.git.claim);
    await sim.settle();
  },

  // The new claim is not filled, which the user notices. The name is then taken back.
  async 'the claim is renamed in git'(sim) {
    const { claim } = sim.git;
    if (!sim.bucket.history(sourceOf(sim)).length) return;
    commit(sim, { claim: 'renamed' });
    addClaimToFill(sim, 'renamed');
    await hours(sim, 1);
    sim.remove('PersistentVolumeClaim', 'renamed');
    commit(sim, { claim });
  },

  async 'the policy backs up another claim for a while'(sim) {
    const { claim } = sim.git;
    // A claim that is still to be filled would get the backup of the policy's only source.
    if (![sim, sim.twin ?? sim].every((cluster) => volumeOf(cluster, claim))) return;
    if (!sim.get('PersistentVolumeClaim', 'logs')) addVolume(sim, 'logs', 'logs');
    commit(sim, { claim: 'logs' });
    await hours(sim, 3);
    commit(sim, { claim });
  },

  async 'the policy moves to a repository seeded from the first'(sim) {
    const { repositories, mirror } = sim.git;
    const [old, name] = [repositories.at(-1), `new-${nextCluster(sim)}`];
    if (!sim.bucket.uniqueId) return;
    sim.stopTwin();
    const from = sim.choose([{ repository: { name: old.name } }, { backend: s3(old.bucket) }]);
    const moved = { name, bucket: name, seed: { from, allowEmptySource: true } };
    commit(sim, { repositories: [...repositories, moved], mirror: mirror && `${name}-mirror` });
    await sim.settle();
  },

  async 'an object is deleted, and git brings it back'(sim) {
    const [kind, name] = sim.choose([
      ['SnapshotPolicy', 'app'],
      ['SnapshotSchedule', 'regular'],
      ['Repository', sim.git.repositories.at(-1).name],
      ['Restore', 'back'],
    ]);
    sim.logLines.push(`-- ${kind} ${name}`);
    // A Snapshot goes with its policy or its schedule, and a pin that is not stored yet goes with that.
    sim.forgetUnstoredProtection();
    sim.remove(kind, name);
    for (let waits = 0; waits === 0 || sim.get(kind, name); waits += 1) {
      assert(waits < 30, `${kind} ${name} never went away`);
      await sim.settle();
      sim.advance(600);
    }
    commit(sim);
  },

  async 'retention is shortened'(sim) {
    sim.ledger.keepLatest = Math.max(1, sim.git.keepLatest - 1);
    commit(sim, { keepLatest: sim.ledger.keepLatest });
    await sim.settle();
  },

  async 'a user protects a backup'(sim) {
    const snapshot = sim.choose(backedUp(sim));
    if (snapshot) sim.userProtects(snapshot, sim.choose([{ deletionPolicy: 'Retain' }, { pin: true }]));
    await sim.settle();
  },

  async 'a user pins a backup with plain kopia'(sim) {
    const manifest = sim.choose(sim.bucket.manifests);
    if (manifest) sim.bucket.setPins(manifest, [...manifest.pins, 'audit'].sort());
  },

  async 'a user restores'(sim) {
    const name = `copy-${nextCluster(sim)}`;
    const manifest = sim.choose(sim.bucket.manifests.filter(({ backup }) => backup.source === sourceOf(sim)));
    if (!manifest) return;
    const { backup, id } = manifest;
    const orElseEmpty = { policy: { onMissingSnapshot: 'Continue' } };
    const [source, wish, spec] = sim.choose([
      [{ fromPolicy: { name: 'app', offset: 50 } }, exactly(undefined), orElseEmpty],
      [{ fromPolicy: { name: 'app' } }, theLatest(sim, backup.source)],
      [{ fromPolicy: { name: 'app', asOf: backup.startTime } }, theLatest(sim, backup.source, backup.startTime)],
      [
        { identity: { ...backup.identity, snapshotID: id } },
        exactly(backup),
        { repository: { name: sim.git.repositories.at(-1).name } },
      ],
    ]);
    addRestore(sim, name, source, wish, spec);
    await hours(sim, 1);
    if (sim.get('Restore', name)) sim.remove('Restore', name);
  },

  async "a stranger's volume is available"(sim) {
    if (!volumeOf(sim, sim.git.claim)) return;
    const name = `stranger-${nextCluster(sim)}`;
    const spec = {
      ...VOLUME,
      capacity: { storage: sim.choose(['1Gi', '5Gi']) },
      persistentVolumeReclaimPolicy: 'Retain',
    };
    const appear = () => {
      sim.add(object('PersistentVolume', name, spec, { status: { phase: 'Available' } }));
      sim.disks.set(name, { content: 'not ours', stranger: true });
      sim.api.intercept = () => {};
    };
    // It may come free just as a claim of ours is made, and be bound before or after the pass looks again.
    const withClaim = (then) => () => {
      sim.api.intercept = (verb, { kind }) => {
        if (verb !== 'create' || kind !== 'PersistentVolumeClaim') return;
        appear();
        sim.api.intercept = then;
      };
    };
    sim.choose([withClaim(() => bindClaims(sim)), withClaim(() => {}), appear])();
    await hours(sim, 2);
    sim.api.intercept = () => {};
    // Its owner takes it once it is free. Left as it is, it would rightly keep every later claim of ours waiting.
    if (sim.get('PersistentVolume', name)?.spec.claimRef) await hours(sim, 1);
    const volume = sim.get('PersistentVolume', name);
    if (volume && !volume.spec.claimRef) sim.api.edit(volume, { spec: { storageClassName: 'theirs' } });
  },
};

export async function change(sim, name) {
  sim.logLines.push(`-- ${name}`);
  sim.ledger.changes.push(name);
  await changes[name](sim);
}
