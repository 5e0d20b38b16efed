// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux placeholders
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readYaml } from '../manifests/input/yaml.ts';
import { folderWith, kopiur } from '../testing/cli.ts';
import { object, secret, stream, validate } from '../testing/manifests.ts';
import { defaultHostname, defaultUsername } from './translate.ts';

const VOLSYNC = 'volsync.backube/v1alpha1';
const source = (mover, fields = {}, name = 'app') =>
  object(VOLSYNC, 'ReplicationSource', name, {
    spec: { sourcePVC: 'data', trigger: { schedule: '0 3 * * *' }, [mover]: { repository: 'keys', ...fields } },
  });
const destination = (mover, fields) =>
  object(VOLSYNC, 'ReplicationDestination', 'app-dst', {
    spec: { trigger: { manual: 'once' }, [mover]: { repository: 'keys', ...fields } },
  });

async function migrate(objects, line = '--repository nas -n shop') {
  const result = await kopiur(['migrate', 'volsync', '-f', '-', ...line.split(' ')], { stdin: stream(...objects) });
  const all = result.stdout
    .split(/^---\n/m)
    .slice(1)
    .map((text) => readYaml(text).value);
  return { ...result, all, specOf: (kind) => all.find((each) => each.kind === kind)?.spec };
}
const resolve = (mover, keys, fields?) => migrate([source(mover, fields), secret(keys)], '--resolve-secrets -n shop');

describe('a ReplicationSource', () => {
  it("becomes a policy with VolSync's identity and a schedule, and each field is accounted for", async () => {
    const fields = {
      copyMethod: 'Snapshot',
      storageClassName: 'fast',
      retain: { hourly: 24, yearly: 1 },
      compression: 'zstd',
      parallelism: 2,
      cacheCapacity: '2Gi',
      moverSecurityContext: { runAsUser: 568 },
      cacheAccessModes: ['ReadWriteOnce'],
      cleanupCachePVC: true,
      novelty: 1,
    };
    const { exitCode, specOf, stderr } = await migrate([source('kopia', fields, 'my.app')]);
    expect(exitCode).toBe(0);
    expect(specOf('SnapshotPolicy')).toEqual({
      repository: { kind: 'Repository', name: 'nas' },
      identity: { username: 'myapp', hostname: 'shop' },
      sources: [{ pvc: { name: 'data' }, sourcePathOverride: '/data' }],
      copyMethod: 'Snapshot',
      staging: { storageClassName: 'fast' },
      retention: { keepHourly: 24, keepAnnual: 1 },
      compression: { compressor: 'zstd' },
      upload: { maxParallelFileReads: 2 },
      mover: { podSecurityContext: { runAsUser: 568 }, cache: { capacity: '2Gi' } },
    });
    expect(specOf('SnapshotSchedule')).toEqual({ policyRef: { name: 'my.app' }, schedule: { cron: '0 3 * * *' } });
    expect(stderr.match(/(?<=UNMAPPABLE |ignored +)[\w.]+/g)).toEqual([
      'spec.kopia.cleanupCachePVC',
      'spec.kopia.cacheAccessModes',
      'spec.kopia.novelty',
    ]);
    expect(await migrate([source('kopia', fields)], '--repository nas --strict')).toMatchObject({
      exitCode: 1,
      stdout: '',
    });
  });

  it('derives identities as VolSync does', () => {
    expect(['_a.b c-', '...', `${'x'.repeat(49)}-y`].map(defaultUsername)).toEqual([
      'abc',
      'volsync-default',
      `${'x'.repeat(49)}-`,
    ]);
    expect(['_a_b.c!', '--'].map(defaultHostname)).toEqual(['a-b.c', 'volsync-default']);
  });

  it('keeps placeholders, and does not guess a hostname', async () => {
    const { stdout, specOf } = await migrate(
      [
        source(
          'kopia',
          { copyMethod: '${HOW:=Snapshot}', moverSecurityContext: { runAsUser: '${UID:=1000}' } },
          '${APP}',
        ),
      ],
      '--repository nas',
    );
    expect(specOf('SnapshotPolicy').identity).toEqual({ username: '${APP}' });
    expect((await validate([stdout], ['--var', 'APP=app'])).errors).toEqual([]);
  });

  it('fails where the result is not valid', async () => {
    const odd = source('restic', { copyMethod: 'None', retain: { last: '3' } });
    odd.spec.trigger.schedule = '@every 1h';
    const { exitCode, specOf, stderr } = await migrate([odd]);
    expect(specOf('SnapshotPolicy')).toMatchObject({ copyMethod: 'Direct', retention: { keepLatest: 3 } });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('error: spec.schedule.cron')]);
  });
});

describe('a ReplicationDestination', () => {
  const restoreOf = async (...objects) =>
    (await migrate(objects, '--repository nas -n shop --include-destinations')).specOf('Restore');

  it('is left out unless asked for', async () => {
    expect(
      (await migrate([source('restic'), destination('restic', { capacity: '1Gi' })])).specOf('Restore'),
    ).toBeUndefined();
  });

  it('restores from the policy with its Secret', async () => {
    const wanted = destination('restic', { capacity: '1Gi', previous: 1, enableFileDeletion: true });
    expect(await restoreOf(source('restic'), wanted)).toEqual({
      source: { fromPolicy: { name: 'app', offset: 1 } },
      policy: { onMissingSnapshot: 'Continue' },
      target: { pvc: { name: 'app-dst-restored', capacity: '1Gi' } },
      options: { enableFileDeletion: true },
    });
    expect((await restoreOf(source('restic'), source('restic', {}, 'twin'), wanted)).source.fromPolicy.name).toBe(
      'REPLACE_ME-policy',
    );
  });

  it('restores by identity, and needs a target', async () => {
    const sourceIdentity = { sourceName: 'old', sourceNamespace: 'lab' };
    expect(await restoreOf(destination('kopia', { sourceIdentity, destinationPVC: 'data' }))).toMatchObject({
      repository: { name: 'nas' },
      source: { identity: { username: 'old', hostname: 'lab', sourcePath: '/data' } },
      target: { pvcRef: { name: 'data' } },
    });
    expect(
      await migrate([destination('kopia', { sourceIdentity })], '--repository nas --include-destinations'),
    ).toMatchObject({ exitCode: 1, stdout: '' });
  });
});

describe('--resolve-secrets', () => {
  const S3 = { AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'hunter2' };
  const auth = { secretRef: { name: 'keys' } };

  it('adopts a kopia repository with the Secret that it has', async () => {
    const { all, stdout, stderr } = await resolve('kopia', {
      ...S3,
      KOPIA_PASSWORD: 'p',
      KOPIA_REPOSITORY: 's3://b/apps',
      AWS_S3_ENDPOINT: 'http://minio:9000',
    });
    expect(all[0].spec).toEqual({
      backend: { s3: { bucket: 'b', prefix: 'apps/', endpoint: 'minio:9000', tls: { disableTls: true }, auth } },
      encryption: { passwordSecretRef: { name: 'keys', key: 'KOPIA_PASSWORD' } },
    });
    expect(stdout + stderr).not.toContain('hunter2');
  });

  it.each([
    [
      'b2://b/ignored',
      { B2_ACCOUNT_ID: 'i', B2_APPLICATION_KEY: 'k' },
      { b2: { bucket: 'b' } },
      { B2_KEY_ID: 'i', B2_KEY: 'k' },
    ],
    [
      'azure://c',
      { AZURE_ACCOUNT_NAME: 'a', AZURE_ACCOUNT_KEY: 'k' },
      { azure: { container: 'c', storageAccount: 'a' } },
      { AZURE_STORAGE_KEY: 'k' },
    ],
    ['gcs://b', { GOOGLE_APPLICATION_CREDENTIALS: '{}' }, { gcs: { bucket: 'b' } }, { KOPIA_GCS_CREDENTIALS: '{}' }],
    [
      'webdav://dav/x',
      { WEBDAV_USERNAME: 'u', WEBDAV_PASSWORD: 'p' },
      { webDav: { url: 'https://dav/x' } },
      { KOPIA_WEBDAV_USERNAME: 'u', KOPIA_WEBDAV_PASSWORD: 'p' },
    ],
    ['rclone://far:/x', { RCLONE_CONFIG: 'c' }, { rclone: { remotePath: 'far:/x' } }, { KOPIA_RCLONE_CONFIG: 'c' }],
    [
      'sftp://u@h:2222/x',
      {},
      { sftp: { host: 'h', port: 2222, username: 'u', path: '/x' } },
      { KOPIA_SFTP_KEY_DATA: 'REPLACE_ME', KOPIA_SFTP_KNOWN_HOSTS: 'REPLACE_ME' },
    ],
  ])('renames the keys of %s', async (url, keys, backend, renamed) => {
    const { exitCode, all, specOf } = await resolve('kopia', { ...keys, KOPIA_PASSWORD: 'p', KOPIA_REPOSITORY: url });
    expect([exitCode, all[0].metadata.name, all[0].stringData]).toEqual([0, 'keys-kopiur-creds', renamed]);
    expect(specOf('Repository').backend).toMatchObject(backend);
    expect(JSON.stringify(specOf('Repository'))).not.toContain('prefix');
  });

  it('finds the volume of a filesystem repository, and refuses a subfolder of a claim', async () => {
    const on = (volumeSource, url) =>
      resolve(
        'kopia',
        { KOPIA_PASSWORD: 'p', KOPIA_REPOSITORY: url },
        { moverVolumes: [{ mountPath: 'repo', volumeSource }] },
      );
    const [claim, nfs] = [{ persistentVolumeClaim: { claimName: 'c' } }, { nfs: { server: 'nas', path: '/tank' } }];
    expect((await on(claim, 'filesystem:///mnt/repo')).specOf('Repository').backend.filesystem.volume).toEqual({
      pvc: { name: 'c' },
    });
    expect((await on(nfs, 'filesystem:///mnt/repo/k')).specOf('Repository').backend.filesystem.volume.nfs.path).toBe(
      '/tank/k',
    );
    expect(await on(claim, 'filesystem:///mnt/repo/k')).toMatchObject({ exitCode: 1, stdout: '' });
  });

  it("starts a new repository beside restic's", async () => {
    const { all, specOf } = await resolve('restic', {
      ...S3,
      RESTIC_PASSWORD: 'r',
      RESTIC_REPOSITORY: 's3:https://s3.example.com/b/app',
    });
    expect(all.slice(0, 2).map(({ stringData }) => stringData)).toEqual([S3, { KOPIA_PASSWORD: 'REPLACE_ME' }]);
    expect(specOf('Repository').backend.s3).toMatchObject({
      endpoint: 's3.example.com',
      bucket: 'b',
      prefix: 'app-kopia/',
    });
  });

  it('writes files, the shared one private, and overwrites only with --force', async () => {
    const folder = folderWith({})('out');
    const objects = [source('restic'), source('restic', {}, 'twin'), secret({ ...S3, RESTIC_REPOSITORY: 's3:h/b' })];
    const write = (more = '') => migrate(objects, `--resolve-secrets --out-dir ${folder}${more}`);
    expect([(await write()).exitCode, (await write()).exitCode, (await write(' --force')).exitCode]).toEqual([0, 1, 0]);
    expect(readdirSync(folder).sort()).toEqual(['_shared.yaml', 'app.yaml', 'twin.yaml']);
    expect(readFileSync(`${folder}/_shared.yaml`, 'utf8').match(/^kind: Repository/gm)).toHaveLength(1);
    expect(statSync(`${folder}/_shared.yaml`).mode & 0o077).toBe(0);
  });
});

it.each(['-n shop', '--repository r --resolve-secrets', '--repository r --apply', '--repository r --force'])(
  'is bad usage: %s',
  async (line) => {
    expect((await migrate([source('kopia')], line)).exitCode).toBe(2);
  },
);
