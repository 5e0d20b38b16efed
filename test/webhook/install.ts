// The webhook as a process beside a real API server, registered and authorised by the chart.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { mkdtemp, readFile, rename, symlink, writeFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { resourcePath } from '@kopiur/shared/resources';
import { issueAuthority, issueServing } from '../../controller/src/kinds/certificate/issue.ts';
import { schedule } from '../../webhook/src/testing/reviews.ts';
import { LOOPBACK, waitFor } from '../tools/daemon.ts';
import { chartPath, helm } from './chart.ts';

export const HOME = 'kopiur-system';

export function installChart(api, values) {
  const options = ['--namespace', HOME, '--create-namespace', '--skip-crds'];
  return helm(['upgrade', '--install', 'kopiur', chartPath, ...options], values, api.kubeconfig);
}

/** The environment in which the webhook reads the API server with the rights that the chart gives it. */
export async function lookupEnvironment(api) {
  const { users } = JSON.parse(await readFile(await api.kubeconfigOf(HOME, 'kopiur-webhook'), 'utf8'));
  return { KOPIUR_API_URL: api.url, KOPIUR_API_CA_FILE: api.caFile, KOPIUR_API_TOKEN: users[0].user.token };
}

export async function localhostCertificate() {
  const authority = await issueAuthority(Date.now());
  return { ...(await issueServing(authority, ['localhost'], Date.now())), caBundle: btoa(authority.cert) };
}

/** Writes a key pair as the kubelet updates a Secret volume, by swapping a symlink. Returns the webhook's variables. */
export async function mountCertificate(folder, { cert, key }) {
  const version = await mkdtemp(path.join(folder, '..version'));
  await Promise.all([writeFile(`${version}/tls.crt`, cert), writeFile(`${version}/tls.key`, key)]);
  await symlink(version, `${folder}/..next`);
  await rename(`${folder}/..next`, `${folder}/..data`);
  return { KOPIUR_TLS_CERT_FILE: `${folder}/..data/tls.crt`, KOPIUR_TLS_KEY_FILE: `${folder}/..data/tls.key` };
}

/** Creates an object, or replaces one that has a resourceVersion, as a dry run. Gives all that the API server says. */
export async function submit(api, object) {
  const { namespace, name, resourceVersion } = object.metadata;
  const url = api.url + resourcePath(object.kind, namespace, resourceVersion ? name : undefined);
  const request = https.request(`${url}?dryRun=All&fieldValidation=Strict`, {
    method: resourceVersion ? 'PUT' : 'POST',
    ca: readFileSync(api.caFile),
    headers: { authorization: `Bearer ${api.token}`, 'content-type': 'application/json' },
  });
  const [response] = await once(request.end(JSON.stringify(object)), 'response');
  const { message = '', details } = await json(response);
  const warnings = response.headersDistinct.warning ?? [];
  return { allowed: response.statusCode < 300, message, causes: details?.causes ?? [], warnings };
}

/** A registration takes a moment to reach the API server's cache. */
export function untilWebhookAnswers(api) {
  return waitFor('the webhook to deny a bad schedule', async () => {
    const { message } = await submit(api, schedule('never'));
    if (!message.includes('denied the request')) throw new Error(message);
    return true;
  });
}

/** A reverse proxy on loopback. `upstream(request)` resolves to the URL and options to forward with, when it is ready. */
export async function startProxy(upstream, { tls, port = 0 } = {}) {
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('request', async (request, response) => {
    const { url, ca } = await upstream(request);
    const options = { method: request.method, headers: { ...request.headers, host: new URL(url).host }, ca };
    const forwarded = (ca ? https : http).request(url + request.url, { ...options, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, { 'content-type': answer.headers['content-type'] ?? '' })),
    );
    request.pipe(forwarded.on('error', () => response.destroy()));
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  return { url: `http://${LOOPBACK}:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

/** The API server over plain HTTP. Each request waits for `gate` first. */
export function proxyTo(api, gate = () => {}) {
  return startProxy(async (request) => {
    await gate(request);
    return { url: api.url, ca: readFileSync(api.caFile) };
  });
}
