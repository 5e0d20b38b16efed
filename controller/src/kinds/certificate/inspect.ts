// Reads certificates with Node's own parser, which costs an idle pass nothing to load.
import { createPrivateKey, X509Certificate } from 'node:crypto';

const DAY_MS = 24 * 60 * 60_000;
export const AUTHORITY_LIFETIME_MS = 3650 * DAY_MS;
export const SERVING_LIFETIME_MS = 365 * DAY_MS;
const RENEW_BEFORE_MS = 90 * DAY_MS;

/** A certificate and its private key, in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

/** What the Secret holds. Any part may be missing or damaged. */
export interface Material {
  serving: KeyPair;
  /** Every CA that the API server should trust, the newest first. */
  bundle: string;
  authorityKey: string;
}

/** Why the serving certificate must be replaced, if it must. */
export function reasonToRenew({ serving, bundle }: Material, dnsNames: string[], now: number): string | undefined {
  const [cert] = certificatesIn(serving.cert);
  if (!cert || !holdsKey(cert, serving.key)) return 'it is missing, or does not match its key';
  if (!lasts(cert, now, RENEW_BEFORE_MS)) return 'it is not valid for the next 90 days';
  if (!dnsNames.every((name) => cert.checkHost(name))) return "it does not name the webhook's Service";
  const vouched = certificatesIn(bundle).some((ca) => lasts(ca, now, RENEW_BEFORE_MS) && cert.verify(ca.publicKey));
  return vouched ? undefined : 'its CA is missing, or is not valid for the next 90 days';
}

/** The stored CA, if it can sign a certificate that it will outlive. */
export function usableAuthority({ bundle, authorityKey }: Material, now: number): KeyPair | undefined {
  const authority = certificatesIn(bundle).find(
    (ca) =>
      ca.ca &&
      ca.publicKey.asymmetricKeyDetails?.namedCurve === 'prime256v1' &&
      holdsKey(ca, authorityKey) &&
      lasts(ca, now, SERVING_LIFETIME_MS),
  );
  return authority && { cert: authority.toString(), key: authorityKey };
}

/** The CAs that a running webhook may still depend on. */
export function unexpired(bundle: string, now: number): string {
  return certificatesIn(bundle)
    .filter((ca) => Date.parse(ca.validTo) > now)
    .join('');
}

function lasts(cert: X509Certificate, now: number, forMs: number): boolean {
  return Date.parse(cert.validFrom) <= now && Date.parse(cert.validTo) > now + forMs;
}

function holdsKey(cert: X509Certificate, key: string): boolean {
  try {
    return cert.checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? []).flatMap((block) => {
    try {
      return [new X509Certificate(block)];
    } catch {
      return [];
    }
  });
}
