// One slot of a policy with two claims. With room for one Job, a thaw that comes too early falls between the backups.
import assert from 'node:assert/strict';
import { annotations } from '@kopiur/shared/names';
import { readyRepository } from '../../controller/src/testing/objects.ts';
import { addVolume, hooks, liveApp, phases, quiet, schedule } from './setting.ts';

export async function twoClaimsFrozenOnce(sim) {
  const sources = ['data', 'logs'].map((name) => ({ pvc: { name } }));
  const repository = readyRepository({ ...quiet, concurrency: { maxConcurrentJobs: 1 } }, { status: undefined });
  liveApp(sim, { sources, hooks }, repository);
  addVolume(sim, 'logs', 'lines');
  sim.add(schedule({ cron: '@yearly', runOnCreate: true }));
  await sim.settle();
  return () => {
    assert.deepEqual(phases(sim), ['Succeeded', 'Succeeded']);
    // The first release names no slot, and gives each claim a pair of its own.
    if (!sim.all('Snapshot').every(({ metadata }) => metadata.annotations?.[annotations.slot])) return;
    const course = sim.logLines.flatMap((line) => /^-- .*: (httpHook|backup) succeeded/.exec(line)?.[1] ?? []);
    assert.deepEqual(
      course,
      ['httpHook', 'backup', 'backup', 'httpHook'],
      `the hooks did not run once around both: ${course}`,
    );
  };
}
