// Why a Snapshot that retention pruned may be erased. It is worked out anew until then, since the world may have changed.

import { variantOf } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { cap } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { isLost } from '@kopiur/shared/phase';
import { keepsSomething } from '@kopiur/shared/retention';
import type { Snapshot } from '../../kube/objects.ts';
import { REPLICATION_LABEL } from '../../model/catalog/copies.ts';
import { collapsesIn } from '../../model/history/collapse.ts';
import { type Judged, judgeHistory } from '../../model/history/judge.ts';
import { isPinned } from '../../model/history/pins.ts';
import { historyOf, isLeaving, judgeBackups } from '../../model/history/policy.ts';
import { historyKeyOf, holdsBackup, newestFirst, placeInHistory, recordsOf } from '../../model/history/records.ts';
import { repositoryOfSnapshot } from '../../model/references.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { prunedBy } from './prune.ts';

/** The backups whose existence justifies the prunes of one history, the newest first. */
export type Witnesses = readonly Snapshot[];

const judged = perRound(() => new Map<string, Promise<Map<Snapshot, Witnesses>>>());

/** Nothing if retention would keep it by now, or if there is no longer a retention that erases. */
export async function witnessesFor(round: Round, snapshot: Snapshot): Promise<Witnesses | undefined> {
  if (prunedBy(snapshot) === 'failed-history') return successorOf(round, snapshot);
  const { namespace, labels: own = {} } = snapshot.metadata;
  const isCopy = prunedBy(snapshot) === 'replication-retention';
  const name = own[isCopy ? REPLICATION_LABEL : labels.config] ?? '';
  const key = `${isCopy} ${namespace}/${name}`;
  const found =
    judged(round).get(key) ??
    (isCopy ? judgeCopies : judgePolicy)(round, namespace, name).then((judgements) => justified(round, judgements));
  judged(round).set(key, found);
  return (await found).get(snapshot);
}

/** A run that failed in its after-hooks has a sound backup, which no retention counts. It may be the only one. */
function successorOf(round: Round, failed: Snapshot): Witnesses | undefined {
  const [repository, identity] = [repositoryOfSnapshot(round, failed), failed.status?.snapshot?.identity];
  const records = repository && identity ? recordsOf(round, failed.metadata.namespace, repository, identity) : [];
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

async function judgePolicy(round: Round, namespace: string, name: string): Promise<Judged[]> {
  const policy = round.view.find('SnapshotPolicy', name, namespace);
  if (policy?.spec.defaultDeletionPolicy !== 'Delete') return [];
  return judgeBackups(round, policy, historyOf(round, policy).filter(counts));
}

async function judgeCopies(round: Round, namespace: string, name: string): Promise<Judged[]> {
  const replication = round.view
    .all('SnapshotReplication')
    .find(({ metadata }) => metadata.namespace === namespace && cap(metadata.name) === name);
  const pruning = variantOf(replication?.spec.pruning ?? { none: {} });
  if (pruning.type !== 'retention' || !keepsSomething(pruning.value)) return [];
  const copies = round.view
    .all('Snapshot')
    .filter(({ metadata }) => metadata.namespace === namespace && metadata.labels?.[REPLICATION_LABEL] === name);
  return [...groupBy(copies.filter(counts), (each) => historyKeyOf(round, each)).values()].flatMap((history) =>
    judgeHistory(history, { retention: pruning.value, now: round.now }),
  );
}

function justified(round: Round, judgements: readonly Judged[]): Map<Snapshot, Witnesses> {
  const found = new Map<Snapshot, Witnesses>();
  for (const history of groupBy(judgements, ({ snapshot }) => historyKeyOf(round, snapshot)).values()) {
    const leaving = history.filter(({ snapshot }) => isLeaving(snapshot));
    const ranked = history.filter(({ keptBy }) => keptBy.some(isByRank)).map(({ snapshot }) => snapshot);
    // One that is itself on its way out justifies nothing.
    if (ranked.some(isLeaving)) continue;
    const doomed = leaving.filter(({ keptBy }) => keptBy.length === 0).map(({ snapshot }) => snapshot);
    const oldest = doomed.reduce((first, each) => Math.min(first, placeInHistory(each)), Number.POSITIVE_INFINITY);
    const witnesses = ranked.filter((each) => placeInHistory(each) >= oldest);
    if (witnesses.length > 0) for (const snapshot of doomed) found.set(snapshot, witnesses);
  }
  return found;
}

function isByRank(reason: Judged['keptBy'][number]): boolean {
  return ['latest', 'hourly', 'daily', 'weekly', 'monthly', 'annual', 'clock'].includes(reason);
}
