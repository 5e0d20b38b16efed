// The storage that a VolSync Secret describes. No message quotes a value of it.
import path from 'node:path';
import type { Backend } from '@kopiur/shared/api';
import { valueAt } from '../manifests/input/steps.ts';
import { type Fields, REPLACE_ME } from './fields.ts';

/** The value of the first of these keys that the Secret has. */
export type SecretValues = (...keys: string[]) => string | undefined;

const AZURE_ACCOUNT = ['KOPIA_AZURE_STORAGE_ACCOUNT', 'AZURE_STORAGE_ACCOUNT', 'AZURE_ACCOUNT_NAME'];

/** A bucket and, with a slash at its end, the prefix after it. */
function split(location: string): { bucket: string; prefix: string | undefined } {
  const [, bucket = '', rest = ''] = /^\/*([^/:]*)[/:]*(.*?)\/*$/.exec(location) ?? [];
  return { bucket, prefix: rest ? `${rest}/` : undefined };
}

function s3(place: ReturnType<typeof split>, address: string | undefined, get: SecretValues): Backend {
  const flags = ['KOPIA_S3_DISABLE_TLS', 'AWS_S3_DISABLE_TLS'].map((key) => get(key)?.toLowerCase());
  const disableTls = address?.startsWith('http://') || flags.includes('true');
  const endpoint = address?.replace(/^https?:\/\/([^@/]*@)?|\/+$/g, '');
  const region = get('KOPIA_S3_REGION', 'AWS_S3_REGION', 'AWS_REGION', 'AWS_DEFAULT_REGION');
  return { s3: { ...place, endpoint, region, tls: disableTls ? { disableTls } : undefined } };
}

/** kopia cannot read restic's data, and refuses to start a repository among other files. So the new one lies beside it. */
export function resticBackend(get: SecretValues, fields: Fields): Backend {
  const url = get('RESTIC_REPOSITORY');
  if (!url) throw new Error('its Secret has no RESTIC_REPOSITORY.');
  const [, scheme, rest = ''] = /^(?:(\w+):)?(.*)$/s.exec(url) ?? [];
  const beside = (location: string): ReturnType<typeof split> => {
    const { bucket, prefix } = split(location);
    return { bucket, prefix: prefix ? prefix.replace(/\/$/, '-kopia/') : 'kopia/' };
  };
  fields.remark(
    "kopia cannot read restic's snapshots: the new repository starts empty, beside restic's. Keep that one for as long as you need its history.",
  );
  if (scheme === 's3') {
    const [, address, location = ''] = /^(?:\/\/)?((?:https?:\/\/)?[^/]*)(.*)$/s.exec(rest) ?? [];
    return s3(beside(location), address, get);
  }
  if (scheme === 'b2') return { b2: beside(rest) };
  if (scheme === 'gs') return { gcs: beside(rest) };
  if (scheme === 'azure')
    return {
      azure: { container: beside(rest).bucket, prefix: beside(rest).prefix, storageAccount: get(...AZURE_ACCOUNT) },
    };
  if (scheme && scheme !== 'local')
    throw new Error(
      'its RESTIC_REPOSITORY is none of s3:, b2:, azure:, gs: and a path. Write a Repository, and pass --repository.',
    );
  fields.remark(`Put the name of an empty claim for the repository in place of ${REPLACE_ME}-claim.`);
  return { filesystem: { path: rest, volume: { pvc: { name: `${REPLACE_ME}-claim` } } } };
}

/** The very storage that VolSync's kopia mover opens, which honours a prefix only for S3. */
export function kopiaBackend(get: SecretValues, fields: Fields): Backend {
  const [, scheme, rest = ''] = /^(\w+):\/\/(.*)$/s.exec(get('KOPIA_REPOSITORY') ?? '') ?? [];
  const { bucket, prefix } = split(rest);
  const overridden = get('KOPIA_S3_BUCKET');
  if (scheme === 's3' || overridden) {
    return s3(
      { bucket: overridden ?? bucket, prefix: scheme === 's3' ? prefix : undefined },
      get('KOPIA_S3_ENDPOINT', 'AWS_S3_ENDPOINT'),
      get,
    );
  }
  if (scheme === 'gcs') return { gcs: { bucket: get('KOPIA_GCS_BUCKET') ?? bucket } };
  if (scheme === 'b2') return { b2: { bucket: get('KOPIA_B2_BUCKET') ?? bucket } };
  if (scheme === 'azure')
    return { azure: { container: get('KOPIA_AZURE_CONTAINER') ?? bucket, storageAccount: get(...AZURE_ACCOUNT) } };
  if (scheme === 'webdav')
    return { webDav: { url: (get('WEBDAV_URL') ?? `https://${rest}`).replace(/\/\/[^@/]*@/, '//') } };
  if (scheme === 'rclone') return { rclone: { remotePath: get('RCLONE_REMOTE_PATH') ?? rest } };
  if (scheme === 'sftp') return sftp(rest, get);
  if (scheme === 'filesystem') return filesystem(path.posix.resolve('/', get('KOPIA_FS_PATH') ?? rest), fields);
  throw new Error(
    'its KOPIA_REPOSITORY is missing, or none of s3, gcs, azure, b2, filesystem, sftp, webdav and rclone. Write a Repository, and pass --repository.',
  );
}

function sftp(location: string, get: SecretValues): Backend {
  const [, username, host = '', written, folder = '/'] =
    /^(?:([^@:/]*)[^@/]*@)?([^:/]*)(?::(\d+))?:?(\/.*)?$/s.exec(location) ?? [];
  const port = get('SFTP_PORT') ?? written;
  return {
    sftp: {
      host: get('SFTP_HOST') ?? host,
      port: port ? Number(port) : undefined,
      username: get('SFTP_USERNAME') ?? username,
      path: get('SFTP_PATH') ?? folder,
    },
  };
}

/** VolSync mounts each of `moverVolumes` under /mnt. Here the repository is the top of its volume. */
function filesystem(folder: string, fields: Fields): Backend {
  for (const each of [fields.peek('.moverVolumes')].flat()) {
    const inside = path.posix.relative(path.posix.join('/mnt', String(valueAt(each, ['mountPath']))), folder);
    if (inside.startsWith('..')) continue;
    const [name, server, exported] = [
      ['persistentVolumeClaim', 'claimName'],
      ['nfs', 'server'],
      ['nfs', 'path'],
    ].map((steps) => valueAt(each, ['volumeSource', ...steps]));
    if ([fields.peek('.moverVolumes')].flat().length === 1)
      fields.take('.moverVolumes', 'Repository backend.filesystem.volume');
    if (typeof server === 'string')
      return {
        filesystem: { path: folder, volume: { nfs: { server, path: path.posix.join(String(exported), inside) } } },
      };
    if (typeof name === 'string' && inside === '') return { filesystem: { path: folder, volume: { pvc: { name } } } };
    throw new Error(
      'its repository lies in a subfolder of a claim, or on a volume that is neither a claim nor NFS. Move it to the top of a claim, or write a Repository and pass --repository.',
    );
  }
  fields.remark(
    `No entry of moverVolumes holds the repository. Put its claim in place of ${REPLACE_ME}-claim, or name an NFS export there.`,
  );
  return { filesystem: { path: folder, volume: { pvc: { name: `${REPLACE_ME}-claim` } } } };
}
