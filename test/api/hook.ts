// No pod runs on a bare API server, so a test plays the kubelet for the Job of a Helm hook.
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { folderWith } from '../../cli/src/testing/cli.ts';
import { waitFor } from '../tools/daemon.ts';

/** Runs the hook's script with its account's rights, marks its Job as complete, and gives what it printed. */
export async function runHook(api, namespace, name, { until = ({ failed }) => !failed } = {}) {
  const kube = api.kube.in(namespace);
  const job = await waitFor('the hook', () => kube.get('Job', name), { seconds: 60 });
  const variables = job.spec.template.spec.containers[0].env.map((variable) => variable.name);
  expect(variables).toEqual([...new Set(variables)]);
  const at = folderWith((await kube.get('ConfigMap', name)).data);
  await writeFile(at('token'), (await api.kubectl(['create', 'token', name, '-n', namespace])).stdout);
  const { hostname, port } = new URL(api.url);
  const server = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const env = { ...server, TOKEN_FILE: at('token'), NODE_EXTRA_CA_CERTS: api.caFile };
  const script = at(path.basename(job.spec.template.spec.containers[0].command[1]));
  const attempt = async () => {
    const result = await execa(process.execPath, [script], { env, reject: false });
    if (!until(result)) throw new Error(result.stderr);
    return result;
  };
  const { stdout } = await waitFor('its rights', attempt, { seconds: 60 });
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  await kube.patchStatus('Job', name, { conditions, succeeded: 1, startTime: now, completionTime: now });
  return stdout;
}
