// What can be said of a backend without connecting to it.
import { variantOf } from '../api/build.ts';
import type { Backend, ObjectRef } from '../api/index.ts';

const NAMES = {
  s3: 'S3',
  azure: 'Azure',
  gcs: 'Gcs',
  b2: 'B2',
  filesystem: 'Filesystem',
  sftp: 'Sftp',
  webDav: 'WebDav',
  rclone: 'Rclone',
  gdrive: 'Gdrive',
} as const;

/** The name that status fields show, such as `S3` or `WebDav`. */
export function backendName(backend: Backend): string {
  return NAMES[variantOf(backend).type];
}

/**
 * Equal for two backends that name the same storage in the same words. Credentials and TLS play no part.
 *
 * @example
 * backendTargetKey(source) === backendTargetKey(destination);
 */
export function backendTargetKey(backend: Backend): string {
  return JSON.stringify([variantOf(backend).type, ...locationOf(backend).map((part) => String(part ?? ''))]);
}

function locationOf(backend: Backend): (string | number | undefined)[] {
  const { type, value } = variantOf(backend);
  switch (type) {
    case 's3':
      return [value.endpoint, value.region, value.bucket, value.prefix];
    case 'azure':
      return [value.storageAccount, value.container, value.prefix];
    case 'gcs':
    case 'b2':
      return [value.bucket, value.prefix];
    case 'filesystem': {
      const { path, volume } = value;
      if (!volume) return [path];
      return 'pvc' in volume ? [path, volume.pvc.name] : [path, volume.nfs.server, volume.nfs.path];
    }
    case 'sftp':
      return [value.host, value.port, value.path];
    case 'webDav':
      return [value.url];
    case 'rclone':
      return [value.remotePath];
    case 'gdrive':
      return [value.folderId];
  }
}

/** The Secret that a backend names for its credentials, and the keys that lead from the backend to that reference. */
export function credentialSecret(backend: Backend): { ref: ObjectRef; keys: string[] } | undefined {
  const { type, value } = variantOf(backend);
  const found = (ref: ObjectRef | undefined, ...keys: string[]): ReturnType<typeof credentialSecret> =>
    ref && { ref, keys: [type, ...keys] };
  switch (type) {
    case 's3':
    case 'azure':
    case 'gcs':
    case 'b2':
    case 'sftp':
    case 'webDav':
      return found(value.auth?.secretRef, 'auth', 'secretRef');
    case 'rclone':
      return found(value.configSecretRef, 'configSecretRef');
    case 'gdrive':
      return found(value.credentialsSecretRef, 'credentialsSecretRef');
    case 'filesystem':
      return undefined;
  }
}

/** The ServiceAccount of a backend that uses workload identity. */
export function workloadServiceAccount(backend: Backend): string | undefined {
  const { type, value } = variantOf(backend);
  const isCloud = type === 's3' || type === 'azure' || type === 'gcs';
  return isCloud ? value.auth?.workloadIdentity?.serviceAccountName : undefined;
}

/** Whether storage of this type can have object lock. */
export function canLock(backend: Backend): boolean {
  return 's3' in backend || 'azure' in backend || 'gcs' in backend;
}
