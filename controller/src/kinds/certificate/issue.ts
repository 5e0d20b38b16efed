// Slow to load, so it is imported only when a certificate is due.
import '@abraham/reflection';
import { createPrivateKey } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { AUTHORITY_LIFETIME_MS, type KeyPair, SERVING_LIFETIME_MS } from './inspect.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
/** The API server's clock may be behind ours. */
const BACKDATE_MS = 60 * 60_000;

export async function issueAuthority(now: number): Promise<KeyPair> {
  const keys = await newKeys();
  const cert = await x509.X509CertificateGenerator.createSelfSigned({
    ...validity(now, AUTHORITY_LIFETIME_MS),
    name: `CN=kopiur-webhook-ca-${Math.floor(now / 1000)}`,
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return toPem(cert, keys.privateKey);
}

export async function issueServing(authority: KeyPair, dnsNames: string[], now: number): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(authority.cert);
  const issuerKey = new Uint8Array(createPrivateKey(authority.key).export({ type: 'pkcs8', format: 'der' }));
  const issuerKeyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const keys = await newKeys();
  const cert = await x509.X509CertificateGenerator.create({
    ...validity(now, SERVING_LIFETIME_MS),
    subject: 'CN=kopiur-webhook',
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: await crypto.subtle.importKey('pkcs8', issuerKey, ALGORITHM, false, ['sign']),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(dnsNames.map((value): x509.JsonGeneralName => ({ type: 'dns', value }))),
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
    ],
  });
  return toPem(cert, keys.privateKey);
}

function newKeys(): Promise<CryptoKeyPair> {
  return crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}

function validity(now: number, lifetimeMs: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(now - BACKDATE_MS), notAfter: new Date(now + lifetimeMs) };
}

async function toPem(cert: x509.X509Certificate, key: CryptoKey): Promise<KeyPair> {
  const der = await crypto.subtle.exportKey('pkcs8', key);
  return { cert: `${cert.toString('pem')}\n`, key: `${x509.PemConverter.encode(der, 'PRIVATE KEY')}\n` };
}
