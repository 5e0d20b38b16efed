import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { freePort, LOOPBACK, startDaemon } from '../tools/daemon.ts';
import { tool } from '../tools/tools.ts';

export const s3Keys = { AWS_ACCESS_KEY_ID: 'test-access-key', AWS_SECRET_ACCESS_KEY: 'test-secret-key' };

const signed = ['--aws-sigv4', 'aws:amz:us-east-1:s3', '--user', Object.values(s3Keys).join(':')];
const curl = (...args) => execa('curl', ['--fail', '--insecure', '--noproxy', '*', ...args]);

/** MinIO takes each folder at the top of its drive for a bucket. */
export async function makeBucket(minioFolder, name) {
  await mkdir(path.join(minioFolder, 'data', name), { recursive: true });
  return name;
}

/**
 * A real MinIO, which speaks TLS if given a folder of `certificates`. `stop` keeps its data and its port for `start`;
 * `close` removes it.
 */
export async function startMinio({ host = LOOPBACK, port, folder, certificates } = {}) {
  const program = await tool('minio');
  const home = folder ?? (await mkdtemp(path.join(tmpdir(), 'kopiur-minio-')));
  const endpoint = `${host}:${port ?? (await freePort(host))}`;
  const url = `${certificates ? 'https' : 'http'}://${endpoint}`;
  const env = {
    MINIO_ROOT_USER: s3Keys.AWS_ACCESS_KEY_ID,
    MINIO_ROOT_PASSWORD: s3Keys.AWS_SECRET_ACCESS_KEY,
    MINIO_BROWSER: 'off',
    MINIO_UPDATE: 'off',
    MINIO_SCANNER_SPEED: 'slowest',
    // Without this it sets aside a gigabyte of buffers.
    MINIO_CI_CD: 'on',
  };
  let daemon = null;
  async function start() {
    await mkdir(path.join(home, 'data'), { recursive: true });
    const options = ['--address', endpoint, '--certs-dir', certificates ?? path.join(home, 'certs')];
    daemon = startDaemon(program, ['server', ...options, path.join(home, 'data')], { folder: home, env });
    await daemon.ready(() => curl(`${url}/minio/health/cluster`));
  }
  await start();
  return {
    endpoint,
    url,
    keys: s3Keys,
    bucket: (name) => makeBucket(home, name),
    /** With object lock, which a folder alone cannot give it. */
    async lockedBucket(name) {
      await curl(...signed, '-H', 'x-amz-bucket-object-lock-enabled: true', '-X', 'PUT', `${url}/${name}`);
    },
    async lockedUntil(bucket, key) {
      const { stdout } = await curl(...signed, '--head', `${url}/${bucket}/${key}`);
      return Date.parse(/^x-amz-object-lock-retain-until-date: (\S+)/im.exec(stdout)[1]);
    },
    start,
    stop: () => daemon.stop(),
    async close() {
      await daemon.stop();
      await rm(home, { recursive: true, force: true });
    },
  };
}
