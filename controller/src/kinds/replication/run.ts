// What both kinds of replication share: the gates ahead of a run, its schedule, and the phase.
import type { Backend } from '@kopiur/shared/api';
import { Path } from '@kopiur/shared/path';
import { replicationPair } from '@kopiur/shared/validate/replications';
import { recur } from '../../flows/recur/recur.ts';
import type { Series, Standing } from '../../flows/recur/series.ts';
import type { AnyRepository, RepositoryReplication, SnapshotReplication } from '../../kube/objects.ts';
import { type Outcome, ready, stalled, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';

export type ReplicationDraft = Draft<RepositoryReplication> | Draft<SnapshotReplication>;

export const FAILED = 'ReplicationFailed';
/** The second repository's variables in the pod. */
export const DESTINATION_PREFIX = 'KOPIUR_DEST_';

type Particulars<Op extends 'sync' | 'migrate'> = Pick<
  Series<Op>,
  'op' | 'component' | 'ownerLabel' | 'hold' | 'prepare' | 'record'
> & { infix: string; source: AnyRepository | undefined; destination?: AnyRepository | undefined };

/** Takes a replication one step on, and writes its phase and conditions. */
export async function replicate<Op extends 'sync' | 'migrate'>(
  draft: ReplicationDraft,
  { infix, source, destination, ...particulars }: Particulars<Op>,
): Promise<Standing> {
  const { object, status } = draft;
  const standing = await recur({
    ...particulars,
    draft,
    key: 'run',
    tiers: [{ name: 'run', infix, schedule: object.spec.schedule, anchor: () => status.lastReplicated }],
    defaults: source?.spec.scheduleDefaults,
    manual: { status },
    probe: [source, destination].filter((repository) => repository !== undefined),
    failureReason: FAILED,
    count: (run) => draft.count('replication_runs_total', { kind: object.kind, ...run }),
  });
  status.phase = phaseOf(draft, standing);
  draft.conclude(outcomeOf(draft, standing));
  return standing;
}

function phaseOf({ object, status }: ReplicationDraft, { state, failure }: Standing): string {
  if (state === 'running') return 'Replicating';
  if (object.spec.suspend) return 'Suspended';
  if (failure) return 'Failed';
  return state !== 'held' && status.lastReplicated ? 'Succeeded' : 'Pending';
}

function outcomeOf({ status }: ReplicationDraft, { outcome, requestPending }: Standing): Outcome {
  if (outcome?.reason === 'Suspended' && requestPending) {
    return waiting('SuspendedWithPendingRun', 'The run that was requested starts once spec.suspend is removed.');
  }
  if (outcome) return outcome;
  return status.lastReplicated
    ? ready('ReplicationSucceeded', 'The last run succeeded.')
    : ready('Idle', 'No run is due.');
}

export function holdSuspended({ object }: ReplicationDraft): Outcome | undefined {
  return object.spec.suspend ? waiting('Suspended', 'No run starts. Remove spec.suspend to go on.') : undefined;
}

/** The webhook may have been off, or the repository may have been edited since. */
export function requirePair(source: Backend, destination: Backend, field: string): Outcome | undefined {
  const [problem] = replicationPair(source, destination, Path.spec.key(field));
  return problem && stalled('InvalidSpec', `${problem.field}: ${problem.message}`);
}
