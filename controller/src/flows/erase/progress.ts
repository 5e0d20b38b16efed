import { annotations, labels } from '@kopiur/shared/names';
import * as v from 'valibot';
import { poolOf } from '../../jobs/gate/slots.ts';
import { homeNamespace } from '../../jobs/gate/tenancy.ts';
import { isRetired } from '../../kube/jobs.ts';
import type { AnyRepository, Job } from '../../kube/objects.ts';
import { note } from '../../pass/draft.ts';
import { indexOf, perRound, type Round } from '../../pass/round.ts';

export const BATCH_OP = 'snapshot-delete-batch';

/** On a terminating Snapshot that is ready for a batch: its run has stopped, and its app is thawed. */
export const erasure = note(
  'erasure',
  v.object({
    since: v.number(),
    /** The threshold under which the breaker held it. */
    heldAt: v.optional(v.number()),
    /** The last batch that did not erase it. */
    failed: v.optional(v.object({ jobUid: v.string(), count: v.number(), retryAt: v.number(), message: v.string() })),
  }),
);

export function membersOf(job: Job): string[] {
  return job.metadata.annotations?.[annotations.deleteMembers]?.split(',') ?? [];
}

/** The delete Jobs whose outcome is not recorded yet, the Rust operator's included. */
export const openBatches = perRound(({ view }): Job[] =>
  view.jobs().filter((job) => job.metadata.labels?.[labels.op] === BATCH_OP && !isRetired(job)),
);

export function isBatchOf(round: Round, job: Job, repository: AnyRepository): boolean {
  return (
    job.metadata.namespace === homeNamespace(round, repository) &&
    job.metadata.labels?.[labels.deleteRepo] === poolOf(repository)
  );
}

const batchesWith = indexOf(openBatches, membersOf);

/** Only a Job in the home namespace speaks for the repository: a tenant can label one of its own as it likes. */
export function batchWith(round: Round, uid: string, repository: AnyRepository): Job | undefined {
  const home = homeNamespace(round, repository);
  return batchesWith(round, uid).find(({ metadata }) => metadata.namespace === home);
}
