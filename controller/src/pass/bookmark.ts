// What one pass leaves on the Lease, so that the next need not read the history again. It is only ever a reason to
// leave work for later: without one that holds, a pass reads everything.
import { createHash } from 'node:crypto';
import { groupBy } from '@kopiur/shared/group';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { KopiurObject } from '../kube/objects.ts';
import type { Settings } from '../settings.ts';
import { conditionOf } from './conditions.ts';
import { OWNER_KINDS, type View } from './view.ts';

export const BOOKMARK = `${GROUP}/bookmark`;
/** How long a change that no hint told of can go unseen. */
export const FULL_READ_EVERY_MS = 15 * 60_000;
/** All annotations of an object share 256 KiB. This is some 5,000 namespaces. */
const MAX_BYTES = 200_000;

const Bookmark = v.object({
  /** Of the Snapshots. Every change up to it has been seen. */
  version: v.string(),
  fullReadAt: v.number(),
  /** `commonDigest`. */
  common: v.string(),
  /** `namespaceDigests`, of the namespaces whose history has nothing left to do. The others have an empty one. */
  namespaces: v.array(v.tuple([v.string(), v.string()])),
});
export type Bookmark = v.InferOutput<typeof Bookmark>;

/** Nothing if a full read is due. A time that lies ahead is no reason to put that off. */
export function parseBookmark(text: string | undefined, now: number): Bookmark | undefined {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), Bookmark), text);
  if (!parsed.success) return undefined;
  const age = now - parsed.output.fullReadAt;
  return age >= 0 && age < FULL_READ_EVERY_MS ? parsed.output : undefined;
}

export function formatBookmark(bookmark: Bookmark): string | undefined {
  const text = JSON.stringify(bookmark);
  return text.length <= MAX_BYTES ? text : undefined;
}

/** Of what bears on history in other namespaces than its own: the install, and each repository's and policy's state. */
export function commonDigest(view: View, settings: Settings): string {
  const standing = (object: KopiurObject): string => {
    const { uid, generation, deletionTimestamp } = object.metadata;
    return [uid, generation, deletionTimestamp, conditionOf(object, 'Ready')?.reason].join();
  };
  return digest([
    JSON.stringify(settings),
    ...view.all('SnapshotPolicy').map(standing),
    ...view.repositories().map((each) => standing(each) + each.status?.phase + each.status?.uniqueId),
    ...OWNER_KINDS.flatMap((kind) => view.unreadable(kind).map(({ object }) => `${object.metadata.uid}`)),
  ]);
}

/** Of the Kopiur objects in each namespace, but the Snapshots. */
export function namespaceDigests(view: View): Map<string, string> {
  const all = OWNER_KINDS.flatMap((kind) => [...view.all(kind), ...view.unreadable(kind).map(({ object }) => object)]);
  return new Map(
    [...groupBy(all, ({ metadata }) => metadata.namespace)].map(([namespace, own]) => [
      namespace,
      digest(own.map(({ metadata }) => `${metadata.uid} ${metadata.resourceVersion}`)),
    ]),
  );
}

function digest(lines: string[]): string {
  return createHash('sha256').update(lines.sort().join('\n')).digest('base64url').slice(0, 11);
}
