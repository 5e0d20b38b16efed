// Sorts a repository's histories into apps: by what their backups recorded, and failing that by their names.

import path from 'node:path';
import { type AppRecord, type RecordedClaim, readAppRecord } from '@kopiur/shared/app-record';
import { groupBy } from '@kopiur/shared/group';
import { clip, h8 } from '@kopiur/shared/hash';
import { sourcePathOf } from '@kopiur/shared/identity';
import type { Holding } from '@kopiur/shared/mover/session';

export interface Volume extends Holding {
  record: AppRecord | undefined;
}

/** One policy, as it last wrote under one user and host. */
export interface App {
  namespace: string;
  name: string;
  username: string;
  hostname: string;
  /** The one that was written last comes first. */
  volumes: Volume[];
}

/** The app that was written last comes first. Several may have one name. */
export function appsAmong(histories: readonly Holding[]): App[] {
  const singles = histories.map((holding): App => {
    const { username, hostname } = holding.newest.identity;
    const record = readAppRecord(holding.appRecord);
    return {
      namespace: record?.namespace ?? asName(hostname.split('.')[0] ?? ''),
      name: record?.name ?? asName(holding.policyName ?? username),
      username,
      hostname,
      volumes: [{ ...holding, record }],
    };
  });
  const groups = groupBy(singles, ({ volumes: _, ...names }) => JSON.stringify(names));
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map((first) => ({ ...first, volumes: group.flatMap(({ volumes }) => volumes) })),
  );
}

/** Fit to be the name of any object. */
function asName(text: string): string {
  const plain = text.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return clip(plain.replace(/^-/, ''), 63) || `app-${h8(text)}`;
}

export function pathOf({ newest }: Holding): string {
  return newest.identity.sourcePath;
}

/** kopia files `/data/` under `/data`. */
export function isFiledAt(volume: Holding, ...of: Parameters<typeof sourcePathOf>): boolean {
  const sourcePath = sourcePathOf(...of);
  return sourcePath !== undefined && path.posix.resolve('/', sourcePath) === pathOf(volume);
}

/** Without a record, only its path tells. */
export function isStream(volume: Volume): boolean {
  return volume.record?.policy
    ? volume.record.omitted.includes('sources.stream')
    : pathOf(volume).startsWith('/stream/');
}

const GIB = 2 ** 30;

/** Twice the data, so that the app can go on. The backup of a device includes its free space. */
export function roomFor({ sizeBytes, newest }: Holding): string {
  const factor = newest.recorded?.volumeMode === 'Block' ? 1 : 2;
  return `${Math.max(1, Math.ceil((factor * sizeBytes) / GIB))}Gi`;
}

/** A path of ours ends in the claim's name. VolSync's is always /data. */
export function guessClaim(app: App, volume: Volume): RecordedClaim {
  const named = /^\/pvc\/(?:[^/]+\/)?([a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?)$/.exec(pathOf(volume))?.[1];
  const name = named ?? (app.volumes.length === 1 ? app.name : asName(`${app.name}${pathOf(volume)}`));
  const isBlock = volume.newest.recorded?.volumeMode === 'Block';
  return { name, size: roomFor(volume), accessModes: ['ReadWriteOnce'], ...(isBlock && { volumeMode: 'Block' }) };
}
