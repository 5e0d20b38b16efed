// Looking after the Snapshots that a schedule has made.

import { liesAhead } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import { originOf } from '@kopiur/shared/origin';
import { hasSucceeded } from '@kopiur/shared/phase';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { dismiss } from '../../flows/erase/prune.ts';
import type { Snapshot, SnapshotSchedule } from '../../kube/objects.ts';
import { newestFirst } from '../../model/history/records.ts';
import type { Draft } from '../../pass/draft.ts';
import { snapshotIndex } from '../../pass/records.ts';
import type { Round } from '../../pass/round.ts';

const byOwner = snapshotIndex(({ metadata }) =>
  metadata.deletionTimestamp
    ? undefined
    : metadata.ownerReferences?.find(({ kind }) => kind === 'SnapshotSchedule')?.uid,
);

/** Those that are not being deleted. */
export function childrenOf({ view }: Round, { metadata: { namespace, uid } }: SnapshotSchedule): readonly Snapshot[] {
  return byOwner(view.records({ namespace }), uid);
}

export function onScheduleDelete({ spec }: SnapshotSchedule): 'Retain' | 'Delete' {
  return spec.deletion?.onScheduleDelete ?? 'Retain';
}

/** Each child carries the setting, because it is needed just when the schedule is gone. */
export function passOnDeletionSetting(draft: Draft<SnapshotSchedule>): undefined {
  const wanted = onScheduleDelete(draft.object);
  for (const child of childrenOf(draft.round, draft.object)) {
    if ((child.spec.onScheduleDelete ?? 'Retain') !== wanted && originOf(child) === 'scheduled') {
      draft.patch(child, { spec: { onScheduleDelete: wanted } });
    }
  }
}

/** A run that failed only in its after-hook owns a backup, and is never pruned here. */
export function trimFailures(draft: Draft<SnapshotSchedule>): undefined {
  const groups = groupBy(childrenOf(draft.round, draft.object), ({ metadata, spec, status }) => {
    if (status?.phase !== 'Failed' || status.snapshot) return undefined;
    return spec.repository ? repositoryKey(spec.repository, metadata.namespace) : '';
  });
  for (const failed of groups.values()) {
    for (const child of newestFirst(failed).slice(draft.object.spec.failedJobsHistoryLimit))
      dismiss(draft, child, 'failed-history');
  }
}

export function tallyRuns({ round, object, status }: Draft<SnapshotSchedule>): undefined {
  const created = ({ metadata }: Snapshot): string => metadata.creationTimestamp ?? '';
  // A success that bears a date to come would hide every failure until then.
  const children = childrenOf(round, object).filter((child) => !liesAhead(created(child), round.now));
  if (liesAhead(status.lastSuccessfulSchedule?.at, round.now)) status.lastSuccessfulSchedule = undefined;
  for (const child of children) {
    if (hasSucceeded(child) && created(child) > (status.lastSuccessfulSchedule?.at ?? '')) {
      status.lastSuccessfulSchedule = { at: created(child), snapshotRef: { name: child.metadata.name } };
    }
  }
  // A failure beside a success of the same slot still counts.
  const since = status.lastSuccessfulSchedule?.at ?? '';
  status.consecutiveFailures = children.filter(
    (child) => child.status?.phase === 'Failed' && created(child) >= since,
  ).length;
}
