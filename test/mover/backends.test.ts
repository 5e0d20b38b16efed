import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { s3Keys } from '../cluster/minio.ts';
import { freePort } from '../tools/daemon.ts';
import { expectFailure, folder, TestRepository, useMover } from './kit.ts';
import { privateCertificate, sshKey, startAzurite, startS3, startSshd, startWebDav } from './servers.ts';

useMover('rclone');

const PROBE = { op: 'bootstrap' };
const CREATE = { op: 'bootstrap', create: {} };

const s3 = (endpoint, more) => ({
  s3: { bucket: 'backups', prefix: 'a/', endpoint, region: 'us-east-1', tls: { disableTls: true }, ...more },
});

async function roundTrip(repository) {
  await repository.create();
  const source = await folder({ 'a folder/file': randomBytes(300_000) });
  const { targetPath } = await repository.restore(await repository.backUp(source));
  await execa('diff', ['--recursive', source, targetPath]);
}

// kopia retries most refusals for 11 s, so those run side by side.
describe.concurrent('a backend', () => {
  it('S3: works on MinIO, and each way of failing has its own class', async (test) => {
    const { endpoint, rclone } = await startS3(test);
    const repository = await TestRepository.on(s3(endpoint), s3Keys);
    const attempt = (change, order = CREATE) => repository.with({ uniqueId: undefined, ...change }).run(order);
    const [wrongKey, blankKey, down, noBucket, noBucketProbe] = await Promise.all([
      attempt({ secret: { AWS_SECRET_ACCESS_KEY: 'not-the-key' } }),
      attempt({ secret: { AWS_SECRET_ACCESS_KEY: '' } }),
      attempt({ backend: s3(`127.0.0.1:${await freePort()}`) }),
      attempt({ backend: s3(endpoint, { bucket: 'misspelt' }) }),
      attempt({ backend: s3(endpoint, { bucket: 'misspelt' }) }, PROBE),
      roundTrip(repository),
    ]);
    expectFailure(wrongKey, 'AccessDenied');
    expectFailure(blankKey, 'AccessDenied', 'AWS_SECRET_ACCESS_KEY');
    expectFailure(down, 'RepositoryUnavailable', 'connection refused');
    expect(down.failure.retryRecommended).toBe(true);
    expectFailure(noBucket, 'NotFound', 'bucket');
    expectFailure(noBucketProbe, 'NotFound', 'bucket');

    await rclone('delete', 'minio:backups');
    expectFailure(await repository.run(CREATE), 'RepositoryNotInitialized');
    expect((await rclone('ls', 'minio:backups')).stdout).toBe('');
  });

  it('S3: trusts a private CA only when given it, and turns object lock on and off', async (test) => {
    const certificate = await privateCertificate(test);
    const { endpoint, lockedBucket } = await startS3(test, certificate);
    await lockedBucket('locked');
    const backend = (tls) => s3(endpoint, { bucket: 'locked', tls });
    const repository = await TestRepository.on(backend({}), s3Keys, { caBundle: certificate.cert });
    const [untrusted] = await Promise.all([repository.with({ caBundle: undefined }).run(PROBE), roundTrip(repository)]);
    expectFailure(untrusted, 'RepositoryUnavailable', 'caBundleRef');

    const unchecked = repository.with({ backend: backend({ insecureSkipVerify: true }), caBundle: undefined });
    const lock = async (blobRetention) =>
      (await unchecked.succeed({ ...PROBE, parameters: { blobRetention } })).parameters.blobRetention;
    expect(await lock({ governance: { period: '48h' } })).toEqual({ enabled: true, mode: 'GOVERNANCE', period: '48h' });
    expect(await lock({ disabled: true })).toEqual({ enabled: false, mode: '', period: '0s' });
  });

  it('S3: full maintenance renews the locks of old blobs, and the period can still be shortened', async (test) => {
    const { endpoint, lockedBucket, lockedUntil, rclone } = await startS3(test);
    await lockedBucket('locked');
    const repository = await TestRepository.on(s3(endpoint, { bucket: 'locked' }), s3Keys);
    const lockFor = (period) => ({ parameters: { blobRetention: { compliance: { period } } } });
    const setPeriod = async (period) => {
      const { warnings, parameters } = await repository.succeed({ ...PROBE, ...lockFor(period) });
      expect([warnings, parameters.blobRetention.period]).toEqual([[], period]);
    };
    const full = { op: 'maintain', mode: 'full', owner: 'kopiur@here', aliases: [], force: true };
    await repository.create(lockFor('24h'));
    await repository.backUp(await folder({ file: 'old' }));
    const pack = (await rclone('lsf', 'minio:locked/a')).stdout.split('\n').find((name) => name.startsWith('p'));
    const first = await lockedUntil('locked', `a/${pack}`);
    await repository.succeed(full);
    expect(await lockedUntil('locked', `a/${pack}`)).toBe(first);

    await setPeriod('96h');
    await repository.succeed(full);
    expect(await lockedUntil('locked', `a/${pack}`)).toBeGreaterThan(first + 71 * 3_600_000);

    await setPeriod('48h');
    expectFailure(await repository.run(full), 'PermissionDenied', 'could not be renewed');
    await setPeriod('24h');
    await repository.succeed(full);
  });

  it('SFTP: works on OpenSSH, and refuses a wrong key on either side', async (test) => {
    const { port, username, userKey, hostKey, knownHosts } = await startSshd(test);
    const repository = await TestRepository.on(
      { sftp: { host: '127.0.0.1', port, username, path: `${await folder()}/repository` } },
      { KOPIA_SFTP_KEY_DATA: userKey.secret, KOPIA_SFTP_KNOWN_HOSTS: knownHosts(hostKey) },
    );
    const stranger = await sshKey(test);
    const [wrongKey, wrongHost] = await Promise.all([
      repository.with({ secret: { KOPIA_SFTP_KEY_DATA: stranger.secret } }).run(CREATE),
      repository.with({ secret: { KOPIA_SFTP_KNOWN_HOSTS: knownHosts(stranger) } }).run(CREATE),
      roundTrip(repository),
    ]);
    expectFailure(wrongKey, 'AccessDenied');
    expectFailure(wrongHost, 'AccessDenied', 'KOPIA_SFTP_KNOWN_HOSTS');
  });

  it("WebDAV: works on rclone's server, and a wrong login is not an empty repository", async (test) => {
    const keys = { KOPIA_WEBDAV_USERNAME: 'dav-user', KOPIA_WEBDAV_PASSWORD: 'dav-secret' };
    const url = await startWebDav(test, ...Object.values(keys));
    const repository = await TestRepository.on({ webDav: { url } }, keys);
    const wrong = repository.with({ secret: { KOPIA_WEBDAV_PASSWORD: 'not-the-one' } });
    const [refused] = await Promise.all([wrong.run(CREATE), roundTrip(repository)]);
    expectFailure(refused, 'AccessDenied');
  });

  it('Azure: works on Azurite with a key or a SAS token, and a refusal is not an empty repository', async (test) => {
    const { account, domain, key, sasToken, caFile } = await startAzurite(test);
    const backend = (more) => ({ azure: { container: 'backups', storageAccount: account, prefix: 'a/', ...more } });
    const keyless = await TestRepository.on(backend(), { AZURE_STORAGE_DOMAIN: domain });
    const options = { env: { SSL_CERT_FILE: caFile } };
    const open = (secret, more) => keyless.with({ secret, backend: backend(more), options });
    const [wrongKey, noContainer] = await Promise.all([
      open({ AZURE_STORAGE_KEY: randomBytes(32).toString('base64') }).run(CREATE),
      open({ AZURE_STORAGE_KEY: key }, { container: 'misspelt' }).run(CREATE),
      roundTrip(open({ AZURE_STORAGE_KEY: key })),
      roundTrip(open({ AZURE_STORAGE_SAS_TOKEN: `?${sasToken}` }, { prefix: 'b/' })),
    ]);
    expectFailure(wrongKey, 'AccessDenied');
    expectFailure(noContainer, 'NotFound', 'container');
  });

  it('rclone: works through a remote of its config', async (test) => {
    const { rcloneConfig } = await startS3(test);
    const backend = (remotePath) => ({ rclone: { remotePath, startupTimeout: '2m' } });
    const repository = await TestRepository.on(backend('minio:backups/via'), { KOPIA_RCLONE_CONFIG: rcloneConfig });
    await roundTrip(repository);
  });
});
