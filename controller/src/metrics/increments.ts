// What a pass adds to the counters, read from the writes that took effect. A change of state is written once,
// however often its result is seen, so each run counts once.

import { isKopiurKind } from '@kopiur/shared/api';
import { isRecord } from '@kopiur/shared/api/build';
import { groupBy } from '@kopiur/shared/group';
import { finalizers, labels } from '@kopiur/shared/names';
import { FINAL_PHASES } from '@kopiur/shared/phase';
import { BATCH_OP } from '../flows/erase/progress.ts';
import { type Address, addressOf, describe } from '../kube/api.ts';
import type { Action, Seen } from '../pass/actions.ts';
import type { Fault } from '../pass/faults.ts';
import type { Report } from '../pass/pass.ts';
import type { CounterName, Labels, Sample } from './families.ts';
import { connectFailure, field, textField } from './field.ts';

export interface Count extends Sample<CounterName> {
  /** The object that the series names, as `describe` gives it. The series goes when that does. */
  owner?: string | undefined;
}

type StatusWrite = Extract<Action, { type: 'status' }>;

function one(name: CounterName, by: Labels, owner?: Address): Count {
  return { name, labels: by, value: 1, owner: owner && describe(owner) };
}

export function incrementsOf({ applied, faults, seconds }: Report): Count[] {
  const errors = faults.map((fault) =>
    one('controller_reconcile_errors_total', { kind: fault.kind ?? 'none', class: classOf(fault) }),
  );
  if (applied.length === 0) return errors;
  const byObject = [...groupBy(applied, ({ target }) => describe(addressOf(target))).values()];
  return [
    one('busy_passes_total', {}),
    { name: 'busy_pass_seconds_total', labels: {}, value: seconds },
    ...errors,
    ...byObject.flatMap((actions) => {
      const kind = actions[0]?.target.kind;
      return isKopiurKind(kind) ? one('controller_reconciliations_total', { kind }) : [];
    }),
    ...byObject.flatMap((actions) => actions.flatMap((action) => countAction(action, actions))),
  ];
}

function classOf({ transient, reason }: Fault): string {
  if (transient) return 'transient';
  return reason === 'InvariantViolated' ? 'terminal' : 'structural';
}

function countAction(action: Action, sameObject: readonly Action[]): Count[] {
  const { kind, metadata } = action.target;
  if (kind === 'Secret' && metadata.labels?.[labels.credsScope]) {
    return action.type === 'delete'
      ? [one('creds_secrets_reaped_total', { by: 'terminal' })]
      : [one('secrets_projected_total', { namespace: metadata.namespace })];
  }
  switch (action.type) {
    case 'create':
      return kind === 'Snapshot' ? countScheduled(action.target) : [];
    case 'patch':
      return kind === 'Snapshot' ? countRelease(action, sameObject) : countBatch(action);
    case 'status':
      if (kind === 'Snapshot') return countRun(action);
      if (kind === 'Repository' || kind === 'ClusterRepository') return countConnect(action);
      return kind === 'RepositoryReplication' || kind === 'SnapshotReplication' ? countReplication(action) : [];
    case 'delete':
    case 'event':
      return [];
  }
}

function countScheduled({ metadata: { namespace, ownerReferences } }: Seen): Count[] {
  const name = ownerReferences?.find(({ kind }) => kind === 'SnapshotSchedule')?.name;
  if (!name) return [];
  return [one('schedule_snapshots_created_total', { namespace, name }, { kind: 'SnapshotSchedule', namespace, name })];
}

const RESULTS: readonly string[] = FINAL_PHASES;
const REFUSALS = ['RepositoryReadOnly', 'PrivilegedMoverNotPermitted'];

function countRun(write: StatusWrite): Count[] {
  const { target, patch } = write;
  const { namespace, name } = target.metadata;
  const counts: Count[] = [];
  const [phase = '', policy] = [textField(patch, 'phase'), textField(target, 'spec.policyRef.name')];
  // Rows that were discovered, adopted or copied get their phase without a run.
  const wasRunning = ['Pending', 'Running'].includes(textField(target, 'status.phase') ?? 'Pending');
  const isRun = !['discovered', 'adopted', 'replicated'].includes(target.metadata.labels?.[labels.origin] ?? '');
  const reason = newReason(write, 'Ready');
  if (isRun && wasRunning && RESULTS.includes(phase) && reason !== 'AlreadyRan') {
    const owner = policy ? ({ kind: 'SnapshotPolicy', namespace, name: policy } as const) : undefined;
    counts.push(one('snapshots_completed_total', { namespace, policy, result: phase.toLowerCase() }, owner));
  }
  if (reason && REFUSALS.includes(reason)) {
    counts.push(one('snapshot_refusals_total', { namespace, name, reason }, addressOf(target)));
  }
  if (textField(patch, 'pass.erasure.failed.jobUid')) {
    counts.push(one('snapshot_deletion_failures_total', { namespace }));
    counts.push(one('snapshot_delete_batch_members_total', { outcome: 'failed' }));
  }
  return counts;
}

/** The reason that a condition takes on with this write, if it had another. */
function newReason({ target, patch }: StatusWrite, type: string): string | undefined {
  const reasonIn = (conditions: unknown): string | undefined =>
    Array.isArray(conditions)
      ? textField(
          conditions.find((each) => field(each, 'type') === type),
          'reason',
        )
      : undefined;
  const reason = reasonIn(field(patch, 'conditions'));
  return reason === reasonIn(field(target, 'status.conditions')) ? undefined : reason;
}

/** The Events of a deletion that was ready for a batch, and then left the data. */
const KEPT_AFTER_ALL = ['SnapshotStillOwned', 'PruneHeld', 'SnapshotRetainedForOtherWriter'];

function countRelease({ target, patch }: { target: Seen; patch: object }, sameObject: readonly Action[]): Count[] {
  const left = field(patch, 'metadata.finalizers');
  const isReleased =
    target.metadata.deletionTimestamp && Array.isArray(left) && !left.includes(finalizers.snapshotCleanup);
  if (!isReleased || !field(target, 'status.snapshot')) return [];
  const { namespace } = target.metadata;
  const events = sameObject.flatMap((action) => (action.type === 'event' ? action.reason : []));
  const released = (outcome: string): Count => one('snapshot_deletions_total', { namespace, outcome });
  if (events.includes('SnapshotOrphaned'))
    return [released('orphaned'), one('orphaned_snapshots_total', { namespace })];
  if (events.some((reason) => reason.startsWith('SnapshotRetainedOn'))) {
    return [released('cascade_retained'), one('snapshots_cascade_retained_total', { namespace })];
  }
  const isErased =
    field(target, 'status.pass.erasure') &&
    field(target, 'spec.deletionPolicy') !== 'Retain' &&
    !events.some((reason) => KEPT_AFTER_ALL.includes(reason));
  return isErased
    ? [released('deleted'), one('snapshot_delete_batch_members_total', { outcome: 'deleted' })]
    : [released('retained')];
}

/** A Job gets its TTL once its result is recorded. */
function countBatch({ target, patch }: { target: Seen; patch: object }): Count[] {
  const isRetired = field(patch, 'spec.ttlSecondsAfterFinished') !== undefined;
  if (!isRetired || target.metadata.labels?.[labels.op] !== BATCH_OP) return [];
  return [
    one('snapshot_delete_batch_jobs_total', { outcome: field(target, 'status.succeeded') ? 'succeeded' : 'failed' }),
  ];
}

function countConnect(write: StatusWrite): Count[] {
  const { target, patch } = write;
  const address = addressOf(target);
  const count = (name: CounterName, more: Labels): Count => one(name, { ...address, ...more }, address);
  const why = connectFailure(patch, field(target, 'status'));
  const counts: Count[] = [];
  if (field(patch, 'health.consecutiveProbeFailures')) {
    counts.push(count('repository_health_probe_failures_total', { outcome: why }));
  }
  if (field(patch, 'phase') === 'Degraded' && field(target, 'status.phase') === 'Ready') {
    counts.push(count('repository_breaker_trips_total', { probe_kind: why }));
  }
  const outcome = seedOutcome(write);
  const mode = textField(patch, 'seed.mode') ?? textField(target, 'status.seed.mode');
  return outcome ? [...counts, count('repository_seed_total', { mode, outcome })] : counts;
}

function seedOutcome(write: StatusWrite): string | undefined {
  if (field(write.patch, 'seed.seededAt')) return 'seeded';
  if (field(write.patch, 'pass.seed.at')) return 'failed';
  return newReason(write, 'Seeded') === 'AlreadyInitialized' ? 'already_initialized' : undefined;
}

function countReplication({ target, patch }: StatusWrite): Count[] {
  const hasFailed = ['setbacks.run', 'manualSetback'].some((key) => isRecord(field(patch, `pass.run.${key}`)));
  if (!hasFailed && !field(patch, 'lastReplicated')) return [];
  const trigger = textField(target, 'status.pass.run.run.requestedAt') === undefined ? 'cron' : 'manual';
  return [one('replication_runs_total', { kind: target.kind, trigger, outcome: hasFailed ? 'failed' : 'succeeded' })];
}
