import { expect, it } from 'vitest';
import { ApiError } from './api.ts';
import { createApi } from './client.ts';

const GROUP = 'groupsnapshot.storage.k8s.io';

it.each([
  [['v1beta1', 'v1', 'v1beta2'], 'v1'],
  [['v1beta1', 'v1beta2', 'v2'], 'v1beta2'],
  [['v1beta1'], 'v1beta1'],
  [undefined, 'v1beta1'],
])('of the versions %j, volume groups use %s', async (served, expected) => {
  const requests = [];
  const api = createApi({
    async json({ path, body }) {
      requests.push([path, body?.apiVersion]);
      if (path !== `/apis/${GROUP}`) return {};
      if (!served) throw new ApiError(404, 'not found');
      return { versions: served.map((version) => ({ groupVersion: `${GROUP}/${version}` })) };
    },
  });
  const kind = 'VolumeGroupSnapshot';
  await api.create({ apiVersion: `${GROUP}/v1beta1`, kind, metadata: { name: 'grp', namespace: 'shop' } });
  await api.get({ kind, name: 'grp', namespace: 'shop' });
  const path = `/apis/${GROUP}/${expected}/namespaces/shop/volumegroupsnapshots`;
  expect(requests).toEqual([
    [`/apis/${GROUP}`, undefined],
    [path, `${GROUP}/${expected}`],
    [`${path}/grp`, undefined],
  ]);
});
