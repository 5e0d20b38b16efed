// The deletions that are under way, decided once a round for the finalizer, the breaker and the batches.

import { groupBy } from '@kopiur/shared/group';
import { finalizers } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { keyOfRepository } from '@kopiur/shared/repository-key';
import type { AnyRepository, Snapshot } from '../../kube/objects.ts';
import { idOf } from '../../model/catalog/holdings.ts';
import { isLeaving } from '../../model/history/policy.ts';
import { repositoryOfSnapshot } from '../../model/references.ts';
import { snapshotIndex } from '../../pass/records.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { type Decision, decideDeletion } from './decide.ts';
import { type Witnesses, witnessesFor } from './grounds.ts';

export interface Deletion {
  snapshot: Snapshot;
  repository: AnyRepository | undefined;
  namespaceTerminating: boolean;
  /** Absent if something that it depends on could not be read: it is counted, and nothing is done. */
  decision: Decision | undefined;
  /** For a prune that is to erase. */
  witnesses?: Witnesses;
  error?: unknown;
}

export async function isTerminating({ view, settings }: Round, namespace: string): Promise<boolean> {
  // Such an install goes down with its namespace, which takes no new Jobs meanwhile.
  if (settings.scope === 'namespaced') return false;
  const found = await view.get('Namespace', namespace);
  return !found || found.metadata.deletionTimestamp !== undefined || found.status?.phase === 'Terminating';
}

/** By the Snapshot's UID. A namespace with one never counts as settled, and an erasure waits for a full read. */
export const deletions = perRound(async (round): Promise<Map<string, Deletion>> => {
  const terminating = round.view
    .lastSeen('Snapshot')
    .filter(({ metadata }) => metadata.deletionTimestamp && metadata.finalizers?.includes(finalizers.snapshotCleanup));
  const decided = await Promise.all(terminating.map((snapshot) => decide(round, snapshot)));
  return new Map(decided.map((deletion) => [deletion.snapshot.metadata.uid, deletion]));
});

async function decide(round: Round, snapshot: Snapshot): Promise<Deletion> {
  let repository: AnyRepository | undefined;
  try {
    repository = repositoryOfSnapshot(round, snapshot);
    const namespaceTerminating = await isTerminating(round, snapshot.metadata.namespace);
    const around = {
      namespaceTerminating,
      onNamespaceDelete: repository?.spec.onNamespaceDelete,
      scheduleGone: isScheduleGone(round, snapshot),
    };
    const deletion = { snapshot, repository, namespaceTerminating, decision: decideDeletion(snapshot, around) };
    if (deletion.decision.outcome !== 'erase' || deletion.decision.external || !snapshot.status?.snapshot)
      return deletion;
    const witnesses = await witnessesFor(round, snapshot);
    return witnesses
      ? { ...deletion, witnesses }
      : { ...deletion, decision: { outcome: 'retain', because: 'reprieved' } };
  } catch (error) {
    return { snapshot, repository, namespaceTerminating: false, decision: undefined, error };
  }
}

export function isScheduleGone({ view }: Round, { metadata }: Snapshot): boolean {
  const owner = metadata.ownerReferences?.find(({ kind }) => kind === 'SnapshotSchedule');
  if (!owner) return false;
  const schedule = view.find('SnapshotSchedule', owner.name, metadata.namespace);
  return schedule?.metadata.uid !== owner.uid || schedule.metadata.deletionTimestamp !== undefined;
}

const erasuresByRepository = perRound(async (round) =>
  groupBy((await deletions(round)).values(), ({ snapshot, repository, decision }) =>
    repository && snapshot.status?.snapshot && (decision?.outcome ?? 'erase') === 'erase'
      ? keyOfRepository(repository)
      : undefined,
  ),
);

/** The deletions that would, or might, remove data from this repository. */
export async function erasuresOf(round: Round, repository: AnyRepository): Promise<Deletion[]> {
  return (await erasuresByRepository(round)).get(keyOfRepository(repository)) ?? [];
}

/** The id of the kopia snapshot that it owns, if it stays. A discovered row only mirrors one. */
export function ownedId(snapshot: Snapshot): string | undefined {
  return isLeaving(snapshot) || originOf(snapshot) === 'discovered' || isLost(snapshot) ? undefined : idOf(snapshot);
}

export const ownersOf = snapshotIndex<'everywhere'>(ownedId);
