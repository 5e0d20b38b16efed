import { expect, it } from 'vitest';
import { object } from '../../../../controller/src/testing/objects.ts';
import { World } from '../../../../controller/src/testing/world.ts';
import { noOldStreamRights, passesRun } from './install.ts';

it("names the right to exec that the Rust operator's streams left in a namespace", async () => {
  const world = new World([]);
  world.add(object('RoleBinding', 'kopiur-stream-mover'), object('RoleBinding', 'admins'));
  expect(await noOldStreamRights({ cluster: { api: world.api } })).toMatchObject([
    { level: 'warn', fix: 'kubectl -n shop delete rolebinding kopiur-stream-mover' },
  ]);
});

it('does not fail an install whose first pass is still staying, unless that is long overdue', async () => {
  const world = new World([]);
  const metadata = { namespace: 'kopiur-system' };
  const env = [{ name: 'KOPIUR_SETTINGS', value: '{"staySeconds":90}' }];
  const jobTemplate = { spec: { template: { spec: { containers: [{ env }] } } } };
  const controller = async () => object('CronJob', 'kopiur-controller', { jobTemplate }, { metadata });
  async function levelAfter(seconds, holderIdentity) {
    world.add(object('Lease', 'kopiur-controller', { holderIdentity }, { metadata }));
    const [{ level }] = await passesRun({ cluster: { api: world.api }, controller, now: world.now + seconds * 1000 });
    return level;
  }
  expect([await levelAfter(60, 'first'), await levelAfter(60), await levelAfter(120, 'later')]).toEqual([
    'warn',
    'fail',
    'fail',
  ]);
});
