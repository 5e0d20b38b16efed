// Which of its own copies a SnapshotReplication deletes. The finalizer then erases their data.
import { type Retention, type Snapshot, type SnapshotReplication, variantOf } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { applyRetention } from '@kopiur/shared/retention';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { prune, reprieve } from '../deletion/prune.ts';
import type { Draft } from '../pass/draft.ts';
import { isPinned, ownCopies, type Pair } from './copies.ts';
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
  const expired = new Set(pruning.type === 'retention' ? expiredCopies(copies, pruning.value) : []);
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

/** Each identity is counted on its own. A copy that has no identity or no time is kept. */
function expiredCopies(copies: readonly Snapshot[], retention: Retention): Snapshot[] {
  const histories = groupBy(copies, ({ status }) => status?.snapshot && formatIdentity(status.snapshot.identity));
  return [...histories.values()].flatMap((history) => {
    const rows = history.flatMap((copy) => {
      const time = endOf(copy);
      return time === undefined ? [] : { copy, time, name: copy.metadata.name, pinned: isPinned(copy) };
    });
    return applyRetention(rows, retention).flatMap(({ row, keptBy }) => (keptBy.length === 0 ? row.copy : []));
  });
}

function endOf({ status }: Snapshot): number | undefined {
  return parseTimestamp(status?.timing?.endTime ?? '');
}
