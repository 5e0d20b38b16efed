import { expect, it } from 'vitest';
import { BackupWorld } from './testing/backup.ts';

it.each([
  [false, [6]],
  [true, undefined],
])('gives the mover a block claim as a read-only device, under omitDefaultIds: %s', async (omitDefaultIds, groups) => {
  const world = new BackupWorld({ copyMethod: 'Direct' });
  world.settings.mover.omitDefaultIds = omitDefaultIds;
  world.edit('PersistentVolumeClaim', 'data', { spec: { volumeMode: 'Block' } });
  await world.pass();
  const { containers, volumes, securityContext } = world.get('Job', 'first').spec.template.spec;
  const { mountPath, recorded, appRecord } = world.order('first');
  expect(containers[0].volumeDevices).toEqual([{ name: 'data-0', devicePath: mountPath }]);
  expect(containers[0].volumeMounts.map(({ name }) => name)).not.toContain('data-0');
  expect(volumes).toContainEqual({ name: 'data-0', persistentVolumeClaim: { claimName: 'data', readOnly: true } });
  expect(securityContext.supplementalGroups).toEqual(groups);
  expect([recorded.volumeMode, JSON.parse(appRecord).claim.volumeMode]).toEqual(['Block', 'Block']);
});

it.each([
  ['Block', { errorHandling: { ignoreFileErrors: true } }, 'False/SourcePvcIsBlock'],
  ['Block', {}, undefined],
  ['Filesystem', { errorHandling: { ignoreFileErrors: true } }, undefined],
])('says whether settings for files go unused: %s with %j', async (volumeMode, spec, said) => {
  const world = new BackupWorld({ copyMethod: 'Direct', ...spec });
  world.edit('PersistentVolumeClaim', 'data', { spec: { volumeMode } });
  await world.pass();
  expect([world.state(), world.has('FileSettingsApplied')]).toEqual(['Running/MoverJobRunning', said]);
});
