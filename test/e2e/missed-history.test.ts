// A volume starts empty only where there is nothing to restore, or a person says so.
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { GROUP } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';

const filledBy = (name) => ({ dataSourceRef: { apiGroup: GROUP, kind: 'Restore', name } });
const populator = (s, name, fromPolicy) =>
  s.object('Restore', name, { source: { fromPolicy }, target: { populator: {} } });
const held = (s, name, reason) => s.untilCondition('Restore', name, 'Stalled', { reason });
const said = (object) => condition(object, 'Ready').message;

scenario('a restore that misses its history gives no empty volume, and says how to go on', async (s) => {
  await Promise.all([s.repository(), s.claim('data', { state: 'precious' }), s.policy()]);
  await s.backup('good');
  await rm(path.join(await s.claimPath('data'), 'state'));
  await s.backup('of-nothing');

  await Promise.all([populator(s, 'far', { name: 'app', offset: 5 }), s.claim('far', undefined, filledBy('far'))]);
  expect(said(await held(s, 'far', 'HistoryNotMatched'))).toContain(`app@${s.namespace}:/pvc/data (2 backups`);
  expect((await s.get('PersistentVolumeClaim', 'far')).status.phase).toBe('Pending');
  await s.patch('Restore', 'far', { spec: { source: { fromPolicy: { offset: 0 } } } });
  const restored = await s.untilPhase('Restore', 'far', 'Completed');
  expect(await s.files('far')).toEqual({ state: 'precious' });
  expect(condition(restored, 'SnapshotAsExpected').reason).toBe('NewerBackupsPassedOver');

  // The app is renamed, with its policy and claim.
  await s.delete('SnapshotPolicy', 'app');
  await s.policy('wiki', { sources: [{ pvc: { name: 'wiki' } }] });
  await Promise.all([populator(s, 'wiki', { name: 'wiki' }), s.claim('wiki', undefined, filledBy('wiki'))]);
  const message = said(await held(s, 'wiki', 'HistoryUnderOtherName'));
  expect(message).toContain(`app@${s.namespace}:/pvc/data`);
  await s.kubectl(message.split('run: kubectl ')[1].split(' '));
  await s.untilCondition('Restore', 'wiki', 'Ready', { reason: 'NoSnapshotContinue' });
  expect(await s.files('wiki')).toEqual({});
});

extendedScenario(
  'where the provisioner ignores dataSourceRef nothing passes for restored, and a selector cures it',
  async (s) => {
    const [storageClassName] = await Promise.all([
      s.plainClass(),
      s.repository(),
      s.claim('data', { state: 'precious' }),
      s.policy(),
    ]);
    await s.backup('good');
    await s.delete('PersistentVolumeClaim', 'data');
    await s.untilGone('PersistentVolumeClaim', 'data');

    const spec = { storageClassName, ...filledBy('back') };
    const create = async (more) => {
      const base = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
      await s.object('PersistentVolumeClaim', 'data', { ...base, ...spec, ...more });
      return s.pod('app', { claim: 'data' });
    };
    await populator(s, 'back', { name: 'app' });
    await create();
    await s.object('Snapshot', 'next', { policyRef: { name: 'app' } });
    await held(s, 'back', 'PopulateHijacked');
    await s.untilCondition('Snapshot', 'next', 'Ready', { status: 'False', reason: 'SourcePvcRestoreFailed' });
    expect(await s.manifests()).toHaveLength(1);

    await Promise.all([s.delete('Pod', 'app'), s.delete('PersistentVolumeClaim', 'data')]);
    await s.untilGone('PersistentVolumeClaim', 'data');
    await Promise.all([
      create({ selector: { matchLabels: { 'filled-by': 'kopiur' } } }),
      s.untilCondition('Restore', 'back', 'Ready', { reason: 'RestoreSucceeded' }),
    ]);
    expect(await s.files('data')).toEqual({ state: 'precious' });
    await s.untilPhase('Snapshot', 'next', 'Succeeded');
  },
);

extendedScenario("a populator leaves a stranger's Available volume alone", async (s) => {
  const [storageClassName] = await Promise.all([
    s.storageClass(),
    s.repository(),
    s.claim('data', { state: 'mine' }),
    s.policy(),
  ]);
  await s.backup('good');
  // The claim's selector keeps the claim itself off that volume. Its prime can have none.
  const stranger = await s.availableVolume({ state: 'theirs' }, { storageClassName });
  await populator(s, 'back', { name: 'app' });
  await s.claim('copy', undefined, {
    storageClassName,
    selector: { matchLabels: { 'filled-by': 'kopiur' } },
    ...filledBy('back'),
  });
  await s.untilCondition('Restore', 'back', 'Ready', { reason: 'RestoreSucceeded' });
  expect([await s.files('copy'), await stranger.files()]).toEqual([{ state: 'mine' }, { state: 'theirs' }]);
  expect((await s.get('PersistentVolume', stranger.name)).status.phase).toBe('Available');
});
