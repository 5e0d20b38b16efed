import { groupBy } from '@kopiur/shared/group';
import { labels } from '@kopiur/shared/names';
import { prune, reprieve } from '../../flows/erase/prune.ts';
import { awaitListing } from '../../flows/requests/scan.ts';
import { requireReady } from '../../jobs/gate/ready.ts';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { requireOwnIdentity } from '../../model/collision.ts';
import { keepsData } from '../../model/history/pins.ts';
import { backupsOf, historyOf, isLeaving, judgeBackups, namedHistory } from '../../model/history/policy.ts';
import { holdsBackup, newestFirst } from '../../model/history/records.ts';
import { repositoryOfSnapshot } from '../../model/references.ts';
import type { Draft } from '../../pass/draft.ts';
import { type Round, timestamp } from '../../pass/round.ts';

/** `Unchanged` runs own no data. A few are kept as a sign of life. */
const UNCHANGED_KEPT = 10;
/** The rest follows in the next round, so that one policy's backlog does not hold up the others. */
export const WRITES_PER_ROUND = 200;

export async function enforceRetention(draft: Draft<SnapshotPolicy>): Promise<undefined> {
  const { round, object: policy } = draft;
  if (hasUnreadableHistory(round, policy)) return;
  const judged = await judgeBackups(round, policy);
  const expired: Snapshot[] = [];
  for (const { snapshot, keptBy } of judged)
    if (keptBy.length === 0 && (await canErase(round, policy, snapshot))) expired.push(snapshot);
  const runs = historyOf(round, policy).filter((each) => each.status?.phase === 'Unchanged' && !isLeaving(each));
  const unchanged = [...groupBy(runs, namedHistory).values()].flatMap((each) =>
    newestFirst(each).slice(UNCHANGED_KEPT),
  );
  for (const { snapshot, keptBy } of judged) if (keptBy.length > 0) reprieve(draft, snapshot, 'retention');

  const due = [...expired, ...unchanged];
  const pruned = due.length > 0 && draft.requireFreshHistory() ? due.slice(0, WRITES_PER_ROUND) : [];
  for (const snapshot of pruned) prune(draft, snapshot, 'retention');
  const erased = pruned.filter(holdsBackup).length;
  draft.status.retention = {
    ...draft.status.retention,
    activeSnapshotCount: backupsOf(round, policy).length - erased,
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
async function canErase(round: Round, policy: SnapshotPolicy, snapshot: Snapshot): Promise<boolean> {
  const [repository, identity] = [repositoryOfSnapshot(round, snapshot), snapshot.status?.snapshot?.identity];
  if (!repository || !identity || requireReady(repository) || awaitListing(repository)) return false;
  if (await requireOwnIdentity(round, { policy, repository, identity })) return false;
  return repository.spec.mode !== 'ReadOnly' || keepsData(snapshot);
}
