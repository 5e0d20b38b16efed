import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import getPort from 'get-port';
import { startDaemon } from '../tools/daemon.ts';
import { tool } from '../tools/tools.ts';

export const s3Keys = { AWS_ACCESS_KEY_ID: 'test-access-key', AWS_SECRET_ACCESS_KEY: 'test-secret-key' };

/** MinIO takes each folder at the top of its drive for a bucket. */
export async function makeBucket(minioFolder, name) {
  await mkdir(path.join(minioFolder, 'data', name), { recursive: true });
  return name;
}

/** A real MinIO over plain HTTP. `stop` keeps its data and its port for `start`; `close` removes it. */
export async function startMinio({ host = '127.0.0.1', port, folder } = {}) {
  const program = await tool('minio');
  const home = folder ?? (await mkdtemp(path.join(tmpdir(), 'kopiur-minio-')));
  const endpoint = `${host}:${port ?? (await getPort({ host }))}`;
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
    daemon = startDaemon(program, ['server', '--address', endpoint, path.join(home, 'data')], { folder: home, env });
    await daemon.ready(async () => (await fetch(`http://${endpoint}/minio/health/cluster`)).ok);
  }
  await start();
  return {
    endpoint,
    keys: s3Keys,
    bucket: (name) => makeBucket(home, name),
    start,
    stop: () => daemon.stop(),
    async close() {
      await daemon.stop();
      await rm(home, { recursive: true, force: true });
    },
  };
}
