// A history is one identity in one repository. Snapshot objects are records of it, and can be out of date.

import type { ResolvedIdentity } from '@kopiur/shared/api';
import { backendTargetKey } from '@kopiur/shared/backend';
import { liesAhead } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import { isLost } from '@kopiur/shared/phase';
import { placeOf } from '@kopiur/shared/place';
import type { AnyRepository, Snapshot } from '../../kube/objects.ts';
import { conditionOf } from '../../pass/conditions.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { repositoryOfSnapshot } from '../references.ts';

const stores = new WeakMap<AnyRepository, string>();

/** A mirror has the unique id of its source, and yet holds other backups, so the place counts too. */
export function historyKey(repository: AnyRepository, identity: ResolvedIdentity): string {
  const store = stores.get(repository) ?? `${repository.status?.uniqueId} ${backendTargetKey(repository.spec.backend)}`;
  stores.set(repository, store);
  // kopia files `/data/` under `/data`.
  return `${store} ${formatIdentity(identity).replace(/\/+$/, '')}`;
}

/** Nothing for a Snapshot that holds no backup, or whose repository object is gone. */
export function historyKeyOf(round: Round, snapshot: Snapshot): string | undefined {
  const identity = snapshot.status?.snapshot?.identity;
  const repository = identity && repositoryOfSnapshot(round, snapshot);
  return repository && historyKey(repository, identity);
}

const byNamespace = perRound(({ view }) => groupBy(view.all('Snapshot'), ({ metadata }) => metadata.namespace));

/** The records of a history in one namespace, whatever their origin, the lost and the leaving included. */
export function recordsOf(
  round: Round,
  namespace: string,
  repository: AnyRepository,
  identity: ResolvedIdentity,
): Snapshot[] {
  const key = historyKey(repository, identity);
  return (byNamespace(round).get(namespace) ?? []).filter(
    (each) => each.status?.snapshot?.identity.username === identity.username && historyKeyOf(round, each) === key,
  );
}

export function holdsBackup(snapshot: Snapshot): boolean {
  return snapshot.status?.phase === 'Succeeded' && snapshot.status.snapshot !== undefined && !isLost(snapshot);
}

const endTimes = new WeakMap<Snapshot, number>();

/** When a run ended, by its node's clock; failing that, when its object was made. Sorting asks often, so it is kept. */
export function endTimeOf(snapshot: Snapshot): number {
  const { metadata, status } = snapshot;
  const known = endTimes.get(snapshot);
  if (known !== undefined) return known;
  const time = Date.parse(status?.timing?.endTime ?? '') || Date.parse(metadata.creationTimestamp ?? '');
  endTimes.set(snapshot, time);
  return time;
}

/** For freshness: its end, but no later than a pass saw it ready. Nothing if it is lost, or dated in the future. */
export function successTimeOf(snapshot: Snapshot, now: number): number | undefined {
  const end = endTimeOf(snapshot);
  const seen = Date.parse(conditionOf(snapshot, 'Ready')?.lastTransitionTime ?? '');
  const time = liesAhead(end, seen) ? seen : end;
  return isLost(snapshot) || liesAhead(time, now) ? undefined : time;
}

export function placeInHistory(snapshot: Snapshot): number {
  const timing = snapshot.status?.timing;
  return (timing?.orderTime && placeOf(timing)) || endTimeOf(snapshot);
}

export function newestFirst(snapshots: readonly Snapshot[]): Snapshot[] {
  return snapshots.toSorted(
    (a, b) => placeInHistory(b) - placeInHistory(a) || a.metadata.name.localeCompare(b.metadata.name),
  );
}
