// The commands of the manual's takeover, as they are written there, against a release that holds its CRDs.
import { readdir, readFile, symlink } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, expect, it } from 'vitest';
import { folderWith } from '../../cli/src/testing/cli.ts';
import { policy, repository, stream } from '../../cli/src/testing/manifests.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { waitFor } from '../tools/daemon.ts';
import { projectRoot, tools } from '../tools/tools.ts';

const api = await startApiServer({ crds: false });
afterAll(api.stop);

const manual = await readFile(path.join(projectRoot, 'docs/takeover.md'), 'utf8');
const commandsOf = (step) => new RegExp(`^${step}\\. .*?\`\`\`sh\\n(.*?)\`\`\``, 'ms').exec(manual)[1];

async function oldChart() {
  const files = (await readdir(path.join(projectRoot, 'crds'))).filter((name) => name.endsWith('.yaml'));
  const crds = await Promise.all(files.map((name) => readFile(path.join(projectRoot, 'crds', name), 'utf8')));
  const [metadata, apiVersion] = [{ name: 'kopiur-controller' }, 'admissionregistration.k8s.io/v1'];
  return {
    'old/Chart.yaml': stream({ apiVersion: 'v2', name: 'kopiur', version: '0.10.0' }),
    'old/definitions.yaml': crds.join('\n---\n'),
    'old/templates/crds.yaml': '{{ .Files.Get "definitions.yaml" }}',
    'old/templates/operator.yaml': stream(
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'password' } },
      { apiVersion, kind: 'MutatingWebhookConfiguration', metadata },
      { apiVersion, kind: 'ValidatingWebhookConfiguration', metadata },
    ),
  };
}

it('keeps the CRDs and every object through a takeover, and through our own uninstall', async () => {
  const at = folderWith({
    ...(await oldChart()),
    'objects.yaml': stream(repository(), policy()),
    'values.yaml': 'webhook: {enabled: false}',
  });
  for (const name of ['crds', 'deploy']) await symlink(path.join(projectRoot, name), at(name));
  const PATH = [...Object.values(await tools('helm', 'kubectl')).map(path.dirname), process.env.PATH].join(':');
  const options = { cwd: at(), env: { PATH, HOME: at(), KUBECONFIG: api.kubeconfig }, extendEnv: false };
  const sh = async (script, more) => (await execa('bash', ['-ec', script], { ...options, ...more })).stdout;
  const objects = () => sh('kubectl get -n shop -f objects.yaml -o "jsonpath={.items[*].metadata.uid}"');

  await sh('helm install kopiur old -n kopiur-system --create-namespace; kubectl create namespace shop');
  await waitFor('the CRDs', () => sh('kubectl apply -n shop -f objects.yaml'));
  const before = await objects();

  await sh(commandsOf(1));
  for (const uid of before.split(' ')) expect(await readFile(at('kopiur-objects.yaml'), 'utf8')).toContain(uid);
  await sh(commandsOf(3));
  expect(await sh(commandsOf(4), { reject: false })).toBe('');
  expect(await objects()).toBe(before);
  expect(await api.kube.in('kopiur-system').get('Secret', 'password')).toBeDefined();
  // No pod ever starts here, so there is nothing to wait for.
  const local = commandsOf(5)
    .replace(/https:\S+/, 'crds/')
    .replace(/oci:\S+/, 'deploy/chart');
  await sh(local.replace(' --wait', ''));
  await sh(/`(helm uninstall kopiur [^`]+)`/.exec(manual)[1]);
  expect(await sh('kubectl get crd -o "jsonpath={.items[*].metadata.deletionTimestamp}"')).toBe('');
  expect(await objects()).toBe(before);
});
