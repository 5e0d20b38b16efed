// Which of its own copies a SnapshotReplication deletes. The finalizer then erases their data.
import { type Retention, variantOf } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { prune, reprieve } from '../../flows/erase/prune.ts';
import { awaitListing } from '../../flows/requests/scan.ts';
import type { Snapshot, SnapshotReplication } from '../../kube/objects.ts';
import { judgeHistory } from '../../model/history/judge.ts';
import { historyKeyOf } from '../../model/history/records.ts';
import type { Draft } from '../../pass/draft.ts';
import type { Round } from '../../pass/round.ts';
import { ownCopies, type Pair } from './copies.ts';
import { followSource } from './follow-source.ts';

const BY_RETENTION = 'replication-retention';

/** Returns how many it deletes. */
export function pruneCopies(
  draft: Draft<SnapshotReplication>,
  { source, destination }: Pair,
  result: SuccessOf<'migrate'>,
): number {
  const copies = ownCopies(draft, destination).filter(({ metadata }) => !metadata.deletionTimestamp);
  const pruning = variantOf(draft.object.spec.pruning ?? { none: {} });
  const mayExpire = pruning.type === 'retention' && !awaitListing(destination);
  const expired = new Set(mayExpire ? expiredCopies(draft.round, copies, pruning.value) : []);
  for (const copy of copies) if (!expired.has(copy)) reprieve(draft, copy, BY_RETENTION);
  switch (pruning.type) {
    case 'none':
      return 0;
    case 'retention':
      for (const copy of expired) prune(draft, copy, BY_RETENTION);
      return expired.size;
    case 'mirrorSource':
      return followSource(draft, source, copies, result);
  }
}

/** Each history is counted on its own. A copy that has no identity or no time is kept. */
function expiredCopies(round: Round, copies: readonly Snapshot[], retention: Retention): Snapshot[] {
  const dated = copies.filter(({ status }) => parseTimestamp(status?.timing?.endTime ?? '') !== undefined);
  return [...groupBy(dated, (copy) => historyKeyOf(round, copy)).values()]
    .flatMap((history) => judgeHistory(history, { retention, now: round.now }))
    .flatMap(({ snapshot, keptBy }) => (keptBy.length === 0 ? snapshot : []));
}
