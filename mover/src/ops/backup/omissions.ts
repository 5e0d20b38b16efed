// What a backup does not hold as it is in the volume.

import { lstat, opendir } from 'node:fs/promises';
import path from 'node:path';
import { type Logger, messageOf } from '@kopiur/shared/log';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Warning } from '@kopiur/shared/mover/stored';
import { Tally } from '../../base/tally.ts';
import type { Kopia } from '../../kopia/client.ts';
import type { Manifest } from '../../kopia/manifest.ts';
import type { Limits } from '../../kopia/policy.ts';
import { eachEntry } from '../../kopia/tree.ts';
import type { UploadLog } from '../../kopia/upload-log.ts';

type Excluded = NonNullable<SuccessOf<'backup'>['excluded']>;

export interface Omissions {
  excluded?: Excluded;
  warnings: Warning[];
}

export async function omissionsOf(source: string, limits: Limits, log: UploadLog, logger: Logger): Promise<Omissions> {
  const { files, dirs } = log.excluded;
  // The backup is saved by now, and a count is no reason to fail it.
  const beyond = await countBeyondLimits(source, limits, log).catch((error: unknown) => {
    logger.warn('what was left out for its size or its device is not counted', { cause: messageOf(error) });
    return { files: 0, dirs: 0 };
  });
  return { excluded: { files: files + beyond.files, dirs: dirs + beyond.dirs }, warnings: warnOf(log.misnamed) };
}

/** The log of an earlier pod is gone, and the counts with it. The names still show in its snapshot. */
export async function omissionsIn(kopia: Kopia, { rootObject }: Manifest): Promise<Omissions> {
  const misnamed = new Tally();
  if (rootObject) {
    await eachEntry(kopia, rootObject, (_, entry) => {
      if (path.basename(entry).includes('\uFFFD')) misnamed.add(entry);
    });
  }
  return { warnings: warnOf(misnamed) };
}

function warnOf({ count, first }: Tally): Warning[] {
  if (count === 0) return [];
  const message =
    `kopia cannot store names that are not UTF-8, and found ${count}, such as ${first.join(', ')}. ` +
    'A restore renames these entries, and of those that then have one name it brings back only one. ' +
    'Rename them, for example with convmv, or leave them out with files.ignoreRules.';
  return [{ reason: 'NamesNotStored', message }];
}

/** kopia does not log what it leaves out for its size or its device, so only these two limits cost a walk. */
async function countBeyondLimits(source: string, limits: Limits, log: UploadLog): Promise<Excluded> {
  const beyond = { files: 0, dirs: 0 };
  const { maxFileSize, oneFileSystem } = limits;
  if ((maxFileSize <= 0 && !oneFileSystem) || log.isIgnored('.')) return beyond;
  const device = (await lstat(source)).dev;
  const folders = [''];
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    // What cannot be read is for errorHandling to judge, and a live volume changes meanwhile.
    for await (const { name } of await opendir(path.join(source, folder)).catch(() => [])) {
      const entry = path.join(folder, name);
      const stats = log.isIgnored(entry) ? undefined : await lstat(path.join(source, entry)).catch(() => undefined);
      if (!stats) continue;
      // kopia holds a folder's own size against the limit too.
      const isBeyond = (maxFileSize > 0 && stats.size > maxFileSize) || (oneFileSystem && stats.dev !== device);
      if (isBeyond) beyond[stats.isDirectory() ? 'dirs' : 'files']++;
      else if (stats.isDirectory()) folders.push(entry);
    }
  }
  return beyond;
}
