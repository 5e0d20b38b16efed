// The simulation's own checks must be able to fail.
import { expect, it } from 'vitest';
import { object } from '../../controller/src/testing/objects.ts';
import { checkConditions } from './conditions.ts';
import { checkAtRest } from './invariants.ts';
import { scenarios } from './scenarios.ts';
import { liveApp, snapshot } from './setting.ts';
import { Simulation, simulate } from './simulation.ts';

const aBackup = scenarios['a first backup, frozen and staged'];

it('fails a seeded run in which every backup fails', async () => {
  function doomed(sim) {
    const orderOf = sim.order.bind(sim);
    sim.order = (...job) => {
      const order = orderOf(...job);
      return order.op === 'backup' ? { ...order, repository: { ...order.repository, uniqueId: 'another' } } : order;
    };
    return aBackup(sim);
  }
  await expect(simulate('doomed', doomed, { seed: 1 })).rejects.toThrow('no backup succeeds any more');
});

it('does not let a failed Restore excuse a stuck run', async () => {
  const sim = new Simulation();
  liveApp(sim, { repository: { name: 'absent' } });
  const spec = { source: { fromPolicy: { name: 'app' } }, target: { pvcRef: { name: 'data' } } };
  sim.add(snapshot('stuck'), object('Restore', 'broken', spec, { status: { phase: 'Failed' } }));
  await expect(checkAtRest(sim)).rejects.toThrow('work never settled: Snapshot/stuck');
});

const condition = (type, status, reason) => ({ type, status, reason, observedGeneration: 2 });
const ready = condition('Ready', 'True', 'SnapshotCreated');
const others = [condition('Reconciling', 'False', 'Settled'), condition('Stalled', 'False', 'NotStalled')];
const succeeded = (changes) => ({
  kind: 'Snapshot',
  metadata: { name: 'first', generation: 2 },
  status: { phase: 'Succeeded', observedGeneration: 2, conditions: [ready, ...others], ...changes },
});

it.each([
  ['not in the table', { conditions: [{ ...ready, reason: 'Splendid' }, ...others] }],
  ['twice', { conditions: [ready, ready, ...others] }],
  ['without a generation', { conditions: [{ ...ready, observedGeneration: 3 }, ...others] }],
  ['without conditions', { conditions: [] }],
  ['not exactly one', { conditions: [ready, others[0], condition('Stalled', 'True', 'SnapshotFailed')] }],
  ['different reasons', { conditions: [{ ...ready, status: 'False' }, { ...others[0], status: 'True' }, others[1]] }],
  ['not that of its conditions', { observedGeneration: 1 }],
  ['is Failed, but Ready', { phase: 'Failed' }],
])('objects to a status: %s', (objection, changes) => {
  checkConditions(succeeded());
  expect(() => checkConditions(succeeded(changes))).toThrow(objection);
});

it('checks the conditions after each write', async () => {
  const stray = (sim) => {
    const edit = sim.api.edit.bind(sim.api);
    sim.api.edit = (target, patch) =>
      edit(target, patch.status?.phase === 'Running' ? { status: { ...patch.status, phase: 'Failed' } } : patch);
    return aBackup(sim);
  };
  await expect(simulate('stray', stray)).rejects.toThrow('Snapshot first is Failed, but Reconciling');
});
