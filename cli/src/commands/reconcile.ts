import { addressOf, containerState, containers, doomOf, endOf, type Job, type Pod } from '@kopiur/controller/kube';
import { messageOf } from '@kopiur/shared/log';
import type { KubeObject } from '@kopiur/shared/reader';
import { outputOf } from '../base/flags.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController, passJob } from '../cluster/operator.ts';
import { troubleOfPass } from '../cluster/pass-pods.ts';
import { hasStarted, podsOf } from '../cluster/pods.ts';
import { onStatus } from '../cluster/read.ts';
import { OBJECT_FORMATS, print } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { announce, printObjects } from './output.ts';
import { awaitRuns, type Standing } from './wait.ts';

export async function reconcile(invocation: Invocation<WaitFlags>): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, OBJECT_FORMATS);
  const controller = await findController(cluster);
  if (controller.spec?.suspend) {
    print(io.stderr, `warning: CronJob ${controller.metadata.name} is suspended, so no pass follows this one.`);
  }
  const job = await cluster.api.create(passJob(controller, { isAwaited: flags.wait }));
  announce(invocation, job, 'created');
  printObjects(io, format, [job]);
  if (flags.wait) await awaitRuns(invocation, [{ label: 'pass', look: () => standingOfPass(cluster, job) }]);
}

export async function standingOfPass(cluster: Cluster, created: KubeObject): Promise<Standing> {
  // The API server has validated it.
  const job = (await cluster.api.get(addressOf(created))) as Job | undefined;
  if (!job) return { state: 'failed', lines: ['the pass was deleted before its end was seen'] };
  // Whoever may not read pods still gets to wait for the Job.
  const pod = (await podsOf(cluster, job).catch(onStatus([403], []))).at(-1);
  const trouble = pod && (await troubleOfPass(cluster, pod, Date.now()));
  if (trouble && !trouble.mayPass) return { state: 'failed', lines: [trouble.why, trouble.fix] };

  // The Job does not end while an injected container runs on, or while its pod is on a dead node.
  const exitCode = containerState(pod, containers.pass)?.terminated?.exitCode;
  const end = endOf(job) ?? doomOf(job);
  if (!end && exitCode === undefined) {
    return { state: 'running', lines: [trouble?.why ?? (job.status?.ready ? 'running' : 'starting')] };
  }
  const log = (await logTail(cluster, pod)).map((line) => `  | ${line}`);
  if (exitCode === 0 || end?.type === 'Complete') {
    return { state: 'succeeded', lines: [headlineOf(log.at(-1)), ...log.slice(-1)] };
  }
  const cause = end?.message ?? end?.reason ?? `it exited with code ${exitCode}`;
  return { state: 'failed', lines: [`pass failed: ${cause}`, ...log] };
}

/** A pass also exits 0 if some tasks failed, or if it never got the Lease. Its last line, text or JSON, tells. */
export function headlineOf(lastLine = ''): string {
  if (lastLine.includes('holds the Lease')) return 'the pass left the work to another, whose end was not seen';
  const faults = /faults(?:=|":)(\d+)/.exec(lastLine)?.[1];
  if (faults === undefined) return 'the pass ended, and its log does not say what it did';
  return faults === '0' ? 'pass completed' : `pass completed, but ${faults} of its tasks failed`;
}

async function logTail(cluster: Cluster, pod: Pod | undefined): Promise<string[]> {
  if (!pod || !hasStarted(pod, containers.pass)) return [];
  try {
    const { namespace, name } = pod.metadata;
    const log = await cluster.api.logs(namespace, name, { container: containers.pass, tailLines: 10 });
    return log.split('\n').filter(Boolean);
  } catch (failure) {
    return [`no log: ${messageOf(failure)}`];
  }
}
