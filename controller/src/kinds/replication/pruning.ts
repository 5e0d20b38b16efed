// Which of its own copies a SnapshotReplication deletes. The finalizer then erases their data.
import { type Retention, variantOf } from '@kopiur/shared/api';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { prune, reprieve } from '../../flows/erase/prune.ts';
import { awaitListing } from '../../flows/requests/scan.ts';
import type { Snapshot, SnapshotReplication } from '../../kube/objects.ts';
import { expiredIn, judgeCopies } from '../../model/history/judge.ts';
import type { Draft } from '../../pass/draft.ts';
import type { History } from '../../pass/records.ts';
import type { Round } from '../../pass/round.ts';
import { ownCopies, type Pair } from './copies.ts';
import { followSource } from './follow-source.ts';

const BY_RETENTION = 'replication-retention';

/** Returns how many it deletes. */
export function pruneCopies(
  draft: Draft<SnapshotReplication>,
  history: History<'everywhere'>,
  { source, destination }: Pair,
  result: SuccessOf<'migrate'>,
): number {
  const copies = ownCopies(draft, history, destination).filter(({ metadata }) => !metadata.deletionTimestamp);
  const pruning = variantOf(draft.object.spec.pruning ?? { none: {} });
  const mayExpire = pruning.type === 'retention' && !awaitListing(destination);
  const expired = new Set(mayExpire ? expiredCopies(draft.round, copies, pruning.value) : []);
  for (const copy of copies) if (!expired.has(copy)) reprieve(draft, copy, BY_RETENTION);
  switch (pruning.type) {
    case 'none':
      return 0;
    case 'retention':
      prune(draft, history, expired, BY_RETENTION);
      return expired.size;
    case 'mirrorSource':
      return followSource(draft, history, source, copies, result);
  }
}

/** A copy that has no identity or no time is kept. */
function expiredCopies(round: Round, copies: readonly Snapshot[], retention: Retention): Snapshot[] {
  const dated = copies.filter(({ status }) => parseTimestamp(status?.timing?.endTime ?? '') !== undefined);
  return expiredIn(judgeCopies(round, dated, retention));
}
