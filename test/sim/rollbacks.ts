// Rollbacks. They are apart from scenarios.ts, as no earlier release can begin one.
import assert from 'node:assert/strict';
import { deployment, enforceFence, stepApps } from '../../controller/src/kinds/restore/testing/apps.ts';
import { claimsOfJob, hasFinished } from '../../controller/src/kube/jobs.ts';
import { UNFINISHED } from '../../controller/src/model/claims/unfilled.ts';
import { object } from '../../controller/src/testing/objects.ts';
import { volumeOf } from './kubernetes.ts';
import { hooks, liveApp, snapshot } from './setting.ts';

const stageOf = (sim) => sim.get('Restore', 'back')?.status?.rollback?.stage;

/** An app whose backup `good` is of better days, and a sync that scales it up again whenever it is midway. */
async function brokenApp(sim, spec) {
  liveApp(sim, spec);
  sim.add(deployment('app', 2), snapshot('good'));
  enforceFence(sim);
  await sim.settle();
  volumeOf(sim, 'data').content = 'broken';
  const rollback = { source: { snapshotRef: { name: 'good' } }, target: { pvcRef: { name: 'data' } }, rollback: {} };
  sim.add(object('Restore', 'back', rollback));
  const synced = new Set();
  sim.controllers.push(() => {
    const stage = stageOf(sim);
    if (['Saving', 'Writing', 'PuttingBack'].includes(stage) && !synced.has(stage))
      sim.edit('Deployment', 'app', { spec: { replicas: 2 } });
    synced.add(stage);
    stepApps(sim);
    checkUnseen(sim);
  });
  sim.checksAtRest.push(() => checkStarted(sim));
}

/** Neither the app nor a backup meets the volume while it is written to, or after half of it was. */
function checkUnseen(sim) {
  const ops = sim
    .all('Job')
    .filter((job) => !hasFinished(job) && claimsOfJob(job).includes('data'))
    .map(({ metadata }) => sim.order(metadata.name).op);
  const isHalf = ops.includes('restore') || volumeOf(sim, 'data').content === 'half';
  assert(!isHalf || !sim.get('Pod', 'app-1-a'), 'the app saw half a volume');
  assert(!ops.includes('restore') || ops.length === 1, `a restore shared the volume: ${ops}`);
  assert(!sim.bucket.contents.includes('half'), 'half a volume was backed up');
}

function checkStarted(sim) {
  assert.equal(sim.get('Deployment', 'app').spec.replicas, 2, 'the app was left stopped');
  assert(sim.get('Pod', 'app-1-a'), 'the app was left without its pod');
  assert(!sim.get('PersistentVolumeClaim', 'data').metadata.annotations?.[UNFINISHED], 'the claim is still marked');
  const { content } = volumeOf(sim, 'data');
  const { phase } = sim.get('Restore', 'back')?.status ?? {};
  if (phase === 'Failed') assert.equal(content, 'broken', 'a rollback that failed changed the volume');
  if (phase === 'Completed') assert(volumeOf(sim, 'data').restoredFrom, 'a rollback that completed restored nothing');
  const wasSaved = sim.storage.backups.some((backup) => backup.content === 'broken');
  assert(content === 'broken' || wasSaved, 'the volume was overwritten unsaved');
}

const outcome = (sim) => [sim.get('Restore', 'back')?.status.phase, volumeOf(sim, 'data').content];
const pinned = (sim) => sim.bucket.manifests.filter(({ pins }) => pins.length > 0).map(({ backup }) => backup.content);

export const rollbacks = {
  async 'a rollback under a sync, with a backup before it and one midway'(sim) {
    await brokenApp(sim, { hooks });
    sim.add(snapshot('before'));
    let isAdded = false;
    sim.controllers.push(() => {
      if (stageOf(sim) !== 'Writing' || isAdded) return;
      isAdded = true;
      sim.add(snapshot('midway'));
    });
    await sim.settle();
    return () =>
      assert.deepEqual(
        [outcome(sim), pinned(sim), sim.bucket.contents.at(-1)],
        [['Completed', 'live'], ['broken'], 'live'],
      );
  },

  async 'a rollback that fails halfway'(sim) {
    await brokenApp(sim, {});
    for (const backup of sim.storage.backups) backup.breaksOff = true;
    await sim.settle();
    return () => assert.deepEqual([outcome(sim), pinned(sim)], [['Failed', 'broken'], ['broken']]);
  },

  async 'a rollback deleted while it writes'(sim) {
    await brokenApp(sim, {});
    sim.controllers.push(() => {
      const restore = sim.get('Restore', 'back');
      if (!sim.get('Job', 'back')?.status?.ready || !restore || restore.metadata.deletionTimestamp) return;
      volumeOf(sim, 'data').content = 'half';
      sim.api.remove(restore);
      // As a deletion in the foreground does.
      sim.remove('Job', 'back');
    });
    await sim.settle();
    return () => assert.deepEqual(outcome(sim), [undefined, 'broken']);
  },
};
