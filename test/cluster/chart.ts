import path from 'node:path';
import { execa } from 'execa';
import { Hopeless, waitFor } from '../tools/daemon.ts';
import { projectRoot, tool } from '../tools/tools.ts';
import { IMAGE } from './images.ts';
import { isTrue } from './kube.ts';
import { clusterPath, SYSTEM_NAMESPACE } from './layout.ts';

const baseValues = {
  'image.repository': IMAGE.repository,
  'image.tag': IMAGE.tag,
  'features.credentialProjection.enabled': true,
  'features.kopiaUi.enabled': true,
  'features.stopApps.enabled': true,
};

/** Helm as the cluster's administrator, with no settings of the caller's. */
export async function helm(...args) {
  const env = { KUBECONFIG: clusterPath('kubeconfig'), HOME: clusterPath() };
  return execa(await tool('helm'), [...args, '--namespace', SYSTEM_NAMESPACE], { env, extendEnv: false });
}

/** Installs or upgrades the release `kopiur`. `values` are by dotted path, on top of those that it has. */
export function applyChart(values) {
  const sets = Object.entries({ ...baseValues, ...values }).map(
    ([key, value]) => `--set-json=${key}=${JSON.stringify(value)}`,
  );
  const chart = path.join(projectRoot, 'deploy/chart');
  const options = ['--install', '--reuse-values', '--force-conflicts', '--disable-openapi-validation'];
  return helm('upgrade', 'kopiur', chart, ...options, ...sets);
}

export async function installChart(kube, values) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await kube.apply({ kind: 'Namespace', metadata: { name: SYSTEM_NAMESPACE, labels } });
  await applyChart(values);
}

/** A ready pod is not enough: the API server must also have the route to it and trust its certificate. */
export function untilWebhookAnswers(kube) {
  const system = kube.in(SYSTEM_NAMESPACE);
  const probe = { kind: 'Snapshot', metadata: { name: 'probe' }, spec: { policyRef: { name: 'probe' } } };
  return waitFor('the webhook to answer', async () => {
    const failed = (await system.list('Job')).find(
      (job) => job.metadata.name.includes('first') && isTrue(job, 'Failed'),
    );
    if (failed) {
      const [pod] = await system.list('Pod', { labelSelector: `job-name=${failed.metadata.name}` });
      throw new Hopeless(
        `The first pass failed:\n${pod ? (await system.logs(pod.metadata.name)).slice(-3000) : 'it has no pod'}`,
      );
    }
    const webhook = await system.get('Deployment', 'kopiur-webhook');
    if (!webhook) return true;
    if (!webhook.status.readyReplicas) return false;
    return kube
      .create(probe, { dryRun: 'All' })
      .catch((error) => /denied the request/.test(error.message) || Promise.reject(error));
  });
}
