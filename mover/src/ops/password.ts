// kopia changes a password by writing kopia.blobcfg and then kopia.repository, each under the new one. No backup is touched.
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { HALF_CHANGED } from '@kopiur/shared/mover/password';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import * as v from 'valibot';
import { MoverError } from '../base/failure.ts';
import type { Kopia } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { readStatus, requireUniqueId, withKopia } from '../kopia/repository.ts';

const FORMAT_BLOB = 'kopia.repository';
const CHANGE = ['repository', 'change-password'];

export function changePassword({ repository }: OrderOf<'password'>, context: Context): Promise<SuccessOf<'password'>> {
  return withKopia(repository, context, async (kopia) => {
    const { passwords } = kopia;
    // A pod can be given a Secret that is out of date. Its password would open the repository, and prove nothing.
    if (passwords.previous === undefined)
      throw new MoverError('InvalidSpec', 'The mover was given no previous password, so nothing was changed.');
    try {
      requireUniqueId(repository, await readStatus(kopia));
      if (passwords.inUse === 'present') return {};
      await kopia.run({ args: CHANGE, env: { KOPIA_NEW_PASSWORD: passwords.present } });
    } catch (error) {
      if (!(error instanceof MoverError && error.message.includes(HALF_CHANGED))) throw error;
      await finishChange(kopia);
    }
    await kopia.run({ args: ['repository', 'status'], env: { KOPIA_PASSWORD: passwords.present } });
    return {};
  });
}

const Config = v.looseObject({ caching: v.looseObject({ cacheDirectory: v.string() }) });
const Format = v.object({ uniqueID: v.string() });

/**
 * kopia cannot open what it left between its two writes, but the attempt has cached the format blob. A copy of that
 * alone is a repository, whose password can be changed. With the result in its cache, kopia opens the real one under
 * the new password, and writes both blobs again. If the two do not belong together, it opens nothing.
 */
async function finishChange(kopia: Kopia): Promise<void> {
  const { folder, connection, passwords } = kopia;
  kopia.context.log.warn('finishing a change of the password that was cut off');
  const config = await readJson(kopia.configPath, Config);
  const cached = path.join(config.caching.cacheDirectory, FORMAT_BLOB);
  const uniqueIDHex = Buffer.from((await readJson(cached, Format)).uniqueID, 'base64').toString('hex');
  requireUniqueId(connection, { uniqueIDHex });

  async function change(name: string, settings: object, password: string | undefined): Promise<void> {
    const file = path.join(folder, `${name}.config`);
    await writeFile(file, JSON.stringify({ ...config, ...settings }), { mode: 0o600 });
    const env = { KOPIA_CONFIG_PATH: file, KOPIA_PASSWORD: password, KOPIA_NEW_PASSWORD: passwords.present };
    await kopia.run({ args: CHANGE, env });
  }
  const local = path.join(folder, 'format');
  const copy = path.join(local, `${FORMAT_BLOB}.f`);
  await mkdir(local, { recursive: true });
  await copyFile(cached, copy);
  await change('local', { storage: { type: 'filesystem', config: { path: local } }, caching: {} }, passwords.previous);
  await writeFile(cached, await readFile(copy));
  await change('cached', { formatBlobCacheDuration: 900e9 }, passwords.present);
}

async function readJson<Output>(file: string, schema: v.GenericSchema<unknown, Output>): Promise<Output> {
  return v.parse(schema, JSON.parse(await readFile(file, 'utf8')));
}
