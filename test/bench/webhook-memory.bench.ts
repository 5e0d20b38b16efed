// Load on the chart's webhook pod, under a memory limit that the kernel enforces.
import { review } from '../../webhook/src/testing/reviews.ts';
import { openKit } from '../cluster/kit.ts';
import { SYSTEM_NAMESPACE } from '../cluster/layout.ts';
import { memoryOf, processes } from '../cluster/processes.ts';
import { loadCases } from '../conformance/cases.ts';
import { load, storePolicies } from '../webhook/load.ts';

export const needs = 'cluster';

const LIMIT = '64Mi';
/** The load grows until the pod dies: how many policies are stored, and how many reviews are sent at once. */
const STAGES = [
  [0, 4],
  [100, 4],
  [100, 32],
  [1000, 4],
  [1000, 32],
];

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
  const [pid] = await processes(/\/app\/dist\/webhook\.js/);
  if (!pid) throw new Error("The webhook's process is gone.");
  return memoryOf(pid, 'RssAnon');
}

export async function measure() {
  const s = await openKit('webhook memory');
  const system = s.in(SYSTEM_NAMESPACE);
  const pod = await limitedPod(s, system);
  // The load goes straight to the pod. Neither passes nor the policies' own admission should add to it.
  await system.patch('CronJob', 'kopiur-controller', { spec: { suspend: true } });
  await s.delete('ValidatingWebhookConfiguration', 'kopiur-validating');
  await s.create({ kind: 'Namespace', metadata: { name: 'shop' } });
  const { data } = await system.get('Secret', 'kopiur-webhook-tls');
  const tls = { ca: atob(data['ca.crt']), servername: `kopiur-webhook.${SYSTEM_NAMESPACE}.svc` };
  const url = `https://${pod.status.podIP}:8443/validate?timeout=30s`;

  // Every kind and rule, CEL included. Each policy among them is checked against all that are stored.
  const cases = loadCases().map(({ object, old }) => JSON.stringify(review(object, old)));
  const check = (answer) => answer.includes('"allowed"');
  const figures = [];
  let stored = 0;
  for (const [policies, connections] of STAGES) {
    await storePolicies(s, stored, policies);
    stored = policies;
    const name = `webhook in ${LIMIT}: ${cases.length * 3} reviews, ${connections} at once, among ${policies} policies`;
    const failure = await load(url, cases, { tls, count: cases.length * 3, connections, check }).then(
      () => undefined,
      (error) => error,
    );
    if (!failure) {
      figures.push({ name, unit: 'MiB', value: await anonymousMiB(), atMost: 64 });
      continue;
    }
    const ended = async () => {
      const { state, lastState } = (await system.get('Pod', pod.metadata.name)).status.containerStatuses[0];
      return (state.terminated ?? lastState.terminated)?.reason;
    };
    const cause = await s.wait('the pod to say why', ended, { seconds: 15 }).catch(() => failure.message);
    return [...figures, { name: `${name} (${cause})`, unit: 'deaths', value: 1, atMost: 0 }];
  }
  return figures;
}
