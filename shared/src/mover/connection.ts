// How a mover reaches a repository. Nothing here is secret: Secrets arrive as environment variables.
import * as v from 'valibot';
import { Backend } from '../api/backend.ts';
import { variantOf } from '../api/build.ts';
import { Throttle } from '../api/mover.ts';

/** Where a mover's pod mounts things. `scratch` must be writable: kopia's config and key files go there. */
export const mounts = { cache: '/var/cache/kopia', restore: '/restore', scratch: '/tmp' } as const;

/** The password arrives as `<envPrefix>KOPIA_PASSWORD`, whatever its key in the Secret is. */
export const PASSWORD_KEY = 'KOPIA_PASSWORD';

/** Where the password before the present one may stand, in a Secret and in a mover's environment. */
export function previousKey(passwordKey: string): string {
  return `${passwordKey}_PREVIOUS`;
}

/** Optional keys of either Secret, which kopia gets as variables of the same names. */
export const PROXY_KEYS = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY', 'https_proxy', 'http_proxy', 'no_proxy'];

export const DEFAULT_NO_PROGRESS_SECONDS = 300;

export const CacheVolume = v.object({
  directory: v.string(),
  /** The size of the volume, if it is the cache's own. Without it the mover looks at the free space. */
  capacityBytes: v.optional(v.number()),
  /** The volume is known to be no stranger's, so all that lies on it may be removed. */
  isOwn: v.optional(v.boolean()),
  /** Default: 60% and 15% of the capacity. The mover shrinks budgets that do not fit. */
  budgets: v.optional(v.object({ contentBytes: v.optional(v.number()), metadataBytes: v.optional(v.number()) })),
});
export type CacheVolume = v.InferOutput<typeof CacheVolume>;

export const Connection = v.object({
  backend: Backend,
  /** Once it is known. Any other repository is refused with `RepositoryMismatch`. */
  uniqueId: v.optional(v.string()),
  readOnly: v.boolean(),
  /** PEM, for S3. */
  caBundle: v.optional(v.string()),
  throttle: v.optional(Throttle),
  /** How long kopia may show no sign of life. 0 is no limit. */
  noProgressSeconds: v.optional(v.number()),
  cache: CacheVolume,
  /**
   * Each Secret key is the variable `<envPrefix><KEY>`, from a secretKeyRef. A second repository in the same pod
   * gets another prefix. Use one that is not empty, so that keys never mix with those a cloud injects.
   */
  envPrefix: v.string(),
});
export type Connection = v.InferOutput<typeof Connection>;

/** The keys of a backend's Secret, the password aside. Pass `optional` and `anyOf` keys with `optional: true`. */
export interface CredentialKeys {
  required: string[];
  optional: string[];
  /** Unless the list is empty, at least one of these must be there. */
  anyOf: string[];
}

export function credentialKeys(backend: Backend): CredentialKeys {
  return { required: [], optional: [], anyOf: [], ...keysOf(backend) };
}

function keysOf(backend: Backend): Partial<CredentialKeys> {
  const { type, value } = variantOf(backend);
  switch (type) {
    case 's3':
      if (value.auth?.workloadIdentity) return {};
      return { required: ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'], optional: ['AWS_SESSION_TOKEN'] };
    case 'azure':
      if (value.auth?.workloadIdentity) return {};
      return {
        required: value.storageAccount ? [] : ['AZURE_STORAGE_ACCOUNT'],
        optional: ['AZURE_STORAGE_DOMAIN'],
        anyOf: ['AZURE_STORAGE_KEY', 'AZURE_STORAGE_SAS_TOKEN'],
      };
    case 'gcs':
      return value.auth?.workloadIdentity ? {} : { required: ['KOPIA_GCS_CREDENTIALS'] };
    case 'b2':
      return { required: ['B2_KEY_ID', 'B2_KEY'] };
    case 'filesystem':
      return {};
    case 'sftp':
      return { required: ['KOPIA_SFTP_KEY_DATA', 'KOPIA_SFTP_KNOWN_HOSTS'] };
    case 'webDav':
      return requiredIf(value.auth?.secretRef, ['KOPIA_WEBDAV_USERNAME', 'KOPIA_WEBDAV_PASSWORD']);
    case 'rclone':
      return requiredIf(value.configSecretRef, ['KOPIA_RCLONE_CONFIG']);
    case 'gdrive':
      return requiredIf(value.credentialsSecretRef, ['KOPIA_GDRIVE_CREDENTIALS']);
  }
}

/** These backends can do without keys, but a Secret that is named for them must hold them. */
function requiredIf(secretRef: object | undefined, keys: string[]): Partial<CredentialKeys> {
  return secretRef ? { required: keys } : { optional: keys };
}
