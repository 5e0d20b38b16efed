// What plain Helm does to the CRDs. No pod runs here, so the test plays the kubelet for the hook's Job.
import { writeFile } from 'node:fs/promises';
import { execa } from 'execa';
import { afterAll, expect, it } from 'vitest';
import { folderWith } from '../../cli/src/testing/cli.ts';
import { repository } from '../../cli/src/testing/manifests.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { waitFor } from '../tools/daemon.ts';
import { chartPath, helm } from '../webhook/chart.ts';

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
const hasHook = async (values) => (await apply(values, '--dry-run=server')).includes('helm.sh/hook:');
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

/** Runs the hook's script with its account's rights, and marks its Job as complete. */
async function runHook() {
  await waitFor('the hook', () => system.get('Job', 'kopiur-crds'), { seconds: 60 });
  const at = folderWith((await system.get('ConfigMap', 'kopiur-crds')).data);
  await writeFile(at('token'), (await api.kubectl(['create', 'token', 'kopiur-crds', '-n', HOME])).stdout);
  const { hostname, port } = new URL(api.url);
  const server = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const env = { ...server, TOKEN_FILE: at('token'), NODE_EXTRA_CA_CERTS: api.caFile };
  const { stdout } = await waitFor('its rights', () => execa(process.execPath, [at('apply-crds.mjs')], { env }), {
    seconds: 60,
  });
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  await system.patchStatus('Job', 'kopiur-crds', { conditions, succeeded: 1, startTime: now, completionTime: now });
  return stdout;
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
  const [, log] = await Promise.all([apply(), runHook()]);
  expect(log.match(/(?<=applied )\w+/g)).toEqual(['maintenances', 'snapshots']);
  expect(await read('snapshots')).toMatchObject({
    spec: current.spec,
    metadata: { uid: current.metadata.uid, annotations: { 'helm.sh/resource-policy': 'keep' } },
  });
  expect((await api.kubectl(['get', 'clusterroles,clusterrolebindings'])).stdout).not.toContain('kopiur-crds');

  await run(['uninstall', 'kopiur']);
  await apply();
  expect((await system.get('Repository', metadata.name)).metadata.uid).toBe(metadata.uid);

  await alter('99');
  expect(await hasHook()).toBe(false);
});
