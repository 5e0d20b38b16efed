// Knative Serving as pods, from its own manifests. Traefik is its network layer, and CoreDNS serves its pods.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { parseAllDocuments } from 'yaml';
import { issueAuthority, issueServing } from '../../controller/src/kinds/certificate/issue.ts';
import { installCrds } from '../cluster/api-server.ts';
import { clusterPath, NODE_ADDRESS, SYSTEM_NAMESPACE } from '../cluster/layout.ts';
import { accepts } from '../tools/daemon.ts';
import { PARTS, prepare } from './knative.tools.ts';
import { imageOf, runOnNode } from './programs.ts';

const HOME = 'knative-serving';
const DOMAIN = 'knative.test';

/** What differs from Knative's defaults. */
const SETTINGS = {
  'config-network': { 'ingress-class': 'traefik.ingress.networking.knative.dev' },
  'config-domain': { [DOMAIN]: '' },
  // Our image is in no registry. Knative reads a name without a dot as Docker Hub's.
  'config-deployment': { 'registries-skipping-tag-resolving': 'localhost,index.docker.io' },
  // A pod goes after some 10 s of quiet, and not after 90.
  'config-autoscaler': { 'stable-window': '6s', 'scale-to-zero-grace-period': '2s' },
};

async function readManifests(folders) {
  const texts = [];
  for (const folder of folders) {
    const files = (await readdir(folder, { recursive: true })).filter((name) => name.endsWith('.yaml'));
    for (const name of files.sort()) texts.push(await readFile(path.join(folder, name), 'utf8'));
  }
  const text = texts.join('\n---\n').replace(/ko:\/\/knative\.dev\/serving\/cmd\/(\w+)/g, 'localhost/knative-$1:local');
  return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
}

function adapt(object) {
  if (object.kind === 'ConfigMap') Object.assign(object.data, SETTINGS[object.metadata.name]);
  if (object.kind !== 'Deployment') return;
  const pod = object.spec.template.spec;
  Object.assign(pod, { dnsPolicy: 'None', dnsConfig: { nameservers: [NODE_ADDRESS] } });
  // On a busy machine a late answer is no reason for a restart.
  pod.containers[0].livenessProbe = undefined;
}

async function startServing(s, { programs, manifests }) {
  for (const part of PARTS) await imageOf(`knative-${part}`, { [`/${part}`]: programs[`knative-${part}`] });
  const objects = await readManifests(manifests);
  objects.forEach(adapt);
  const take = (pattern) => objects.filter(({ kind }) => pattern.test(kind));
  const apply = (items) =>
    s.kubectl(['-n', HOME, 'apply', '--server-side', '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
  await installCrds(s, take(/^CustomResourceDefinition$/));
  await apply(take(/^Namespace$/));
  await apply(take(/Role|^(ServiceAccount|ConfigMap|Secret|Service)$/));
  await apply(take(/WebhookConfiguration$|^Deployment$/));
  await s.wait(
    'Knative to start',
    async () => (await s.in(HOME).list('Deployment')).every(({ status }) => status.availableReplicas),
    { seconds: 180 },
  );
}

async function configFile(name, text) {
  await writeFile(clusterPath(name), text);
  return clusterPath(name);
}

/** It forwards nothing, so no question leaves the cluster. */
async function startDns(s, program) {
  const zone = `cluster.local {\nbind ${NODE_ADDRESS}\nkubernetes {\nkubeconfig ${clusterPath('kubeconfig')} test\n}\n}\n`;
  const dns = await runOnNode(s, program, { conf: await configFile('Corefile', zone) });
  await dns.ready(() => accepts(53, NODE_ADDRESS));
  return dns;
}

/** Public routes are on port 443, with this certificate. Cluster-local ones are on port 80. */
async function startIngress(s, program, { cert, key }) {
  const certificates = JSON.stringify({ tls: { certificates: [{ certFile: cert, keyFile: key }] } });
  const traefik = await runOnNode(s, program, {
    'global.checknewversion': false,
    'global.sendanonymoususage': false,
    'entrypoints.public.address': `${NODE_ADDRESS}:443`,
    'entrypoints.public.http.tls': true,
    'entrypoints.private.address': `${NODE_ADDRESS}:80`,
    'providers.file.filename': await configFile('certificates.yaml', certificates),
    'experimental.knative': true,
    'providers.knative.publicentrypoints': 'public',
    'providers.knative.privateentrypoints': 'private',
    'providers.knative.publicservice.name': 'traefik',
    'providers.knative.publicservice.namespace': HOME,
    'providers.knative.privateservice.name': 'traefik',
    'providers.knative.privateservice.namespace': HOME,
    accesslog: true,
  });
  await traefik.ready(() => accepts(443, NODE_ADDRESS));
  return traefik;
}

/** As in most clusters, the API server does not use the cluster's DNS. The mount ends with the cluster. */
async function publish(host) {
  await execa`mount --bind ${await configFile('hosts', `127.0.0.1 localhost\n${NODE_ADDRESS} ${host}\n`)} /etc/hosts`;
}

/** Runs until `s` is closed. `url` and `caBundle` are the chart's values, and `describe()` gives its state and logs. */
export async function startKnative(s) {
  const needs = await prepare();
  const host = `kopiur-webhook.${SYSTEM_NAMESPACE}.${DOMAIN}`;
  const authority = await issueAuthority(Date.now());
  await publish(host);
  const daemons = [await startDns(s, needs.programs.coredns)];

  async function describe() {
    const run = async (...args) => (await s.kubectl(args, { reject: false, all: true })).all;
    const parts = await Promise.all([
      run('get', 'pods,ksvc,revisions,services', '--all-namespaces'),
      run('-n', SYSTEM_NAMESPACE, 'get', 'events', '--field-selector=type=Warning,reason!=MissingClusterDNS'),
      run('-n', HOME, 'logs', '--selector=app', '--prefix', '--tail=300'),
      ...daemons.map(async (daemon) => (await daemon.log()).slice(-2000)),
    ]);
    return parts
      .join('\n\n')
      .replace(/^.*"severity":"INFO".*\n/gm, '')
      .replace(/^(.{600}).+/gm, '$1…');
  }

  try {
    await startServing(s, needs);
    daemons.push(await startIngress(s, needs.programs.traefik, await issueServing(authority, [host], Date.now())));
  } catch (error) {
    throw new Error(`${error.message}\n${await describe()}`);
  }
  return { url: `https://${host}/validate`, caBundle: btoa(authority.cert), describe };
}
