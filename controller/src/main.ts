#!/usr/bin/env node
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { parseArgs } from 'node:util';
import { parseDuration } from '@kopiur/shared/duration';
import { createLogger, escapeControls, type Logger } from '@kopiur/shared/log';
import { planEarlierPasses } from './kinds/pass/sweep.ts';
import { createApi } from './kube/client.ts';
import { podAccess } from './kube/pod.ts';
import { openTransport } from './kube/transport.ts';
import { publishMetrics } from './metrics/publish.ts';
import { HEARTBEAT_ENV, pingHeartbeat } from './notify/heartbeat.ts';
import { describeAction } from './pass/actions.ts';
import { systemClock } from './pass/clock.ts';
import type { Pass } from './pass/options.ts';
import { dryRun, runPass } from './pass/pass.ts';
import { planners } from './planners.ts';
import { parseSettings, SETTINGS_ENV, type Settings, WARM_LIMIT_ENV } from './settings.ts';

const USAGE = `Usage: kopiur-controller [options]

Runs one reconcile pass and exits. The install's settings come from ${SETTINGS_ENV}, as JSON.

  --dry-run          print what the first round would do, and write nothing
  --budget DURATION  how long to linger for work in flight (default: the install's, 50s)
  --kubeconfig FILE  default: KUBECONFIG, then ~/.kube/config, then the pod's ServiceAccount
  --context NAME     the kubeconfig context to use
  -h, --help         show this text`;

const HEARTBEAT_MS = 2000;

interface Invocation {
  flags: { 'dry-run'?: boolean; kubeconfig?: string; context?: string; help?: boolean };
  settings: Settings;
}

function readInvocation(): Invocation {
  const { values: flags } = parseArgs({
    options: {
      'dry-run': { type: 'boolean' },
      budget: { type: 'string' },
      kubeconfig: { type: 'string' },
      context: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  const settings = parseSettings(process.env[SETTINGS_ENV]);
  const budgetSeconds = flags.budget === undefined ? settings.budgetSeconds : parseDuration(flags.budget);
  if (budgetSeconds === undefined) throw new Error('--budget must be a duration such as 50s.');
  if (!settings.mover.image && !flags['dry-run'] && !flags.help) {
    throw new Error(`${SETTINGS_ENV} names no mover.image, so no Job could run. Set it, or use --dry-run.`);
  }
  const staySeconds = flags.budget === undefined ? settings.staySeconds : 0;
  return { flags, settings: { ...settings, budgetSeconds: Number(budgetSeconds), staySeconds } };
}

async function printDryRun(pass: Pass): Promise<number> {
  const results = await dryRun(pass);
  const lines = results.flatMap((result) =>
    'error' in result ? [`error ${result.task.name}: ${result.error}`] : result.planned.actions.map(describeAction),
  );
  console.log(lines.length > 0 ? lines.map(escapeControls).join('\n') : 'nothing to do');
  return results.some((result) => 'error' in result) ? 1 : 0;
}

async function run({ flags, settings }: Invocation, log: Logger): Promise<number> {
  const stop = new AbortController();
  const patientUntil =
    systemClock.elapsed() + (Math.max(settings.budgetSeconds, settings.staySeconds) + settings.periodSeconds) * 1000;
  const access = podAccess(flags) ?? (await import('./kube/kubeconfig.ts')).loadConfig(flags);
  const transport = await openTransport(access, 'kopiur-controller', {
    patienceMs: () => (stop.signal.aborted ? 0 : patientUntil - systemClock.elapsed()),
    awaitsNetwork: process.env.KUBERNETES_SERVICE_HOST !== undefined,
  });
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());
  const pass: Pass = {
    api: createApi(transport),
    clock: systemClock,
    log,
    settings,
    planners: [...planners, planEarlierPasses],
    instance: `${hostname()}_${randomUUID().slice(0, 8)}`,
    podName: hostname(),
    warmLimitSeconds: Number(process.env[WARM_LIMIT_ENV] || Infinity),
    signal: stop.signal,
    heartbeat(beat) {
      const timer = setInterval(beat, HEARTBEAT_MS);
      return () => clearInterval(timer);
    },
    publish: (report, writer) => publishMetrics(settings, report, writer),
  };
  try {
    if (flags['dry-run']) return await printDryRun(pass);
    const report = await runPass(pass);
    if (!report) log.info('another pass holds the Lease, and does the work');
    else {
      const { rounds, applied, faults, history, seconds } = report;
      const counts = { rounds, requests: transport.requests, writes: applied.length, faults: faults.length };
      const namespacesRead = history.includes('everywhere') ? 'all' : history.length;
      log.info('pass finished', { ...counts, seconds: Number(seconds.toFixed(2)), namespacesRead });
      await pingHeartbeat(process.env[HEARTBEAT_ENV], log);
    }
    return 0;
  } finally {
    transport.close();
  }
}

async function main(): Promise<number> {
  let invocation: Invocation;
  try {
    invocation = readInvocation();
  } catch (error) {
    console.error(`${error instanceof Error ? error.message : error}\n\n${USAGE}`);
    return 2;
  }
  if (invocation.flags.help) {
    console.log(USAGE);
    return 0;
  }
  const log = createLogger({ ...invocation.settings.logging, write: console.error });
  return run(invocation, log).catch((error: unknown) => {
    log.error('pass failed', { error: error instanceof Error ? error.message : String(error) });
    return 1;
  });
}

// The launcher runs no top-level await. A pass that never comes to an end must not look like a good one.
process.exitCode = 1;
void main().then((code) => {
  process.exitCode = code;
});
