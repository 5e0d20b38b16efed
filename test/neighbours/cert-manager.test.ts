import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import { execa } from 'execa';
import { expect } from 'vitest';
import { applyChart, helm, untilWebhookAnswers } from '../cluster/chart.ts';
import { isTrue, SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { tool } from '../tools/tools.ts';
import { AS_OF, startCertManager } from './cert-manager.ts';

const LEAF = 'kopiur-webhook';
const SOON = { seconds: 120 };
const decode = (text = '') => Buffer.from(text, 'base64').toString();
const serialOf = (pem) => new X509Certificate(pem).serialNumber;

function webhookOf(s) {
  const system = s.in(SYSTEM_NAMESPACE);
  const pod = async () => (await system.list('Pod', { labelSelector: 'app.kubernetes.io/component=webhook' }))[0];
  const stored = async (key) => decode((await system.get('Secret', 'kopiur-webhook-tls')).data[key]);
  const trusted = async () =>
    decode((await s.get('ValidatingWebhookConfiguration', 'kopiur-validating')).webhooks[0].clientConfig.caBundle);

  /** The API server keeps its connection, so only a new one shows whether it would still get through. */
  async function served() {
    const [{ status }, ca] = [await pod(), await trusted()];
    const socket = connect({ host: status.podIP, port: 8443, servername: `${LEAF}.${SYSTEM_NAMESPACE}.svc`, ca });
    try {
      await once(socket, 'secureConnect');
      return socket.getPeerCertificate().serialNumber;
    } finally {
      socket.destroy();
    }
  }

  /** Returns once the Secret holds a new certificate and its CA is trusted. The pod may still serve the old one. */
  async function replace(action) {
    const before = await stored('tls.crt');
    await action();
    const isReplaced = async () =>
      (await stored('tls.crt')) !== before && (await trusted()).includes((await stored('ca.crt')).trim());
    await s.until('a new certificate, and trust in its CA', isReplaced, SOON);
  }

  /** Any change to a pod has the kubelet refresh its files, which otherwise takes a minute or two. */
  function untilServed() {
    async function isServed() {
      const annotations = { refresh: `${Date.now()}` };
      await system.patch('Pod', (await pod()).metadata.name, { metadata: { annotations } });
      return (await served()) === serialOf(await stored('tls.crt'));
    }
    return s.wait('the pod to serve the stored certificate', isServed, SOON);
  }

  /** Fails if a single review, or a new connection at the worst moment, does not get through. */
  async function replaceUnnoticed(action) {
    const probe = { kind: 'Snapshot', metadata: { name: 'probe' }, spec: {} };
    const answers = new Set();
    let isOver = false;
    const asking = (async () => {
      for (let isLast = false; !isLast; await sleep(200)) {
        isLast = isOver;
        const answer = await s.create(probe, { dryRun: 'All' }).then(
          () => 'reviewed',
          ({ message }) => (message.includes('denied the request') ? 'reviewed' : message),
        );
        answers.add(answer);
      }
    })();
    try {
      await replace(action);
      await served();
      await untilServed();
    } finally {
      isOver = true;
      await asking;
    }
    expect([...answers]).toEqual(['reviewed']);
  }

  return { pod, stored, trusted, replace, untilServed, replaceUnnoticed };
}

const ofCertManager = (plural) => `/apis/cert-manager.io/v1/namespaces/${SYSTEM_NAMESPACE}/${plural}`;
const listOf = async (s, plural) => (await s.request({ path: ofCertManager(plural) })).items;

/** As `cmctl renew` does. */
async function renew(s, name) {
  const path = ofCertManager(`certificates/${name}`);
  // A Certificate that found a good Secret in place has no revision.
  const revisionOf = ({ status }) => status.revision ?? 0;
  async function settledAt(revision) {
    const found = await s.request({ path });
    return isTrue(found, 'Ready') && !isTrue(found, 'Issuing') && revisionOf(found) >= revision && found;
  }
  const { status } = await s.wait(`Certificate ${name} to be ready`, () => settledAt(0), SOON);
  const lastTransitionTime = new Date().toISOString();
  const issuing = { type: 'Issuing', status: 'True', reason: 'ManuallyTriggered', lastTransitionTime };
  const body = { status: { conditions: [...status.conditions, issuing] } };
  await s.request({ method: 'PATCH', path: `${path}/status`, body, contentType: 'application/merge-patch+json' });
  await s.wait(`Certificate ${name} to be renewed`, () => settledAt(revisionOf({ status }) + 1), SOON);
}

const useMode = (mode) => () => applyChart({ 'webhook.tls.mode': mode });

scenario('cert-manager: a switch to it and back fails no review, where the injector keeps the old CA', async (s) => {
  const webhook = webhookOf(s);
  await startCertManager(s, AS_OF[1.19]);
  await webhook.replaceUnnoticed(useMode('cert-manager'));
  await webhook.replaceUnnoticed(useMode('self'));
});

scenario('cert-manager: a renewal fails no review, even where the injector drops the old CA', async (s) => {
  const webhook = webhookOf(s);
  await startCertManager(s, AS_OF[1.17]);
  await webhook.replace(useMode('cert-manager'));
  await webhook.untilServed();
  await untilWebhookAnswers(s);

  await webhook.replaceUnnoticed(() => renew(s, LEAF));
  await webhook.replaceUnnoticed(() => renew(s, `${LEAF}-ca`).then(() => renew(s, LEAF)));
  expect((await s.kopiur(['doctor', '-n', s.namespace])).stdout).toMatch(/ok +webhook admission/);
  await webhook.replaceUnnoticed(useMode('self'));
});

scenario(
  'cert-manager: a new install passes its validation and answers, also with an issuer that you name',
  async (s) => {
    const [webhook, system] = [webhookOf(s), s.in(SYSTEM_NAMESPACE)];
    await startCertManager(s, AS_OF[1.17]);
    await helm('uninstall', 'kopiur', '--no-hooks');
    await s.wait('the webhook to go', async () => !(await webhook.pod()), SOON);
    for (const name of [`${LEAF}-tls`, `${LEAF}-ca`]) await system.delete('Secret', name);
    await applyChart({ 'webhook.tls.mode': 'cert-manager' });
    await untilWebhookAnswers(s);
    const objects = [...(await listOf(s, 'issuers')), ...(await listOf(s, 'certificates'))];
    expect(objects).toHaveLength(4);
    for (const object of objects)
      await execa(await tool('cert-manager'), ['validate'], { input: JSON.stringify(object) });

    const mine = {
      apiVersion: 'cert-manager.io/v1',
      kind: 'Issuer',
      metadata: { name: 'mine' },
      spec: { selfSigned: {} },
    };
    await s.request({ method: 'POST', path: ofCertManager('issuers'), body: mine });
    await webhook.replace(() => applyChart({ 'webhook.certManager.issuerRef': { kind: 'Issuer', name: 'mine' } }));
    await webhook.untilServed();
    await untilWebhookAnswers(s);

    // Why the chart has a CA: with a self-signed issuer, each renewal ends the trust in what the pod still serves.
    const served = await webhook.stored('tls.crt');
    await webhook.replace(() => renew(s, LEAF));
    expect(await webhook.trusted()).not.toContain(served.trim());
  },
);
