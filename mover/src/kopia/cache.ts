// kopia's cache: where it goes and how large it may grow. It is only ever a copy, so it may be emptied at any time.

import { mkdir, readdir, readFile, rm, statfs, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Logger } from '@kopiur/shared/log';
import { messageOf } from '@kopiur/shared/log';
import type { CacheVolume } from '@kopiur/shared/mover/connection';
import { MIB } from '@kopiur/shared/quantity';
import { GROUP } from '@kopiur/shared/resources';

/** The most that is taken, unasked, of a disk that others use too. */
const SHARED_DISK_BYTES = 2048 * MIB;
/** The rest is left for kopia's indexes, which obey no budget. */
const MAX_SHARE = 0.9;
const FULL_BELOW_SHARE = 0.05;
/** The cache of a repository, or one half of a pair's volume. */
const OURS = /^([0-9a-f]{64}|source|destination)$/;
const RESET_ADVICE = `To get a new volume, delete its claim, or give its policy's annotation ${GROUP}/cache-reset-requested-at a new value`;

export interface Budgets {
  contentBytes: number;
  metadataBytes: number;
}

export interface Cache extends Budgets {
  folder: string;
}

export interface Disk {
  totalBytes: number;
  freeBytes: number;
}

export function fitBudgets({ capacityBytes, budgets }: Omit<CacheVolume, 'directory'>, disk: Disk): Budgets {
  const room = capacityBytes === undefined ? disk.freeBytes : Math.min(capacityBytes, disk.totalBytes);
  const base = capacityBytes === undefined ? Math.min(room / 2, SHARED_DISK_BYTES) : room;
  const content = budgets?.contentBytes ?? base * 0.6;
  const metadata = budgets?.metadataBytes ?? base * 0.15;
  const scale = Math.min(1, (room * MAX_SHARE) / (content + metadata || 1));
  // To kopia, a limit of zero is no limit.
  const fit = (bytes: number): number => Math.max(1, Math.floor(bytes * scale));
  return { contentBytes: fit(content), metadataBytes: fit(metadata) };
}

/** Half of a volume, for one of two repositories in a pod. */
export function halfOf({ directory, capacityBytes, budgets }: CacheVolume, name: string): CacheVolume {
  const half = (bytes: number | undefined): number | undefined => bytes && bytes / 2;
  return {
    directory: path.join(directory, name),
    capacityBytes: half(capacityBytes),
    budgets: { contentBytes: half(budgets?.contentBytes), metadataBytes: half(budgets?.metadataBytes) },
  };
}

/** The `caching` of kopia's config. Its soft limits spare young entries, so only the hard ones bound the size. */
export function cachingConfig({ folder, contentBytes, metadataBytes }: Cache): Record<string, unknown> {
  return {
    cacheDirectory: folder,
    maxCacheSize: Math.ceil(contentBytes * 0.8),
    maxMetadataCacheSize: Math.ceil(metadataBytes * 0.8),
    contentCacheSizeLimitBytes: contentBytes,
    metadataCacheSizeLimitBytes: metadataBytes,
  };
}

/** A folder on the volume, which is emptied if it is full. Undefined if the volume is of no use even then. */
export async function cacheOnVolume(volume: CacheVolume, name: string, log: Logger): Promise<Cache | undefined> {
  if (volume.isOwn) await removeForeign(volume.directory, name, log);
  try {
    return await claim(volume, name).catch(async (error: unknown) => {
      log.warn('emptying the cache', { cause: messageOf(error) });
      await empty(volume.directory, name);
      return claim(volume, name);
    });
  } catch (error) {
    // On a volume that ignores fsGroup, what another user left stays closed for good.
    const fix = volume.isOwn ? `. ${RESET_ADVICE}` : '';
    log.warn(`the cache volume cannot be used, so a temporary cache takes its place${fix}`, {
      cause: messageOf(error),
    });
    return undefined;
  }
}

/** A cache for one run, kept small because it lies on the node's disk. */
export async function temporaryCache(folder: string): Promise<Cache> {
  const budgets = { contentBytes: 64 * MIB, metadataBytes: 192 * MIB };
  return { folder, ...fitBudgets({ budgets }, await diskOf(path.dirname(folder))) };
}

/** Best effort: what another uid left may not be ours to remove. */
export async function discard(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true }).catch(() => undefined);
}

async function claim(volume: CacheVolume, name: string): Promise<Cache> {
  const folder = path.resolve(volume.directory, name);
  await mkdir(folder, { recursive: true });
  const probe = path.join(folder, 'probe');
  await writeFile(probe, 'writable');
  await rm(probe);
  const disk = await diskOf(folder);
  const size = Math.min(volume.capacityBytes ?? SHARED_DISK_BYTES, disk.totalBytes);
  if (disk.freeBytes < size * FULL_BELOW_SHARE) throw new Error(`${volume.directory} is full`);
  return { folder, ...fitBudgets(volume, disk) };
}

/** Only kopia's caches go: a claim can bind a free volume that holds a stranger's files. */
async function empty(directory: string, own: string): Promise<void> {
  const caches = (await removable(directory)).filter((name) => name === own || OURS.test(name));
  await Promise.all(caches.map((name) => discard(path.join(directory, name))));
}

/** The Rust operator's movers left kopia's config on a persistent claim, with the backend's keys in plain text. */
async function removeForeign(directory: string, own: string, log: Logger): Promise<void> {
  const foreign = async (): Promise<string[]> =>
    (await removable(directory).catch(() => [])).filter((name) => name !== own && !OURS.test(name));
  const found = await foreign();
  if (found.length === 0) return;
  await Promise.all(found.map((name) => discard(path.join(directory, name))));
  const left = await foreign();
  if (left.length === 0) return;
  log.warn(
    `the cache volume holds files of another user that cannot be removed, and they may hold keys. ${RESET_ADVICE}`,
    { entries: left.slice(0, 10).join(', ') },
  );
}

/** Whatever a user has mounted below the cache, which might be the repository itself, is no part of it. */
async function removable(directory: string): Promise<string[]> {
  const table = await readFile('/proc/self/mountinfo', 'utf8').catch(() => '');
  const unescaped = (text = ''): string =>
    text.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  const mountPoints = table.split('\n').map((line) => `${unescaped(line.split(' ')[4])}/`);
  const holdsMount = (name: string): boolean =>
    mountPoints.some((point) => point.startsWith(`${path.resolve(directory, name)}/`));
  return (await readdir(directory)).filter((name) => name !== 'lost+found' && !holdsMount(name));
}

async function diskOf(folder: string): Promise<Disk> {
  const { bsize, blocks, bavail } = await statfs(folder);
  return { totalBytes: blocks * bsize, freeBytes: bavail * bsize };
}
