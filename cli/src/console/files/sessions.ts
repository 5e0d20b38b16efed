// The pod that reads a repository. It is the CLI's own Job, and only `start` creates it.
import { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Job, Snapshot } from '@kopiur/controller/kube';
import { formatBytes } from '@kopiur/shared/quantity';
import type { Read } from '../../browse/read.ts';
import { endSession, findSession, readThrough, runningPod, startSession } from '../../browse/session.ts';
import { snapshotSource } from '../../browse/source.ts';
import { Problem, problemOf } from '../request/problem.ts';
import { UNHEARD } from '../request/unheard.ts';
import type { Visit } from '../request/visit.ts';

/** A proxy gives up on a request that takes much longer. */
const PATIENCE_MS = 20_000;
const POLL_MS = 500;

type Source = Awaited<ReturnType<typeof snapshotSource>>;

export interface Session {
  namespace: string;
  name: string;
  /** Absent while its pod starts. */
  read: Read | undefined;
}

export function sourceOf({ cluster }: Visit, snapshot: Snapshot): Promise<Source> {
  return snapshotSource(cluster, snapshot).catch((failure) => Promise.reject(problemOf(failure, 'invalid-body')));
}

async function look({ cluster, host }: Visit, job: Job): Promise<Session> {
  const { name, namespace, creationTimestamp = '' } = job.metadata;
  const pod = await runningPod(
    cluster,
    job,
    Date.now() - Date.parse(creationTimestamp) > host.limits.readyTimeout * 1000,
  );
  return { name, namespace, read: pod && readThrough(cluster, job, pod) };
}

export async function find(visit: Visit, source: Source): Promise<Session | undefined> {
  const job = await findSession(visit.cluster, source);
  return job && look(visit, job);
}

export function start(visit: Visit, source: Source, ttlSeconds = visit.host.limits.ttl): Promise<Session> {
  const { cluster, slots, host } = visit;
  return slots.hold('starts of a session', host.limits.maxStarts, async () => {
    const job = await startSession(cluster, source, ttlSeconds, UNHEARD);
    const { name, namespace, uid } = job.metadata;
    for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const session = await look(visit, job).catch(async (failure) => {
        await endSession(cluster, name, namespace, uid);
        throw failure;
      });
      if (session.read || performance.now() > deadline) return session;
    }
  });
}

export async function end({ cluster }: Visit, source: Source): Promise<void> {
  const { metadata } = (await findSession(cluster, source)) ?? {};
  if (metadata) await endSession(cluster, metadata.name, metadata.namespace, metadata.uid);
}

/** A read that takes a slot, and ends when the user has gone, the answer stalls, or it outgrows `maxBytes`. */
export function guarded(
  { slots, identity, host: { limits } }: Visit,
  read: Read,
  gone: AbortSignal,
  maxBytes = limits.maxManifestBytes,
): Read {
  const watched: Read = async (request, output) => {
    gone.throwIfAborted();
    let bytes = 0;
    const tap = new Writable({
      write(chunk: Buffer, _, done) {
        stall.refresh();
        bytes += chunk.length;
        if (bytes <= maxBytes) output.write(chunk, done);
        else
          done(new Problem('directory-too-large', `Its listing is over ${formatBytes(maxBytes)}.`, 'Use `kopiur ls`.'));
      },
    });
    const stalled = new Problem('timeout', `Nothing moved for ${limits.chunkTimeout} s.`, 'Try again.');
    const stall = setTimeout(() => tap.destroy(stalled), limits.chunkTimeout * 1000);
    const leave = (): unknown => tap.destroy(new Error('The browser has gone.'));
    gone.addEventListener('abort', leave);
    try {
      await Promise.all([read(request, tap).then(() => tap.end()), finished(tap)]);
    } finally {
      clearTimeout(stall);
      gone.removeEventListener('abort', leave);
    }
  };
  return (request, output) =>
    slots.hold(`reads of user ${identity.user}`, limits.maxExecPerIdentity, () =>
      slots.hold('reads', limits.maxExecGlobal, () => watched(request, output)),
    );
}
