// SnapshotReplication: chosen snapshots, copied into another repository. Each copy gets a Snapshot object.

import { someOf } from '@kopiur/shared/finding';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { keyOfRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { overlappingIdentities } from '@kopiur/shared/validate/overlap';
import { handOnMarks } from '../../flows/erase/originals.ts';
import type { EndedRun } from '../../flows/recur/series.ts';
import { clear, type Use } from '../../jobs/gate/clear.ts';
import { readyRepository } from '../../jobs/gate/ready.ts';
import { couldOpen, requireAdmitted } from '../../jobs/gate/tenancy.ts';
import { orderOf } from '../../jobs/run/follow.ts';
import type { Launch } from '../../jobs/run/launch.ts';
import type { AnyRepository, SnapshotReplication } from '../../kube/objects.ts';
import { REPLICATION_LABEL } from '../../model/catalog/copies.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { forEach, type Planner } from '../../pass/planner.ts';
import { isOutcome, requireValidSpec } from '../../pass/steps.ts';
import { ensureCopies, ownCopies, type Pair } from './copies.ts';
import { reportHeldCopies } from './follow-source.ts';
import { pruneCopies } from './pruning.ts';
import { DESTINATION_PREFIX, FAILED, holdSuspended, replicate, requirePair } from './run.ts';

type MigrationDraft = Draft<SnapshotReplication>;

export const planMigrations: Planner = forEach('SnapshotReplication', async (draft) => {
  const { object, round, namespace } = draft;
  const { sourceRef, destinationRef } = object.spec;
  const [source, destination] = [sourceRef, destinationRef].map((ref) => round.view.repository(ref, namespace));
  const gate = await passGates(draft);
  reportHeldCopies(draft, destination);
  await replicate(draft, {
    op: 'migrate',
    infix: 'srepl',
    component: 'snapshot-replication',
    ownerLabel: REPLICATION_LABEL,
    source,
    destination,
    hold: isOutcome(gate) ? gate : undefined,
    prepare: async () => (isOutcome(gate) ? gate : prepare(draft, gate)),
    record(result, run) {
      const pair = source && destination && { source, destination };
      if (pair && ranBetween(draft, run, pair)) return record(draft, pair, result, run);
      return stalled(FAILED, 'A repository was changed or removed during the run, so its result was set aside.');
    },
  });
});

async function passGates(draft: MigrationDraft): Promise<Pair | Outcome> {
  const { object, round, namespace } = draft;
  const source =
    (await requireValidSpec(draft)) ??
    holdSuspended(draft) ??
    readyRepository(draft, object.spec.sourceRef, 'WaitingForSourceRepository');
  if (isOutcome(source)) return source;
  const destination = readyRepository(draft, object.spec.destinationRef, 'WaitingForDestinationRepository');
  if (isOutcome(destination)) return destination;
  return (
    (await requireAdmitted(round, source, namespace)) ??
    (await requireAdmitted(round, destination, namespace)) ??
    requireWritable(destination) ??
    requireDistinct({ source, destination }) ??
    requirePair(source.spec.backend, destination.spec.backend, 'destinationRef') ??
    (await checkOverlap(draft, destination)) ?? { source, destination }
  );
}

function requireWritable(destination: AnyRepository): Outcome | undefined {
  if (destination.spec.mode !== 'ReadOnly') return undefined;
  const key = keyOfRepository(destination);
  return stalled('DestinationReadOnly', `${key} is ReadOnly, so nothing can be copied there. Change its spec.mode.`);
}

/** One storage can have two addresses. Each snapshot would then pass for its own copy, and be pruned as one. */
function requireDistinct({ source, destination }: Pair): Outcome | undefined {
  if (source.status?.uniqueId !== destination.status?.uniqueId) return undefined;
  return stalled(
    'InvalidSpec',
    'spec.destinationRef: has the same kopia id as the source, so it is that repository or a mirror of it. Name one that was created on its own.',
  );
}

async function checkOverlap(draft: MigrationDraft, destination: AnyRepository): Promise<Outcome | undefined> {
  const { object, round } = draft;
  const key = keyOfRepository(destination);
  const writers = round.view
    .all('SnapshotPolicy')
    .filter((policy) => policyRepositories(policy).some((ref) => repositoryKey(ref) === key));
  const shared =
    writers.length > 0 ? await overlappingIdentities(object, writers, destination.spec.identityDefaults) : [];
  if (shared.length === 0) {
    draft.setCondition('IdentityOverlap', false, 'NoOverlap', 'No policy writes a selected identity there.');
    return undefined;
  }
  const message = `Policies also write these identities to ${key}: ${someOf(shared)}. Exclude them in spec.selection.`;
  draft.setCondition('IdentityOverlap', true, 'DestinationPolicyIdentityOverlap', message, 'Warning');
  const { pruning = { none: {} } } = object.spec;
  return 'mirrorSource' in pruning
    ? stalled('ReplicationIdentityOverlap', `mirrorSource is not safe on a mixed history. ${message}`)
    : undefined;
}

async function prepare(draft: MigrationDraft, pair: Pair): Promise<Launch | Outcome> {
  const { selection, migrate, pruning, mover, credentialProjection } = draft.object.spec;
  const use = (side: keyof Pair): Use => ({
    repository: pair[side],
    throttle: migrate?.throttle?.[side],
    projection: { ...credentialProjection, suffix: `-srepl-${side}` },
  });
  const clearance = await clear(draft, {
    ...use('source'),
    where: 'own',
    readOnly: true,
    mover: { recipes: [mover] },
    second: { ...use('destination'), envPrefix: DESTINATION_PREFIX },
    slot: 'wait',
  });
  if (isOutcome(clearance)) return clearance;
  const retention = pruning && 'retention' in pruning ? pruning.retention : undefined;
  const options = { selection, retention, parallel: migrate?.parallel, policies: migrate?.policies };
  const [source, destination] = [clearance.first.connection, clearance.second.connection];
  return { clearance, order: { op: 'migrate', source, destination, options } };
}

/** A result's ids mean something only in the repositories that its Job opened. */
function ranBetween({ round, namespace }: MigrationDraft, run: EndedRun, { source, destination }: Pair): boolean {
  const job = round.view.job(run.job, namespace);
  const order = job && orderOf(job, 'migrate');
  if (!order) return false;
  return (
    order.source.uniqueId === source.status?.uniqueId && order.destination.uniqueId === destination.status?.uniqueId
  );
}

async function record(
  draft: MigrationDraft,
  pair: Pair,
  result: SuccessOf<'migrate'>,
  run: EndedRun,
): Promise<Outcome | undefined> {
  const { status } = draft;
  // The result comes from a tenant's pod, and the objects made from it lay claim to the destination's snapshots.
  if (!(await couldOpen(draft.round, pair.destination, draft.namespace))) {
    return stalled(FAILED, 'This namespace may not open the destination any more, so the result was set aside.');
  }
  const job = draft.round.view.job(run.job, draft.namespace);
  const isRecorded =
    draft.requireFreshHistory() &&
    ensureCopies(draft, pair, result.copies) &&
    (!job || handOnMarks(draft, job, ownCopies(draft, pair.destination)));
  if (!isRecorded) {
    return waiting('RecordingCopies', 'Each copy is getting its Snapshot object.');
  }
  const { identitiesSelected, snapshotsCopied, alreadyPresent, failed, incompleteSkipped, problem } = result;
  const invalid = await requireValidSpec(draft);
  const pruned = problem || invalid ? 0 : pruneCopies(draft, pair, result);
  status.lastRun = { identitiesSelected, snapshotsCopied, alreadyPresent, failed, incompleteSkipped, pruned };
  if (problem) return stalled(FAILED, problem);
  if (identitiesSelected === 0) draft.event('Normal', 'NoIdentitiesMatched', 'The source has nothing to copy.');
  status.lastReplicated = run.endedAt;
  return undefined;
}
