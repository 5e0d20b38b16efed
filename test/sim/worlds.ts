// Worlds that change under the operator. The oracle and the proof judge them, so none needs checks of its own.
import { change, changes, deploy, hours } from './changes.ts';

const story =
  (git, ...steps) =>
  async (sim) => {
    await deploy(sim, git);
    for (const step of steps) await (typeof step === 'number' ? hours(sim, step) : change(sim, step));
  };

/** One story for each change. A number lets that many hourly backups run. */
export const stories = {
  'a fail-over': story({ mirror: 'mirror' }, 5, 'a fail-over to an older mirror', 1),
  'storage rolled back under two second copies': story(
    { mirror: 'mirror', far: true },
    1,
    'the storage is rolled back',
    3,
  ),
  'etcd rolled back': story({}, 2, 'etcd is rolled back', 2),
  'lost manifests': story({ far: true, keepLatest: 3 }, 3, 'manifests are lost', 3),
  'protection through a rebuild': story({}, 2, 'a user protects a backup', 'the cluster is rebuilt', 1),
  'a pin by hand': story({}, 2, 'a user pins a backup with plain kopia', 2),
  'exported Snapshots': story({}, 2, 'exported Snapshots are applied to a new cluster'),
  'two clusters': story({}, 2, 'a second cluster starts from the same git'),
  "a node's clock": story({}, 1, "a node's clock is wrong", 1, 'a claim is made again', 1),
  "the pass's clock": story({}, 1, "the pass's clock is wrong", 2),
  'a collapse': story({}, 2, 'the volume is emptied', 2),
  'a renamed claim': story({}, 2, 'the claim is renamed in git'),
  'another source': story({}, 2, 'the policy backs up another claim for a while'),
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
    far: sim.choose([true, false, false]),
  });
  await hours(sim, 3);
  for (let count = 0; count < 4; count += 1) {
    await change(sim, sim.choose(Object.keys(changes)));
    await hours(sim, sim.choose([0, 1, 2]));
  }
}
