// Real storage servers on loopback, or on the `host` of their first argument. Each lives as long as the test that started it.
import { createHmac, randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { s3Keys, startMinio } from '../cluster/minio.ts';
import { accepts, freePort, LOOPBACK, startDaemon } from '../tools/daemon.ts';
import { isRoot, systemPackages } from '../tools/system.ts';
import { onPath, tool } from '../tools/tools.ts';

async function folder({ onTestFinished }) {
  const made = await mkdtemp(path.join(tmpdir(), 'kopiur-server-'));
  onTestFinished(() => rm(made, { recursive: true, force: true }));
  return made;
}

async function serve(test, port, program, args, env = {}) {
  const daemon = startDaemon(program, args, { folder: await folder(test), env });
  test.onTestFinished(() => daemon.stop());
  await daemon.ready(() => accepts(port, test.host));
}

/** A certificate for one address that is its own CA, as `public.crt` and `private.key` in a new folder. */
export async function privateCertificate(test) {
  const cwd = await folder(test);
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', 'private.key'];
  const subject = ['-subj', '/CN=test', '-addext', `subjectAltName=IP:${test.host ?? LOOPBACK}`];
  await execa('openssl', ['req', '-x509', '-days', '2', ...key, ...subject, '-out', 'public.crt'], { cwd });
  const [cert, privateKey] = await Promise.all(
    ['public.crt', 'private.key'].map((name) => readFile(path.join(cwd, name), 'utf8')),
  );
  return { folder: cwd, cert, key: privateKey };
}

/** MinIO with the bucket `backups`, and an rclone config whose remote `minio` leads to it. */
export async function startS3(test, certificate) {
  const minio = await startMinio({ host: test.host, certificates: certificate?.folder });
  test.onTestFinished(minio.close);
  await minio.bucket('backups');
  const rcloneConfig = [
    '[minio]',
    'type = s3',
    'provider = Minio',
    `endpoint = ${minio.url}`,
    `access_key_id = ${s3Keys.AWS_ACCESS_KEY_ID}`,
    `secret_access_key = ${s3Keys.AWS_SECRET_ACCESS_KEY}`,
  ].join('\n');
  async function rclone(...args) {
    const config = path.join(await folder(test), 'rclone.conf');
    await writeFile(config, rcloneConfig);
    return execa(await tool('rclone'), ['--config', config, ...args], { extendEnv: false });
  }
  return { ...minio, rcloneConfig, rclone };
}

/**
 * Azurite with the container `backups`. kopia dials `https://<account>.<domain>/`, so the account is named after the
 * first part of the address. The domain is the rest of it, and the path at which Azurite serves that account.
 */
export async function startAzurite(test) {
  const [port, certificate, key] = [await freePort(), await privateCertificate(test), randomBytes(32)];
  const [account, ...rest] = LOOPBACK.split('.');
  const caFile = path.join(certificate.folder, 'public.crt');
  const options = [
    ...['--blobHost', LOOPBACK, '--blobPort', `${port}`, '--inMemoryPersistence', '--silent'],
    ...['--cert', caFile, '--key', path.join(certificate.folder, 'private.key')],
    ...['--disableTelemetry', '--skipApiVersionCheck'],
  ];
  await serve(test, port, await tool('node'), [await tool('azurite-blob'), ...options], {
    AZURITE_ACCOUNTS: `${account}:${key.toString('base64')}`,
  });
  // An account's shared access signature: its fields in the order in which they are signed.
  const fields = { sp: 'rwdlac', ss: 'b', srt: 'sco', st: '', se: '2100-01-01', sip: '', spr: '', sv: '2019-12-12' };
  const sig = createHmac('sha256', key)
    .update([account, ...Object.values(fields), ''].join('\n'))
    .digest('base64');
  const sasToken = `${new URLSearchParams(Object.entries({ ...fields, sig }).filter(([, value]) => value))}`;
  const container = `https://${LOOPBACK}:${port}/${account}/backups?restype=container&${sasToken}`;
  await execa('curl', ['--fail', '--noproxy', '*', '--cacert', caFile, '-X', 'PUT', container]);
  return { account, domain: `${rest.join('.')}:${port}/${account}`, key: key.toString('base64'), sasToken, caFile };
}

export async function startWebDav(test, user, password) {
  const port = await freePort(test.host);
  const args = [
    'serve',
    'webdav',
    await folder(test),
    `--addr=${test.host ?? LOOPBACK}:${port}`,
    `--user=${user}`,
    `--pass=${password}`,
  ];
  await serve(test, port, await tool('rclone'), args);
  return `http://${test.host ?? LOOPBACK}:${port}`;
}

export async function sshKey(test) {
  const file = path.join(await folder(test), 'key');
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
  return { file, secret: await readFile(file, 'utf8'), public: await readFile(`${file}.pub`, 'utf8') };
}

/** OpenSSH, letting the current user in with a key of this test's own. */
export async function startSshd(test) {
  await systemPackages('openssh-server');
  if (isRoot) await mkdir('/run/sshd', { recursive: true });
  const [port, hostKey, userKey] = [await freePort(test.host), await sshKey(test), await sshKey(test)];
  const config = path.join(await folder(test), 'sshd_config');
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
