import { createPrivateKey, X509Certificate } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../../kube/api.ts';
import { World } from '../../testing/world.ts';
import { planWebhookCertificate } from './plan.ts';

const DAY = 24 * 60 * 60;
const HOST = 'kopiur-webhook.kopiur-system.svc';
const KIND = 'ValidatingWebhookConfiguration';
const configuration = {
  kind: KIND,
  metadata: { name: 'validating' },
  webhooks: [{ name: 'validate', failurePolicy: 'Fail', clientConfig: { service: { name: 'kopiur-webhook' } } }],
};

function install() {
  const webhookCertificate = { secretName: 'tls', configurationName: 'validating', dnsNames: [HOST] };
  return new World([planWebhookCertificate], { webhookCertificate });
}

async function issued() {
  const world = install();
  world.add(configuration);
  await world.pass();
  return world;
}

const stored = (world, key) => atob(world.get('Secret', 'tls', 'kopiur-system').data[key]);
const serving = (world) => new X509Certificate(stored(world, 'tls.crt'));
const edit = (world, data) => world.edit('Secret', 'tls', { data }, 'kopiur-system');
const daysLeft = (world, cert) => (Date.parse(cert.validTo) - world.now) / 1000 / DAY;

function trusts(world, cert) {
  const bundle = atob(world.get(KIND, 'validating').webhooks[0].clientConfig.caBundle);
  return bundle.split(/(?=-----BEGIN)/).some((pem) => cert.verify(new X509Certificate(pem).publicKey));
}

describe("the webhook's certificate", () => {
  it('is issued for a year, by a CA of ten years that the API server trusts', async () => {
    const world = await issued();
    const cert = serving(world);
    expect(cert.checkHost(HOST)).toBe(HOST);
    expect(cert.checkPrivateKey(createPrivateKey(stored(world, 'tls.key')))).toBe(true);
    expect(daysLeft(world, cert)).toBe(365);
    expect(daysLeft(world, new X509Certificate(stored(world, 'ca.crt')))).toBe(3650);
    expect(trusts(world, cert)).toBe(true);
    expect(world.get(KIND, 'validating').webhooks[0]).toMatchObject(configuration.webhooks[0]);
  });

  it('costs an idle pass two reads and no write', async () => {
    const world = await issued();
    world.advance(274 * DAY);
    world.api.requests = [];
    await world.pass();
    expect(world.api.requests.filter((request) => /Secret|Webhook/.test(request))).toEqual([
      'get Secret/kopiur-system/tls',
      `get ${KIND}/validating`,
    ]);
  });

  it('is renewed by the same CA 90 days before it expires', async () => {
    const world = await issued();
    const bundle = stored(world, 'ca.crt');
    world.advance(276 * DAY);
    await world.pass();
    expect(daysLeft(world, serving(world))).toBe(365);
    expect(stored(world, 'ca.crt')).toBe(bundle);
    expect(world.events()).toEqual(['CertificateRenewed']);
  });

  it('outlives its CA, and the certificate still being served stays trusted at each renewal', async () => {
    const world = await issued();
    const first = serving(world);
    for (let renewal = 0; renewal < 15; renewal++) {
      const before = serving(world);
      world.advance(280 * DAY);
      await world.pass();
      expect([trusts(world, before), trusts(world, serving(world))]).toEqual([true, true]);
    }
    expect(trusts(world, first)).toBe(false);
  });

  it('keeps a good certificate that came without its CA key, and replaces the CA when it is due', async () => {
    const world = await issued();
    const before = serving(world);
    edit(world, { 'ca.key': null });
    expect(await world.plan()).toEqual([]);
    world.advance(280 * DAY);
    await world.pass();
    expect(serving(world).issuer).not.toBe(before.issuer);
    expect([trusts(world, before), trusts(world, serving(world))]).toEqual([true, true]);
  });

  it.each(['tls.crt', 'tls.key', 'ca.crt'])('is replaced when %s is damaged', async (key) => {
    const world = await issued();
    const before = serving(world);
    edit(world, { [key]: btoa('-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----') });
    await world.pass();
    expect(serving(world).serialNumber).not.toBe(before.serialNumber);
    expect(trusts(world, serving(world))).toBe(true);
  });

  it('is replaced when the Service has a new name', async () => {
    const world = await issued();
    world.settings.webhookCertificate.dnsNames = ['other.kopiur-system.svc'];
    await world.pass();
    expect(serving(world).subjectAltName).toBe('DNS:other.kopiur-system.svc');
  });

  it('is made before the configuration exists, and trusted once it does', async () => {
    const world = install();
    await world.pass();
    const cert = serving(world);
    world.add(configuration);
    await world.pass();
    expect(trusts(world, cert)).toBe(true);
  });

  it('is not swapped while the API server cannot be told of the new CA', async () => {
    const world = await issued();
    const before = stored(world, 'tls.crt');
    edit(world, { 'ca.key': null });
    world.advance(280 * DAY);
    world.api.intercept = (verb, { kind }) => {
      if (verb === 'patch' && kind === KIND) throw new ApiError(500, 'unavailable');
    };
    await world.pass({ faults: true });
    expect(stored(world, 'tls.crt')).toBe(before);
  });

  it('is left to others in the other modes', () => {
    expect(planWebhookCertificate({ settings: new World([]).settings })).toEqual([]);
  });
});
