// What each policy's retention makes of its backups.

import { endTimeOf, newestFirst, type Snapshot, type SnapshotPolicy, timestamp } from '@kopiur/controller/kube';
import {
  type Action,
  decideDeletion,
  judgeBackups,
  type KeepReason,
  type Round,
  snapshotsOf,
} from '@kopiur/controller/plan';
import type { Hold } from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';
import { isLost } from '@kopiur/shared/phase';
import * as v from 'valibot';

export interface Fate {
  snapshot: string;
  endTime: string;
  /** `release` removes the Snapshot object and leaves its data. What is `lost` takes no part in retention. */
  fate: 'keep' | 'erase' | 'release' | 'lost';
  keptBy: KeepReason[];
  /** It is not kept, but something holds it for now: a suspension, a repository that is down or not yet listed, or a long queue. */
  deferred: boolean;
}

export async function fatesOf(round: Round, policy: SnapshotPolicy, deleted: ReadonlySet<unknown>): Promise<Fate[]> {
  const row = (snapshot: Snapshot, fate: Fate['fate'], keptBy: KeepReason[] = []): Fate => ({
    snapshot: snapshot.metadata.name,
    endTime: timestamp(endTimeOf(snapshot)),
    fate,
    keptBy,
    deferred: (fate === 'erase' || fate === 'release') && !deleted.has(snapshot.metadata.uid),
  });
  const judged = (await judgeBackups(round, policy)).map(({ snapshot, keptBy }) => {
    if (keptBy.length > 0) return row(snapshot, 'keep', keptBy);
    return row(snapshot, policy.spec.defaultDeletionPolicy === 'Delete' && erasesData(snapshot) ? 'erase' : 'release');
  });
  return [...judged, ...newestFirst(snapshotsOf(round, policy).filter(isLost)).map((each) => row(each, 'lost'))];
}

const HoldsPatch = v.object({ holds: v.nullable(v.array(v.custom<Hold>(() => true))) });

/** The policy's `status.holds` once these actions are applied. The planner that wrote them has typed them. */
export function holdsAfter(actions: readonly Action[], policy: SnapshotPolicy): readonly Hold[] {
  const written = actions
    .flatMap((action) =>
      action.type === 'status' && action.target.metadata.uid === policy.metadata.uid ? [action.patch] : [],
    )
    .findLast((patch) => v.is(HoldsPatch, patch));
  return (written ?? policy.status)?.holds ?? [];
}

export function deletedUids(actions: readonly Action[]): Set<unknown> {
  return new Set(actions.filter(({ type }) => type === 'delete').map(({ target }) => target.metadata.uid));
}

function erasesData(snapshot: Snapshot): boolean {
  const marked = { ...snapshot.metadata.annotations, [annotations.prunedBy]: 'retention' };
  const pruned = { ...snapshot, metadata: { ...snapshot.metadata, annotations: marked } };
  const around = { namespaceTerminating: false, onNamespaceDelete: undefined, scheduleGone: false };
  return decideDeletion(pruned, around).outcome === 'erase';
}
