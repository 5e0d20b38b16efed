// Follows runs to their end, for --wait.

import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, containers, type Pod } from '@kopiur/controller/kube';
import { messageOf } from '@kopiur/shared/log';
import { type Progress, parseProgress } from '@kopiur/shared/mover/protocol';
import { remember } from '@kopiur/shared/remember';
import { resourcePath } from '@kopiur/shared/resources';
import type { Cluster } from '../cluster/connect.ts';
import type { Standing as PlainStanding } from '../life-cycle/standing.ts';
import { print, proseStream } from '../report/print.ts';
import { describeProgress, ProgressDisplay } from '../report/progress.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';

export const POLL_MS = 1000;
const DEFAULT_TIMEOUT_SECONDS = 1800;

export interface Standing extends PlainStanding {
  pods?: () => Promise<Pod[]>;
}

export interface Run {
  /** Such as `snapshot nightly`. */
  label: string;
  look(): Promise<Standing>;
}

/** Sets the exit code to 1 if any run fails or the time runs out. Neither stops the others. */
export async function awaitRuns(invocation: Invocation<WaitFlags>, runs: readonly Run[]): Promise<void> {
  const { flags, io } = invocation;
  const timeout = flags.timeout ?? DEFAULT_TIMEOUT_SECONDS;
  const deadline = performance.now() + timeout * 1000;
  const display = new ProgressDisplay(io, runs.length, { bar: !flags.logs });
  const followed = new Map<string, Promise<void>>();
  const open = new Set(runs);
  try {
    for (;;) {
      for (const run of open) {
        const standing = await run.look().catch(tolerateOutage);
        const streams = flags.logs ? await followLogs(invocation, standing, followed, runs.length > 1) : [];
        if (standing.state === 'running') {
          const progress = display.hasBar ? await progressOf(invocation, standing) : undefined;
          display.update(run.label, standing.lines[0] ?? '', progress);
          continue;
        }
        // A run can fail while its pod is still stopping, so its log gets only a moment.
        await Promise.race([Promise.all(streams), sleep(5 * POLL_MS, undefined, { ref: false })]);
        open.delete(run);
        display.finish(run.label);
        print(standing.state === 'failed' ? io.stderr : proseStream(flags, io), ...standing.lines);
        if (standing.state === 'failed') io.exitCode = 1;
      }
      if (open.size === 0) return;
      if (performance.now() >= deadline) break;
      await sleep(POLL_MS);
    }
  } finally {
    display.clear();
  }
  print(io.stderr, ...[...open].map(({ label }) => `${label} has not ended after ${timeout}s. It goes on.`));
  io.exitCode = 1;
}

export async function* logLines(
  { transport }: Cluster,
  { metadata }: Pod,
  query: { follow?: boolean | undefined; tailLines?: number | undefined },
): AsyncGenerator<string> {
  const path = `${resourcePath('Pod', metadata.namespace, metadata.name)}/log`;
  const timeoutMs = query.follow ? 0 : undefined;
  const input = await transport.open({ path, query: { ...query, container: containers.mover }, timeoutMs });
  for await (const line of createInterface({ input })) {
    const progress = parseProgress(line);
    yield progress ? `progress: ${describeProgress(progress)}` : line;
  }
}

/** A long wait must outlast a restart of the API server. */
function tolerateOutage(failure: unknown): Standing {
  if (failure instanceof ApiError && failure.transient) return { state: 'running', lines: [failure.message] };
  throw failure;
}

/** Progress is a nicety, and whoever may not read logs still gets to wait. */
async function progressOf({ cluster }: Invocation<WaitFlags>, { pods }: Standing): Promise<Progress | undefined> {
  try {
    const pod = (await pods?.())?.at(-1)?.metadata;
    const tail = { container: containers.mover, tailLines: 5 };
    return pod && parseProgress(await cluster.api.logs(pod.namespace ?? '', pod.name, tail));
  } catch {
    return undefined;
  }
}

/** Starts to print the log of each pod that is new, and returns the streams of this run. */
async function followLogs(
  { cluster, flags, io }: Invocation<WaitFlags>,
  standing: Standing,
  followed: Map<string, Promise<void>>,
  prefixed: boolean,
): Promise<Promise<void>[]> {
  const once = (key: string, start: () => Promise<void>): Promise<void> =>
    remember(followed, key, () => start().catch((failure) => print(io.stderr, `note: no log: ${messageOf(failure)}`)));
  const follow = async (pod: Pod): Promise<void> => {
    for await (const line of logLines(cluster, pod, { follow: true })) {
      print(proseStream(flags, io), prefixed ? `${pod.metadata.name}: ${line}` : line);
    }
  };
  const pods = await standing.pods?.().catch((failure) => void once('lookup', () => Promise.reject(failure)));
  return (pods ?? []).map((pod) => once(pod.metadata.name, () => follow(pod)));
}
