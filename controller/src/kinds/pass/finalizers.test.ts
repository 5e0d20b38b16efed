import { annotations, finalizers } from '@kopiur/shared/names';
import { expect, it } from 'vitest';
import { backup } from '../../testing/history.ts';
import { object, policy, readyRepository, repositorySecret } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planPolicies } from '../policy/plan.ts';
import { planReleasedFinalizers } from './finalizers.ts';

function released(stored, names, metadata) {
  const noted = { [annotations.releasedFinalizers]: names.join() };
  return { ...stored, metadata: { ...stored.metadata, finalizers: [], annotations: noted, ...metadata } };
}

it('puts back the finalizers that an uninstall took off, each once, and only ours', async () => {
  const world = new World([planPolicies, planReleasedFinalizers]);
  const restore = object('Restore', 'back', { source: { snapshotRef: { name: 'a' } }, target: { populator: {} } });
  world.add(
    readyRepository(),
    repositorySecret(),
    released(policy(), [finalizers.policyCleanup]),
    released(backup('a'), [finalizers.snapshotCleanup, 'example.com/stranger'], { finalizers: ['example.com/kept'] }),
    released(restore, [finalizers.startApps, finalizers.afterRestore]),
  );
  await world.pass();
  const all = [world.get('SnapshotPolicy', 'app'), world.get('Snapshot', 'a'), world.get('Restore', 'back')];
  expect(all.map(({ metadata }) => metadata.finalizers)).toEqual([
    [finalizers.policyCleanup],
    ['example.com/kept', finalizers.snapshotCleanup],
    [finalizers.startApps, finalizers.afterRestore],
  ]);
  for (const { metadata } of all)
    expect(metadata.annotations ?? {}).not.toHaveProperty([annotations.releasedFinalizers]);
});

it('leaves a Snapshot that was deleted while the operator was away, so its backup stays', async () => {
  const world = new World([planReleasedFinalizers]);
  const held = { finalizers: ['example.com/kept'], deletionTimestamp: '2026-03-01T00:00:00Z' };
  world.add(released(backup('a'), [finalizers.snapshotCleanup], held));
  await world.pass();
  expect(world.get('Snapshot', 'a').metadata.finalizers).toEqual(['example.com/kept']);
});
