import { expect, it } from 'vitest';
import { object } from '../../../../controller/src/testing/objects.ts';
import { World } from '../../../../controller/src/testing/world.ts';
import { noOldStreamRights } from './install.ts';

it("names the right to exec that the Rust operator's streams left in a namespace", async () => {
  const world = new World([]);
  world.add(object('RoleBinding', 'kopiur-stream-mover'), object('RoleBinding', 'admins'));
  expect(await noOldStreamRights({ cluster: { api: world.api } })).toMatchObject([
    { level: 'warn', fix: 'kubectl -n shop delete rolebinding kopiur-stream-mover' },
  ]);
});
