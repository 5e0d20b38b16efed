// Whether the packs hold what the index says. kopia trusts its index: it uploads nothing that is listed there, so a
// backup into a repository that lost packs succeeds, and cannot be restored.
import { MoverError } from '../base/failure.ts';
import type { Command, Kopia } from './client.ts';
import type { Manifest } from './manifest.ts';
import { eachContent } from './tree.ts';

/** Bounds the memory. Beyond it, every snapshot counts as damaged. */
const MAX_CONTENTS = 200_000;
const DAMAGED_CONTENT = /^content (\w+) (depends on missing|out of bounds of its pack) blob (\S+)$/;

export const HOW_TO_MEND = 'See "A damaged repository" in the manual\'s page on maintenance.';

export interface Damage {
  /** Blob ids. */
  missing: Set<string>;
  cutShort: Set<string>;
  /** The ids of what they held, up to `MAX_CONTENTS`. */
  contents: Set<string>;
}

/**
 * Holds the index against one listing of the storage, and reads no pack. Undefined if all is there; throws if kopia
 * could not tell.
 *
 * A content that is marked as deleted is unused as a rule, but a backup takes it over with a file that looks unchanged.
 */
export async function findDamage(kopia: Kopia, { includeDeleted = false } = {}): Promise<Damage | undefined> {
  const damage: Damage = { missing: new Set(), cutShort: new Set(), contents: new Set() };
  const command: Command = {
    args: ['content', 'verify', ...(includeDeleted ? ['--include-deleted'] : [])],
    onMessage(line) {
      const [, content, problem, pack] = DAMAGED_CONTENT.exec(line) ?? [];
      if (!content || !pack) return false;
      (problem === 'depends on missing' ? damage.missing : damage.cutShort).add(pack);
      if (damage.contents.size < MAX_CONTENTS) damage.contents.add(content);
      return true;
    },
  };
  const exit = await kopia.attempt(command);
  if (exit.code === 0) return undefined;
  const finished = exit.messages.at(-1)?.includes('missing pack blobs with index-referenced content');
  if (finished && damage.contents.size > 0) return damage;
  throw kopia.failure(command, exit);
}

/** A sentence for a message. */
export function describeDamage({ missing, cutShort }: Damage): string {
  const counts = [missing.size > 0 && `${missing.size} missing`, cutShort.size > 0 && `${cutShort.size} cut short`];
  const [first] = [...missing, ...cutShort].sort();
  return `The repository has damaged pack blobs (${counts.filter(Boolean).join(', ')}), such as ${first}.`;
}

export function damageError(damage: Damage, consequence: string): MoverError {
  const message = `${describeDamage(damage)} ${consequence} ${HOW_TO_MEND}`;
  return new MoverError('RepositoryDamaged', message, { op: 'content verify' });
}

/** Without a cache that still holds them, kopia finds no snapshot at all once any manifests are lost. */
export function hasLostManifests({ contents }: Damage): boolean {
  return [...contents].some((id) => id.startsWith('m'));
}

/** Whether the damage keeps that snapshot from being restored. It walks the snapshot's folders, and reads no file. */
export async function isHit(kopia: Kopia, { rootObject }: Manifest, damage: Damage): Promise<boolean> {
  const { contents } = damage;
  if (!rootObject || contents.size >= MAX_CONTENTS || hasLostManifests(damage)) return true;
  let hit = false;
  try {
    await eachContent(kopia, rootObject, (id) => {
      hit ||= contents.has(id);
    });
  } catch (error) {
    // A folder is listed before it is opened, so a walk that fails on a lost one has seen its id.
    if (!hit) throw error;
  }
  return hit;
}
