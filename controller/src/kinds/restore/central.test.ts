import { finalizers, labels } from '@kopiur/shared/names';
import { expect, it } from 'vitest';
import { boundClaim, object, readyClusterRepository } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planRestores } from './plan.ts';

const repository = { kind: 'ClusterRepository', name: 'central' };

it.each([
  ['its recorded namespace', { execution: { namespace: 'vault' }, resolved: { repository } }, 'vault'],
  ["its repository's home", { resolved: { repository } }, 'kopiur-system'],
  ['any namespace, with its repository gone', { resolved: { repository: { ...repository, name: 'gone' } } }, 'vault'],
])('a Restore that the Rust operator ran centrally is cleared out of %s', async (_, status, namespace) => {
  const world = new World([planRestores]);
  const spec = { source: { snapshotRef: { name: 'old' } }, target: { pvc: { name: 'data', capacity: '1Gi' } } };
  const rest = {
    metadata: { finalizers: [finalizers.centralRestoreCleanup] },
    status: { phase: 'Completed', ...status },
  };
  const { uid } = world.add(object('Restore', 'back', spec, rest), readyClusterRepository()).metadata;
  const of = (owner, where = namespace) => ({ metadata: { namespace: where, labels: { [labels.restoreUid]: owner } } });
  world.add(
    object('Job', 'fill', {}, of(uid)),
    boundClaim('prime', {}, of(uid)),
    boundClaim('data', {}, of(uid, 'shop')),
    boundClaim('of-another', {}, of('another')),
  );
  const left = () =>
    ['Restore', 'Job', 'PersistentVolumeClaim'].flatMap((kind) => world.all(kind).map(({ metadata }) => metadata.name));
  await world.pass();
  expect(left()).toHaveLength(5);
  world.remove('Restore', 'back');
  await world.pass();
  expect(left()).toEqual(['data', 'of-another']);
});
