// A fill's side of resolving: it leaves a question in its status, and reads the answer from the Job that took it.

import { h8 } from '@kopiur/shared/hash';
import { bytesInOrder } from '@kopiur/shared/mover/protocol';
import type { Answer, History, Question } from '@kopiur/shared/mover/resolve';
import { keyOfRepository } from '@kopiur/shared/repository-key';
import type { Asking } from '../../flows/requests/questions.ts';
import { clearBatch, openFor } from '../../jobs/gate/clear.ts';
import { missingCredential } from '../../jobs/gate/credentials.ts';
import { couldOpen } from '../../jobs/gate/tenancy.ts';
import { mergeMover } from '../../jobs/pod/mover.ts';
import { pausesUntil, retryTime } from '../../jobs/run/retry.ts';
import type { AnyRepository } from '../../kube/objects.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { isOutcome } from '../../pass/steps.ts';
import { type Fill, memoOf, type Standing, setMemo } from './fill.ts';
import { MISSED_REASONS } from './missed.ts';
import { listedFor } from './resolver.ts';
import { useOf } from './run.ts';

export interface Reply {
  /** Absent if the repository was listed whole, and nothing matched. */
  found: Extract<Answer, { outcome: 'found' }> | undefined;
  /** They answer all the Job's questions, so some may be another tenant's. */
  histories: History[];
  lastBackup: string | undefined;
  /** The listing is no older than this. */
  askedAt: number;
}

const MAX_QUESTION_BYTES = 16 * 1024;

export async function ask(
  fill: Fill,
  repository: AnyRepository,
  wanted: Omit<Question, 'key'>,
): Promise<Reply | Standing> {
  const { round } = fill.draft;
  const hold = requireShort(wanted) ?? (await requireAccess(fill, repository));
  if (hold) {
    setMemo(fill, {});
    return hold;
  }
  const earlier = memoOf(fill)?.asking;
  const state = { attempt: 0, notBefore: round.now, ...earlier, repository: keyOfRepository(repository) };
  if (!pausesUntil('resolve', round.now, state.notBefore)) state.notBefore = Math.min(state.notBefore, round.now);
  let asking = posed(fill, state, wanted);
  // Someone has corrected the request, so the pause and the failure of the old one no longer apply.
  if (earlier && earlier.question.key !== asking.question.key)
    asking = posed(fill, { ...state, notBefore: round.now, last: undefined }, wanted);
  const listed = await listedFor(round, repository, asking.question.key);
  if (!listed) return standingOf(asking);

  const { answers = [], histories = [], lastBackup } = listed.result ?? {};
  const answer = answers.find(({ key }) => key === asking.question.key);
  const askedAt = Date.parse(listed.job.metadata.creationTimestamp ?? '');
  if (answer?.outcome === 'found') return { found: answer, histories, lastBackup, askedAt };
  if (answer?.outcome === 'none') return { found: undefined, histories, lastBackup, askedAt };
  const cause = answer?.message ?? listed.failure?.message ?? 'The Job left no answer.';
  return askAgain(
    fill,
    waiting('ResolveFailed', `The repository could not be listed, so nothing is decided yet: ${cause}`),
  );
}

/** Questions share one order, which none may fill by itself. */
function requireShort(question: Omit<Question, 'key'>): Outcome | undefined {
  if (bytesInOrder(question) <= MAX_QUESTION_BYTES) return undefined;
  return stalled('InvalidSpec', 'spec.source names an identity of more than 16 KiB, which no backup has. Correct it.');
}

/** The listing is made in the home namespace, which lends itself only to those who could make it themselves. */
async function requireAccess({ draft }: Fill, repository: AnyRepository): Promise<Outcome | undefined> {
  const site = { namespace: draft.namespace, owner: draft.object };
  const access = await openFor(draft, site, await useOf(draft, repository), mergeMover({ repository }));
  if (isOutcome(access)) return access;
  if (!(await couldOpen(draft.round, repository, draft.namespace))) {
    const { name } = repository.spec.encryption.passwordSecretRef;
    return missingCredential(
      'MissingCredentialsSecret',
      `Secret ${draft.namespace}/${name} does not hold the repository's password. Correct it.`,
    );
  }
  const home = await clearBatch(draft.round, repository, 'read');
  return isOutcome(home) ? home : undefined;
}

/** The key changes with the question and the attempt, so an earlier answer never passes for this one. */
function posed(
  fill: Fill,
  asking: Omit<Asking, 'question'>,
  { identity, id, asOf, offset, leaving, passOverEmpty }: Omit<Question, 'key'>,
): Asking {
  const wanted = { identity, id, asOf, offset, leaving, passOverEmpty };
  const key = `${fill.key}-${h8(JSON.stringify([asking.repository, asking.attempt, wanted]))}`;
  const next = { ...asking, question: { ...wanted, key } };
  setMemo(fill, { asking: next });
  return next;
}

/** Looks again after a pause that grows, and once more at the deadline. */
export function askAgain(fill: Fill, { reason, message }: Outcome, deadline?: number): Standing {
  const earlier = memoOf(fill)?.asking;
  if (!earlier) throw new Error('A question can only be repeated after it was asked.');
  const retry = deadline === undefined ? 'resolve' : 'awaitedSnapshot';
  const notBefore = Math.min(retryTime(retry, fill.draft.round.now, earlier.attempt + 1), deadline ?? Infinity);
  return standingOf(
    posed(fill, { ...earlier, attempt: earlier.attempt + 1, notBefore, last: { reason, message } }, earlier.question),
  );
}

function standingOf({ last }: Asking): Standing {
  if (!last)
    return { ...waiting('ResolvingSource', 'Listing the repository to choose the snapshot.'), phase: 'Resolving' };
  const { reason, message } = last;
  if (MISSED_REASONS.includes(reason)) return stalled(reason, message, { blocks: 'Resolved' });
  if (reason === 'WaitingForSnapshot')
    return { ...waiting(reason, message, { blocks: 'Resolved' }), phase: 'Restoring' };
  return waiting(reason, message, {
    blocks: reason === 'MissingRecordedIdentity' ? 'SecurityContextInherited' : 'Resolved',
    event: 'Warning',
  });
}
