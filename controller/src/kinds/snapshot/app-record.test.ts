import { readAppRecord } from '@kopiur/shared/app-record';
import { expect, it } from 'vitest';
import { object } from '../../testing/objects.ts';
import { BackupWorld } from './testing/backup.ts';

it('a backup records its claim, its policy and the schedules that run it', async () => {
  const world = new BackupWorld({ retention: { keepDaily: 7 } });
  const schedule = (name, spec) => object('SnapshotSchedule', name, { schedule: { cron: '@daily' }, ...spec });
  world.add(
    schedule('own', { policyRef: { name: 'app' } }),
    schedule('all', { policySelector: {} }),
    schedule('other', { policyRef: { name: 'other' } }),
    schedule('gold', { policySelector: { matchLabels: { tier: 'gold' } } }),
  );
  await world.pass();
  expect(readAppRecord(world.order('first').appRecord)).toMatchObject({
    namespace: 'shop',
    name: 'app',
    policy: { retention: { keepDaily: 7 } },
    omitted: [],
    schedules: [{ name: 'all' }, { name: 'own', spec: { schedule: { cron: '@daily' } } }],
    claim: { name: 'data', size: '1Gi', storageClassName: 'fast', accessModes: ['ReadWriteOnce'] },
  });
});
