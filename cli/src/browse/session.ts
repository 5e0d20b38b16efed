// The session Job: one pod for each repository, which later commands find again by its name.

import { setTimeout as sleep } from 'node:timers/promises';
import {
  addressOf,
  containerState,
  hasFinished,
  hasStatus,
  type Job,
  type Pod,
  type Settings,
  type Unsaved,
} from '@kopiur/controller/kube';
import { startupObstacle } from '@kopiur/controller/plan';
import { buildJob } from '@kopiur/controller/pods';
import type { AnyRepository } from '@kopiur/shared/api';
import { h8 } from '@kopiur/shared/hash';
import { READ_COMMAND } from '@kopiur/shared/mover/session';
import { annotations, labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import type { Io } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController, settingsOf } from '../cluster/operator.ts';
import { asOwnJob } from '../cluster/own-job.ts';
import { podsOf } from '../cluster/pods.ts';
import { onStatus } from '../cluster/read.ts';
import { execInPod } from './exec.ts';
import { type Origin, type Reach, reach, sessionName } from './origin.ts';
import type { Read } from './read.ts';

const SESSION_LABEL = `${GROUP}/session`;
/** Tells a session that was started for other settings of the repository. */
const SETTINGS_HASH = `${GROUP}/session-settings`;
const STARTUP_MS = 5 * 60_000;
const POLL_MS = 300;
/** A session with less time left is replaced, so that it does not end in the middle of a command. */
const WORTH_KEEPING_SECONDS = 30;
const HOPELESS = /^(CreateContainerConfigError|InvalidImageName|ImagePullBackOff|ErrImageNeverPull)$/;

type Notes = Pick<Io, 'stderr'>;

export interface Session {
  read: Read;
  end(): Promise<unknown>;
}

/** Whether there was one. */
export function endSession({ api }: Cluster, name: string, namespace: string, uid?: string): Promise<boolean> {
  return api.delete({ kind: 'Job', name, namespace }, { uid }).then(() => true, onStatus([404, 409], false));
}

export async function openSession(cluster: Cluster, origin: Origin, ttlSeconds: number, io: Io): Promise<Session> {
  const job = await startSession(cluster, origin, ttlSeconds, io);
  const end = (): Promise<boolean> => endSession(cluster, job.metadata.name, job.metadata.namespace, job.metadata.uid);
  const pod = await untilRunning(cluster, job).catch((failure) => end().then(() => Promise.reject(failure)));
  return { end, read: readThrough(cluster, job, pod) };
}

/** The Job of a session that can be used, or else of a new one. Its pod may not run yet. */
export async function startSession(cluster: Cluster, origin: Origin, ttlSeconds: number, io: Notes): Promise<Job> {
  const settings = settingsOf(await findController(cluster));
  return reach(cluster, origin, settings, 'trust', (reached) =>
    findOrCreate(cluster, sessionJob(origin.repository, reached, settings, ttlSeconds), io),
  );
}

/** It starts nothing. */
export async function findSession(cluster: Cluster, origin: Origin): Promise<Job | undefined> {
  const settings = settingsOf(await findController(cluster));
  return reach(cluster, origin, settings, 'trust', async (reached) => {
    const wanted = sessionJob(origin.repository, reached, settings, 0);
    // The API server has validated it.
    const found = (await cluster.api.get(addressOf(wanted))) as Job | undefined;
    return found?.metadata.labels?.[SESSION_LABEL] === 'browse' && isUsable(found, wanted) ? found : undefined;
  });
}

export function readThrough(cluster: Cluster, job: Job, pod: Pod): Read {
  const mover = job.spec?.template.spec?.containers[0]?.command ?? [];
  return (request, output) =>
    execInPod(cluster, pod, [...mover, READ_COMMAND, JSON.stringify(request)], output).catch(explainOldImage);
}

/** That is how an earlier release's mover refuses a request that it does not know. */
function explainOldImage(failure: Error): never {
  if (!failure.message.startsWith('Invalid type: Expected')) throw failure;
  throw new Error("The operator's image is older than this command. Upgrade the operator, or pass --local.");
}

function sessionJob(
  repository: AnyRepository,
  { namespace, mover, borrows, access }: Reach,
  settings: Settings,
  ttlSeconds: number,
): Unsaved<Job> {
  const job = buildJob(settings, {
    name: sessionName(repository),
    namespace,
    order: { op: 'session', repository: access.connection, ttlSeconds },
    mover,
    access: [access],
    labels: { [SESSION_LABEL]: 'browse', ...(borrows && { [labels.sessionCreds]: 'projected' }) },
    annotations: {
      [SETTINGS_HASH]: h8(JSON.stringify([access.connection, access.env, settings.mover.image])),
      ...(borrows && { [annotations.sessionRepository]: repository.metadata.name }),
    },
    failurePolicy: { backoffLimit: 0, activeDeadlineSeconds: ttlSeconds + STARTUP_MS / 1000 },
  });
  return asOwnJob(job, { ttlSecondsAfterFinished: 0, activeDeadlineSeconds: ttlSeconds + STARTUP_MS / 1000 });
}

async function findOrCreate(cluster: Cluster, wanted: Unsaved<Job>, io: Notes): Promise<Job> {
  const { name, namespace } = wanted.metadata;
  // The API server has validated it.
  const found = (await cluster.api.get(addressOf(wanted))) as Job | undefined;
  if (found && found.metadata.labels?.[SESSION_LABEL] !== 'browse')
    throw new Error(`Job ${namespace}/${name} is no browse session, but has its name. Delete it.`);
  if (found && isUsable(found, wanted)) return found;
  if (found) await endSession(cluster, name, namespace, found.metadata.uid);
  try {
    const created = await cluster.api.create(wanted);
    io.stderr.write(`started session ${namespace}/${name}\n`);
    if (isBorrowing(wanted)) io.stderr.write("it waits for the operator's next pass to lend it the Secrets\n");
    return created as Job;
  } catch (failure) {
    if (!hasStatus(failure, 409) || found?.metadata.deletionTimestamp) throw failure;
    // Another command has just started one.
    await sleep(POLL_MS);
    return findOrCreate(cluster, wanted, io);
  }
}

function isBorrowing({ metadata }: Unsaved<Job>): boolean {
  return metadata.labels?.[labels.sessionCreds] !== undefined;
}

function isUsable(found: Job, wanted: Unsaved<Job>): boolean {
  const lifetime = (found.spec?.activeDeadlineSeconds ?? 0) - STARTUP_MS / 1000;
  const age = (Date.now() - Date.parse(found.metadata.creationTimestamp ?? '')) / 1000;
  const same = found.metadata.annotations?.[SETTINGS_HASH] === wanted.metadata.annotations?.[SETTINGS_HASH];
  return same && !hasFinished(found) && !found.metadata.deletionTimestamp && lifetime - age > WORTH_KEEPING_SECONDS;
}

async function untilRunning(cluster: Cluster, job: Job): Promise<Pod> {
  for (const start = Date.now(); ; await sleep(POLL_MS)) {
    const pod = await runningPod(cluster, job, Date.now() - start > STARTUP_MS);
    if (pod) return pod;
  }
}

/** Nothing while it starts. It rejects if the pod never will, or `isLate`. */
export async function runningPod(cluster: Cluster, job: Job, isLate: boolean): Promise<Pod | undefined> {
  const pod = (await podsOf(cluster, job)).at(-1);
  const state = containerState(pod);
  if (pod && state?.running) return pod;
  if (state?.terminated)
    throw new Error(`The session's pod ended at once (${state.terminated.message ?? state.terminated.reason}).`);
  const refusal =
    isBorrowing(job) &&
    (await cluster.api.get(addressOf(job)))?.metadata.annotations?.[annotations.sessionCredsRefused];
  if (refusal) throw new Error(`The session gets no Secrets. ${refusal}`);
  const reason = state?.waiting?.reason ?? '';
  const awaitsSecrets = isBorrowing(job) && reason === 'CreateContainerConfigError';
  if ((HOPELESS.test(reason) && !awaitsSecrets) || isLate)
    throw new Error(`The session's pod did not start: ${startupObstacle(pod)}`);
  return undefined;
}
