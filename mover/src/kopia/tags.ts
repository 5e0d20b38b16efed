// What the operator stores with a kopia snapshot. The Rust operator knows `kopiur:config` and the meta tag.

import { Recorded } from '@kopiur/shared/api';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import type { StoredSnapshot } from '@kopiur/shared/mover/stored';
import { remember } from '@kopiur/shared/remember';
import { MAX_TAGS, tagProblem } from '@kopiur/shared/tags';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import * as v from 'valibot';

const UID_TAG = 'kopiur-uid';
const META_TAG = 'kopiur-meta';
const WRITER_TAG = 'kopiur-writer';
const ORDER_TAG = 'kopiur-order';
const APP_TAG = 'kopiur-app';
const DEVICE_TAG = 'kopiur-device-bytes';

export type Tags = Readonly<Record<string, string>>;

/** Each as `key:value`. kopia splits them at the first colon. */
export function tagsFor(
  order: Pick<OrderOf<'backup'>, 'policyName' | 'recorded' | 'appRecord' | 'snapshotUid' | 'tags' | 'writer'>,
  orderTime?: string,
): string[] {
  const { schema, src, uid, gid, fsGroup, volumeMode } = order.recorded;
  const users = Object.entries(order.tags ?? {})
    .filter(([key, value]) => !tagProblem(key, value) && !(key + value).includes('\0'))
    .slice(0, MAX_TAGS);
  return [
    `kopiur:config:${order.policyName}`,
    `${META_TAG}:${JSON.stringify({ schema, src, uid, gid, fsGroup, volumeMode })}`,
    `${UID_TAG}:${order.snapshotUid}`,
    ...(order.writer ? [`${WRITER_TAG}:${order.writer}`] : []),
    ...(orderTime ? [`${ORDER_TAG}:${orderTime}`] : []),
    ...(order.appRecord ? [`${APP_TAG}:${order.appRecord}`] : []),
    ...users.map(([key, value]) => `${key}:${value}`),
  ];
}

export function deviceTag(bytes: number): string {
  return `${DEVICE_TAG}:${bytes}`;
}

/** The size that a block device had when its backup began. */
export function deviceBytesIn(tags: Tags): number | undefined {
  const bytes = read(tags, DEVICE_TAG);
  return bytes === undefined ? undefined : Number(bytes);
}

const StoredMeta = v.pipe(v.string(), v.parseJson(), Recorded);
const SOURCES = ['inherited', 'explicit', 'defaults'];

/** Anyone who writes to the repository can write this tag, so whatever is odd about it means "nothing recorded". */
export function recordedIn(tags: Tags): Recorded | undefined {
  const parsed = v.safeParse(StoredMeta, read(tags, META_TAG));
  if (!parsed.success) return undefined;
  const { schema, src, uid = 0, gid = 0, fsGroup = 0 } = parsed.output;
  if (schema > 1 || [uid, gid, fsGroup].some((id) => id < 0 || id >= 2 ** 31)) return undefined;
  const { volumeMode, ...who } = parsed.output;
  return { ...who, src: SOURCES.includes(src) ? src : 'unknown', ...(volumeMode === 'Block' && { volumeMode }) };
}

export function authorIn(tags: Tags): Pick<StoredSnapshot, 'snapshotUid' | 'writer'> {
  return { snapshotUid: readUid(tags, UID_TAG), writer: readUid(tags, WRITER_TAG) };
}

/** A long history repeats the same few records, so each is held only once. */
const appRecords = new Map<string, string>();

export function appIn(tags: Tags): { policyName: string | undefined; appRecord: string | undefined } {
  const record = read(tags, APP_TAG);
  return {
    policyName: /^config:(.+)$/.exec(read(tags, 'kopiur') ?? '')?.[1],
    appRecord: record && remember(appRecords, record, () => record),
  };
}

export function orderTimeIn(tags: Tags): string | undefined {
  const time = parseTimestamp(read(tags, ORDER_TAG) ?? '');
  return time === undefined ? undefined : new Date(time).toISOString();
}

function readUid(tags: Tags, key: string): string | undefined {
  const uid = read(tags, key);
  return uid && /^[\w-]{1,64}$/.test(uid) ? uid : undefined;
}

function read(tags: Tags, key: string): string | undefined {
  return tags[`tag:${key}`] ?? tags[key];
}
