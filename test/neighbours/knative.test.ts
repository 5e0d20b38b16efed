// The webhook and the console on Knative Serving. Each scenario goes on from the install that the one before it left.
import { readFile, writeFile } from 'node:fs/promises';
import { afterAll, expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { applyChart, helm } from '../cluster/chart.ts';
import { IMAGE } from '../cluster/images.ts';
import { openKit } from '../cluster/kit.ts';
import { clusterPath } from '../cluster/layout.ts';
import { NODE_ADDRESS, SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { ask, BEHIND_A_PROXY, PROXY_TOKEN, signedIn } from '../console/hosts.ts';
import { backUpAndErase } from '../e2e/first-slot.ts';
import { startKnative } from './knative.ts';

const kit = await openKit('knative');
afterAll(kit.close);
const knative = await startKnative(kit);
const system = kit.in(SYSTEM_NAMESPACE);
const { url, caBundle } = knative;

const ON_KNATIVE = ['--values=deploy/knative/values.yaml', `--set=webhook.url=${url},webhook.caBundle=${caBundle}`];
const REFUSAL = /denied the request.*spec\.schedule\.cron/s;
const WEBHOOK = { labelSelector: 'serving.knative.dev/service=kopiur-webhook' };
const review = (cron) =>
  kit.create(
    { kind: 'SnapshotSchedule', metadata: { name: 'probe' }, spec: { policyRef: { name: 'app' }, schedule: { cron } } },
    { dryRun: 'All' },
  );
const refusesBad = () => expect(review('never')).rejects.toThrow(REFUSAL);
const admitsGood = () => expect(review('0 2 * * *')).resolves.toMatchObject({ kind: 'SnapshotSchedule' });
const untilItAnswers = () => kit.wait('the webhook to answer', () => refusesBad().then(() => true), { seconds: 120 });
const runningPods = async () => (await system.list('Pod', WEBHOOK)).filter((pod) => !pod.metadata.deletionTimestamp);

/** Knative gives a pod that it has taken out of the route another 30 s to end. That is not waited for. */
const untilAsleep = () =>
  kit.wait('the webhook to scale to zero', async () => (await runningPods()).length === 0, { seconds: 120 });

const untilServiceIsGone = () =>
  kit.wait("the webhook's Service to go", async () => !(await system.get('Service', 'kopiur-webhook')));

async function uninstall() {
  await helm('uninstall', 'kopiur', '--no-hooks');
  await Promise.all([untilServiceIsGone(), untilAsleep()]);
}

async function valuesFile(text) {
  await writeFile(clusterPath('values.json'), text);
  return `--values=${clusterPath('values.json')}`;
}

function onKnative(name, run) {
  scenario(name, (s) =>
    run(s).catch(async (error) => {
      console.error(await knative.describe());
      throw error;
    }),
  );
}

onKnative('the webhook scales to zero, and is woken by the next review', async (s) => {
  const ours = await valuesFile((await helm('get', 'values', 'kopiur', '--output=json')).stdout);
  await uninstall();
  await helm('install', 'kopiur', 'deploy/chart', '--wait', ours, ...ON_KNATIVE);
  await untilItAnswers();

  const seconds = { cold: [], warm: [] };
  async function timed(state, action) {
    const started = performance.now();
    await action();
    seconds[state].push(((performance.now() - started) / 1000).toFixed(2));
  }
  await s.withoutPasses(async () => {
    for (const verdict of [refusesBad, admitsGood, refusesBad, admitsGood, refusesBad]) {
      await untilAsleep();
      const before = (await system.list('Pod', WEBHOOK)).map(({ metadata }) => metadata.name);
      await timed('cold', verdict);
      await timed('warm', verdict);
      expect((await runningPods()).map(({ metadata }) => before.includes(metadata.name))).toEqual([false]);
    }
  });
  console.log(`cold admission: ${seconds.cold.join(', ')} s; the next one: ${seconds.warm.join(', ')} s`);
});

onKnative('a schedule backs up and a backup is erased, while the webhook sleeps', async (s) => {
  await s.withoutPasses(async () => {
    await Promise.all([s.repository('main', {}, { wait: false }), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
    // This rule needs a lookup, so the pod has its account's rights.
    await expect(s.policy('twin', { identity: { username: 'app' } })).rejects.toThrow('[identity-collision]');
    const schedule = { cron: '0 0 29 2 *', runOnCreate: true };
    await s.object('SnapshotSchedule', 'rare', { policyRef: { name: 'app' }, schedule });
    await untilAsleep();
  });
  // Each change of the number of replicas raises the generation.
  const scale = async () =>
    (await system.list('Deployment', WEBHOOK)).map(({ metadata, spec }) => [spec.replicas, metadata.generation]);
  const asleep = await scale();
  expect(asleep).toEqual([[0, expect.any(Number)]]);

  await backUpAndErase(s);
  expect(await scale()).toEqual(asleep);

  const { stdout } = await s.kopiur(['doctor']);
  expect(stdout).toMatch(/ok +webhook running\n *ok +webhook admission/);
});

onKnative("the console answers a browser through a proxy that gives Knative's name as the Host", async (s) => {
  await system.apply({ kind: 'Secret', metadata: { name: 'proxy' }, stringData: { token: PROXY_TOKEN } });
  await s.policy();
  const ui = { ...BEHIND_A_PROXY, hosting: 'knative', rbac: { bindings: [{ role: 'user', users: ['ed'] }] } };
  // The level makes a second revision of the webhook. Knative's defaults must not conflict with Helm's fields.
  const values = await valuesFile(JSON.stringify({ ui, logging: { level: 'debug' } }));
  await helm('upgrade', 'kopiur', 'deploy/chart', '--reuse-values', '--wait', values);
  expect(await system.list('Deployment', WEBHOOK)).toHaveLength(2);
  const headers = { ...signedIn('ed'), host: `kopiur-ui.${SYSTEM_NAMESPACE}.svc.cluster.local` };
  const api = `http://${NODE_ADDRESS}/api/v1`;
  await s.wait('the console', async () => (await ask(`${api}/me`, { headers })).json?.user === 'ed', { seconds: 120 });

  const suspend = (site) =>
    ask(`${api}/actions/suspend`, {
      method: 'POST',
      headers: { ...headers, origin: 'https://backups.test', 'sec-fetch-site': site },
      body: { kind: 'policy', namespace: s.namespace, name: 'app', suspend: true },
    });
  expect((await suspend('cross-site')).problem).toBe('csrf');
  expect(await suspend('same-origin')).toMatchObject({ status: 200 });
  expect((await s.get('SnapshotPolicy', 'app')).spec.suspend).toBe(true);
});

onKnative('the webhook moves to a Deployment in two steps, and back in one', async () => {
  const standalone = { 'webhook.hosting': 'standalone', 'webhook.url': '', 'webhook.caBundle': '' };
  await expect(applyChart(standalone)).rejects.toThrow('Upgrade once with webhook.enabled: false');
  await applyChart({ 'webhook.enabled': false, 'ui.enabled': false });
  await untilServiceIsGone();
  await applyChart({ ...standalone, 'webhook.enabled': true });
  await untilItAnswers();

  await helm('upgrade', 'kopiur', 'deploy/chart', '--reuse-values', '--force-conflicts', '--wait', ...ON_KNATIVE);
  expect(await system.get('Deployment', 'kopiur-webhook')).toBeUndefined();
  await untilItAnswers();
});

onKnative("the plain manifest installs, and Knative's own webhook judges it", async (s) => {
  await uninstall();
  const text = (await readFile('deploy/knative/install.yaml', 'utf8')).replace(
    /localhost\/kopiur-ts:[\w.-]+/g,
    `${IMAGE.repository}:${IMAGE.tag}`,
  );
  const items = parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
  items.find(({ webhooks }) => webhooks).webhooks[0].clientConfig = { url, caBundle };
  const apply = (...flags) =>
    s.kubectl(['-n', SYSTEM_NAMESPACE, 'apply', ...flags, '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
  await apply('--warnings-as-errors');
  await untilItAnswers();
  await admitsGood();
  expect(await runningPods()).toHaveLength(1);

  const service = items.find(({ apiVersion }) => apiVersion.startsWith('serving.knative.dev/'));
  service.spec.template.spec.nodeSelector = { pool: 'system' };
  await expect(apply('--dry-run=server')).rejects.toThrow(/serving\.knative\.dev" denied the request.*nodeSelector/s);
});
