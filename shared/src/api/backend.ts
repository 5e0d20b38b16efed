import { bool, exactlyOne, type Infer, nameOf, object, optional, required, string, uintUpTo } from './build.ts';
import { NfsVolume, SecretRef } from './common.ts';

const secretRef = optional(SecretRef, "The Secret with the backend's keys. Default: the password Secret.");
const secretAuth = optional(object({ secretRef }));
const cloudAuth = optional(
  object({
    secretRef,
    workloadIdentity: optional(
      object({ serviceAccountName: required(nameOf('ServiceAccount'), "It must exist in each mover's namespace.") }),
      "Use the cloud's own credentials for a ServiceAccount, in place of keys.",
    ),
  }),
);
const prefix = optional(string, 'Put in front of every object name as it is, so end it with a slash.');

const S3Tls = object({
  caBundleRef: optional(
    object({ configMapName: optional(nameOf('ConfigMap')), key: optional(string, 'Default: ca.crt.') }),
    "PEM certificates to trust, in the Repository's namespace or, for a ClusterRepository, the operator's.",
  ),
  insecureSkipVerify: optional(bool, 'Use TLS without checking the certificate.'),
  disableTls: optional(bool, 'Use plain HTTP.'),
});
export type S3Tls = Infer<typeof S3Tls>;

export const Backend = exactlyOne({
  s3: object({
    bucket: string,
    prefix,
    endpoint: optional(string, 'Host and port, without a scheme. Default: AWS.'),
    region: optional(string, "The bucket's region."),
    auth: cloudAuth,
    tls: optional(S3Tls, 'Default: HTTPS, checked against the public authorities.'),
  }),
  azure: object({
    container: string,
    prefix,
    storageAccount: optional(string, 'Needed with workloadIdentity.'),
    auth: cloudAuth,
  }),
  gcs: object({ bucket: string, prefix, auth: cloudAuth }),
  b2: object({ bucket: string, prefix, auth: secretAuth }),
  filesystem: object({
    path: required(string, 'Where movers mount the repository.'),
    volume: optional(
      exactlyOne({ pvc: object({ name: nameOf('PersistentVolumeClaim') }), nfs: NfsVolume }),
      "What is mounted there. Without it, the chart's mover.extraVolumeMounts must cover the path.",
    ),
  }),
  sftp: object({
    host: string,
    path: string,
    port: optional(uintUpTo(65535), 'Default: 22.'),
    username: optional(string, 'The user to log in as.'),
    auth: secretAuth,
  }),
  webDav: object({ url: string, auth: secretAuth }),
  rclone: object({
    remotePath: required(string, 'remote:path'),
    configSecretRef: optional(SecretRef, 'The Secret with rclone.conf under KOPIA_RCLONE_CONFIG.'),
    startupTimeout: optional(string, 'How long rclone may take to start. Default: 15s.'),
  }),
  gdrive: object({
    folderId: string,
    credentialsSecretRef: optional(SecretRef, "Default: the pod's ambient Google credentials."),
  }),
});
export type Backend = Infer<typeof Backend>;
