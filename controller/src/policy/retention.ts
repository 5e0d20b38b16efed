import type { Snapshot, SnapshotPolicy } from '@kopiur/shared/api';
import { labels } from '@kopiur/shared/names';
import { repositoryOfSnapshot } from '../deletion/pending.ts';
import { prune, reprieve } from '../deletion/prune.ts';
import type { Draft } from '../pass/draft.ts';
import { type Round, timestamp } from '../pass/round.ts';
import { requireReady } from '../repository/ready.ts';
import { historyOf, holdsBackup, newestFirst, retentionGroups, retentionVerdicts } from './history.ts';

/** `Unchanged` runs own no data. A few are kept as a sign of life. */
const UNCHANGED_KEPT = 10;
/** The rest follows in the next round, so that one policy's backlog does not hold up the others. */
const PRUNES_PER_ROUND = 200;

export function enforceRetention(draft: Draft<SnapshotPolicy>): undefined {
  const { round, object: policy } = draft;
  if (hasUnreadableHistory(round, policy)) return;
  const history = historyOf(round, policy);
  const verdicts = retentionVerdicts(policy, history);
  const expired = verdicts
    .filter(({ snapshot, keptBy }) => keptBy.length === 0 && canErase(round, snapshot))
    .map(({ snapshot }) => snapshot);
  const unchanged = retentionGroups(
    policy,
    history.filter(({ status }) => status?.phase === 'Unchanged'),
  ).flatMap((group) => newestFirst(group).slice(UNCHANGED_KEPT));
  for (const { snapshot, keptBy } of verdicts) if (keptBy.length > 0) reprieve(draft, snapshot, 'retention');

  const due = [...expired, ...unchanged];
  const pruned = due.length > 0 && draft.requireFreshHistory() ? due.slice(0, PRUNES_PER_ROUND) : [];
  for (const snapshot of pruned) prune(draft, snapshot, 'retention');
  const erased = pruned.filter(holdsBackup).length;
  draft.status.retention = {
    ...draft.status.retention,
    activeSnapshotCount:
      history.filter((snapshot) => holdsBackup(snapshot) && !snapshot.metadata.deletionTimestamp).length - erased,
    ...(erased > 0 && { lastPruneAt: timestamp(round.now), lastPruneDeleted: erased }),
  };
}

function hasUnreadableHistory({ view }: Round, { metadata }: SnapshotPolicy): boolean {
  return view
    .unreadable('Snapshot')
    .some(
      ({ object }) =>
        object.metadata.namespace === metadata.namespace && object.metadata.labels?.[labels.config] === metadata.name,
    );
}

/** While a repository is down or suspended its rows stay, and can still be restored from once it is back. */
function canErase(round: Round, snapshot: Snapshot): boolean {
  const repository = repositoryOfSnapshot(round, snapshot);
  if (!repository || requireReady(repository)) return false;
  return repository.spec.mode !== 'ReadOnly' || (snapshot.spec.deletionPolicy ?? 'Delete') !== 'Delete';
}
