import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { failedAtConnect, PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import { describe, expect, it } from 'vitest';
import { backupOrder, entriesOf, expectFailure, folder, stepsOf, TestRepository, useMover } from './kit.ts';

useMover();

const CREATE = { op: 'bootstrap', create: {} };
const OWNER = { owner: 'kopiur@kopiur-media-nas', replaces: 'any' };
const onFolder = async () => TestRepository.on({ filesystem: { path: await folder() } });
const maintenance = async (repository) => JSON.parse(await repository.kopia('maintenance', 'info', '--json'));

describe.concurrent('bootstrap', () => {
  it("logs kopia's own output only if asked, whatever the level, and without secrets", async () => {
    const logOf = async (env) =>
      // kopia prints this word when it creates a repository.
      (await (await onFolder()).with({ secret: { KOPIA_PASSWORD: 'Initializing' }, options: { env } }).succeed(CREATE))
        .log;
    expect(await logOf({ KOPIUR_LOG_KOPIA: 'true', KOPIUR_LOG_LEVEL: 'warn' })).toContain('kopia: *** repository');
    expect(await logOf({})).not.toContain('kopia: ');
  });

  it('creates with the format asked for, and later writes only what has drifted', async () => {
    const repository = await onFolder();
    const create = { hash: 'HMAC-SHA256', encryption: 'CHACHA20-POLY1305-HMAC-SHA256', splitter: 'FIXED-1M' };
    const ecc = { algorithm: 'REED-SOLOMON-CRC32', overheadPercent: 2 };
    const epoch = {
      minDuration: '360m',
      refreshFrequency: '10m',
      advanceOnCount: 30,
      advanceOnSizeMiB: 20,
      checkpointFrequency: 5,
      deleteParallelism: 2,
    };
    const order = { op: 'bootstrap', parameters: { epoch }, maintenanceOwner: OWNER };
    await repository.create({ ...order, create: { ...create, ecc } });

    expect(await readdir(repository.path)).toContain('kopia.repository.f');
    expect(JSON.parse(await repository.kopia('repository', 'status', '--json'))).toMatchObject({
      uniqueIDHex: repository.connection.uniqueId,
      contentFormat: { hash: create.hash, encryption: create.encryption, ecc: ecc.algorithm, eccOverheadPercent: 2 },
      objectFormat: { splitter: create.splitter },
    });
    const off = { enabled: false };
    expect(await maintenance(repository)).toMatchObject({ owner: OWNER.owner, quick: off, full: off });

    const probe = await repository.succeed(order);
    expect(probe).toMatchObject({
      created: false,
      warnings: [],
      parameters: { epoch: { ...epoch, minDuration: '6h' } },
    });
    expect(probe.indexBlobCount).toBeGreaterThan(0);
    expect(stepsOf(probe)).toEqual(['repository connect', 'maintenance info', 'index list']);

    const refused = await repository.succeed({
      ...order,
      parameters: { blobRetention: { governance: { period: '24h' } } },
    });
    expect(refused.warnings).toMatchObject([{ reason: 'ParametersNotApplied' }]);
    expect(refused.parameters.blobRetention).toEqual({ enabled: false, mode: '', period: '0s' });
  });

  it('never creates over a repository, nor in place of one', async () => {
    const repository = await TestRepository.created();
    const unknown = repository.with({ uniqueId: undefined });
    const source = await folder({ file: 'x' });
    const snapshot = await repository.backUp(source);
    const restore = { op: 'restore', snapshot, targetPath: await folder() };

    const wrong = await unknown.with({ secret: { KOPIA_PASSWORD: 'another-one' } }).run(CREATE);
    expectFailure(wrong, 'AuthFailure', 'passwordSecretRef');
    expect([wrong.exitCode, failedAtConnect(wrong.failure)]).toEqual([PERMANENT_FAILURE_EXIT_CODE, true]);
    expectFailure(await unknown.with({ secret: { KOPIA_PASSWORD: ' \n' } }).run(CREATE), 'AuthFailure', 'blank');

    await rm(path.join(repository.path, 'kopia.repository.f'));
    expectFailure(await repository.run({ op: 'bootstrap' }), 'RepositoryMismatch', 'holds data');
    expectFailure(await repository.run({ ...CREATE, reinitialize: true }), 'RepositoryMismatch', 'holds data');

    await rm(repository.path, { recursive: true });
    expectFailure(await repository.run(CREATE), 'RepositoryNotInitialized');
    const vanished = await repository.run(restore);
    expectFailure(vanished, 'RepositoryNotInitialized');
    expect(failedAtConnect(vanished.failure)).toBe(true);
    expectFailure(await unknown.with({ readOnly: true }).run(CREATE), 'RepositoryNotInitialized');
    expectFailure(await repository.run({ op: 'bootstrap', reinitialize: true }), 'RepositoryNotInitialized');
    await expect(readdir(repository.path)).rejects.toThrow('ENOENT');

    const fresh = await repository.succeed({ ...CREATE, reinitialize: true });
    expect(fresh).toMatchObject({ created: true, catalog: { coverage: 'Complete', snapshotCount: 0 } });
    // Its cache still holds the old repository's format blob and indexes.
    expectFailure(await repository.run(restore), 'RepositoryMismatch', fresh.uniqueId);
    expectFailure(await repository.run(backupOrder(source)), 'RepositoryMismatch', fresh.uniqueId);
    expect(await repository.manifests()).toEqual([]);
  });

  it("scans what plain kopia wrote, and leaves another cluster's lease and a read-only repository alone", async () => {
    const repository = await onFolder();
    await repository.kopia('create');
    const source = await folder({ file: 'four' });
    const flags = [
      '--override-source=me@laptop:/home',
      '--tags=kopiur-meta:{oops',
      `--description=${'d'.repeat(1000)}`,
    ];
    await repository.kopia('snapshot', 'create', ...flags, source, source, source, source);
    await repository.kopia('maintenance', 'set', '--owner=kopiur@kopiur.west.media.nas');
    const before = await entriesOf(repository.path);

    const order = { op: 'bootstrap', maintenanceOwner: OWNER, parameters: { epoch: { advanceOnCount: 50 } }, scan: {} };
    const { catalog, parameters, message } = await repository.with({ readOnly: true }).succeed(order);
    expect(message).toContain('sha256');
    expect(catalog).toMatchObject({ coverage: 'Complete', snapshotCount: 4, totalSizeBytes: 4 });
    expect(catalog.ids).toEqual((await repository.manifests()).map(({ id }) => id).reverse());
    expect(catalog.snapshots[0].recorded).toBeUndefined();
    expect(parameters.epoch.advanceOnCount).toBe(20);
    expect(await entriesOf(repository.path)).toEqual(before);

    const maintenanceOwner = { owner: 'kopiur@kopiur.east.media.nas', replaces: [OWNER.owner] };
    const hurried = await repository.succeed({ op: 'bootstrap', maintenanceOwner, scan: { giveUpAfterSeconds: 0 } });
    expect([hurried.catalog, hurried.warnings[0].reason]).toEqual([undefined, 'CatalogScanFailed']);
    expect((await maintenance(repository)).owner).toBe('kopiur@kopiur.west.media.nas');
  });
});
