// A stream's second Job. It runs in the operator's namespace, holds the token that movers lack, and serves one mover pod.

import type { StreamExec } from '@kopiur/shared/api';
import { capJob, h8 } from '@kopiur/shared/hash';
import { type OrderOf, whyTooLarge } from '@kopiur/shared/mover/protocol';
import { ATTACH_STEP, RELAY_WAIT_SECONDS } from '@kopiur/shared/mover/stream';
import { labels } from '@kopiur/shared/names';
import { streamTimeout } from '@kopiur/shared/stream';
import { clearOperator } from '../../jobs/gate/clear.ts';
import { type EndedJob, follow, retireJob } from '../../jobs/run/follow.ts';
import { launch } from '../../jobs/run/launch.ts';
import { podsOf } from '../../jobs/run/pods.ts';
import { addressOf, describe } from '../../kube/api.ts';
import { containerState, containers } from '../../kube/containers.ts';
import { hasFinished, isRetired } from '../../kube/jobs.ts';
import type { Job, Pod } from '../../kube/objects.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { type Planner, task } from '../../pass/planner.ts';
import { isOutcome } from '../../pass/steps.ts';
import type { View } from '../../pass/view.ts';
import { type Failed, failed } from '../undo/ending.ts';
import { failStream, findWorkload, requireStreamsAllowed, type StreamDraft } from './gate.ts';

const RELAY_OP = 'stream-relay';
/** A mover that has ended by itself turns its relay away too, and its pod takes a moment to show that. */
const MOVER_SPEAKS_WITHIN_MS = 30_000;
/** Lets the relay collect its garbage early, which saves a quarter of its memory. */
const RELAY_ENV = [{ name: 'NODE_OPTIONS', value: '--expose-gc' }];

/** Labels alone would hand the stream to a copy of the pod, or to any pod that was given them. */
export async function runningMover(view: View, job: Job): Promise<Pod | undefined> {
  return (await podsOf(view, job)).find(
    (pod) => isOwnedBy(pod, job) && containerState(pod)?.running && !pod.metadata.deletionTimestamp,
  );
}

/**
 * Gives the mover's pod its relay. Whatever goes wrong once the two have met is the mover's to report, so this ends the
 * run only if they never will. `stream` is absent if the spec has lost it meanwhile.
 */
export async function tendRelay(
  draft: StreamDraft,
  job: Job,
  mover: Pod,
  stream: StreamExec | undefined,
): Promise<Failed | undefined> {
  const { round, object, namespace } = draft;
  const name = capJob(`${object.metadata.name}-${h8(mover.metadata.uid)}-relay`);
  const seen = await follow(draft, { op: 'relay', name, namespace: round.settings.namespace, ifLost: 'trust' });
  if (seen.stage === 'ended') return neverMet(draft, seen);
  if (seen.stage !== 'absent') return undefined;
  if (!stream)
    return failed('PolicyChanged', 'The stream was changed or removed before its command started. Start a new run.');
  const refusal = await requireStreamsAllowed(draft);
  if (refusal) return failed(refusal.reason, refusal.message, refusal.blocks);
  const workload = await findWorkload(draft, stream);
  if (isOutcome(workload)) return workload;
  const isBackup = object.kind === 'Snapshot';
  const order: OrderOf<'relay'> = {
    op: 'relay',
    direction: isBackup ? 'backup' : 'restore',
    namespace,
    mover: { pod: mover.metadata.name, container: containers.mover },
    workload,
    command: stream.workloadExec.command,
    timeoutSeconds: streamTimeout(stream),
  };
  const tooLarge = whyTooLarge(order);
  if (tooLarge) return failed('OrderTooLarge', tooLarge);
  await launch(draft, name, {
    clearance: clearOperator(round),
    labels: {
      [labels.op]: RELAY_OP,
      [isBackup ? labels.snapshotUid : labels.restoreUid]: object.metadata.uid,
      [labels.relayFor]: job.metadata.uid,
    },
    order,
    env: RELAY_ENV,
    execAs: round.settings.hookServiceAccount,
    failurePolicy: { backoffLimit: 0, activeDeadlineSeconds: order.timeoutSeconds + 2 * RELAY_WAIT_SECONDS },
  });
  return undefined;
}

function neverMet(draft: StreamDraft, { job, failure, cause, endedAt }: EndedJob<'relay'>): Failed | undefined {
  if (!failure || (failure.op !== ATTACH_STEP && cause !== 'MoverPodWedged')) return undefined;
  draft.lingerFor(endedAt);
  if (draft.round.now < Date.parse(endedAt) + MOVER_SPEAKS_WITHIN_MS) return undefined;
  const { namespace, name } = job.metadata;
  return failStream(draft, {
    ...failure,
    message: `The command did not run. Job ${namespace}/${name}: ${failure.message}`,
  });
}

/** Lets go of each relay whose mover's Job has ended or gone. An owner cannot be in another namespace. */
export const planRelays: Planner = (round) => {
  const relays = round.view.jobs().filter((job) => job.metadata.labels?.[labels.op] === RELAY_OP && !isRetired(job));
  const isServing = (relay: Job): boolean =>
    round.view.jobs().some((job) => job.metadata.uid === relay.metadata.labels?.[labels.relayFor] && !hasFinished(job));
  return relays
    .filter((relay) => !isServing(relay))
    .map((relay) => task(describe(addressOf(relay)), round, (plan) => retireJob(plan, relay)));
};
