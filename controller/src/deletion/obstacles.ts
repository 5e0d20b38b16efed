import type { AnyRepository } from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';
import { couldOpen } from '../jobs/tenancy.ts';
import { addressOf, describe } from '../kube/api.ts';
import { type Outcome, stalled, waiting } from '../pass/conditions.ts';
import { perRound, type Round } from '../pass/round.ts';
import { breakerOf } from './breaker.ts';
import type { Deletion } from './pending.ts';

export const ESCAPE = `To give up and keep the data, annotate the Snapshot with ${annotations.skipSnapshotCleanup}=true.`;

/** The kopia ids that unfinished restores have chosen. */
const beingRestored = perRound(
  ({ view }) =>
    new Set(
      view
        .all('Restore')
        .flatMap(({ status }) => [
          ...(status?.phase === 'Completed' || status?.phase === 'Failed' ? [] : [status?.resolved?.kopiaSnapshotID]),
          ...Object.values(status?.claims ?? {}).flatMap(({ phase, resolved }) =>
            phase === 'Pending' || phase === 'Populating' ? [resolved?.kopiaSnapshotID] : [],
          ),
        ]),
    ),
);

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
  if (!(await couldOpen(round, repository, metadata.namespace ?? ''))) {
    const message = `Namespace ${metadata.namespace} is not admitted to ${name} or lacks its password, so nothing is erased for it. ${ESCAPE}`;
    return stalled('NamespaceNotAllowed', message);
  }
  if (beingRestored(round).has(status?.snapshot?.kopiaSnapshotID)) {
    return waiting('SnapshotBeingRestored', 'A Restore has chosen this snapshot. It is erased once that has ended.');
  }
  return undefined;
}
