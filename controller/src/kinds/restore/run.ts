// The Job that writes the chosen snapshot into a claim.

import type { FailurePolicy } from '@kopiur/shared/api';
import { mounts } from '@kopiur/shared/mover/connection';
import { type OrderOf, parseProgress } from '@kopiur/shared/mover/protocol';
import { DIFFERENCES, overwrites } from '@kopiur/shared/mover/restore';
import type { Warning } from '@kopiur/shared/mover/stored';
import { labels } from '@kopiur/shared/names';
import { type Clearance, clear, type Use } from '../../jobs/gate/clear.ts';
import { mayProject } from '../../jobs/gate/tenancy.ts';
import { claimDevice, claimMount } from '../../jobs/pod/build.ts';
import type { Placement } from '../../jobs/pod/placement.ts';
import { type EndedJob, type JobRef, ownJob } from '../../jobs/run/follow.ts';
import { launch } from '../../jobs/run/launch.ts';
import { type JobName, nameJob } from '../../jobs/run/names.ts';
import { podsOf } from '../../jobs/run/pods.ts';
import type { AnyRepository, Job, Restore } from '../../kube/objects.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { perRound, type Round, timestamp } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import type { View } from '../../pass/view.ts';
import { pauseAfterFailure } from './again.ts';
import { type Fill, memoOf, type RestoreDraft, type Standing } from './fill.ts';
import { restoreMover } from './ownership.ts';
import type { Target } from './target.ts';
import { requireSameMode } from './volume-mode.ts';

export interface Prepared {
  clearance: Clearance;
  target: Target;
  isDevice: boolean;
}

export async function useOf(draft: RestoreDraft, repository: AnyRepository): Promise<Use> {
  const enabled =
    draft.object.spec.credentialProjection?.enabled ??
    (mayProject(draft.round, repository) && (await sourceProjects(draft)));
  return { repository, readOnly: true, projection: { enabled, suffix: '-restore' } };
}

/** Whether the policy behind the source has its credentials projected. */
async function sourceProjects({
  round: { view },
  object: {
    spec: { source },
  },
  namespace,
}: RestoreDraft): Promise<boolean> {
  if ('identity' in source) return false;
  const ref = 'fromPolicy' in source ? source.fromPolicy : source.snapshotRef;
  const where = ref.namespace || namespace;
  const snapshot = 'snapshotRef' in source ? await view.snapshot(ref.name, where) : undefined;
  const policyName = 'fromPolicy' in source ? ref.name : snapshot?.spec.policyRef?.name;
  const policy = policyName === undefined ? undefined : view.find('SnapshotPolicy', policyName, where);
  return (policy?.spec ?? snapshot?.status?.resolved)?.credentialProjection?.enabled ?? false;
}

export async function prepareRun(
  fill: Fill,
  repository: AnyRepository | undefined,
  target: Target,
  isDevice: boolean,
): Promise<Prepared | Outcome> {
  if (!repository)
    return stalled('InvalidSpec', 'The pinned snapshot does not record its repository. Set spec.repository.');
  const hold = requireSameMode(fill, isDevice) ?? pauseAfterFailure(fill, repository);
  if (hold) return hold;
  const mover = await restoreMover(fill, repository, target);
  if (isOutcome(mover)) return mover;
  // A restore never waits for a slot, but backups wait for it.
  const clearance = await clear(fill.draft, {
    ...(await useOf(fill.draft, repository)),
    where: 'own',
    mover,
    slot: 'count',
  });
  return isOutcome(clearance) ? clearance : { clearance, target, isDevice };
}

export function directJobName({ view }: Round, { metadata }: Restore): JobName {
  return nameJob(view, metadata.name, metadata.namespace);
}

export function directJobOf({ round, object, namespace }: RestoreDraft): Job | undefined {
  const job = round.view.job(directJobName(round, object).name, namespace);
  return job && isOwnedBy(job, object) ? job : undefined;
}

/** While the Job's name is not free. For a Restore that has started, it is its own Job or pod that has yet to stop. */
export function awaitName(why: string, started: boolean | undefined): Standing {
  return started
    ? { ...waiting('MoverJobRunning', why), phase: 'Restoring' }
    : { ...waiting('WaitingForJobName', why), phase: 'Pending' };
}

/** A restore's Job counts even if its pod is gone: it may not be repeated, and its result holds only figures. */
export function restoreJob(draft: RestoreDraft, name: JobName): JobRef<'restore'> {
  return { ...ownJob(draft, 'restore', name), ifLost: 'trust' };
}

interface Destination {
  jobName: string;
  op: 'restore' | 'restore-populate';
  claimName: string;
  placement: Placement;
}

/** What the order of every restore holds. */
export function orderFor(fill: Fill, clearance: Clearance): OrderOf<'restore'> {
  const { kopiaSnapshotID: id, identity } = fill.record.resolved ?? {};
  if (!id || !identity)
    throw new Error('status.resolved names no snapshot and identity to restore. Create the Restore again.');
  const snapshot = { id, identity, startTime: memoOf(fill)?.startTime };
  return { op: 'restore', repository: clearance.first.connection, snapshot, targetPath: mounts.restore };
}

export async function launchRun(
  fill: Fill,
  { clearance, target, isDevice }: Prepared,
  destination: Destination,
): Promise<void> {
  const { draft } = fill;
  const { options, selection } = draft.object.spec;
  const { claimName } = destination;
  const mount = isDevice ? claimDevice(claimName, false) : claimMount(claimName, mounts.restore, false);
  await launch(draft, destination.jobName, {
    clearance,
    labels: { [labels.op]: destination.op },
    order: {
      ...orderFor(fill, clearance),
      known: memoOf(fill)?.known,
      targetPath: mount.path,
      device: isDevice || undefined,
      options: draft.object.spec.rollback ? { ...options, enableFileDeletion: true } : options,
      paths: selection?.paths,
      look: target.look,
      inUse: target.inUse || undefined,
    },
    mounts: [mount],
    placement: destination.placement,
    failurePolicy: failurePolicyOf(draft),
  });
  draft.status.timing = { startTime: timestamp(draft.round.now) };
  draft.status.progress = undefined;
}

/** A pod that is killed cannot say that it left a file half-written, and the next would take that file for done. */
function failurePolicyOf(draft: RestoreDraft): FailurePolicy | undefined {
  const { options, failurePolicy } = draft.object.spec;
  if (overwrites(options)) return failurePolicy;
  if (failurePolicy?.backoffLimit) {
    const message =
      'failurePolicy.backoffLimit is not used: with these options, a second pod would keep half-written files.';
    draft.event('Warning', 'RestoreNotRepeatable', message);
  }
  return { ...failurePolicy, backoffLimit: 0 };
}

/** A mover reports no more often, so a young one has nothing to say yet. */
const PROGRESS_EVERY_MS = 5000;

/** When this pass last read a Job's log. With many restores at once, a read in each round would busy the API server. */
const lastReads = perRound((_: View) => new Map<string, number>());

export async function followProgress(draft: RestoreDraft, job: Job): Promise<void> {
  const { view, now } = draft.round;
  const since = lastReads(view).get(job.metadata.uid) ?? Date.parse(job.status?.startTime ?? '');
  if (!job.status?.ready || now - since < PROGRESS_EVERY_MS) return;
  lastReads(view).set(job.metadata.uid, now);
  const [pod] = await podsOf(view, job);
  // Progress is a nicety. A kubelet that does not answer must not hold the Restore.
  const progress = pod && parseProgress(await view.logs(draft.namespace, pod.metadata.name, 5).catch(() => ''));
  if (progress) draft.status.progress = { bytesRestored: Math.round(progress.bytes), filesRestored: progress.files };
}

/** Records how the Job ended, and returns the failure if it failed. */
export function recordRun(
  { draft, record }: Fill,
  { result, failure, cause, endedAt }: EndedJob<'restore'>,
): Standing | undefined {
  draft.status.timing = { ...draft.status.timing, endTime: endedAt };
  if (failure) {
    record.failure = failure;
    record.logTail = failure.stderrTail ?? failure.message.slice(0, 1000);
    return { ...stalled(cause === 'MoverPodWedged' ? cause : 'MoverJobFailed', failure.message), phase: 'Failed' };
  }
  if (!result) return undefined;
  draft.status.progress = { bytesRestored: result.bytesRestored, filesRestored: result.filesRestored };
  record.logTail = [`Restored ${result.snapshot.id}`, ...result.warnings.map(({ message }) => message)]
    .join('\n')
    .slice(0, 1000);
  const differs = ({ reason }: Warning): boolean => DIFFERENCES.includes(reason);
  const losses = result.warnings.filter((warning) => !differs(warning));
  report(draft, 'RestoredInFull', losses);
  report(draft, 'TargetMatchesBackup', result.warnings.filter(differs));
  return undefined;
}

function report(draft: RestoreDraft, type: string, warnings: readonly Warning[]): void {
  const [gravest] = warnings;
  if (gravest)
    draft.setCondition(type, false, gravest.reason, warnings.map(({ message }) => message).join(' '), 'Warning');
  // A populator's other claim may have set it.
  else if (Object.keys(draft.status.claims ?? {}).length <= 1) draft.removeCondition(type);
}
