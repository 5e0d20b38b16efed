// Load on the chart's webhook pod, under a memory limit that the kernel enforces.
import { readdir, readFile } from 'node:fs/promises';
import { review, twinOf } from '@kopiur/webhook/testing/reviews';
import { openKit } from '../cluster/kit.ts';
import { SYSTEM_NAMESPACE } from '../cluster/layout.ts';
import { loadCases } from '../conformance/cases.ts';
import { load, storePolicies } from '../webhook/load.ts';

export const needs = 'cluster';

const LIMIT = '64Mi';

async function limitedPod(s, system) {
  await s.upgrade({ 'webhook.resources.limits.memory': LIMIT });
  return s.wait('the limited pod', async () => {
    const pods = await system.list('Pod', { labelSelector: 'app.kubernetes.io/component=webhook' });
    const [{ spec, status }] = pods;
    const isLimited = spec.containers[0].resources.limits?.memory === LIMIT;
    return pods.length === 1 && isLimited && status.containerStatuses[0].ready && pods[0];
  });
}

/** The memory that the kernel cannot take back. The rest of a container's use is cached files. */
async function anonymousMiB() {
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    const read = (file) => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
    if (!(await read('cmdline')).includes('/app/dist/webhook.js')) continue;
    return Number(/RssAnon:\s*(\d+)/.exec(await read('status'))[1]) / 1024;
  }
  throw new Error("The webhook's process is gone.");
}

export async function measure() {
  const s = await openKit('webhook memory');
  const system = s.in(SYSTEM_NAMESPACE);
  const pod = await limitedPod(s, system);
  // The load goes straight to the pod. Neither passes nor the policies' own admission should add to it.
  await system.patch('CronJob', 'kopiur-controller', { spec: { suspend: true } });
  await s.delete('ValidatingWebhookConfiguration', 'kopiur-validating');
  await s.create({ kind: 'Namespace', metadata: { name: 'shop' } });
  await storePolicies(s, 0, 1000);
  const { data } = await system.get('Secret', 'kopiur-webhook-tls');
  const tls = { ca: atob(data['ca.crt']), servername: `kopiur-webhook.${SYSTEM_NAMESPACE}.svc` };
  const url = `https://${pod.status.podIP}:8443/validate?timeout=30s`;

  // Every kind and rule, CEL included. Each policy among them is checked against the thousand that are stored.
  const cases = loadCases().map(({ object, old }) => JSON.stringify(review(object, old)));
  const twin = JSON.stringify(review(twinOf('app-999')));
  const [mixed, identities] = [cases.length * 10, 200];
  await load(url, cases, { tls, count: mixed, connections: 32, check: (answer) => answer.includes('"allowed"') });
  await load(url, [twin], { tls, count: identities, connections: 16, check: (answer) => answer.includes('collision') });

  const { restartCount } = (await system.get('Pod', pod.metadata.name)).status.containerStatuses[0];
  const name = `webhook in ${LIMIT}, ${mixed + identities} reviews among 1,000 policies`;
  return [
    { name: `${name}: restarts`, unit: 'restarts', value: restartCount, atMost: 0 },
    { name: `${name}: memory afterwards`, unit: 'MiB', value: await anonymousMiB(), atMost: 64 },
  ];
}
