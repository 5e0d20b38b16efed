// Fills a new repository from spec.seed, ahead of its first connect. One Job looks at the storage. If that is empty,
// status.seed.startedAt says so for good, and a second Job copies, as often as it takes.

import type { Seed } from '@kopiur/shared/api';
import { readReason, StoredReason } from '@kopiur/shared/api/reason';
import { needsPerson } from '@kopiur/shared/mover/failure';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { EndedJob } from '../../../jobs/run/follow.ts';
import { type Launch, run } from '../../../jobs/run/launch.ts';
import { pausesAfter } from '../../../jobs/run/retry.ts';
import { addressOf } from '../../../kube/api.ts';
import type { RepositoryDraft } from '../../../model/connect.ts';
import { type Outcome, stalled, waiting } from '../../../pass/conditions.ts';
import { note } from '../../../pass/draft.ts';
import { timestamp } from '../../../pass/round.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { takeCreateTurn } from '../create-turn.ts';
import { discoveryJob } from '../launch.ts';
import { describeSeed, type PreparedSeed, prepareSeed } from './prepare.ts';

const SEEDED = 'Seeded';
/** On the Job: the generation, and the versions of the Secrets, that it runs on. */
const GENERATION = `${GROUP}/bootstrap-generation`;
const INPUTS = `${GROUP}/seed-inputs`;

const Setback = v.object({
  phase: v.picklist(['Degraded', 'Failed']),
  reason: StoredReason,
  message: v.string(),
  at: v.string(),
  inputs: v.optional(v.string()),
  /** In a row, on these inputs. */
  failures: v.optional(v.number()),
});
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

  const progress = await run(draft, {
    ...discoveryJob(draft),
    op: 'seed',
    due: () => dueSeed(draft, seed),
    job: (prepared) => seedJob(draft, prepared),
    record: (ended) => takeResult(draft, seed, ended),
  });
  return progress.stage === 'held' ? show(draft, 'Pending', progress.hold) : underWay(draft);
}

async function dueSeed(draft: RepositoryDraft, seed: Seed): Promise<PreparedSeed | Outcome | undefined> {
  const prepared = await prepareSeed(draft, seed);
  if (isOutcome(prepared)) return prepared;
  const setback = draft.recall(SETBACK);
  if (setback?.inputs !== prepared.inputs) draft.remember(SETBACK, undefined);
  else if (
    pausesAfter(setback.phase === 'Failed' ? 'refusedConnect' : 'seed', draft.round.now, setback.at, setback.failures)
  )
    return undefined;
  return prepared;
}

function seedJob({ round, object, status }: RepositoryDraft, { launch, inputs }: PreparedSeed): Launch | Outcome {
  const turn = status.seed?.startedAt ? takeCreateTurn(round, object.spec.backend) : {};
  if (isOutcome(turn)) return turn;
  return {
    ...launch,
    labels: { ...launch.labels, [labels.op]: 'seed', ...turn },
    annotations: { [GENERATION]: String(object.metadata.generation), [INPUTS]: inputs },
  };
}

/** Half a copy can have indexes without their data, and new backups would be deduplicated against that. */
function abandoned(draft: RepositoryDraft): Outcome {
  const message =
    'spec.seed was removed before the copy was complete. Put it back, or empty the storage and create this object anew.';
  return show(draft, 'Failed', stalled('SeedIncomplete', message));
}

function takeResult(draft: RepositoryDraft, seed: Seed, ended: EndedJob<'seed'>): void {
  const { job, order, result, failure, cause, endedAt } = ended;
  const noted = job.metadata.annotations ?? {};
  // A result from an older spec is dropped. What its Job copied is resumed.
  if (!order || noted[GENERATION] !== String(draft.object.metadata.generation)) return;
  const { at, failures = 0 } = draft.recall(SETBACK) ?? {};
  draft.remember(
    SETBACK,
    failure && {
      phase: needsPerson(failure.kopiaErrorClass) ? 'Failed' : 'Degraded',
      reason: cause === 'MoverResultLost' ? cause : readReason(failure.kopiaErrorClass),
      message: failure.message,
      at: endedAt,
      inputs: noted[INPUTS],
      failures: failures + (at === endedAt ? 0 : 1),
    },
  );
  if (result) recordSuccess(draft, seed, result);
  else countSeed(draft, 'failed');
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
      countSeed(draft, 'seeded');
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
  countSeed(draft, 'already_initialized');
}

function countSeed(draft: RepositoryDraft, outcome: 'seeded' | 'failed' | 'already_initialized'): void {
  const address = addressOf(draft.object);
  draft.count('repository_seed_total', { ...address, mode: draft.status.seed?.mode, outcome }, address);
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
