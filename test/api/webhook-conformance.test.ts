// Every conformance case, sent to a real API server that has the CRDs and calls the bundled webhook.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { startApiServer } from '../cluster/api-server.ts';
import { connect } from '../cluster/kube.ts';
import { departures, loadCases } from '../conformance/cases.ts';
import { freePort, waitFor } from '../tools/daemon.ts';
import { startWebhook } from '../webhook/host.ts';
import {
  HOME,
  installChart,
  localhostCertificate,
  lookupEnvironment,
  mountCertificate,
  submit,
  untilWebhookAnswers,
} from '../webhook/install.ts';

/** An object cannot be submitted to a Namespace that does not exist. */
const CANNOT_BE_SET_UP = ['tenancy-selector-namespace-unreadable'];

const cases = loadCases().filter(({ name }) => !CANNOT_BE_SET_UP.includes(name));
const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-webhook-'));
afterAll(() => rm(folder, { recursive: true }));
const api = await startApiServer();
afterAll(api.stop);

const [port, certificate] = await Promise.all([freePort(), localhostCertificate()]);
const url = `https://localhost:${port}/validate`;
await installChart(api, { webhook: { hosting: 'external', url, caBundle: certificate.caBundle, timeoutSeconds: 30 } });
const env = { ...(await lookupEnvironment(api)), ...(await mountCertificate(folder, certificate)) };
const webhook = await startWebhook(env, { port });
afterAll(webhook.stop);

for (const name of ['shop', 'lab']) {
  await api.kube.create({ kind: 'Namespace', metadata: { name } });
  await api.kube.create({ kind: 'ServiceAccount', metadata: { name: 'default', namespace: name } });
}
await untilWebhookAnswers(api);

// The webhook is not asked about the controller, so a case's stored objects are written in its name.
await api.kube.create({
  kind: 'ClusterRoleBinding',
  metadata: { name: 'stage' },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
  subjects: [{ kind: 'ServiceAccount', name: 'kopiur-controller', namespace: HOME }],
});
const stage = await connect(await api.kubeconfigOf(HOME, 'kopiur-controller'));
afterAll(() => stage.transport.close());
await waitFor('the binding to take effect', () => stage.list('ClusterRoleBinding'));

async function store(object) {
  const { kind, metadata, status } = object;
  if (kind === 'Namespace') return stage.apply(object);
  const stored = await stage.create(object);
  return status ? stage.in(metadata.namespace).patchStatus(kind, metadata.name, status) : stored;
}

/** A Namespace cannot be deleted where no controller runs, so it only loses its labels. */
function discard({ kind, metadata: { name, namespace } }) {
  return kind === 'Namespace' ? stage.apply({ kind, metadata: { name } }) : stage.in(namespace).delete(kind, name);
}

const idOf = ({ kind, metadata }) => `${kind}/${metadata.namespace}/${metadata.name}`;

it.each(cases)('$topic: $name', async (each) => {
  const { existing, old, object } = each;
  const others = existing.filter((other) => !old || idOf(other) !== idOf(old));
  try {
    await Promise.all(others.map(store));
    const resourceVersion = old && (await store(old)).metadata.resourceVersion;
    const answer = await submit(api, { ...object, metadata: { ...object.metadata, resourceVersion } });
    const unknown = [...answer.message.matchAll(/unknown field "(.*?)"/g)].map(([, field]) => field);
    const fields = [...answer.causes.map(({ field }) => field ?? ''), ...unknown];
    expect(departures(each, { ...answer, fields, warnings: answer.warnings.length }), answer.message).toEqual([]);
  } finally {
    await Promise.all([...others, ...(old ? [old] : [])].map(discard));
  }
});

it('needed no right that the chart does not grant', () => {
  expect(webhook.log).toContain('denied');
  expect(webhook.log).not.toContain('lookup failed');
});
