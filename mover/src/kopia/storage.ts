// Turns a backend into the `storage` of kopia's config file, which keeps every secret out of its arguments.

import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { type Backend, variantOf } from '@kopiur/shared/api';
import { parseDuration } from '@kopiur/shared/duration';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { type Environment, pick } from '../base/environment.ts';
import { MoverError } from '../base/failure.ts';
import type { Credentials } from './credentials.ts';

export interface Storage {
  type: string;
  config: Record<string, unknown>;
  /** Private files that the config names, by path. */
  files?: Record<string, string>;
  /** What kopia must see of the pod's environment to use its workload identity. */
  ambient?: Environment;
}

export interface StorageInputs {
  keys: Credentials['keys'];
  caBundle?: string | undefined;
  /** A private folder for key files. */
  folder: string;
  env: Environment;
  /** The storage is known to hold a repository. */
  isKnown?: boolean;
}

const AWS_IDENTITY = /^AWS_(ROLE_|WEB_IDENTITY_|CONTAINER_|STS_|(DEFAULT_)?REGION$)/;
const GOOGLE_IDENTITY = /^(GOOGLE_APPLICATION_CREDENTIALS|GCE_METADATA_HOST)$/;

export function storageOf(backend: Backend, inputs: StorageInputs): Storage {
  const { keys, env } = inputs;
  const { type, value } = variantOf(backend);
  switch (type) {
    case 's3': {
      const { bucket, prefix, endpoint, region, tls, auth } = value;
      const trusted = tls?.insecureSkipVerify ? undefined : inputs.caBundle;
      const config = {
        bucket,
        prefix,
        region,
        endpoint: endpoint || 's3.amazonaws.com',
        doNotUseTLS: tls?.disableTls,
        doNotVerifyTLS: tls?.insecureSkipVerify,
        rootCA: trusted && Buffer.from(trusted).toString('base64'),
        accessKeyID: keys.AWS_ACCESS_KEY_ID,
        secretAccessKey: keys.AWS_SECRET_ACCESS_KEY,
        sessionToken: keys.AWS_SESSION_TOKEN,
      };
      return { type, config, ambient: auth?.workloadIdentity && pick(env, AWS_IDENTITY) };
    }
    case 'azure': {
      const { container, prefix, storageAccount, auth } = value;
      const config = {
        container,
        prefix,
        storageAccount: storageAccount || keys.AZURE_STORAGE_ACCOUNT,
        storageDomain: keys.AZURE_STORAGE_DOMAIN,
        storageKey: keys.AZURE_STORAGE_KEY,
        sasToken: keys.AZURE_STORAGE_SAS_TOKEN?.replace(/^\?/, ''),
        ...(auth?.workloadIdentity && azureIdentity(env)),
      };
      return { type: 'azureBlob', config, ambient: auth?.workloadIdentity && pick(env, /^AZURE_AUTHORITY_HOST$/) };
    }
    case 'gcs':
      return google(type, { bucket: value.bucket, prefix: value.prefix }, keys.KOPIA_GCS_CREDENTIALS, inputs);
    case 'gdrive':
      return google(type, { folderID: value.folderId }, keys.KOPIA_GDRIVE_CREDENTIALS, inputs);
    case 'b2':
      return { type, config: { bucket: value.bucket, prefix: value.prefix, keyID: keys.B2_KEY_ID, key: keys.B2_KEY } };
    case 'filesystem': {
      // At first contact kopia stores the layout in `.shards`, and unless told takes that of its oldest repositories.
      // A known one is not looked at: on a dead NFS server that would hang the mover, where no watchdog sees it.
      const dirShards = !inputs.isKnown && isUnused(value.path) ? [1, 3] : undefined;
      // kopia's own modes shut out every other uid, and each app's mover may have its own. The files are encrypted.
      return { type, config: { path: value.path, fileMode: 0o660, dirMode: 0o770, dirShards } };
    }
    case 'sftp': {
      const { host, port = 22, username } = value;
      const keyfile = path.join(inputs.folder, 'sftp-key');
      const knownHostsFile = path.join(inputs.folder, 'known_hosts');
      return {
        type,
        config: { host, port, username, path: value.path, keyfile, knownHostsFile },
        files: { [keyfile]: `${keys.KOPIA_SFTP_KEY_DATA}\n`, [knownHostsFile]: `${keys.KOPIA_SFTP_KNOWN_HOSTS}\n` },
      };
    }
    case 'webDav':
      return {
        type: 'webdav',
        config: { url: value.url, username: keys.KOPIA_WEBDAV_USERNAME, password: keys.KOPIA_WEBDAV_PASSWORD },
      };
    case 'rclone': {
      const file = path.join(inputs.folder, 'rclone.conf');
      const config = {
        remotePath: value.remotePath,
        rcloneArgs: [`--config=${file}`],
        startupTimeout: `${parseDuration(value.startupTimeout ?? '') || 15}s`,
        atomicWrites: true,
      };
      return { type, config, files: { [file]: `${keys.KOPIA_RCLONE_CONFIG ?? ''}\n` } };
    }
  }
}

function isUnused(folder: string): boolean {
  try {
    return readdirSync(folder).every((name) => name === 'lost+found');
  } catch {
    return !existsSync(folder);
  }
}

function google(type: string, config: Storage['config'], key: string | undefined, inputs: StorageInputs): Storage {
  if (!key) return { type, config, ambient: pick(inputs.env, GOOGLE_IDENTITY) };
  const credentialsFile = path.join(inputs.folder, 'google.json');
  return { type, config: { ...config, credentialsFile }, files: { [credentialsFile]: key } };
}

function azureIdentity(env: Environment): Storage['config'] {
  const { AZURE_TENANT_ID: TenantID, AZURE_CLIENT_ID: ClientID, AZURE_FEDERATED_TOKEN_FILE: tokenFile } = env;
  if (TenantID && ClientID && tokenFile) return { TenantID, ClientID, azureFederatedTokenFile: tokenFile };
  throw new MoverError(
    'AccessDenied',
    'Azure gave this pod no workload identity: AZURE_TENANT_ID, AZURE_CLIENT_ID or AZURE_FEDERATED_TOKEN_FILE is ' +
      'unset. Install its webhook, and annotate the ServiceAccount with azure.workload.identity/client-id.',
    { op: CONNECT_STEP },
  );
}

/** What `from-config --token-stdin` reads. */
export function tokenOf({ type, config }: Storage): string {
  return Buffer.from(JSON.stringify({ version: '1', storage: { type, config } })).toString('base64url');
}
