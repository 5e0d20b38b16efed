import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '@kopiur/shared/log';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { failedWith, MoverError } from '../base/failure.ts';
import { type Command, type Kopia, permissionAdvice } from './client.ts';
import { importPolicies, KEEP_EVERYTHING } from './policy.ts';
import { tokenOf } from './storage.ts';

export type Format = NonNullable<OrderOf<'bootstrap'>['create']>;

/** Creates a repository, with kopia's retention off. kopia refuses storage that holds any blob. */
export async function createRepository(kopia: Kopia, { encryption, hash, splitter, ecc }: Format): Promise<void> {
  await makeFolder(kopia);
  const options = {
    encryption,
    'block-hash': hash,
    'object-splitter': splitter,
    ecc: ecc?.algorithm,
    'ecc-overhead-percent': ecc?.overheadPercent,
  };
  const flags = Object.entries(options).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
  await kopia.run(createCommand(kopia, flags));
  await importPolicies(kopia, { '(global)': KEEP_EVERYTHING });
}

/**
 * Runs the first command on a repository. kopia takes any 404 for "no repository here", be it a proxy's, or that of a
 * missing bucket or a lost format blob. So that stands only if the storage can be listed, and is empty.
 */
export async function connect<T>(kopia: Kopia, open: () => Promise<T>): Promise<T> {
  try {
    return await open();
  } catch (error) {
    if (!failedWith(error, 'RepositoryNotInitialized')) throw error;
    const obstacle = await obstacleToCreate(kopia);
    if (obstacle?.errorClass !== 'RepositoryMismatch') throw obstacle ?? error;
    // The storage may have come back between the two.
    return open().catch((again: unknown) => {
      throw failedWith(again, 'RepositoryNotInitialized') ? obstacle : again;
    });
  }
}

/**
 * Nothing if the storage is empty, and `RepositoryMismatch` if it holds any blob. Only a create lists storage that has
 * no repository, so this starts one without a password, which cannot get further than that.
 */
export async function obstacleToCreate(kopia: Kopia): Promise<MoverError | undefined> {
  const command = { ...createCommand(kopia, []), step: CONNECT_STEP };
  const exit = await kopia.attempt({ ...command, env: { ...command.env, KOPIA_PASSWORD: '' } });
  return exit.messages.at(-1)?.includes('password prompt error') ? undefined : kopia.failure(command, exit);
}

function createCommand(kopia: Kopia, flags: string[]): Command {
  return {
    args: ['repository', 'create', 'from-config', '--token-stdin', '--create-only', ...flags],
    stdin: tokenOf(kopia.storage),
    env: { KOPIA_CONFIG_PATH: path.join(kopia.folder, 'create.config') },
  };
}

/** kopia makes no folder for a filesystem repository. */
export async function makeFolder({ connection: { backend } }: Kopia): Promise<void> {
  if (!('filesystem' in backend)) return;
  await mkdir(backend.filesystem.path, { recursive: true, mode: 0o770 }).catch((error: unknown) => {
    throw new MoverError('PermissionDenied', `${messageOf(error)}. ${permissionAdvice()}`, { op: 'repository create' });
  });
}
