// Scenarios of features that the first release lacks, so that no upgrade can start in them.
import assert from 'node:assert/strict';
import { rollbacks } from './rollbacks.ts';
import { liveApp, snapshot } from './setting.ts';

export const laterScenarios = {
  ...rollbacks,

  async 'a failure and its end, told to a receiver that is down at first'(sim) {
    const preflight = { checks: [{ name: 'never', expr: 'false' }], timeout: '1s' };
    liveApp(sim, { notify: [{ url: 'http://pager/' }], preflight });
    sim.refusalsLeft = 1;
    sim.add(snapshot('first'));
    await sim.settle();
    sim.edit('SnapshotPolicy', 'app', { spec: { preflight: null } });
    sim.add(snapshot('second'));
    await sim.settle();
    return () =>
      assert.deepEqual(
        sim.ledger.notices.map(({ event }) => event),
        ['Failure', 'Recovery'],
      );
  },
};
