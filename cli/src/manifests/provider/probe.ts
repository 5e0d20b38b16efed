// Connects to a backend, read-only, from a Job that is built like the operator's own.

import { setTimeout as sleep } from 'node:timers/promises';
import { addressOf, containerState, type Job, type Settings, type Unsaved } from '@kopiur/controller/kube';
import {
  type EndedJob,
  follow,
  isOutcome,
  openRepository,
  Plan,
  requirePermitted,
  startupObstacle,
  View,
} from '@kopiur/controller/plan';
import { buildJob, mergeMover } from '@kopiur/controller/pods';
import { error, type Finding, warning } from '@kopiur/shared/finding';
import { messageOf } from '@kopiur/shared/log';
import { labels } from '@kopiur/shared/names';
import type { Io } from '../../base/io.ts';
import type { Cluster } from '../../cluster/connect.ts';
import { findController, settingsOf } from '../../cluster/operator.ts';
import { asOwnJob } from '../../cluster/own-job.ts';
import { podsOf } from '../../cluster/pods.ts';
import { inert } from '../../report/print.ts';
import { UNCHECKED } from '../check/references.ts';
import type { Subject, World } from '../check/world.ts';
import { backendsOf, type Probed } from './probe-backends.ts';
import { findingsOf } from './probe-findings.ts';

interface Prober {
  cluster: Cluster;
  settings: Settings;
  seconds: number;
  io: Io;
}

const DEFAULT_SECONDS = 120;
const POLL_MS = 500;
/** For the kubelet to stop a pod at its deadline, and for the Job to say so. */
const GRACE_SECONDS = 45;
/** The Job is deleted at once. This covers a CLI that is killed first. */
const TTL_SECONDS = 300;

/** The mover's image and volumes are the install's, so this needs the operator's CronJob. */
export async function prepareProbes(
  cluster: Cluster,
  world: World,
  seconds = DEFAULT_SECONDS,
  io: Io,
): Promise<(subject: Subject) => Promise<Finding[]>> {
  const prober = { cluster, settings: settingsOf(await findController(cluster)), seconds, io };
  return async (subject) => {
    const findings: Finding[] = [];
    for (const probed of await backendsOf(subject, world)) {
      const failed = (failure: unknown): Finding[] => [notRun(probed, messageOf(failure))];
      if (subject.manifest.unknown.length === 0) findings.push(...(await probe(probed, prober).catch(failed)));
      else
        findings.push(
          warning(UNCHECKED, probed.at, 'was not probed: a placeholder has no value. Pass --var or --vars-file.'),
        );
    }
    return findings;
  };
}

function notRun({ at }: Probed, why: string): Finding {
  return error('probe-not-run', at, `could not be probed, so nothing is known of it: ${why}`);
}

async function probe(probed: Probed, prober: Prober): Promise<Finding[]> {
  const { cluster, settings, seconds, io } = prober;
  const { repository, namespace, backend } = probed;
  const plan = new Plan({ view: new View(cluster.api, settings), now: Date.now(), settings });
  // An emptyDir for the cache, so that no volume has to be provisioned.
  const mover = { ...mergeMover({ repository }), cache: {} };
  const access =
    (await requirePermitted(plan, mover, namespace)) ??
    (await openRepository(plan, { repository, namespace, mover, backend, readOnly: true }));
  if (isOutcome(access)) return [notRun(probed, access.message)];

  const job = buildJob(settings, {
    name: `kopiur-probe-${crypto.randomUUID().slice(0, 13)}`,
    namespace,
    order: { op: 'bootstrap', repository: access.connection },
    mover,
    access: [access],
    labels: { [labels.op]: 'validate-probe' },
    failurePolicy: { backoffLimit: 0, activeDeadlineSeconds: seconds },
  });
  await cluster.api.create(
    asOwnJob(job, { ttlSecondsAfterFinished: TTL_SECONDS, activeDeadlineSeconds: seconds + 2 * GRACE_SECONDS }),
  );
  try {
    const { failure, cause } = await awaitEnd(job, prober);
    if (cause === 'MoverResultLost') return [notRun(probed, 'its Job ended without a result. Try again.')];
    if (failure)
      return findingsOf(probed, failure, cause === 'DeadlineExceeded' || cause === 'MoverPodWedged', seconds);
    io.stderr.write(`probe: ${inert(probed.label)} opened\n`);
    return [];
  } finally {
    await cluster.api.delete(addressOf(job)).catch(() => undefined);
  }
}

/** A view of the one Job, without the lists that a pass reads. */
class JobView extends View {
  current: Job | undefined;

  override job(): Job | undefined {
    return this.current;
  }
}

async function awaitEnd(
  { metadata: { name, namespace } }: Unsaved<Job>,
  { cluster, settings, seconds }: Prober,
): Promise<EndedJob<'bootstrap'>> {
  for (const start = Date.now(); ; await sleep(POLL_MS)) {
    const view = new JobView(cluster.api, settings);
    view.current = await view.get('Job', name, namespace);
    if (!view.current) throw new Error(`Job ${namespace}/${name} was deleted before it ended.`);
    const seen = await follow(new Plan({ view, now: Date.now(), settings }), { op: 'bootstrap', name, namespace });
    const waited = (Date.now() - start) / 1000;
    if (seen.stage !== 'ended' && waited < seconds) continue;
    const pod = (await podsOf(cluster, view.current)).at(-1);
    const mover = containerState(pod);
    const started = Boolean(mover?.running ?? mover?.terminated?.startedAt);
    if (seen.stage === 'ended' && (started || seen.result || seen.cause === 'Reported')) return seen;
    if (!started) throw new Error(`its pod did not start: ${startupObstacle(pod)}`);
    if (waited > seconds + GRACE_SECONDS) throw new Error(`its Job did not end within ${seconds} seconds.`);
  }
}
