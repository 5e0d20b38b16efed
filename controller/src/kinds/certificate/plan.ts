import { annotations } from '@kopiur/shared/names';
import type { ObjectOfKind, Secret, Unsaved } from '../../kube/objects.ts';
import { managedObject, type Plan } from '../../pass/plan.ts';
import { once, type Planner } from '../../pass/planner.ts';
import { timestamp } from '../../pass/round.ts';
import type { Settings } from '../../settings.ts';
import { type Material, reasonToRenew, SERVING_LIFETIME_MS, unexpired, usableAuthority } from './inspect.ts';

type Wanted = NonNullable<Settings['webhookCertificate']>;

/** Issues and renews the webhook's certificate, and has the API server trust it. */
export const planWebhookCertificate: Planner = (round) => {
  const wanted = round.settings.webhookCertificate;
  return wanted ? once('webhook certificate', (plan) => keepCertificate(plan, wanted))(round) : [];
};

async function keepCertificate(plan: Plan, { secretName, configurationName, dnsNames }: Wanted): Promise<void> {
  const { view, now, settings } = plan.round;
  const [secret, configuration] = await Promise.all([
    view.get('Secret', secretName, settings.namespace),
    view.get('ValidatingWebhookConfiguration', configurationName),
  ]);
  const stored = materialOf(secret);
  const reason = reasonToRenew(stored, dnsNames, now);
  const material = reason ? await renew(stored, dnsNames, now) : stored;

  // Trust comes first, so that the webhook never serves a certificate that the API server would refuse.
  if (configuration) trust(plan, configuration, material.bundle);
  // Helm creates the configuration last, so the first pass can be ahead of it.
  else plan.lingerFor(secret?.metadata.creationTimestamp);
  if (!reason) return;

  const data = dataOf(material);
  const metadata = { annotations: { [annotations.webhookCertNotAfter]: timestamp(now + SERVING_LIFETIME_MS) } };
  if (secret) {
    plan.patch(secret, { metadata, data });
    plan.eventOn(secret, 'Normal', 'CertificateRenewed', `The webhook's certificate was replaced, because ${reason}.`);
  } else {
    const envelope = managedObject('Secret', { name: secretName, namespace: settings.namespace, ...metadata });
    const created: Unsaved<Secret> = { ...envelope, type: 'kubernetes.io/tls', data };
    plan.create(created);
  }
}

async function renew(stored: Material, dnsNames: string[], now: number): Promise<Material> {
  const { issueAuthority, issueServing } = await import('./issue.ts');
  const kept = usableAuthority(stored, now);
  const authority = kept ?? (await issueAuthority(now));
  return {
    serving: await issueServing(authority, dnsNames, now),
    // An old CA stays, as the webhook serves the old certificate until the kubelet has refreshed its files.
    bundle: (kept ? '' : authority.cert) + unexpired(stored.bundle, now),
    authorityKey: authority.key,
  };
}

function trust(plan: Plan, configuration: ObjectOfKind<'ValidatingWebhookConfiguration'>, bundle: string): void {
  const { webhooks = [] } = configuration;
  const caBundle = encode(bundle);
  if (webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) return;
  plan.patch(configuration, {
    webhooks: webhooks.map((webhook) => ({ ...webhook, clientConfig: { ...webhook.clientConfig, caBundle } })),
  });
}

function materialOf(secret: Secret | undefined): Material {
  const read = (key: string): string => Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
  return {
    serving: { cert: read('tls.crt'), key: read('tls.key') },
    bundle: read('ca.crt'),
    authorityKey: read('ca.key'),
  };
}

function dataOf({ serving, bundle, authorityKey }: Material): Record<string, string> {
  return {
    'tls.crt': encode(serving.cert),
    'tls.key': encode(serving.key),
    'ca.crt': encode(bundle),
    'ca.key': encode(authorityKey),
  };
}

function encode(text: string): string {
  return Buffer.from(text).toString('base64');
}
