// What `helm uninstall` does to the finalizers.
import { annotations, finalizers } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { afterAll, expect, it } from 'vitest';
import { policy, stream } from '../../cli/src/testing/manifests.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { waitFor } from '../tools/daemon.ts';
import { chartPath, helm } from '../webhook/chart.ts';
import { runHook } from './hook.ts';

const api = await startApiServer();
afterAll(api.stop);

const [shop, blog] = ['shop', 'blog'].map(api.kube.in);
const snapshot = (name, held) => ({
  kind: 'Snapshot',
  metadata: { name, finalizers: held },
  spec: { policyRef: { name: 'app' } },
});

async function installAndUninstall(namespace, installScope, hook, options) {
  const run = (args, values) => helm([...args, '--namespace', namespace], values, api.kubeconfig);
  const extraEnv = [{ name: 'NODE_EXTRA_CA_CERTS', value: '/etc/private/ca.crt' }];
  const values = { installScope, extraEnv, webhook: { enabled: false } };
  await run(['install', 'kopiur', chartPath, '--create-namespace', '--skip-crds'], values);
  await Promise.all([run(['uninstall', 'kopiur']), runHook(api, namespace, hook, options)]);
}

it('takes off our finalizers and no others, within the scope of the install, and leaves no rights behind', async () => {
  for (const name of ['shop', 'blog']) await api.kube.create({ kind: 'Namespace', metadata: { name } });
  await shop.create(snapshot('shared', ['example.com/theirs', finalizers.snapshotCleanup]));
  await shop.create(snapshot('deleted', [finalizers.snapshotCleanup]));
  await shop.delete('Snapshot', 'deleted');
  await blog.create({ ...policy(), metadata: { name: 'app', finalizers: [finalizers.policyCleanup] } });

  await installAndUninstall('shop', 'namespaced', 'kopiur-shop-uninstall');
  expect((await shop.list('Snapshot')).map(({ metadata }) => metadata)).toMatchObject([
    {
      finalizers: ['example.com/theirs'],
      annotations: { [annotations.releasedFinalizers]: finalizers.snapshotCleanup },
    },
  ]);
  expect((await blog.get('SnapshotPolicy', 'app')).metadata.finalizers).toEqual([finalizers.policyCleanup]);

  await installAndUninstall('kopiur-system', 'cluster', 'kopiur-uninstall');
  expect((await blog.get('SnapshotPolicy', 'app')).metadata.finalizers).toBeUndefined();
  const rights = await api.kubectl([
    'get',
    '-A',
    'roles,rolebindings,clusterroles,clusterrolebindings,serviceaccounts',
  ]);
  expect(rights.stdout).not.toContain('kopiur');
});

it('goes on past an object that it may not change, and then fails', async () => {
  await shop.create(snapshot('guarded', [finalizers.snapshotCleanup]));
  await shop.create({ ...policy(), metadata: { name: 'app', finalizers: [finalizers.policyCleanup] } });
  const guard = (kind, spec) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: 'guard' },
    spec,
  });
  const rule = { apiGroups: [GROUP], apiVersions: ['*'], operations: ['UPDATE'], resources: ['snapshots'] };
  const input = stream(
    guard('ValidatingAdmissionPolicy', {
      matchConstraints: { resourceRules: [rule] },
      validations: [{ expression: 'false', message: 'hands off' }],
    }),
    guard('ValidatingAdmissionPolicyBinding', { policyName: 'guard', validationActions: ['Deny'] }),
  );
  await api.kubectl(['apply', '-f', '-'], { input });
  const touch = () => shop.patch('Snapshot', 'guarded', { metadata: { labels: { at: `${Date.now()}` } } });
  await waitFor('the guard', () =>
    expect(touch())
      .rejects.toThrow('hands off')
      .then(() => true),
  );

  const until = ({ failed, stderr }) => failed && stderr.includes('hands off');
  await installAndUninstall('shop', 'namespaced', 'kopiur-shop-uninstall', { until });
  expect((await shop.get('SnapshotPolicy', 'app')).metadata.finalizers).toBeUndefined();
});
