// A restore into a claim that the Restore names. It runs once: what the app has written since must not be overwritten.

import { labels } from '@kopiur/shared/names';
import { runHooks } from '../../flows/hooks/lists.ts';
import { colocate } from '../../jobs/gate/colocation.ts';
import { mountsClaim } from '../../jobs/gate/workloads.ts';
import { type EndedJob, follow, retireJob } from '../../jobs/run/follow.ts';
import { isStranded, mayStillRun } from '../../jobs/run/pods.ts';
import type { PersistentVolumeClaim, Unsaved } from '../../kube/objects.ts';
import { type Outcome, ready, stalled, waiting } from '../../pass/conditions.ts';
import { managedObject } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome, requireValidSpec } from '../../pass/steps.ts';
import { avoidStrangers, strangersFor } from '../../volumes/strangers.ts';
import { isKnownFinal, tracesOf, tryAgain } from './again.ts';
import { askAhead, choose, resolutionOf } from './choose.ts';
import { conclude, type Fill, isFinal, memoOf, type RestoreDraft, type Standing, setMemo } from './fill.ts';
import { passGate } from './gate.ts';
import { keepMark } from './half.ts';
import { beginHooks, mayStopApp, unlessHooked } from './hooks.ts';
import { yieldToRollback } from './rollback/queue.ts';
import {
  awaitName,
  directJobName,
  directJobOf,
  followProgress,
  launchRun,
  prepareRun,
  recordRun,
  restoreJob,
} from './run.ts';
import {
  BLANK,
  CREATED_FOR,
  inspectTarget,
  lastLook,
  markRestored,
  markStarted,
  recordLook,
  requireNewRequest,
} from './target.ts';
import { fillsDevice } from './volume-mode.ts';

export async function planDirect(draft: RestoreDraft, claimName: string): Promise<void> {
  const { object: restore, status } = draft;
  const fill = { draft, key: restore.metadata.uid, claimName, record: status };
  if (!isFinal(status.phase)) conclude(draft, unlessHooked(draft, await advance(fill)));
  if (!isFinal(status.phase)) return;
  setMemo(fill, undefined);
  draft.remember(lastLook, undefined);
  const job = directJobOf(draft);
  if (job) retireJob(draft, job);
}

/** A Job that has started is followed to its end, whatever happens to the spec or the repository. */
export async function advance(fill: Fill): Promise<Standing> {
  const { draft } = fill;
  const claimName = draft.status.target?.pvcRef?.name ?? fill.claimName;
  const ref = restoreJob(draft, directJobName(draft.round, draft.object));
  const { name } = ref;
  const started =
    draft.status.timing?.startTime !== undefined || draft.condition('Ready')?.reason.startsWith('MoverJob');
  // Until a snapshot is chosen there is no Job of ours to look for, though there may be the Rust operator's.
  const mayHaveJob = started || resolutionOf(fill.record.resolved) || draft.round.view.job(name, draft.namespace);
  const run = mayHaveJob ? await follow(draft, ref) : undefined;
  switch (run?.stage) {
    case 'running':
      await followProgress(draft, run.job);
      return { ...waiting('MoverJobRunning', `Job ${name} is restoring into claim ${claimName}.`), phase: 'Restoring' };
    case 'ended': {
      const unfinished = recordLook(fill, run) ?? (await outlast(fill, run)) ?? recordRun(fill, run);
      if (unfinished) return unfinished;
      await markRestored({ ...fill, claimName });
      return { ...ready('RestoreSucceeded', `The snapshot is restored into claim ${claimName}.`), phase: 'Completed' };
    }
    case 'busy':
      return awaitName(run.why, started);
    case 'absent':
    case undefined:
      return started ? outcomeLost({ ...fill, claimName }, name) : start(fill, run === undefined ? undefined : name);
  }
}

/** A Job is made again only if its last pod wrote nothing. What an earlier one wrote, that pod was to write over. */
async function outlast(fill: Fill, run: EndedJob<'restore'>): Promise<Outcome | undefined> {
  const { draft } = fill;
  const { job, failure, order } = run;
  if (!failure || !order) return undefined;
  // The pods of a Job that was taken back are going, and no longer tell.
  if (memoOf(fill)?.outage?.job === job.metadata.uid) return tryAgain(fill, run, failure);
  const { lastWroteNothing, noneWrote } = await tracesOf(draft.round.view, run);
  const onlyLooked = order.look === 'only';
  if (!noneWrote && !onlyLooked) keepMark(draft);
  return (lastWroteNothing || onlyLooked) && !isKnownFinal(failure) ? tryAgain(fill, run, failure) : undefined;
}

function outcomeLost({ record, claimName }: Fill, jobName: string): Standing {
  const message = `Job ${jobName} was deleted before its outcome was seen, so claim ${claimName} may be partly restored. Create a new Restore.`;
  record.failure = { kopiaErrorClass: 'Unknown', message, retryRecommended: true };
  return { ...stalled('MoverJobFailed', message), phase: 'Failed' };
}

/** `jobName` is given once the choice is stored and the name is known to be free. */
async function start(fill: Fill, jobName: string | undefined): Promise<Standing> {
  const { draft, claimName, record } = fill;
  const hooks = await runHooks(draft, 'beforeRestore');
  if (hooks) return hooks;
  const invalid = (await requireValidSpec(draft)) ?? requireOwnNamespace(draft);
  if (invalid) return invalid;
  const existing = await draft.round.view.get('PersistentVolumeClaim', claimName, draft.namespace);
  const origin = requireNewRequest(fill, existing) ?? (await passGate(fill));
  if (isOutcome(origin)) {
    await askAhead(fill, origin);
    return origin;
  }
  const undecided = await choose(fill, origin);
  if (undecided) return undecided;
  const resolving: Standing = { ...waiting('SourceResolved', 'The snapshot is chosen.'), phase: 'Resolving' };
  if (!jobName) return resolving;
  const rival = await awaitLostWriter(fill);
  if (rival) return rival;

  const writes = resolutionOf(record.resolved) !== 'NoSnapshot';
  const target = writes ? await inspectTarget(fill, existing, mayStopApp(draft)) : BLANK;
  if (isOutcome(target)) return target;
  const rollingBack = yieldToRollback(fill, existing);
  if (rollingBack) return rollingBack;
  const prepared = writes ? await prepareRun(fill, origin.repository, target, fillsDevice(fill, existing)) : undefined;
  if (isOutcome(prepared)) return prepared;
  const claim = await provideClaim(fill, existing, writes);
  if (isOutcome(claim)) return claim;
  draft.status.target = { pvcRef: { name: claimName, namespace: draft.namespace } };
  if (!prepared) {
    // Applied again once there are backups, it would otherwise write one over newer data.
    await markRestored(fill);
    return {
      ...ready('NoSnapshotContinue', `There was no snapshot, so nothing was written to claim ${claimName}.`),
      phase: 'Completed',
    };
  }
  const begun = target.look === 'only' ? undefined : await beginHooks(draft);
  if (begun) return begun;
  const placement = await colocate(draft.round, prepared.clearance.mover, claim, 'target');
  if (isOutcome(placement)) return placement;
  markStarted(fill, target);
  await launchRun(fill, prepared, { jobName, op: 'restore', claimName, placement });
  const doing = target.look === 'only' ? 'looking for data in' : 'restoring into';
  return { ...waiting('MoverJobCreated', `Job ${jobName} is ${doing} claim ${claimName}.`), phase: 'Restoring' };
}

/** A node that is only cut off runs the pod that it has taken up, even one that was last seen `Pending`. */
async function awaitLostWriter({ draft: { round, namespace }, claimName }: Fill): Promise<Outcome | undefined> {
  const pods = await round.view.list('Pod', { namespace, labelSelector: `${labels.op}=restore` });
  const lost = pods.find(
    (pod) =>
      mountsClaim(pod, claimName) && pod.status?.startTime && isStranded(pod, round.now) && mayStillRun(pod, round.now),
  );
  if (!lost) return undefined;
  const message = `Pod ${lost.metadata.name} of an earlier restore may still write to claim ${claimName}, since node ${lost.spec?.nodeName} has not confirmed that it stopped. This waits until that pod's deadline. If the node is off, delete its Node object.`;
  return waiting('MoverNodeLost', message, { event: 'Warning' });
}

/** Going on would overwrite a namesake of the claim that was meant. */
export function requireOwnNamespace({ object: { spec }, namespace }: RestoreDraft): Outcome | undefined {
  const named = 'pvcRef' in spec.target ? spec.target.pvcRef.namespace : undefined;
  if (!named || named === namespace) return undefined;
  return stalled(
    'InvalidSpec',
    `spec.target.pvcRef.namespace: a Restore writes only to its own namespace. Create it in ${named}.`,
  );
}

/** A claim that the Restore creates has no owner, so that it outlives the Restore. */
async function provideClaim(
  fill: Fill,
  existing: PersistentVolumeClaim | undefined,
  toFill: boolean,
): Promise<Unsaved<PersistentVolumeClaim> | Outcome> {
  const { draft, claimName: name } = fill;
  const { namespace, object: restore } = draft;
  if (existing?.metadata.deletionTimestamp) {
    draft.lingerFor(existing.metadata.deletionTimestamp);
    return waiting('MissingDependency', `Claim ${name} is being deleted. Waiting for it to go.`);
  }
  if (existing) return existing;
  if (!('pvc' in restore.spec.target)) {
    return waiting('MissingDependency', `Claim ${name} does not exist. Create it, or use spec.target.pvc.`, {
      event: 'Warning',
    });
  }
  const { capacity = '', storageClassName, accessModes } = restore.spec.target.pvc;
  const wanted = {
    ...managedObject('PersistentVolumeClaim', { name, namespace, labels: { [labels.op]: 'restore-target' } }),
    status: undefined,
    spec: {
      accessModes: accessModes?.length ? accessModes : ['ReadWriteOnce'],
      storageClassName,
      ...(fillsDevice(fill, undefined) && { volumeMode: 'Block' }),
      resources: { requests: { storage: capacity } },
    },
  };
  if (await takesExistingVolume(draft.round, wanted)) {
    draft.create(wanted);
    return waiting('MissingDependency', `Claim ${name} is created, and will take a volume that exists.`);
  }
  const claim = await avoidStrangers(draft.round, wanted);
  if (isOutcome(claim)) return claim;
  const annotations = toFill ? { [CREATED_FOR]: restore.metadata.uid } : undefined;
  draft.create({ ...claim, metadata: { ...claim.metadata, annotations } });
  return claim;
}

/** On a class that provisions nothing that is meant. Such a claim is then treated like any that exists. */
async function takesExistingVolume(round: Round, claim: Unsaved<PersistentVolumeClaim>): Promise<boolean> {
  const className = claim.spec?.storageClassName;
  if (className === undefined || (await strangersFor(round, claim)).length === 0) return false;
  const provisioner = className && (await round.view.get('StorageClass', className))?.provisioner;
  return !provisioner || provisioner === 'kubernetes.io/no-provisioner';
}
