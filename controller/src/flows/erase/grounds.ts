// Why a Snapshot that retention pruned may be erased. It is worked out anew until then, since the world may have changed.

import { variantOf } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { cap } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { isLost } from '@kopiur/shared/phase';
import { keepsSomething } from '@kopiur/shared/retention';
import type { Snapshot, SnapshotPolicy, SnapshotReplication } from '../../kube/objects.ts';
import { REPLICATION_LABEL } from '../../model/catalog/copies.ts';
import { collapsesIn } from '../../model/history/collapse.ts';
import { expiredIn, type Judged, judgeCopies } from '../../model/history/judge.ts';
import { isPinned } from '../../model/history/pins.ts';
import { isLeaving, judgeBackups, snapshotsOf } from '../../model/history/policy.ts';
import { historyKeyOf, holdsBackup, newestFirst, placeInHistory, recordsOf } from '../../model/history/records.ts';
import { repositoryOfSnapshot } from '../../model/references.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { prunedBy } from './prune.ts';

/** The backups whose existence justifies the prunes of one history, the newest first. */
export type Witnesses = readonly Snapshot[];

/** Nothing if retention would keep it by now, or if there is no longer a retention that erases. */
export async function witnessesFor(round: Round, snapshot: Snapshot): Promise<Witnesses | undefined> {
  const { namespace, labels: own = {} } = snapshot.metadata;
  if (prunedBy(snapshot) === 'failed-history') return successorOf(round, snapshot);
  if (prunedBy(snapshot) === 'replication-retention') {
    const isItsOwn = ({ metadata }: SnapshotReplication): boolean =>
      metadata.namespace === namespace && cap(metadata.name) === own[REPLICATION_LABEL];
    const replication = round.view.all('SnapshotReplication').find(isItsOwn);
    return replication && justifiedCopies(round, replication).get(snapshot);
  }
  const policy = round.view.find('SnapshotPolicy', own[labels.config] ?? '', namespace);
  return policy && (await justifiedBackups(round, policy)).get(snapshot);
}

/** A run that failed in its after-hooks has a sound backup, which no retention counts. It may be the only one. */
function successorOf(round: Round, failed: Snapshot): Witnesses | undefined {
  const [repository, identity] = [repositoryOfSnapshot(round, failed), failed.status?.snapshot?.identity];
  const { namespace } = failed.metadata;
  const records =
    repository && identity ? recordsOf(round.view.records({ namespace }), namespace, repository, identity) : [];
  const [newest] = newestFirst(records.filter((each) => !isLeaving(each) && !isLost(each)));
  const replacesIt =
    newest && placeInHistory(newest) > placeInHistory(failed) && collapsesIn([failed, newest]).length === 0;
  return replacesIt && !isPinned(failed) ? [newest] : undefined;
}

function counts(snapshot: Snapshot): boolean {
  if (!isLeaving(snapshot)) return holdsBackup(snapshot);
  const isPruned = prunedBy(snapshot)?.endsWith('retention') ?? false;
  return isPruned && snapshot.status?.snapshot !== undefined && !isLost(snapshot);
}

const justifiedBackups = perRound(async (round, policy: SnapshotPolicy) => {
  const erases = policy.spec.defaultDeletionPolicy === 'Delete';
  return justified(round, erases ? await judgeBackups(round, policy, snapshotsOf(round, policy).filter(counts)) : []);
});

const justifiedCopies = perRound((round, { metadata: { name, namespace }, spec }: SnapshotReplication) => {
  const pruning = variantOf(spec.pruning ?? { none: {} });
  if (pruning.type !== 'retention' || !keepsSomething(pruning.value)) return justified(round, []);
  const copies = round.view
    .records({ namespace })
    .all.filter((each) => each.metadata.labels?.[REPLICATION_LABEL] === cap(name));
  return justified(round, judgeCopies(round, copies.filter(counts), pruning.value));
});

function justified(round: Round, judgements: readonly Judged[]): Map<Snapshot, Witnesses> {
  const found = new Map<Snapshot, Witnesses>();
  for (const history of groupBy(judgements, ({ snapshot }) => historyKeyOf(round, snapshot)).values()) {
    const ranked = history.filter(({ keptBy }) => keptBy.some(isByRank)).map(({ snapshot }) => snapshot);
    // One that is itself on its way out justifies nothing.
    if (ranked.some(isLeaving)) continue;
    const doomed = expiredIn(history).filter(isLeaving);
    const oldest = doomed.reduce((first, each) => Math.min(first, placeInHistory(each)), Number.POSITIVE_INFINITY);
    const witnesses = ranked.filter((each) => placeInHistory(each) >= oldest);
    if (witnesses.length > 0) for (const snapshot of doomed) found.set(snapshot, witnesses);
  }
  return found;
}

function isByRank(reason: Judged['keptBy'][number]): boolean {
  return ['latest', 'hourly', 'daily', 'weekly', 'monthly', 'annual', 'clock'].includes(reason);
}
