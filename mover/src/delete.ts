import { formatIdentity } from '@kopiur/shared/identity';
import type { DeleteMember, DeleteOutcome } from '@kopiur/shared/mover/delete';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Context } from './context.ts';
import { MoverError } from './failure.ts';
import { belongsTo, locate, type Manifest } from './kopia/manifest.ts';
import { withRepository } from './kopia/repository.ts';
import { deleteManifests, type Listing, LOSSY_LISTING, listManifests } from './kopia/snapshots.ts';

const ATTEMPTS = 3;

export function deleteSnapshots(order: OrderOf<'delete'>, context: Context): Promise<SuccessOf<'delete'>> {
  const keep = new Set(order.keep);
  return withRepository(order.repository, context, async (kopia) => {
    for (let attempt = 1; ; attempt++) {
      const listing = await listManifests(kopia);
      const verdicts = order.members.map((member) => judge(member, listing, keep));
      const doomed = verdicts.flatMap(({ erase }) => erase);
      try {
        await deleteManifests(kopia, doomed);
        return { members: verdicts.map(({ outcome }) => outcome) };
      } catch (error) {
        // An id that went away since the listing voids the whole command.
        const raced = error instanceof MoverError && error.message.includes('no snapshots matched');
        if (!raced || attempt === ATTEMPTS) throw error;
      }
    }
  });
}

export interface Verdict {
  outcome: DeleteOutcome;
  erase: Manifest[];
}

export function judge(member: DeleteMember, { manifests, lossy }: Listing, keep: ReadonlySet<string>): Verdict {
  const { key, id, identity } = member;
  const refuse = (message: string): Verdict => ({ outcome: { key, outcome: 'refused', message }, erase: [] });
  const named = locate(manifests, member);
  if (named.some((manifest) => !belongsTo(manifest, identity))) {
    return refuse(`Snapshot ${id} does not belong to ${formatIdentity(identity)}, so it was not erased.`);
  }
  if (named.length > 1) return refuse(`Snapshot ${id} is gone, and several others have its identity and start time.`);
  if (named.length === 0) return lossy ? refuse(LOSSY_LISTING) : { outcome: { key, outcome: 'absent' }, erase: [] };
  const erase = named.filter(({ snapshot }) => !keep.has(snapshot.id));
  return { outcome: { key, outcome: erase.length > 0 ? 'deleted' : 'kept' }, erase };
}
