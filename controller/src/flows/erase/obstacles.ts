import { annotations } from '@kopiur/shared/names';
import { couldOpen } from '../../jobs/gate/tenancy.ts';
import { addressOf, describe } from '../../kube/api.ts';
import type { AnyRepository, Restore } from '../../kube/objects.ts';
import { idsInUnreadable } from '../../model/catalog/holdings.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { indexOf, type Round } from '../../pass/round.ts';
import { awaitListing } from '../requests/scan.ts';
import { breakerOf } from './breaker.ts';
import type { Deletion } from './pending.ts';

export const ESCAPE = `To give up and keep the data, annotate the Snapshot with ${annotations.skipSnapshotCleanup}=true.`;

/** The unfinished Restores, by each kopia id that they have chosen. */
const restoresOf = indexOf(({ view }) => view.all('Restore'), chosenIds);

function chosenIds({ status }: Restore): string[] {
  return [
    ...(status?.phase === 'Completed' || status?.phase === 'Failed' ? [] : [status?.resolved?.kopiaSnapshotID]),
    status?.rollback?.fencedClaim ? status.rollback.safetySnapshotID : undefined,
    ...Object.values(status?.claims ?? {}).flatMap(({ phase, resolved }) =>
      phase === 'Pending' || phase === 'Populating' ? [resolved?.kopiaSnapshotID] : [],
    ),
  ].filter((id) => id !== undefined);
}

/** What keeps a kopia snapshot from being erased just now. The finalizer shows it, and no batch takes such a member. */
export async function obstacleTo(
  round: Round,
  deletion: Deletion,
  repository: AnyRepository,
): Promise<Outcome | undefined> {
  const { metadata, status } = deletion.snapshot;
  const name = describe(addressOf(repository));
  const { pending, hold } = await breakerOf(round, repository);
  if (hold && pending.has(deletion)) return stalled('MassDeletionBreaker', hold, { event: undefined });
  if (repository.spec.mode === 'ReadOnly')
    return stalled('RepositoryReadOnly', `${name} is ReadOnly, so nothing can be erased. ${ESCAPE}`);
  if (repository.status?.phase !== 'Ready')
    return waiting('RepositoryNotReady', `Waiting for ${name} to be Ready. ${ESCAPE}`);
  const unlisted = awaitListing(repository);
  if (unlisted) return { ...unlisted, message: `${unlisted.message} ${ESCAPE}` };
  if (!(await couldOpen(round, repository, metadata.namespace))) {
    const message = `Namespace ${metadata.namespace} is not admitted to ${name} or lacks its password, so nothing is erased for it. ${ESCAPE}`;
    return stalled('NamespaceNotAllowed', message);
  }
  const id = status?.snapshot?.kopiaSnapshotID ?? '';
  return awaitUnreadableOwner(round, id) ?? awaitRestores(round, repository, id);
}

function awaitUnreadableOwner(round: Round, id: string): Outcome | undefined {
  if (!idsInUnreadable(round.view.records('everywhere')).includes(id)) return undefined;
  const message = `A Snapshot that cannot be read names the same kopia snapshot. Correct or delete that one: kopiur doctor shows it. ${ESCAPE}`;
  return stalled('MissingDependency', message);
}

/** Anyone can name any id in a Restore, so only one that could read the repository holds a deletion. */
async function awaitRestores(round: Round, repository: AnyRepository, id: string): Promise<Outcome | undefined> {
  for (const restore of restoresOf(round, id)) {
    if (!(await couldOpen(round, repository, restore.metadata.namespace))) continue;
    const message = `${describe(addressOf(restore))} has chosen this snapshot. It is erased once that has ended.`;
    return waiting('SnapshotBeingRestored', message);
  }
  return undefined;
}
