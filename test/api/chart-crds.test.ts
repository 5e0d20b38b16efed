// What plain Helm does to the CRDs.
import { afterAll, expect, it } from 'vitest';
import { repository } from '../../cli/src/testing/manifests.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { waitFor } from '../tools/daemon.ts';
import { chartPath, helm } from '../webhook/chart.ts';
import { runHook } from './hook.ts';

const api = await startApiServer({ crds: false });
afterAll(api.stop);

const HOME = 'kopiur-system';
const REVISION = 'kopiur.home-operations.com/schema-revision';
const system = api.kube.in(HOME);
const run = (args, values) => helm([...args, '--namespace', HOME], values, api.kubeconfig);
const apply = (values, ...flags) =>
  run(['upgrade', '--install', 'kopiur', chartPath, '--create-namespace', ...flags], {
    webhook: { enabled: false },
    ...values,
  });
const hasHook = async (values) => (await apply(values, '--dry-run=server')).includes('helm.sh/hook: pre-install');
const crd = (plural) => `crd/${plural}.kopiur.home-operations.com`;
const read = async (plural) => JSON.parse((await api.kubectl(['get', crd(plural), '-o', 'json'])).stdout);

/** Takes a field out of the CRD of Snapshots, and gives it this revision. */
function alter(revision) {
  const patch = [
    { op: 'remove', path: '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/pin' },
    { op: 'replace', path: '/metadata/annotations', value: { [REVISION]: revision } },
  ];
  return api.kubectl(['patch', crd('snapshots'), '--type=json', '--patch', JSON.stringify(patch)]);
}

it('upgrades CRDs that differ or are missing, takes none back, and deletes none', async () => {
  await apply();
  expect(await hasHook()).toBe(false);
  const current = await read('snapshots');
  const { metadata } = await waitFor('the CRDs', () => system.apply(repository()));

  await alter('1');
  await api.kubectl(['delete', crd('maintenances')]);
  expect(await hasHook({ crds: { upgrade: false } })).toBe(false);
  expect(await hasHook({ installScope: 'namespaced' })).toBe(false);
  expect(await hasHook({ installScope: 'namespaced', crds: { upgrade: true } })).toBe(true);
  const [, log] = await Promise.all([apply(), runHook(api, HOME, 'kopiur-crds')]);
  expect(log.match(/(?<=applied )\w+/g)).toEqual(['maintenances', 'snapshots']);
  expect(await read('snapshots')).toMatchObject({
    spec: current.spec,
    metadata: { uid: current.metadata.uid, annotations: { 'helm.sh/resource-policy': 'keep' } },
  });
  expect((await api.kubectl(['get', 'clusterroles,clusterrolebindings'])).stdout).not.toContain('kopiur-crds');

  await run(['uninstall', 'kopiur', '--no-hooks']);
  await apply();
  expect((await system.get('Repository', metadata.name)).metadata.uid).toBe(metadata.uid);

  await alter('99');
  expect(await hasHook()).toBe(false);
});
