// A policy's Snapshots, and what its retention makes of them.
import type { Snapshot, SnapshotPolicy } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { labels } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import { isMultiRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { applyRetention, type KeepRule } from '@kopiur/shared/retention';
import { perRound, type Round } from '../pass/round.ts';

const byPolicy = perRound(({ view }) =>
  groupBy(view.all('Snapshot'), (snapshot) => {
    const { namespace, labels: own } = snapshot.metadata;
    const origin = originOf(snapshot);
    const governed = origin === 'scheduled' || origin === 'manual' || origin === 'adopted';
    return governed && own?.[labels.config] ? `${namespace}/${own[labels.config]}` : undefined;
  }),
);

/** The scheduled, manual and adopted Snapshots that carry the policy's label. The label alone enrols them. */
export function historyOf(round: Round, { metadata }: SnapshotPolicy): readonly Snapshot[] {
  return byPolicy(round).get(`${metadata.namespace}/${metadata.name}`) ?? [];
}

const endTimes = new WeakMap<Snapshot, number>();

/** When a run ended; failing that, when its object was made. Sorting asks often, so the answer is kept. */
export function endTimeOf(snapshot: Snapshot): number {
  const { metadata, status } = snapshot;
  const known = endTimes.get(snapshot);
  if (known !== undefined) return known;
  const time = Date.parse(status?.timing?.endTime ?? '') || Date.parse(metadata.creationTimestamp ?? '');
  endTimes.set(snapshot, time);
  return time;
}

export function newestFirst(snapshots: readonly Snapshot[]): Snapshot[] {
  return snapshots.toSorted((a, b) => endTimeOf(b) - endTimeOf(a) || a.metadata.name.localeCompare(b.metadata.name));
}

/** One pooled list would erase most volumes' history, so each claim, and each of several repositories, has its own. */
export function retentionGroups(policy: SnapshotPolicy, snapshots: readonly Snapshot[]): Snapshot[][] {
  const own = policyRepositories(policy).map((ref) => repositoryKey(ref));
  // The history of a repository that was dropped from the policy must not outrank that of the one that stays.
  const several =
    isMultiRepository(policy) ||
    snapshots.some(
      ({ metadata, spec }) => spec.repository && !own.includes(repositoryKey(spec.repository, metadata.namespace)),
    );
  const groups = groupBy(snapshots, ({ metadata, spec, status }) => {
    if (metadata.deletionTimestamp) return undefined;
    const repository = several ? (spec.repository ?? status?.resolved?.repository) : undefined;
    return `${spec.source?.target.pvc.name ?? ''} ${repository ? repositoryKey(repository, metadata.namespace) : ''}`;
  });
  return [...groups.values()];
}

export function holdsBackup({ status }: Snapshot): boolean {
  return status?.phase === 'Succeeded' && status.snapshot !== undefined;
}

/** Each backup among `snapshots` with the rules that keep it. Without a retention there is nothing to judge. */
export function retentionVerdicts(
  policy: SnapshotPolicy,
  snapshots: readonly Snapshot[],
): { snapshot: Snapshot; keptBy: KeepRule[] }[] {
  const { retention } = policy.spec;
  if (!retention) return [];
  return retentionGroups(policy, snapshots.filter(holdsBackup)).flatMap((group) => {
    const rows = group.map((snapshot) => ({
      snapshot,
      name: snapshot.metadata.name,
      time: endTimeOf(snapshot),
      pinned: snapshot.spec.pin,
    }));
    return applyRetention(rows, retention).map(({ row, keptBy }) => ({ snapshot: row.snapshot, keptBy }));
  });
}
