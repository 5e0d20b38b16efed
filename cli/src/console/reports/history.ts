// An app's backups by day, and by size.
import {
  endTimeOf,
  neverRan,
  newestFirst,
  policyNameOf,
  repositoryKeyOfSnapshot,
  type Snapshot,
} from '@kopiur/controller/kube';
import { collapsesIn } from '@kopiur/controller/plan';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import { hasSucceeded, isLost } from '@kopiur/shared/phase';

export const DAY_MS = 86_400_000;

export interface Day {
  /** Its start, in UTC. */
  time: number;
  /** `mixed`: some runs failed or are lost, and some are good. `none`: before the first run, or today so far. */
  state: 'good' | 'mixed' | 'failed' | 'lost' | 'gap' | 'none';
  /** Its last good run, or else its last. */
  snapshot: Snapshot | undefined;
}

export function daysOf(snapshots: readonly Snapshot[], count: number, now: number): Day[] {
  const ended = snapshots.filter((each) => hasSucceeded(each) || (each.status?.phase === 'Failed' && !neverRan(each)));
  const byDay = groupBy(ended, (each) => `${Math.floor(endTimeOf(each) / DAY_MS)}`);
  const [first, today] = [Math.min(...Array.from(byDay.keys(), Number)), Math.floor(now / DAY_MS)];
  return Array.from({ length: count }, (_, index): Day => {
    const day = today - count + 1 + index;
    const runs = newestFirst(byDay.get(`${day}`) ?? []);
    const good = runs.filter((each) => hasSucceeded(each) && !isLost(each));
    const at = (state: Day['state']): Day => ({ time: day * DAY_MS, state, snapshot: good[0] ?? runs[0] });
    if (runs.length === 0) return at(day > first && day < today ? 'gap' : 'none');
    if (good.length === 0) return at(runs.some(isLost) ? 'lost' : 'failed');
    return at(good.length < runs.length ? 'mixed' : 'good');
  });
}

/** The backups of one volume in one repository. */
export interface History {
  title: string;
  /** Newest first. */
  backups: Snapshot[];
  /** Those that hold far less than the one before. */
  collapsed: Set<Snapshot>;
}

export function isReadable(snapshot: Snapshot): boolean {
  return snapshot.status?.snapshot !== undefined && !isLost(snapshot) && !snapshot.metadata.deletionTimestamp;
}

/** Those with a collapse first. */
export function historiesOf(snapshots: readonly Snapshot[]): History[] {
  const groups = groupBy(snapshots.filter(isReadable), (each) => {
    const identity = each.status?.snapshot?.identity;
    return identity && `${each.metadata.namespace} ${formatIdentity(identity)} ${repositoryKeyOfSnapshot(each)}`;
  });
  return [...groups.values()]
    .map(newestFirst)
    .map((backups) => ({
      title: backups[0] ? titleOf(backups[0]) : '',
      backups,
      collapsed: new Set(collapsesIn(backups).map(({ after }) => after)),
    }))
    .sort((a, b) => b.collapsed.size - a.collapsed.size);
}

function titleOf(snapshot: Snapshot): string {
  const { username, sourcePath } = snapshot.status?.snapshot?.identity ?? {};
  const repository = repositoryKeyOfSnapshot(snapshot)?.split('/').at(-1);
  return `${policyNameOf(snapshot) ?? username}: ${sourcePath} in ${repository}`;
}
