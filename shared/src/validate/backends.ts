// Rules for one backend, and for two that one pod must open together.
import { variantOf } from '../api/build.ts';
import type { AnyRepository, Backend, ObjectRef, S3Tls } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isBlank } from '../base/text.ts';
import { backendTargetKey, credentialSecret, workloadServiceAccount } from '../domain/backend.ts';
import { type RuleId, refuse, refuseIf, warn } from './rule.ts';
import { dns1123Name, duration, nfsVolume } from './values.ts';

export const BACKEND = Path.spec.key('backend');

export function backend(block: Backend, parent: Path): Finding[] {
  const { type, value } = variantOf(block);
  const at = parent.key(type);
  switch (type) {
    case 's3':
      return [...backendAuth(value.auth, at.key('auth')), ...backendTls(value.tls, at.key('tls'))];
    case 'azure':
      return [
        ...backendAuth(value.auth, at.key('auth')),
        ...refuseIf(
          value.auth?.workloadIdentity && value.storageAccount === undefined,
          'azure-storage-account',
          at.key('storageAccount'),
          'is required with workloadIdentity, which does not say what account to use. Set it.',
        ),
      ];
    case 'gcs':
      return backendAuth(value.auth, at.key('auth'));
    case 'filesystem':
      return value.volume && 'nfs' in value.volume ? nfsVolume(value.volume.nfs, at.key('volume', 'nfs')) : [];
    case 'rclone':
      return duration('rclone-startup-timeout', value.startupTimeout, at.key('startupTimeout'));
    case 'gdrive': {
      const message = "is blank. Write the id at the end of the folder's Drive URL.";
      return refuseIf(isBlank(value.folderId), 'gdrive-folder', at.key('folderId'), message);
    }
    case 'b2':
    case 'sftp':
    case 'webDav':
      return [];
  }
}

interface CloudAuth {
  secretRef?: ObjectRef | undefined;
  workloadIdentity?: { serviceAccountName: string } | undefined;
}

function backendAuth(auth: CloudAuth | undefined, at: Path): Finding[] {
  if (!auth?.workloadIdentity) return [];
  const message = 'sets both secretRef and workloadIdentity, and only one can be used. Remove the other.';
  return [
    ...refuseIf(auth.secretRef, 'backend-auth', at, message),
    ...dns1123Name(auth.workloadIdentity.serviceAccountName, at.key('workloadIdentity', 'serviceAccountName')),
  ];
}

function backendTls(tls: S3Tls | undefined, at: Path): Finding[] {
  if (!tls?.caBundleRef) return [];
  const { configMapName, key } = tls.caBundleRef;
  const name = at.key('caBundleRef', 'configMapName');
  return [
    ...refuseIf(configMapName === undefined, 'backend-tls', name, 'is missing. Name the ConfigMap with the bundle.'),
    ...dns1123Name(configMapName, name),
    ...refuseIf(
      key !== undefined && isBlank(key),
      'backend-tls',
      at.key('caBundleRef', 'key'),
      'is blank. Name the key that holds the bundle, or remove it for ca.crt.',
    ),
    ...refuseIf(
      tls.disableTls,
      'backend-tls',
      at.key('disableTls'),
      'caBundleRef has no effect without TLS. Remove disableTls, or remove caBundleRef.',
    ),
  ];
}

export function warnNfsFsGroup({ backend, moverDefaults }: AnyRepository['spec']): Finding[] {
  if (!('filesystem' in backend && backend.filesystem.volume && 'nfs' in backend.filesystem.volume)) return [];
  const { securityContext: container, podSecurityContext: pod } = moverDefaults ?? {};
  if ((container?.runAsUser ?? pod?.runAsUser) !== undefined || pod?.supplementalGroups?.length) return [];
  const message = 'NFS ignores fsGroup, so writes may fail. In moverDefaults set runAsUser or supplementalGroups.';
  return warn('warn-nfs-fsgroup', BACKEND.key('filesystem', 'volume', 'nfs'), message);
}

export function warnTlsSkipVerify({ backend }: AnyRepository['spec']): Finding[] {
  if (!('s3' in backend && backend.s3.tls?.caBundleRef && backend.s3.tls.insecureSkipVerify)) return [];
  const message = 'insecureSkipVerify leaves caBundleRef unused. Remove it to have the certificate checked.';
  return warn('warn-tls-skip-verify', BACKEND.key('s3', 'tls'), message);
}

/** A pod can use only the Secrets of its own namespace. With no `own`, naming any namespace is refused. */
export function secretNamespace(rule: RuleId, block: Backend, own: string | undefined, at: Path): Finding[] {
  const secret = credentialSecret(block);
  if (secret?.ref.namespace === undefined || secret.ref.namespace === own) return [];
  const place = own === undefined ? 'that of the password Secret' : quote(own);
  const message = `the Job can read Secrets only in its own namespace, ${place}. Put the Secret there and remove this field.`;
  return refuse(rule, at.key(...secret.keys, 'namespace'), message);
}

export function distinctStorage(rule: RuleId, one: Backend, other: Backend, at: Path): Finding[] {
  const message = 'would copy a repository onto itself: both sides name the same storage. Point one of them elsewhere.';
  return refuseIf(backendTargetKey(one) === backendTargetKey(other), rule, at, message);
}

export function mountCollision(one: Backend, other: Backend, at: Path): Finding[] {
  if (!('filesystem' in one && 'filesystem' in other) || one.filesystem.path !== other.filesystem.path) return [];
  const message = `one pod would mount both sides at ${quote(one.filesystem.path)}. Give one of them another path.`;
  return refuse('mount-collision', at, message);
}

export function authPair(one: Backend, other: Backend, at: Path): Finding[] {
  const [ours, theirs] = [workloadServiceAccount(one), workloadServiceAccount(other)];
  if (ours === theirs) return [];
  if (ours !== undefined && theirs !== undefined) {
    const problem = `one pod opens both sides, and cannot run as both ${quote(ours)} and ${quote(theirs)}`;
    return refuse('auth-pair', at, `${problem}. Use one ServiceAccount that has access to both.`);
  }
  const { type } = variantOf(one);
  return refuseIf(
    type === variantOf(other).type && (type === 's3' || type === 'azure'),
    'auth-pair',
    at,
    `one pod opens both sides, so the ${type} keys of one would override the workloadIdentity of the other. Use keys for both, or workloadIdentity for both.`,
  );
}
