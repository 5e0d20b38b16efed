import {
  hasStatus,
  type Job,
  type ObjectOfKind,
  PASS_SELECTOR,
  parseSettings,
  SETTINGS_ENV,
  type Settings,
  type Unsaved,
  WARM_LIMIT_ENV,
} from '@kopiur/controller/kube';
import { escapeControls, messageOf } from '@kopiur/shared/log';
import type { Io } from '../base/io.ts';
import type { Cluster } from './connect.ts';
import { listBuiltIn } from './read.ts';

export type CronJob = ObjectOfKind<'CronJob'>;

const PASS_TTL_SECONDS = 300;

/** The CronJob that runs the passes. With one install in each namespace, that of the current namespace. */
export async function findController(cluster: Cluster): Promise<CronJob> {
  const found = await listControllers(cluster);
  const chosen = found.length === 1 ? found[0] : found.find(({ metadata }) => metadata.namespace === cluster.namespace);
  if (chosen) return chosen;
  throw new Error(
    found.length === 0
      ? `No CronJob has the labels ${PASS_SELECTOR}. Install the operator, or pass --operator-namespace.`
      : "Several CronJobs have the controller's labels. Choose one with --operator-namespace.",
  );
}

async function listControllers(cluster: Cluster): Promise<CronJob[]> {
  const { namespace, operatorNamespace } = cluster;
  const list = (where: string | undefined): Promise<CronJob[]> =>
    listBuiltIn(cluster, 'CronJob', { namespace: where, labelSelector: PASS_SELECTOR });
  try {
    return await list(operatorNamespace);
  } catch (error) {
    // Someone who may not list the whole cluster can still have an install of their own.
    const own = hasStatus(error, 403) && !operatorNamespace ? await list(namespace) : [];
    if (own.length > 0) return own;
    throw error;
  }
}

/** What the install decided, as a pass reads it. */
export function settingsOf(controller: CronJob): Settings {
  const env = controller.spec?.jobTemplate.spec?.template.spec?.containers.flatMap((each) => each.env ?? []);
  return parseSettings(env?.find(({ name }) => name === SETTINGS_ENV)?.value);
}

/** A copy of the CronJob's template. It has no owner, so the CronJob neither waits for it nor prunes it. */
export function passJob(
  { metadata, spec }: CronJob,
  { isAwaited }: { isAwaited?: boolean | undefined } = {},
): Unsaved<Job> {
  const template = structuredClone(spec?.jobTemplate);
  if (!template?.spec) throw new Error(`CronJob ${metadata.name} has no Job template.`);
  // It ends with its work, and does not stay warm.
  if (isAwaited) template.spec.template.spec?.containers[0]?.env?.push({ name: WARM_LIMIT_ENV, value: '0' });
  const suffix = crypto.randomUUID().slice(0, 8);
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: `${metadata.name.slice(0, 50)}-now-${suffix}`,
      namespace: metadata.namespace,
      labels: template.metadata?.labels,
      annotations: template.metadata?.annotations,
    },
    spec: { ...template.spec, ttlSecondsAfterFinished: PASS_TTL_SECONDS },
  };
}

/**
 * Starts a pass, so that new work need not wait for a tick, and returns its Job as `namespace/name`.
 * The work is stored either way, so a pass that cannot be started is only noted on stderr.
 */
export async function startPass(cluster: Cluster, io: Pick<Io, 'stderr'>): Promise<string | undefined> {
  try {
    const controller = await findController(cluster);
    if (controller.spec?.suspend) throw new Error(`CronJob ${controller.metadata.name} is suspended.`);
    const { metadata } = await cluster.api.create(passJob(controller));
    return `${metadata.namespace}/${metadata.name}`;
  } catch (error) {
    io.stderr.write(`note: no pass was started, so this waits for the next one: ${escapeControls(messageOf(error))}\n`);
    return undefined;
  }
}
