// These backends have no server that a test could run, so only what kopia would be handed is checked.
import { describe, expect, it } from 'vitest';
import { readBackendKeys } from './credentials.ts';
import { storageOf } from './storage.ts';

const workloadIdentity = { auth: { workloadIdentity: { serviceAccountName: 'backup' } } };

function storage(backend, env = {}) {
  const keys = readBackendKeys({ backend, envPrefix: 'R_' }, env);
  return JSON.parse(JSON.stringify(storageOf(backend, { keys, folder: '/private', env })));
}

describe('keys', () => {
  it('reach Google as a private file', () => {
    expect(storage({ gcs: { bucket: 'b', prefix: 'p/' } }, { R_KOPIA_GCS_CREDENTIALS: '{}' })).toEqual({
      type: 'gcs',
      config: { bucket: 'b', prefix: 'p/', credentialsFile: '/private/google.json' },
      files: { '/private/google.json': '{}' },
    });
    expect(storage({ gdrive: { folderId: 'f' } }, { R_KOPIA_GDRIVE_CREDENTIALS: '{}' })).toMatchObject({
      type: 'gdrive',
      config: { folderID: 'f', credentialsFile: '/private/google.json' },
    });
  });

  it('reach B2 and Azure without the line break that a Secret often ends in', () => {
    expect(storage({ b2: { bucket: 'b' } }, { R_B2_KEY_ID: 'id\n', R_B2_KEY: 'key\n' })).toEqual({
      type: 'b2',
      config: { bucket: 'b', keyID: 'id', key: 'key' },
    });
    const env = { R_AZURE_STORAGE_ACCOUNT: 'account', R_AZURE_STORAGE_SAS_TOKEN: '?sig=x\n' };
    expect(storage({ azure: { container: 'c' } }, env)).toEqual({
      type: 'azureBlob',
      config: { container: 'c', storageAccount: 'account', sasToken: 'sig=x' },
    });
  });

  it("are never taken from another prefix, nor left to the cloud's metadata service", () => {
    expect(() => storage({ s3: { bucket: 'b' } }, { AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' })).toThrow(
      'AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY',
    );
    expect(() => storage({ gcs: { bucket: 'b' } })).toThrow('KOPIA_GCS_CREDENTIALS');
    expect(() => storage({ azure: { container: 'c', storageAccount: 'a' } })).toThrow('AZURE_STORAGE_KEY or');
  });
});

describe('workload identity', () => {
  it('on AWS passes the injected role on, and no keys', () => {
    const injected = { AWS_ROLE_ARN: 'arn', AWS_WEB_IDENTITY_TOKEN_FILE: '/token', AWS_REGION: 'eu-west-1' };
    const env = { ...injected, R_AWS_ACCESS_KEY_ID: 'a', AWS_ACCESS_KEY_ID: 'a' };
    expect(storage({ s3: { bucket: 'b', ...workloadIdentity } }, env)).toEqual({
      type: 's3',
      config: { bucket: 'b', endpoint: 's3.amazonaws.com' },
      ambient: injected,
    });
  });

  it('on Azure needs what its webhook injects', () => {
    const backend = { azure: { container: 'c', storageAccount: 'a', ...workloadIdentity } };
    const env = { AZURE_TENANT_ID: 't', AZURE_CLIENT_ID: 'c', AZURE_FEDERATED_TOKEN_FILE: '/token' };
    expect(storage(backend, env).config).toMatchObject({
      TenantID: 't',
      ClientID: 'c',
      azureFederatedTokenFile: '/token',
    });
    expect(() => storage(backend)).toThrow('azure.workload.identity/client-id');
  });

  it('on Google names no key file', () => {
    expect(storage({ gcs: { bucket: 'b', ...workloadIdentity } }).config).toEqual({ bucket: 'b' });
  });
});
