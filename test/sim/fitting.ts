// Whatever is admitted must fit what is made from it. This uses every kind under given names, and checks each create.
import assert from 'node:assert/strict';
import { isLabelKey, isLabelValue, isObjectName } from '@kopiur/shared/labels';
import { admit } from '@kopiur/shared/validate/admit';
import { object, policy, readyRepository } from '../../controller/src/testing/objects.ts';
import { addRestore, addVolume, hooks, liveApp, quiet } from './setting.ts';

const NAMED = ['repository', 'policy', 'claim', 'schedule', 'snapshot', 'restore', 'copy'];

/** A name for each, from its place in the list and the most that it may have. */
export const namesBy = (nameOf) =>
  Object.fromEntries(NAMED.map((key, index) => [key, `${index}${nameOf(key === 'policy' ? 62 : 252, index)}`]));

function misfitsOf({ kind, metadata, spec }) {
  const labels = Object.entries({ ...metadata.labels, ...spec?.template?.metadata?.labels });
  const isTooLong = kind === 'Job' && metadata.name.length > 57;
  return [
    ...(isObjectName(metadata.name) && !isTooLong ? [] : [`${kind} ${metadata.name}`]),
    ...labels.flatMap(([key, value]) => (isLabelKey(key) && isLabelValue(value) ? [] : `${kind} ${key}=${value}`)),
  ];
}

export async function everyKindNamed(sim, names) {
  const [misfits, create] = [[], sim.api.create.bind(sim.api)];
  sim.api.create = (created) => {
    misfits.push(...misfitsOf(created));
    return create(created);
  };
  const yearly = { cron: '@yearly' };
  const [repository, policyRef] = [{ name: names.repository }, { name: names.policy }];
  const pvc = { name: names.claim };
  const settings = {
    ...quiet,
    backend: { s3: { bucket: 'far' } },
    maintenance: { schedule: { quick: yearly, full: yearly } },
  };
  const recipe = {
    repository,
    hooks,
    copyMethod: 'Snapshot',
    sources: [{ pvc }, { pvc: { name: 'second' } }],
    verification: { quick: { schedule: yearly } },
  };
  const objects = [
    readyRepository(settings, { metadata: repository, status: undefined }),
    policy(recipe, { metadata: { ...policyRef, labels: { long: 'yes' } } }),
    object('SnapshotSchedule', names.schedule, {
      policySelector: { matchLabels: { long: 'yes' } },
      schedule: { ...yearly, runOnCreate: true },
    }),
    object('Snapshot', names.snapshot, { policyRef }),
  ];
  for (const each of objects) assert((await admit({ object: each })).allowed, `${each.kind} is not admitted`);
  liveApp(sim, {});
  addVolume(sim, names.claim, 'long');
  addVolume(sim, 'second', 'short');
  sim.add(...objects);
  await sim.settle();
  const manual = sim.get('Snapshot', names.snapshot);
  if (manual && !manual.metadata.deletionTimestamp) sim.userProtects(manual);
  addRestore(sim, names.restore, { snapshotRef: { name: names.snapshot } }, ({ content }) =>
    content === 'long' ? undefined : 'that of the long claim was asked for',
  );
  sim.ledger.copies.add('vault');
  sim.add(
    object('SnapshotReplication', names.copy, {
      sourceRef: repository,
      destinationRef: { name: 'main' },
      schedule: yearly,
    }),
  );
  await sim.settle();
  for (const each of sim
    .all('Snapshot')
    .filter(({ metadata }) => metadata.ownerReferences?.[0]?.kind === 'SnapshotSchedule'))
    sim.userDeletes(each);
  return () => {
    assert.deepEqual(misfits, [], `Kubernetes would refuse ${misfits[0]}`);
    const phases = [
      sim.get('Snapshot', names.snapshot),
      sim.get('Restore', names.restore),
      sim.get('SnapshotReplication', names.copy),
    ];
    assert.deepEqual(
      [sim.slots.length, ...phases.map(({ status }) => status.phase)],
      [2, 'Succeeded', 'Completed', 'Succeeded'],
    );
  };
}

export const theLongestNames = (sim) =>
  everyKindNamed(
    sim,
    namesBy((most) => 'n'.repeat(most)),
  );
