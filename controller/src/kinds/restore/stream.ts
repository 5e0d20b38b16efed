// A restore into a command. It runs once, since a second load would meet what the first has applied.

import type { StreamExec } from '@kopiur/shared/api';
import { PARTIAL_LOAD } from '@kopiur/shared/mover/stream';
import { labels } from '@kopiur/shared/names';
import * as v from 'valibot';
import { failStream, findWorkload, requireStreamsAllowed } from '../../flows/stream/gate.ts';
import { runningMover, tendRelay } from '../../flows/stream/relay.ts';
import { clear } from '../../jobs/gate/clear.ts';
import { follow, orderOf, retireJob } from '../../jobs/run/follow.ts';
import { launch } from '../../jobs/run/launch.ts';
import type { Job } from '../../kube/objects.ts';
import { ready, stalled, waiting } from '../../pass/conditions.ts';
import { note } from '../../pass/draft.ts';
import { timestamp } from '../../pass/round.ts';
import { isOutcome, requireValidSpec } from '../../pass/steps.ts';
import { choose, resolutionOf } from './choose.ts';
import { conclude, type Fill, isFinal, type RestoreDraft, type Standing, setMemo } from './fill.ts';
import { passGate } from './gate.ts';
import {
  awaitName,
  directJobName,
  directJobOf,
  followProgress,
  orderFor,
  recordRun,
  restoreJob,
  useOf,
} from './run.ts';
import { BLANK, markStarted, requireFirstLife } from './target.ts';

/** The UID of the one mover pod that gets a relay. A mover takes no second relay, so the command starts once at most. */
const relayedNote = note('relayed', v.string());

export async function planStream(draft: RestoreDraft, stream: StreamExec): Promise<void> {
  const { object: restore, status } = draft;
  const fill = { draft, key: restore.metadata.uid, claimName: stream.fileName, record: status };
  if (!isFinal(status.phase)) conclude(draft, await advance(fill, stream));
  if (!isFinal(status.phase)) return;
  setMemo(fill, undefined);
  draft.remember(relayedNote, undefined);
  const job = directJobOf(draft);
  if (job) retireJob(draft, job);
}

/** The spec can be edited, and the success of a Job for a command is none for a claim, nor the other way round. */
export function failIfRetargeted(draft: RestoreDraft): boolean {
  const { object: restore } = draft;
  const job = directJobOf(draft);
  const order = job && !isFinal(restore.status?.phase) ? orderOf(job, 'restore') : undefined;
  const { target } = restore.spec;
  if (!job || !order || order.stream?.fileName === ('streamExec' in target ? target.streamExec.fileName : undefined))
    return false;
  conclude(draft, outcomeLost(draft, 'spec.target was changed while the restore ran.'));
  retireJob(draft, job);
  return true;
}

async function advance(fill: Fill, stream: StreamExec): Promise<Standing> {
  const { draft } = fill;
  const ref = restoreJob(draft, directJobName(draft.round, draft.object));
  const relayed = draft.recall(relayedNote) !== undefined;
  // The Rust operator needed no relay, so its load may have begun without that note.
  const started = relayed || draft.status.timing?.startTime !== undefined;
  const run = started || resolutionOf(fill.record.resolved) ? await follow(draft, ref) : undefined;
  switch (run?.stage) {
    case 'running':
      return (run.order && (await feedCommand(draft, run.job, stream))) ?? restoring(ref.name, stream);
    case 'ended': {
      // A mover that was killed could not say so itself.
      const isUnsaid = relayed && run.cause !== 'Reported';
      const failure =
        run.failure && isUnsaid ? { ...run.failure, message: `${run.failure.message} ${PARTIAL_LOAD}` } : run.failure;
      const done = ready('RestoreSucceeded', `The command has read all of ${stream.fileName}, and exited with 0.`);
      return recordRun(fill, { ...run, failure }) ?? { ...done, phase: 'Completed' };
    }
    case 'busy':
      return awaitName(run.why, started);
    case 'absent':
    case undefined:
      return started
        ? outcomeLost(draft, `Job ${ref.name} was deleted before its outcome was seen.`)
        : start(fill, stream, run && ref.name);
  }
}

function restoring(jobName: string, { fileName }: StreamExec): Standing {
  return { ...waiting('MoverJobRunning', `Job ${jobName} is feeding ${fileName} to the command.`), phase: 'Restoring' };
}

async function feedCommand(draft: RestoreDraft, job: Job, stream: StreamExec): Promise<Standing | undefined> {
  await followProgress(draft, job);
  const mover = await runningMover(draft.round.view, job);
  if (!mover) return undefined;
  const { uid } = mover.metadata;
  if ((draft.recall(relayedNote) ?? uid) !== uid)
    return outcomeLost(draft, `The pod of Job ${job.metadata.name} was replaced.`);
  draft.remember(relayedNote, uid);
  return tendRelay(draft, job, mover, stream);
}

function outcomeLost(draft: RestoreDraft, why: string): Standing {
  return failStream(draft, { kopiaErrorClass: 'Unknown', message: `${why} ${PARTIAL_LOAD}`, retryRecommended: false });
}

/** `jobName` is given once the choice is stored and the name is known to be free. */
async function start(fill: Fill, stream: StreamExec, jobName: string | undefined): Promise<Standing> {
  const { draft, record } = fill;
  const origin =
    (await requireValidSpec(draft)) ??
    requireFirstLife(fill) ??
    (await requireStreamsAllowed(draft)) ??
    (await passGate(fill));
  if (isOutcome(origin)) return origin;
  const undecided = await choose(fill, origin);
  if (undecided) return undecided;
  if (!jobName) return { ...waiting('SourceResolved', 'The snapshot is chosen.'), phase: 'Resolving' };
  if (resolutionOf(record.resolved) === 'NoSnapshot') {
    draft.clear('MoverPermitted', 'Permitted', 'The mover may run.');
    return { ...ready('NoSnapshotContinue', 'There was no snapshot, so the command did not run.'), phase: 'Completed' };
  }
  if (!origin.repository)
    return stalled('InvalidSpec', 'The pinned snapshot does not record its repository. Set spec.repository.');
  const { mover, failurePolicy } = draft.object.spec;
  const use = await useOf(draft, origin.repository);
  const clearance = await clear(draft, { ...use, where: 'own', mover: { recipes: [mover] }, slot: 'count' });
  if (isOutcome(clearance)) return clearance;
  const workload = await findWorkload(draft, stream);
  if (isOutcome(workload)) return workload;
  markStarted(fill, BLANK);
  await launch(draft, jobName, {
    clearance,
    labels: { [labels.op]: 'restore' },
    order: { ...orderFor(fill, clearance), stream: { fileName: stream.fileName } },
    failurePolicy: { ...failurePolicy, backoffLimit: 0 },
  });
  draft.status.timing = { startTime: timestamp(draft.round.now) };
  return restoring(jobName, stream);
}
