// What a rollback relies on, on a real API server: the chart's admission policy, and the check of it.
import { GROUP } from '@kopiur/shared/resources';
import { afterAll, expect, it } from 'vitest';
import { kopiur } from '../../cli/src/testing/cli.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { installChart } from '../webhook/install.ts';

const api = await startApiServer();
afterAll(api.stop);
await installChart(api, { webhook: { enabled: false }, features: { stopApps: { enabled: true } } });

const POLL = { timeout: 60_000 };
const REFUSAL = expect.stringContaining('claim data is being rolled back by Restore back');
const verdictOf = (request) => request.then(() => 'admitted').catch(({ message }) => message);

async function tenant(namespace) {
  await api.kube.apply({ kind: 'Namespace', metadata: { name: namespace } });
  const kube = api.kube.in(namespace);
  await kube.apply({ kind: 'ServiceAccount', metadata: { name: 'default' } });
  const pod = (claimName, labels) => {
    const volumes = claimName && [
      { name: 'scratch', emptyDir: {} },
      { name: 'data', persistentVolumeClaim: { claimName } },
    ];
    const spec = { containers: [{ name: 'app', image: 'app' }], volumes };
    return verdictOf(kube.create({ kind: 'Pod', metadata: { name: 'app', labels }, spec }, { dryRun: 'All' }));
  };
  return { ...kube, pod };
}

it("refuses the users' pods on a fenced claim and the probe, and nothing else", async () => {
  const [shop, bank] = [await tenant('shop'), await tenant('bank')];
  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await shop.apply({ kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: storage });
  const spec = { source: { snapshotRef: { name: 'good' } }, target: { pvcRef: { name: 'data' } }, rollback: {} };
  const { metadata } = await shop.apply({ kind: 'Restore', metadata: { name: 'back' }, spec });
  await shop.apply({ kind: 'Restore', metadata: { name: 'idle' }, spec });
  await shop.patchStatus('Restore', 'back', { rollback: { fencedClaim: 'data' } });
  await expect.poll(() => shop.pod('data'), POLL).toEqual(REFUSAL);

  const annotate = (annotations) =>
    verdictOf(shop.patch('PersistentVolumeClaim', 'data', { metadata: { annotations } }));
  expect(await annotate({ [`${GROUP}/fence-probe`]: metadata.uid })).toEqual(REFUSAL);
  const mover = { 'app.kubernetes.io/managed-by': 'kopiur' };
  const others = [shop.pod('data', mover), shop.pod('logs'), shop.pod(), bank.pod('data'), annotate({ note: 'mine' })];
  expect(new Set(await Promise.all(others))).toEqual(new Set(['admitted']));

  await shop.patchStatus('Restore', 'back', { rollback: { fencedClaim: null } });
  await expect.poll(() => shop.pod('data'), POLL).toBe('admitted');
});

it('has doctor notice that the fence is missing', async () => {
  const doctor = async () => (await kopiur(['doctor', '--kubeconfig', api.kubeconfig])).stdout;
  expect(await doctor()).not.toContain('no rollback can run');
  await api.kubectl(['delete', 'validatingadmissionpolicybinding', '-l', 'app.kubernetes.io/name=kopiur']);
  expect(await doctor()).toContain('no rollback can run');
});
