import { expect, it } from 'vitest';
import { claim, object, policy, repository, restore, schedule, validate } from '../../testing/manifests.ts';

const COPY = 'warning local-path-copy SnapshotPolicy spec.copyMethod';
const UNFILLED = 'warning local-path-unfilled PersistentVolumeClaim spec.dataSourceRef';

const storageClass = (name, provisioner, isDefault = false) =>
  object(
    'storage.k8s.io/v1',
    'StorageClass',
    name,
    { provisioner },
    { annotations: { 'storageclass.kubernetes.io/is-default-class': `${isDefault}` } },
  );

function app(claimSpec, policySpec) {
  const data = claim('app');
  return [repository(), policy(policySpec), schedule(), restore(), { ...data, spec: { ...data.spec, ...claimSpec } }];
}

const warningsOf = async (objects, existing) =>
  (await validate(objects, ['-n', 'shop'], existing)).brief.filter((line) => line.includes('local-path'));

it.each([
  ['is named local-path', 'local-path', undefined],
  ["is the cluster's default", undefined, [storageClass('disk', 'rancher.io/local-path', true)]],
  ['comes from its chart', 'disk', [storageClass('disk', 'cluster.local/storage-local-path-provisioner')]],
])('warns of a copy and of a populator where the class %s', async (_, storageClassName, existing) => {
  expect(await warningsOf(app({ storageClassName }), existing)).toEqual([COPY, UNFILLED]);
});

it.each([
  ['is not known', undefined, undefined],
  ['only bears that name', 'local-path', [storageClass('local-path', 'org.democratic-csi.local-hostpath')]],
  ['is none, whatever the default', '', [storageClass('local-path', 'rancher.io/local-path', true)]],
])('says nothing where the class %s', async (_, storageClassName, existing) => {
  expect(await warningsOf(app({ storageClassName }), existing)).toEqual([]);
});

it('is content with what its warnings ask for', async () => {
  const selector = { matchLabels: { 'filled-by': 'kopiur' } };
  expect(await warningsOf(app({ storageClassName: 'local-path', selector }, { copyMethod: 'Direct' }))).toEqual([]);
});
