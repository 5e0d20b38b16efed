// Real storage servers on loopback, or on the `host` of their first argument. Each lives as long as the test that started it.
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { userInfo } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { isRoot, systemPackages } from '../tools/system.ts';
import { onPath, tool } from '../tools/tools.ts';
import { folder } from './kit.ts';

const LOOPBACK = '127.0.0.1';

export async function freePort() {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function serve({ onTestFinished, host = LOOPBACK }, port, program, args, env = {}) {
  const child = execa(program, args, { env: { HOME: await folder(), ...env }, extendEnv: false, reject: false });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await child;
  });
  const accepts = async () => {
    const socket = connect(port, host);
    await once(socket, 'connect');
    socket.destroy();
  };
  const died = child.then(({ stderr }) => Promise.reject(new Error(`${program} ended: ${stderr}`)));
  await Promise.race([vi.waitFor(accepts, { timeout: 60_000 }), died]);
}

/** A certificate for one address that is its own CA, as `public.crt` and `private.key` in a new folder. */
export async function privateCertificate(host = LOOPBACK) {
  const cwd = await folder();
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', 'private.key'];
  const subject = ['-subj', '/CN=test', '-addext', `subjectAltName=IP:${host}`];
  await execa('openssl', ['req', '-x509', '-days', '2', ...key, ...subject, '-out', 'public.crt'], { cwd });
  const [cert, privateKey] = await Promise.all(
    ['public.crt', 'private.key'].map((name) => readFile(path.join(cwd, name), 'utf8')),
  );
  return { folder: cwd, cert, key: privateKey };
}

export const S3_KEYS = { AWS_ACCESS_KEY_ID: 'test-key-id', AWS_SECRET_ACCESS_KEY: 'test-secret-access-key' };

/** MinIO with the buckets `backups` and, with object lock, `locked`. */
export async function startMinio(test, certificate) {
  const [port, data] = [await freePort(), await folder()];
  const endpoint = `${test.host ?? LOOPBACK}:${port}`;
  const certificates = certificate?.folder ?? (await folder());
  await serve(test, port, await tool('minio'), ['server', '--address', endpoint, '--certs-dir', certificates, data], {
    MINIO_ROOT_USER: S3_KEYS.AWS_ACCESS_KEY_ID,
    MINIO_ROOT_PASSWORD: S3_KEYS.AWS_SECRET_ACCESS_KEY,
    MINIO_BROWSER: 'off',
    MINIO_UPDATE: 'off',
  });
  const url = `${certificate ? 'https' : 'http'}://${endpoint}`;
  const rcloneConfig = [
    '[minio]',
    'type = s3',
    'provider = Minio',
    `endpoint = ${url}`,
    `access_key_id = ${S3_KEYS.AWS_ACCESS_KEY_ID}`,
    `secret_access_key = ${S3_KEYS.AWS_SECRET_ACCESS_KEY}`,
  ].join('\n');
  const config = path.join(await folder({ 'rclone.conf': rcloneConfig }), 'rclone.conf');
  const program = await tool('rclone');
  const rclone = (...args) =>
    execa(program, ['--config', config, '--no-check-certificate', ...args], { extendEnv: false });
  await vi.waitFor(() => rclone('mkdir', 'minio:backups'), { timeout: 60_000 });
  const signed = ['--aws-sigv4', 'aws:amz:us-east-1:s3', '--user', Object.values(S3_KEYS).join(':')];
  const locked = ['-H', 'x-amz-bucket-object-lock-enabled: true', '-X', 'PUT', `${url}/locked`];
  await execa('curl', ['--fail', '--insecure', '--noproxy', '*', ...signed, ...locked]);
  return { endpoint, rcloneConfig, rclone };
}

export async function startWebDav(test, user, password) {
  const port = await freePort();
  const args = [
    'serve',
    'webdav',
    await folder(),
    `--addr=${test.host ?? LOOPBACK}:${port}`,
    `--user=${user}`,
    `--pass=${password}`,
  ];
  await serve(test, port, await tool('rclone'), args);
  return `http://${test.host ?? LOOPBACK}:${port}`;
}

export async function sshKey() {
  const file = path.join(await folder(), 'key');
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
  return { file, secret: await readFile(file, 'utf8'), public: await readFile(`${file}.pub`, 'utf8') };
}

/** OpenSSH, letting the current user in with a key of this test's own. */
export async function startSshd(test) {
  await systemPackages('openssh-server');
  if (isRoot) await mkdir('/run/sshd', { recursive: true });
  const [port, hostKey, userKey] = [await freePort(), await sshKey(), await sshKey()];
  const config = path.join(await folder(), 'sshd_config');
  const settings = [
    `ListenAddress ${test.host ?? LOOPBACK}:${port}`,
    `HostKey ${hostKey.file}`,
    `AuthorizedKeysFile ${userKey.file}.pub`,
    'AuthenticationMethods publickey',
    'StrictModes no',
    'PidFile none',
    'Subsystem sftp internal-sftp',
    'ForceCommand internal-sftp',
  ];
  await writeFile(config, settings.join('\n'));
  await serve(test, port, onPath('sshd'), ['-D', '-e', '-f', config]);
  const knownHosts = (key) => `[${test.host ?? LOOPBACK}]:${port} ${key.public}`;
  return { port, username: userInfo().username, userKey, hostKey, knownHosts };
}
