// Each way to host the webhook, against one real API server. The tests change its install, so they run in order.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import http from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import tls from 'node:tls';
import { execa } from 'execa';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { issueServing } from '../../controller/src/kinds/certificate/issue.ts';
import {
  manifest,
  policy,
  post,
  review,
  schedule,
  tenantPolicy,
  twinOf,
  verdictOf,
} from '../../webhook/src/testing/reviews.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { departures, loadCases } from '../conformance/cases.ts';
import { accepts, freePort, LOOPBACK, waitFor } from '../tools/daemon.ts';
import { projectRoot } from '../tools/tools.ts';
import { passOf, render } from '../webhook/chart.ts';
import { startServer, startWebhook } from '../webhook/host.ts';
import {
  HOME,
  installChart,
  localhostCertificate,
  lookupEnvironment,
  mountCertificate,
  proxyTo,
  startProxy,
  submit,
  untilWebhookAnswers,
} from '../webhook/install.ts';
import { runtimes, startRuntime } from '../webhook/runtimes.ts';

const TOKEN = 'a-token-for-this-test';
const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-webhook-'));
afterAll(() => rm(folder, { recursive: true }));

/** Has the API server send the token to one host, as docs/webhook.md describes. */
async function admissionConfiguration(host) {
  const [file, kubeConfigFile] = [`${folder}/admission.json`, `${folder}/webhooks.kubeconfig`];
  const apiVersion = 'apiserver.config.k8s.io/v1';
  const configuration = { apiVersion, kind: 'WebhookAdmissionConfiguration', kubeConfigFile };
  const plugins = [{ name: 'ValidatingAdmissionWebhook', configuration }];
  const users = [{ name: host, user: { token: TOKEN } }];
  await writeFile(kubeConfigFile, JSON.stringify({ apiVersion: 'v1', kind: 'Config', users }));
  await writeFile(file, JSON.stringify({ apiVersion, kind: 'AdmissionConfiguration', plugins }));
  return { 'admission-control-config-file': file };
}

const ingressPort = await freePort();
const api = await startApiServer({ extraFlags: await admissionConfiguration(`localhost:${ingressPort}`) });
afterAll(api.stop);
const home = api.kube.in(HOME);
await api.kube.create({ kind: 'Namespace', metadata: { name: 'shop' } });
await api.kube.create(policy('app'));
await installChart(api, {});
const lookups = await lookupEnvironment(api);

const judge = async ({ url }, object, headers) =>
  (await (await fetch(`${url}/validate`, post(review(object), headers))).json()).response;

const OVERSIZE = 8 * 2 ** 20 + 1;

/**
 * The server may close a connection whose body it has refused. So this takes one of its own, and sends no more than the
 * server reads before it answers.
 */
async function statusOfOversize({ url }, headers, start) {
  const request = http.request(`${url}/validate`, { method: 'POST', headers, agent: false });
  request.flushHeaders();
  request.write(start);
  const [response] = await once(request, 'response');
  request.on('error', () => {}).destroy();
  return response.statusCode;
}

describe('standalone', () => {
  const registration = () => api.kube.get('ValidatingWebhookConfiguration', 'kopiur-validating');
  const caBundle = async () => atob((await registration()).webhooks[0].clientConfig.caBundle);
  const host = `kopiur-webhook.${HOME}.svc`;

  /** One pass with the chart's settings and rights. Returns the Secret's files. */
  async function pass() {
    const args = ['dist/controller.js', '--kubeconfig', await api.kubeconfigOf(HOME, 'kopiur-controller')];
    await execa(process.execPath, args, {
      cwd: projectRoot,
      env: { KOPIUR_SETTINGS: passOf(await render({ pass: { warmSeconds: 0 } })).settings },
    });
    const { data } = await home.get('Secret', 'kopiur-webhook-tls');
    const [cert, key, ca, caKey] = ['tls.crt', 'tls.key', 'ca.crt', 'ca.key'].map((name) => atob(data[name]));
    return { cert, key, authority: { cert: ca, key: caKey } };
  }

  /** Waits until a new connection, verified as the API server would, gets this certificate. */
  function untilServed(port, { cert }) {
    return waitFor('the certificate to be served', async () => {
      const socket = tls.connect({ host: LOOPBACK, port, servername: host, ca: await caBundle() });
      await once(socket, 'secureConnect');
      const served = socket.getPeerX509Certificate().fingerprint256;
      socket.destroy();
      return served === new X509Certificate(cert).fingerprint256;
    });
  }

  /** No pod runs here, so the Service is made to lead to the process. */
  async function routeServiceTo(port) {
    await home.delete('Service', 'kopiur-webhook');
    const spec = { type: 'ExternalName', externalName: 'localhost' };
    await home.create({ kind: 'Service', metadata: { name: 'kopiur-webhook' }, spec });
    const { webhooks } = await registration();
    webhooks[0].clientConfig.service.port = port;
    await api.kube.patch('ValidatingWebhookConfiguration', 'kopiur-validating', { webhooks });
  }

  it('gets a certificate from the first pass, and a renewed one without a restart', async () => {
    const first = await pass();
    const trusted = await caBundle();
    await installChart(api, { logging: { level: 'debug' } });
    expect(await caBundle(), 'the CA after a helm upgrade').toBe(trusted);

    const metricsPort = await freePort();
    const files = await mountCertificate(folder, first);
    const webhook = await startWebhook({ ...lookups, ...files, KOPIUR_METRICS_PORT: String(metricsPort) });
    onTestFinished(webhook.stop);
    await routeServiceTo(webhook.port);
    await untilWebhookAnswers(api);

    const input = JSON.stringify(schedule('*/5 * * * *'));
    expect((await api.kubectl(['create', '--dry-run=server', '-f', '-'], { input })).stderr).toMatch(
      /^Warning: spec\.schedule\.cron: .*\[warn-sub-hourly\]$/,
    );
    const metrics = await (await fetch(`http://${LOOPBACK}:${metricsPort}/metrics`)).text();
    expect(metrics).toContain('kopiur_webhook_admission_total{kind="SnapshotSchedule",decision="allowed"} 1\n');
    expect(metrics).toMatch(/^kopiur_pass_last_success_timestamp_seconds \d/m);

    // A certificate that is due, and a CA that cannot sign its successor.
    const aged = await issueServing(first.authority, [host], Date.now() - 300 * 24 * 3600_000);
    const data = { 'tls.crt': btoa(aged.cert), 'tls.key': btoa(aged.key), 'ca.key': null };
    await home.patch('Secret', 'kopiur-webhook-tls', { data });
    await mountCertificate(folder, aged);
    const renewed = await pass();
    expect(await caBundle()).not.toBe(trusted);
    await untilServed(webhook.port, aged);

    await mountCertificate(folder, { cert: renewed.cert, key: aged.key });
    await waitFor('the mismatch to be noticed', () => webhook.log.includes('the old one is kept'));
    await untilServed(webhook.port, aged);

    await mountCertificate(folder, renewed);
    await untilServed(webhook.port, renewed);
    await untilWebhookAnswers(api);
  });

  it('is not asked about finalizers or the controller, so being down stops neither', async () => {
    const shop = api.kube.in('shop');
    await shop.patch('SnapshotPolicy', 'app', { metadata: { finalizers: ['example.com/hold'] } });
    const asController = ['--as', `system:serviceaccount:${HOME}:kopiur-controller`];
    const snapshot = manifest('Snapshot', 'first', { policyRef: { name: 'app' } });
    await api.kubectl(['create', ...asController, '--dry-run=server', '-f', '-'], { input: JSON.stringify(snapshot) });

    await expect(shop.create(snapshot)).rejects.toThrow('failed calling webhook');
    const relabel = shop.patch('SnapshotPolicy', 'app', { metadata: { labels: { tier: 'gold' } } });
    await expect(relabel).rejects.toThrow('failed calling webhook');
  });

  it('answers the review under way when it is told to stop, and exits 0', async () => {
    let release = () => {};
    const gate = new Promise((resolve) => {
      release = resolve;
    });
    const held = [];
    const proxy = await proxyTo(api, (request) => held.push(request) && gate);
    onTestFinished(proxy.stop);
    const webhook = await startWebhook({ ...lookups, KOPIUR_API_URL: proxy.url });
    onTestFinished(webhook.stop);
    const answer = fetch(`${webhook.url}/validate?timeout=30s`, post(review(twinOf('app'))));
    await waitFor('a lookup', () => held.length > 0);

    const exitCode = webhook.stop();
    await waitFor('the port to close', async () => !(await accepts(webhook.port)));
    release();
    expect((await (await answer).json()).response.status.message).toContain('[identity-collision]');
    expect(await exitCode).toBe(0);
  });

  it('works with only a port, and outlives bad requests', async () => {
    const webhook = await startWebhook();
    onTestFinished(webhook.stop);
    const status = async (init) => (await fetch(`${webhook.url}/validate`, init)).status;
    const streamed = (text) => ({ method: 'POST', body: new Blob([text]).stream(), duplex: 'half' });
    expect(await status(post('not json'))).toBe(400);
    expect(await status(post('['.repeat(4_000_000)))).toBe(400);
    expect(await status(streamed(JSON.stringify(review(policy('app')))))).toBe(200);
    expect(await statusOfOversize(webhook, { 'content-length': OVERSIZE }, '')).toBe(413);
    expect(await statusOfOversize(webhook, {}, ' '.repeat(OVERSIZE))).toBe(413);
    expect((await judge(webhook, schedule('0 2 * * *'))).allowed).toBe(true);
  });
});

describe('behind an ingress that ends TLS', () => {
  async function register(values, upstream) {
    const { caBundle, ...pair } = await localhostCertificate();
    const ingress = await startProxy(upstream, { tls: pair, port: ingressPort });
    onTestFinished(ingress.stop);
    const webhook = { ...values, url: `https://localhost:${ingressPort}/validate`, caBundle };
    const chart = await render({ webhook });
    await api.kube.delete('ValidatingWebhookConfiguration', 'kopiur-validating');
    await api.kube.create(chart.find('ValidatingWebhookConfiguration'));
    return chart;
  }

  it("keeps Knative's container contract: starts on demand on $PORT, and stops on SIGTERM", async () => {
    const pods = [];
    let running = Promise.resolve();
    const scaleFromZero = async () => {
      const { command, env, readinessProbe } = chart.find('Service').spec.template.spec.containers[0];
      const port = await freePort();
      const args = command.slice(1).map((word) => word.replace('/app', projectRoot));
      const pod = await startServer(port, process.execPath, args, {
        ...Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, valueFrom ? TOKEN : value])),
        ...lookups,
        PORT: String(port),
        KOPIUR_LISTEN_ADDRESS: LOOPBACK,
      });
      pods.push(pod);
      await waitFor('readiness', async () => (await fetch(pod.url + readinessProbe.httpGet.path)).ok);
      return pod;
    };
    onTestFinished(() => Promise.all(pods.map((pod) => pod.stop())));
    const values = { hosting: 'knative', timeoutSeconds: 30, bearerToken: { secretName: 'token' } };
    const chart = await register(values, () => {
      running = running.then((pod) => pod ?? scaleFromZero());
      return running;
    });
    await untilWebhookAnswers(api);
    expect((await fetch(`${pods[0].url}/validate`, post(review(policy('app'))))).status).toBe(401);

    expect(await pods[0].stop()).toBe(0);
    running = Promise.resolve();
    expect((await submit(api, twinOf('app'))).message).toContain('[identity-collision]');
    expect(pods).toHaveLength(2);
  });

  it('answers within its timeout when lookups hang: tenancy denies, the rest is let through', async () => {
    const proxy = await proxyTo(api, () => new Promise(() => {}));
    onTestFinished(proxy.stop);
    const webhook = await startWebhook({ ...lookups, KOPIUR_API_URL: proxy.url });
    onTestFinished(webhook.stop);
    await register({ hosting: 'external', timeoutSeconds: 12 }, () => webhook);
    await untilWebhookAnswers(api);

    const tenant = { ...tenantPolicy(), metadata: { name: 'tenant', namespace: 'shop' } };
    const [closed, open] = await Promise.all([submit(api, tenant), submit(api, twinOf('app'))]);
    expect(closed.message).toMatch(/denied the request: .*\[tenancy\]/);
    expect(open).toMatchObject({ allowed: true });
    expect(webhook.log).toContain('did not answer in time');
  });
});

describe('a Fetch-style runtime', () => {
  const cases = loadCases();
  const answers = new Map();

  it.each(runtimes)('%s gives the same answer to every case, and reads the API server', async (runtime) => {
    const proxy = await proxyTo(api);
    onTestFinished(proxy.stop);
    const env = { KOPIUR_WEBHOOK_TOKEN: TOKEN, KOPIUR_API_URL: proxy.url, KOPIUR_API_TOKEN: lookups.KOPIUR_API_TOKEN };
    const server = await startRuntime(runtime, env, folder);
    onTestFinished(server.stop);

    for (const each of cases) {
      const body = post({ existing: each.existing, review: review(each.object, each.old) });
      const { response } = await (await fetch(`${server.url}/case`, body)).json();
      expect(departures(each, verdictOf(response)), each.name).toEqual([]);
      if (!answers.has(each)) answers.set(each, response);
      expect(response, each.name).toEqual(answers.get(each));
    }

    const authorization = `Bearer ${TOKEN}`;
    expect((await judge(server, twinOf('app'), { authorization })).status.message).toContain('[identity-collision]');
    expect((await fetch(`${server.url}/validate`, post(review(policy('app'))))).status).toBe(401);
    expect((await fetch(`${server.url}/validate`, post('['.repeat(9999), { authorization }))).status).toBe(400);
  });
});
