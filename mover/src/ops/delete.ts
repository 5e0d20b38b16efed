import { quote } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import type { DeleteMember, DeleteOutcome, Witness } from '@kopiur/shared/mover/delete';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { placeOf } from '@kopiur/shared/place';
import { MoverError } from '../base/failure.ts';
import type { Context } from '../kopia/context.ts';
import { belongsTo, locate, type Manifest } from '../kopia/manifest.ts';
import { openAndList, withKopia } from '../kopia/repository.ts';
import { deleteManifests, type Listing, LOSSY_LISTING, listManifests } from '../kopia/snapshots.ts';

const ATTEMPTS = 3;

export function deleteSnapshots(order: OrderOf<'delete'>, context: Context): Promise<SuccessOf<'delete'>> {
  return withKopia(order.repository, context, async (kopia) => {
    for (let attempt = 1; ; attempt++) {
      const listing = await (attempt === 1 ? openAndList(kopia) : listManifests(kopia));
      const decisions = decideOrder(order, listing);
      const doomed = decisions.flatMap(({ erase }) => erase);
      try {
        await deleteManifests(kopia, doomed);
        return { members: decisions.map(({ outcome }) => outcome) };
      } catch (error) {
        // An id that went away since the listing voids the whole command.
        const raced = error instanceof MoverError && error.message.includes('no snapshots matched');
        if (!raced || attempt === ATTEMPTS) throw error;
      }
    }
  });
}

export interface Decision {
  outcome: DeleteOutcome;
  erase: Manifest[];
}

/** What the repository, as it is listed in this very session, agrees may go. */
function decideOrder(order: OrderOf<'delete'>, listing: Listing): Decision[] {
  const keep = new Set(order.keep);
  const decisions = order.members.map((member) => ({ member, ...decide(member, listing, keep) }));
  const doomed = new Set(decisions.flatMap(({ erase }) => erase));
  const byClient = groupBy(listing.manifests, ({ snapshot }) => snapshot.identity.username);
  const missing = new Map<number, Witness[] | undefined>();

  function objection(member: DeleteMember, { snapshot }: Manifest): string | undefined {
    const { identity, witnesses: list, othersUpTo } = member;
    if (member.unlessPinned && snapshot.pins) return `it has the kopia pin ${quote(snapshot.pins.join(', '))}`;
    const history = (byClient.get(identity.username) ?? []).filter((each) => each.usable && belongsTo(each, identity));
    if (list !== undefined) {
      const stays = (witness: Witness): boolean =>
        locate(history, { ...witness, identity }).some((each) => !doomed.has(each));
      if (!missing.has(list))
        missing.set(
          list,
          order.witnesses?.[list]?.filter((witness) => !stays(witness)),
        );
      const absent = missing.get(list);
      if (!absent) return 'the order names no backups that replace it';
      if (absent[0])
        return `${absent.length} of the backups that replace it are missing, starting with ${absent[0].id}`;
    }
    const isNews = ({ snapshot: other }: Manifest): boolean =>
      othersUpTo !== undefined && other.writer !== order.writer && placeOf(other) > othersUpTo;
    return history.some(isNews) ? 'another installation has backed up under its identity since' : undefined;
  }

  return decisions.map(({ member, outcome, erase }): Decision => {
    const why = erase[0] && objection(member, erase[0]);
    if (!why) return { outcome, erase };
    // No scan could settle it either, so it waits and is tried again.
    if (listing.lossy) return { outcome: { key: member.key, outcome: 'refused', message: LOSSY_LISTING }, erase: [] };
    return { outcome: { key: member.key, outcome: 'held', message: `It was not erased, because ${why}.` }, erase: [] };
  });
}

export function decide(member: DeleteMember, { manifests, lossy }: Listing, keep: ReadonlySet<string>): Decision {
  const { key, id, identity } = member;
  const refuse = (message: string): Decision => ({ outcome: { key, outcome: 'refused', message }, erase: [] });
  const named = locate(manifests, member);
  if (named.some((manifest) => !belongsTo(manifest, identity))) {
    return refuse(`Snapshot ${id} does not belong to ${formatIdentity(identity)}, so it was not erased.`);
  }
  if (named.length > 1) return refuse(`Snapshot ${id} is gone, and several others have its identity and start time.`);
  if (named.length === 0) return lossy ? refuse(LOSSY_LISTING) : { outcome: { key, outcome: 'absent' }, erase: [] };
  const erase = named.filter(({ snapshot }) => !keep.has(snapshot.id));
  return { outcome: { key, outcome: erase.length > 0 ? 'deleted' : 'kept' }, erase };
}
