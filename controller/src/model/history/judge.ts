// What retention makes of one history. It only proposes: the mover erases what the repository agrees may go.
import type { Retention } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { isLost } from '@kopiur/shared/phase';
import { applyRetention, type KeepRule } from '@kopiur/shared/retention';
import type { Snapshot } from '../../kube/objects.ts';
import type { Round } from '../../pass/round.ts';
import { isSafetyBackup } from '../claims/rollbacks.ts';
import { bridges, type Collapse, collapsesIn } from './collapse.ts';
import { isPinned } from './pins.ts';
import { endTimeOf, historyKeyOf, newestFirst, placeInHistory } from './records.ts';
import { ofOtherWriters } from './writers.ts';

export type KeepReason = KeepRule | 'collapse' | 'otherWriter' | 'deletionPolicy' | 'dormant';

export interface Judged {
  snapshot: Snapshot;
  /** Empty if it is to be pruned. */
  keptBy: KeepReason[];
}

export interface Rules {
  retention: Retention;
  /** Only to tell which backups are dated in the future. */
  now: number;
  /** Default: true. */
  collapseGuard?: boolean | undefined;
  /** Backups that differ in this are counted apart, which can only keep more. */
  part?: ((snapshot: Snapshot) => string) | undefined;
}

/** Each backup, the newest first. Lost ones are left out: they neither take a place nor are pruned. */
export function judgeHistory(records: readonly Snapshot[], rules: Rules): Judged[] {
  const backups = newestFirst(records.filter((each) => !isLost(each)));
  const others = new Set(ofOtherWriters(backups));
  const keptBy = new Map<Snapshot, KeepReason[]>([...others].map((each) => [each, ['otherWriter']]));
  // The state that a user rolled away from must not age out the backup that they went back to.
  const partOf = (each: Snapshot): string =>
    isSafetyBackup(each) && isPinned(each) ? each.metadata.uid : (rules.part?.(each) ?? '');
  const parts = groupBy(backups, (each) => (others.has(each) ? undefined : partOf(each)));
  for (const part of parts.values()) {
    const rows = part.map((snapshot) => ({
      snapshot,
      name: snapshot.metadata.name,
      time: endTimeOf(snapshot),
      place: placeInHistory(snapshot),
      pinned: isPinned(snapshot),
    }));
    for (const each of applyRetention(rows, rules.retention, rules.now)) keptBy.set(each.row.snapshot, each.keptBy);
  }
  const guard = (kept: readonly Snapshot[]): void => {
    for (const each of new Set(kept)) keptBy.get(each)?.push('collapse');
  };
  if (rules.collapseGuard !== false) {
    guard(collapsesOf(backups).flatMap(({ before, after }) => [before, after]));
    guard(bridges(backups, (each) => keptBy.get(each)?.length !== 0));
  }
  return backups.map((snapshot) => ({ snapshot, keptBy: keptBy.get(snapshot) ?? [] }));
}

/** A replication's copies. Each history among them is counted on its own. */
export function judgeCopies(round: Round, copies: readonly Snapshot[], retention: Retention): Judged[] {
  const histories = groupBy(copies, (copy) => historyKeyOf(round, copy));
  return [...histories.values()].flatMap((history) => judgeHistory(history, { retention, now: round.now }));
}

/** Those that nothing keeps. */
export function expiredIn(judged: readonly Judged[]): Snapshot[] {
  return judged.filter(({ keptBy }) => keptBy.length === 0).map(({ snapshot }) => snapshot);
}

/** Another writer's backups between ours must not hide that our volume collapsed. */
export function collapsesOf(backups: readonly Snapshot[]): Collapse[] {
  const others = new Set(ofOtherWriters(backups));
  const all = collapsesIn(backups);
  if (others.size === 0) return all;
  const own = collapsesIn(backups.filter((each) => !others.has(each)));
  return [...own, ...all.filter(({ before }) => !own.some((each) => each.before === before))];
}
