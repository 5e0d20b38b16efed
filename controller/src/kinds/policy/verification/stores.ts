// What there is to verify: a policy's repositories, and its sources in each.

import type { RepositoryRef, ResolvedIdentity } from '@kopiur/shared/api';
import type { NoteKey } from '@kopiur/shared/api/notes';
import { hasSelector, membersOf } from '@kopiur/shared/fan-out';
import { groupBy } from '@kopiur/shared/group';
import { h8 } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { isMultiRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { ledgerNote } from '../../../flows/recur/ledger.ts';
import type { AnyRepository, Snapshot, SnapshotPolicy } from '../../../kube/objects.ts';
import { clientOf } from '../../../model/catalog/holdings.ts';
import { volumesOf } from '../../../model/destinations.ts';
import { snapshotsOf } from '../../../model/history/policy.ts';
import { holdsBackup } from '../../../model/history/records.ts';
import { repositoryKeyOfSnapshot } from '../../../model/references.ts';
import type { Draft } from '../../../pass/draft.ts';
import { snapshotIndex } from '../../../pass/records.ts';

export const SERIES_PREFIX = 'verify-';

export interface Store {
  ref: RepositoryRef;
  key: string;
  /** Tells this repository's Jobs from the others'. */
  tag: string;
  series: NoteKey;
  repository: AnyRepository | undefined;
  identity: ResolvedIdentity | undefined;
}

/** Call it after the policy's identities are resolved. */
export function storesOf({ round, object: policy, status, namespace }: Draft<SnapshotPolicy>): Store[] {
  const { identity: only, repositories = [] } = status.resolved ?? {};
  const refs = new Map(policyRepositories(policy).map((ref) => [repositoryKey(ref), ref]));
  return [...refs].map(([key, ref]) => {
    const own = repositories.find(({ repository }) => repositoryKey(repository, namespace) === key);
    const tag = h8(key).slice(0, 6);
    const identity = isMultiRepository(policy) ? own?.identity : only;
    return {
      ref,
      key,
      tag,
      series: `${SERIES_PREFIX}${tag}`,
      repository: round.view.repository(ref, namespace),
      identity,
    };
  });
}

/** The snapshots that were found in a repository or copied into it, by the repository's UID and `clientOf`. */
const foundBackups = snapshotIndex((snapshot) => {
  const [origin, identity] = [originOf(snapshot), snapshot.status?.snapshot?.identity];
  const isFound = identity && (origin === 'discovered' || origin === 'replicated');
  return isFound ? `${snapshot.metadata.labels?.[labels.repositoryUid]} ${clientOf(identity)}` : undefined;
});

/** The policy's Snapshots in this repository and under its present identity, whatever became of them. */
function ownSnapshots({ round, object }: Draft<SnapshotPolicy>, { key, identity }: Store): Snapshot[] {
  return snapshotsOf(round, object).filter((snapshot) => {
    const [stored, its] = [snapshot.status?.snapshot, repositoryKeyOfSnapshot(snapshot)];
    const here = its ? its === key : !isMultiRepository(object);
    const ours = identity && stored && clientOf(stored.identity) === clientOf(identity);
    return here && ours && !snapshot.metadata.deletionTimestamp;
  });
}

function ownBackups(draft: Draft<SnapshotPolicy>, store: Store): Snapshot[] {
  return ownSnapshots(draft, store).filter(holdsBackup);
}

function foundSnapshots(
  { round, object }: Draft<SnapshotPolicy>,
  { repository, identity }: Store,
): readonly Snapshot[] {
  if (!repository || !identity) return [];
  const found = foundBackups(round.view.records('everywhere'), `${repository.metadata.uid} ${clientOf(identity)}`);
  // Which claims a selector matches is not known without a request, which an idle pass does not make.
  if (hasSelector(object)) return found;
  const paths = membersOf(object, []).map(({ path }) => path);
  return found.filter(({ status }) => paths.includes(status?.snapshot?.identity.sourcePath));
}

export function hasBackups(draft: Draft<SnapshotPolicy>, store: Store, lost: number): boolean {
  if (!store.repository || !store.identity) return false;
  // Snapshot objects can be deleted while their data stays. With several repositories the time does not say where.
  const hadOne = draft.status.lastSuccessfulSnapshot && !isMultiRepository(draft.object);
  if (hadOne && lost === 0) return true;
  // Slots are booked once there is a backup. A run that falls due reads the history, and so brings a second look.
  if (!draft.round.view.hasRead({ namespace: draft.namespace }))
    return Object.keys(draft.recall(ledgerNote(store.series))?.pins ?? {}).length > 0;
  return ownBackups(draft, store).length > 0 || !foundSnapshots(draft, store).every(isLost);
}

/** The count `before` stands unless the policy's namespace gives cause for a full read. A scan brings one anyway. */
export function countLost(draft: Draft<SnapshotPolicy>, store: Store, before: number): number {
  const { round, namespace } = draft;
  const hasCause = round.view.hasRead({ namespace }) && (before > 0 || ownSnapshots(draft, store).some(isLost));
  if (!hasCause && !round.view.hasRead('everywhere')) return before;
  return [...ownSnapshots(draft, store), ...foundSnapshots(draft, store)].filter(isLost).length;
}

/** What a deep run may have to hold: each source's largest backup. */
export function restoredBytes(draft: Draft<SnapshotPolicy>, store: Store): number {
  const backups = [...ownBackups(draft, store), ...foundSnapshots(draft, store)];
  return [...groupBy(backups, ({ status }) => status?.snapshot?.identity.sourcePath).values()]
    .map((history) => history.reduce((most, { status }) => Math.max(most, status?.stats?.sizeBytes ?? 0), 0))
    .reduce((sum, bytes) => sum + bytes, 0);
}

/** Each volume that the policy backs up now, or still has a backup of. Only those with a backup must be there. */
export async function sourcesOf(
  draft: Draft<SnapshotPolicy>,
  store: Store,
): Promise<{ path: string; required: boolean }[]> {
  const volumes = await volumesOf(draft.round, draft.object);
  const backedUp = new Set(
    ownBackups(draft, store).flatMap(({ status }) => status?.snapshot?.identity.sourcePath ?? []),
  );
  const paths = new Set([...volumes.flatMap(({ path }) => path ?? []), ...backedUp]);
  return [...paths].sort().map((path) => ({ path, required: backedUp.has(path) }));
}
