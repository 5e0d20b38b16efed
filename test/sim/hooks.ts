// Hooks that thaw at the cut, and hooks around a restore.
import assert from 'node:assert/strict';
import { annotations } from '@kopiur/shared/names';
import { readyRepository } from '../../controller/src/testing/objects.ts';
import { theLatest } from './oracle.ts';
import {
  addRestore,
  addVolume,
  hooks,
  liveApp,
  oldHistory,
  phases,
  quiet,
  SOURCE,
  schedule,
  snapshot,
} from './setting.ts';

const { beforeSnapshot: freeze, afterSnapshot: thaw } = hooks;
const early = { copyMethod: 'Snapshot', hooks: { beforeSnapshot: freeze, afterCapture: thaw } };
const calls = (sim) => sim.ledger.hooks.map(({ call }) => call);
const course = (sim) =>
  sim.logLines.flatMap((line) => /^-- .*: (httpHook|backup|restore) succeeded/.exec(line)?.[1] ?? []);

function restoreWithHooks(sim) {
  liveApp(sim, {});
  oldHistory(sim, 1);
  sim.add({ kind: 'Namespace', metadata: { name: 'shop', annotations: { [annotations.streamExecMovers]: 'true' } } });
  const spec = { hooks: { beforeRestore: freeze, afterRestore: thaw } };
  addRestore(sim, 'copy', { fromPolicy: { name: 'app' } }, theLatest(sim, SOURCE), spec);
}

function deleteOnceFrozen(sim, kind, name) {
  sim.controllers.push(() => {
    const live = sim.ledger.hooks.length > 0 && sim.get(kind, name);
    if (live && !live.metadata.deletionTimestamp) sim.api.remove(live);
  });
}

export const hookScenarios = {
  async 'two claims, thawed once both are cut'(sim) {
    const sources = ['data', 'logs'].map((name) => ({ pvc: { name } }));
    const repository = readyRepository({ ...quiet, concurrency: { maxConcurrentJobs: 1 } }, { status: undefined });
    liveApp(sim, { ...early, sources }, repository);
    addVolume(sim, 'logs', 'lines');
    sim.add(schedule({ cron: '@yearly', runOnCreate: true }));
    let atThaw;
    sim.controllers.push(() => {
      const orders = sim.all('Job').map(({ metadata }) => sim.order(metadata.name, metadata.namespace));
      if (!orders.some(({ url }) => url?.endsWith('thaw'))) return;
      const cuts = sim.all('VolumeSnapshot').filter(({ status }) => status?.readyToUse).length;
      atThaw ??= { cuts, uploads: sim.storage.backups.length };
    });
    await sim.settle();
    return () => {
      assert.deepEqual(phases(sim), ['Succeeded', 'Succeeded']);
      assert.deepEqual([calls(sim), atThaw], [['freeze', 'thaw'], { cuts: 2, uploads: 0 }]);
    };
  },

  async 'a backup deleted before its cut'(sim) {
    liveApp(sim, early);
    sim.add(snapshot('first'));
    deleteOnceFrozen(sim, 'Snapshot', 'first');
    await sim.settle();
    return () => assert.deepEqual([phases(sim), calls(sim)], [[], ['freeze', 'thaw']]);
  },

  async 'a restore between its hooks'(sim) {
    restoreWithHooks(sim);
    await sim.settle();
    return () =>
      assert.deepEqual([phases(sim, 'Restore'), course(sim)], [['Completed'], ['httpHook', 'restore', 'httpHook']]);
  },

  async 'a restore deleted while its app is frozen'(sim) {
    restoreWithHooks(sim);
    deleteOnceFrozen(sim, 'Restore', 'copy');
    await sim.settle();
    return () => assert.deepEqual([phases(sim, 'Restore'), calls(sim)], [[], ['freeze', 'thaw']]);
  },
};
