// Fills a new repository from spec.seed, ahead of its first connect. One Job looks at the storage. If that is empty,
// status.seed.startedAt says so for good, and a second Job copies, as often as it takes.

import type { Failure, Seed } from '@kopiur/shared/api';
import { readReason, StoredReason } from '@kopiur/shared/api/reason';
import { liesAhead } from '@kopiur/shared/future';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { resultLost } from '../../../jobs/run/diagnose.ts';
import { launchJob } from '../../../jobs/run/launch.ts';
import { type EndedJob, observeJob, retireJob } from '../../../jobs/run/observe.ts';
import { isRetired } from '../../../kube/jobs.ts';
import type { RepositoryDraft } from '../../../model/connect.ts';
import { type Outcome, stalled, waiting } from '../../../pass/conditions.ts';
import { note } from '../../../pass/draft.ts';
import { timestamp } from '../../../pass/round.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { takeCreateTurn } from '../create-turn.ts';
import { discoveryJob } from '../launch.ts';
import { describeSeed, prepareSeed } from './prepare.ts';

const SEEDED = 'Seeded';
/** On the Job: the generation, and the versions of the Secrets, that it runs on. */
const GENERATION = `${GROUP}/bootstrap-generation`;
const INPUTS = `${GROUP}/seed-inputs`;
const RETRY_MS = { Degraded: 120_000, Failed: 3_600_000 };
const NEEDS_A_PERSON = ['AuthFailure', 'AccessDenied', 'PermissionDenied', 'RepositoryMismatch', 'InvalidSpec'];

const Setback = v.object({
  phase: v.picklist(['Degraded', 'Failed']),
  reason: StoredReason,
  message: v.string(),
  at: v.string(),
  inputs: v.optional(v.string()),
});
type Setback = v.InferOutput<typeof Setback>;
const SETBACK = note('seed', Setback);

/** The repository planner's step. It has an outcome until there is nothing left to seed. */
export async function seedFirst(draft: RepositoryDraft): Promise<Outcome | undefined> {
  const { object, status } = draft;
  const { seed } = object.spec;
  if (draft.condition(SEEDED)?.status === 'True') return undefined;
  if (!seed) {
    if (status.seed?.startedAt && !status.seed.seededAt && !status.uniqueId) return abandoned(draft);
    draft.removeCondition(SEEDED);
    if (draft.recall(SETBACK)) draft.remember(SETBACK, undefined);
    return undefined;
  }
  if (status.uniqueId) return void skipSeed(draft);

  const seen = await observeJob(draft, { ...discoveryJob(draft), op: 'seed' });
  if (seen.stage === 'busy' || seen.stage === 'running') return underWay(draft);
  if (seen.stage === 'ended' && !isRetired(seen.job)) {
    // A result from an older spec is dropped. What its Job copied is resumed.
    const isCurrent = seen.order && seen.job.metadata.annotations?.[GENERATION] === String(object.metadata.generation);
    if (isCurrent) takeResult(draft, seed, seen);
    retireJob(draft, seen.job);
    return underWay(draft);
  }

  const prepared = await prepareSeed(draft, seed);
  if (isOutcome(prepared)) return show(draft, 'Pending', prepared);
  const setback = draft.recall(SETBACK);
  if (setback?.inputs !== prepared.inputs) draft.remember(SETBACK, undefined);
  else if (
    draft.round.now < Date.parse(setback.at) + RETRY_MS[setback.phase] &&
    !liesAhead(setback.at, draft.round.now)
  )
    return underWay(draft);
  if (seen.stage === 'ended') {
    draft.delete(seen.job);
    return underWay(draft);
  }

  const turn = status.seed?.startedAt ? takeCreateTurn(draft.round, object.spec.backend) : {};
  if (!turn) {
    const message = 'Another repository object may be creating a repository on the same storage.';
    return show(draft, 'Pending', waiting('WaitingToCreate', message));
  }
  launchJob(draft, {
    ...discoveryJob(draft),
    ...prepared.launch,
    labels: { ...prepared.launch.labels, [labels.op]: 'seed', ...turn },
    annotations: { [GENERATION]: String(object.metadata.generation), [INPUTS]: prepared.inputs },
  });
  return underWay(draft);
}

/** Half a copy can have indexes without their data, and new backups would be deduplicated against that. */
function abandoned(draft: RepositoryDraft): Outcome {
  const message =
    'spec.seed was removed before the copy was complete. Put it back, or empty the storage and create this object anew.';
  return show(draft, 'Failed', stalled('SeedIncomplete', message));
}

function takeResult(draft: RepositoryDraft, seed: Seed, { job, result, failure, endedAt }: EndedJob<'seed'>): void {
  if (!result?.ok) {
    const setback = failure ? judge(failure) : { ...resultLost(job), phase: 'Degraded' as const };
    draft.remember(SETBACK, { ...setback, at: endedAt, inputs: job.metadata.annotations?.[INPUTS] });
    return;
  }
  draft.remember(SETBACK, undefined);
  recordSuccess(draft, seed, result);
}

function judge({ kopiaErrorClass, message }: Failure): Omit<Setback, 'at'> {
  return {
    phase: NEEDS_A_PERSON.includes(kopiaErrorClass) ? 'Failed' : 'Degraded',
    reason: readReason(kopiaErrorClass),
    message,
  };
}

function recordSuccess(draft: RepositoryDraft, seed: Seed, result: SuccessOf<'seed'>): void {
  const { object, round, status } = draft;
  const { found, snapshotCount, snapshotsCopied } = result;
  const described = describeSeed(round, object, seed);
  const now = timestamp(round.now);
  switch (found) {
    case 'initialized':
      skipSeed(draft);
      break;
    case 'empty':
      status.seed = { startedAt: now, ...status.seed, ...described };
      break;
    case 'seeded': {
      status.seed = { ...status.seed, ...described, seededAt: now, snapshotCount, snapshotsCopied };
      const message = `The repository was filled from ${described.source}, which held ${snapshotCount} snapshots.`;
      draft.setCondition(SEEDED, true, 'Seeded', message);
      draft.event('Normal', 'RepositorySeeded', message);
      break;
    }
  }
}

function skipSeed(draft: RepositoryDraft): void {
  draft.setCondition(
    SEEDED,
    true,
    'AlreadyInitialized',
    'The storage held a repository already, so nothing was copied.',
  );
}

/** A failure keeps its reason through the retries. */
function underWay(draft: RepositoryDraft): Outcome {
  const setback = draft.recall(SETBACK);
  if (setback?.phase === 'Failed') return show(draft, 'Failed', stalled(setback.reason, setback.message));
  if (setback) return show(draft, 'Degraded', waiting(setback.reason, setback.message, { event: 'Warning' }));
  const { name } = discoveryJob(draft);
  if (draft.condition(SEEDED)?.status !== 'True') {
    return show(draft, 'Initializing', waiting('Seeding', `Job ${name} fills the repository from spec.seed.`));
  }
  draft.status.phase = 'Initializing';
  return waiting('Initializing', `Job ${name} connects to the storage.`);
}

function show(draft: RepositoryDraft, phase: string, outcome: Outcome): Outcome {
  draft.status.phase = phase;
  draft.setCondition(SEEDED, false, outcome.reason, outcome.message);
  return outcome;
}
