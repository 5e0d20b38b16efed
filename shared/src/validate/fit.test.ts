import { expect, it } from 'vitest';
import { parseInput } from '../api/parse.ts';
import { admit } from './admit.ts';
import { checkStored } from './stored.ts';
import { findingsOf, mirror, policy, repository, restore, snapshot, snapshotSchedule } from './testing/manifests.ts';

const named = (length) => ({ name: 'n'.repeat(length) });
const ignoring = (count) => policy({ files: { ignoreRules: Array(count).fill('/cache/0123456789') } });
const source = { sourceIndex: 0, target: { pvc: { namespace: 'shop', name: 'data' } } };
const never = { cron: '0 0 31 2 *' };

it.each([
  ['spec.files', ignoring(7000)],
  ['metadata.name', policy({}, named(64))],
  [
    'spec.hooks.afterSnapshot[0]',
    policy({ hooks: { afterSnapshot: [{ httpRequest: { url: 'http://a', body: '$'.repeat(22_000) } }] } }),
  ],
  [
    'spec.verification.deep.capacity',
    policy({ verification: { deep: { schedule: { cron: '@daily' }, capacity: '10GB' } } }),
  ],
  ['spec.target.pvc.name', restore({ target: { pvc: { name: 'My_Claim', capacity: '1Gi' } } })],
  ['spec.target.pvc.capacity', restore({ target: { pvc: { name: 'copy', capacity: 'large' } } })],
  ['spec.moverDefaults.podLabels["team"]', repository({ moverDefaults: { podLabels: { team: 'two words' } } })],
  [
    'spec.moverDefaults.podAnnotations["a b"]',
    repository({ moverDefaults: { podAnnotations: { 'a b': 'any text' } } }),
  ],
  [
    'spec.source.group.volumeGroupSnapshotName',
    snapshot({ source: { ...source, group: { namespace: 'shop', volumeGroupSnapshotName: 'g'.repeat(64) } } }),
  ],
])('refuses a new %s that cannot fit, and lets a stored one be', async (field, object) => {
  expect([await findingsOf(object), (await admit({ object })).allowed]).toEqual([[`must-fit ${field}`], false]);
  expect([await findingsOf(object, { old: object }), await checkStored(parseInput(object).object)]).toEqual([[], []]);
});

it.each([
  [['must-fit spec.files'], ignoring(6500)],
  [[], ignoring(6000)],
  [[], policy({}, named(63))],
  [[], snapshot({}, named(57))],
  [['warn-long-name metadata.name'], snapshot({}, named(58))],
  [['warn-long-name metadata.name'], restore({}, named(58))],
  [[], snapshotSchedule({}, named(42))],
  [['warn-long-name metadata.name'], snapshotSchedule({}, named(43))],
  [['warn-never-fires spec.schedule.cron'], snapshotSchedule({ schedule: never })],
  [['warn-never-fires spec.schedule.cron'], mirror({ schedule: never })],
  [
    ['warn-never-fires spec.verification.quick.schedule.cron'],
    policy({ verification: { quick: { schedule: never } } }),
  ],
  [['warn-never-fires spec.schedule.cron'], snapshotSchedule({ schedule: { cron: '* * 31 2 *' } })],
  [[], snapshotSchedule({ schedule: { cron: '0 0 29 2 *' } })],
])('admits with the warnings %j (case %#)', async (warnings, object) => {
  expect([await findingsOf(object), (await admit({ object })).allowed]).toEqual([warnings, true]);
});
