// A Repository, and the Secrets that it needs, from one of VolSync's Secrets.
import { type Backend, variantOf } from '@kopiur/shared/api';
import { credentialKeys, PASSWORD_KEY } from '@kopiur/shared/mover/connection';
import { valueAt } from '../manifests/input/steps.ts';
import { kopiaBackend, resticBackend, type SecretValues } from './backends.ts';
import { type Fields, REPLACE_ME } from './fields.ts';
import { type Output, ours } from './translate.ts';

/** The names under which VolSync's Secrets hold what a mover here reads. */
const OLD_NAMES: Record<string, string[]> = {
  B2_KEY_ID: ['B2_ACCOUNT_ID'],
  B2_KEY: ['B2_ACCOUNT_KEY', 'B2_APPLICATION_KEY'],
  AZURE_STORAGE_KEY: ['AZURE_ACCOUNT_KEY', 'KOPIA_AZURE_STORAGE_KEY'],
  AZURE_STORAGE_SAS_TOKEN: ['AZURE_ACCOUNT_SAS'],
  KOPIA_GCS_CREDENTIALS: ['GOOGLE_APPLICATION_CREDENTIALS'],
  KOPIA_WEBDAV_USERNAME: ['WEBDAV_USERNAME'],
  KOPIA_WEBDAV_PASSWORD: ['WEBDAV_PASSWORD'],
  KOPIA_SFTP_KNOWN_HOSTS: ['SFTP_KNOWN_HOSTS_DATA'],
  KOPIA_RCLONE_CONFIG: ['RCLONE_CONFIG'],
};

export function repositoryName(secretName: string): string {
  return `${secretName}-kopiur`;
}

export function translateSecret(name: string, secret: unknown, fields: Fields): Output[] {
  if (valueAt(secret, ['sops']))
    throw new Error(
      `Secret ${name} is encrypted. Pass a decrypted copy with --secrets, or use --from-cluster-secrets.`,
    );
  const { namespace } = fields.object;
  const get = valuesOf(secret);
  const adopts = fields.mover === 'kopia';
  if (adopts && !get(PASSWORD_KEY)) throw new Error(`Secret ${name} has no ${PASSWORD_KEY}.`);
  const backend = adopts ? kopiaBackend(get, fields) : resticBackend(get, fields);
  const newSecret = (suffix: string, stringData: object): Output => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: `${repositoryName(name)}-${suffix}`, namespace },
    stringData,
  });

  const keys = keysFor(backend, get, fields);
  const fitsAsItIs = adopts && Object.keys(keys).every((key) => get(key));
  const creds = fitsAsItIs || Object.keys(keys).length === 0 ? undefined : newSecret('creds', keys);
  const password = adopts ? undefined : newSecret('password', { [PASSWORD_KEY]: REPLACE_ME });
  if (password)
    fields.remark(
      `Put a new password in place of ${REPLACE_ME} in Secret ${password.metadata.name}, and keep a copy outside the cluster.`,
    );
  if (adopts)
    fields.remark(
      `The repository is adopted in place. Keep Secret ${name}, and stop VolSync's backups and maintenance of it.`,
    );

  const repository = ours('Repository', repositoryName(name), namespace, {
    backend: Object.keys(keys).length > 0 ? withSecret(backend, creds?.metadata.name ?? name) : backend,
    encryption: { passwordSecretRef: { name: password?.metadata.name ?? name, key: PASSWORD_KEY } },
    create: adopts ? undefined : { enabled: true },
  });
  return [creds, password, repository].filter((each) => each !== undefined);
}

export function valuesOf(secret: unknown): SecretValues {
  const one = (key: string): string => {
    const [plain, encoded] = [valueAt(secret, ['stringData', key]), valueAt(secret, ['data', key])];
    return String(plain ?? Buffer.from(String(encoded ?? ''), 'base64')).trim();
  };
  return (...keys) => keys.map(one).find(Boolean);
}

export function keysFor(backend: Backend, get: SecretValues, fields: Fields): Record<string, string> {
  const { required, optional, anyOf } = credentialKeys(backend);
  const find = (key: string): string | undefined => get(key, ...(OLD_NAMES[key] ?? []));
  const missing = [...required, ...(anyOf.some(find) ? [] : anyOf.slice(0, 1))].filter((key) => !find(key));
  if (missing.length > 0)
    fields.remark(`Its Secret has nothing for ${missing.join(', ')}. Put the values in place of ${REPLACE_ME}.`);
  const values = [...required, ...optional, ...anyOf].map((key) => [
    key,
    missing.includes(key) ? REPLACE_ME : find(key),
  ]);
  return Object.fromEntries(values.filter(([, value]) => value));
}

export function withSecret(backend: Backend, name: string, namespace?: string): object {
  const { type, value } = variantOf(backend);
  return {
    [type]: {
      ...value,
      ...(type === 'rclone' ? { configSecretRef: { name, namespace } } : { auth: { secretRef: { name, namespace } } }),
    },
  };
}
