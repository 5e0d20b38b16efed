// S3 over plain HTTP is what every other scenario uses.
import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { s3Keys } from '../cluster/minio.ts';
import { extendedScenario, NODE_ADDRESS, scenario } from '../cluster/scenario.ts';
import { privateCertificate, startS3, startSshd, startWebDav } from '../mover/servers.ts';

const onNode = (s) => ({ onTestFinished: s.cleanup, host: NODE_ADDRESS });

async function roundTrip(s, backend, keys = {}) {
  const files = { 'a folder/file': randomUUID() };
  await Promise.all([
    s.keys(),
    s.secret('backend', keys),
    s.claim('data', files),
    s.policy('app', { adoption: 'Ignore' }),
  ]);
  await s.object('Repository', 'main', { ...s.repositorySpec(), backend });
  await s.untilPhase('Repository', 'main', 'Ready');
  await s.backup('first');
  await s.restore('back', {
    source: { snapshotRef: { name: 'first' } },
    target: { pvc: { name: 'copy', capacity: '1Gi' } },
  });
  expect(await s.files('copy')).toEqual(files);
}

const secretRef = { name: 'backend' };

scenario('backs up to S3 behind a private CA, and restores', async (s) => {
  const certificate = await privateCertificate(onNode(s));
  const { endpoint } = await startS3(onNode(s), certificate);
  await s.apply({ kind: 'ConfigMap', metadata: { name: 'ca' }, data: { 'ca.crt': certificate.cert } });
  const tls = { caBundleRef: { configMapName: 'ca' } };
  await roundTrip(s, { s3: { bucket: 'backups', endpoint, region: 'us-east-1', tls, auth: { secretRef } } }, s3Keys);
});

scenario('backs up to a claim, and restores', async (s) => {
  await s.claim('store');
  await roundTrip(s, { filesystem: { path: '/repo', volume: { pvc: { name: 'store' } } } });
});

extendedScenario('backs up to an NFS export, and restores', async (s) => {
  const { server, path } = await s.nfs();
  await roundTrip(s, { filesystem: { path: '/repo', volume: { nfs: { server, path } } } });
});

extendedScenario('backs up over SFTP, and restores', async (s) => {
  const { port, username, userKey, hostKey, knownHosts } = await startSshd(onNode(s));
  await s.claim('remote');
  const sftp = { host: NODE_ADDRESS, port, username, path: await s.claimPath('remote'), auth: { secretRef } };
  await roundTrip(s, { sftp }, { KOPIA_SFTP_KEY_DATA: userKey.secret, KOPIA_SFTP_KNOWN_HOSTS: knownHosts(hostKey) });
});

extendedScenario('backs up over WebDAV, and restores', async (s) => {
  const keys = { KOPIA_WEBDAV_USERNAME: 'dav-user', KOPIA_WEBDAV_PASSWORD: 'dav-secret' };
  const url = await startWebDav(onNode(s), ...Object.values(keys));
  await roundTrip(s, { webDav: { url, auth: { secretRef } } }, keys);
});

extendedScenario('backs up through rclone, and restores', async (s) => {
  const { rcloneConfig } = await startS3(onNode(s));
  const rclone = { remotePath: 'minio:backups/via', configSecretRef: secretRef, startupTimeout: '2m' };
  await roundTrip(s, { rclone }, { KOPIA_RCLONE_CONFIG: rcloneConfig });
});
