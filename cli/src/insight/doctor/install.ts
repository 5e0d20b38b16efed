// The checks of the install itself.

import {
  ApiError,
  CLOCK_OFFSET,
  hasStatus,
  listAll,
  type ObjectOfKind,
  outdatedCrds,
  PASS_SELECTOR,
  type Pod,
} from '@kopiur/controller/kube';
import { liesAhead } from '@kopiur/shared/future';
import { annotations } from '@kopiur/shared/names';
import { API_VERSION, GROUP, resources } from '@kopiur/shared/resources';
import { settingsOf } from '../../cluster/operator.ts';
import { outlivedPass, troubleOfPass } from '../../cluster/pass-pods.ts';
import { listBuiltIn } from '../../cluster/read.ts';
import { dryRunCreate } from '../../cluster/write.ts';
import { formatSpan } from '../../report/columns.ts';
import { fail, type Patient, type Symptom, warn } from './check.ts';

type Deployment = ObjectOfKind<'Deployment'>;

type Install = Pick<Patient, 'cluster' | 'controller' | 'now'>;

/** A pass may be late by this many periods before anyone should worry. */
const LATE_PERIODS = 5;

export async function crdsInstalled({ cluster }: Patient): Promise<Symptom[]> {
  const outdated = await outdatedCrds(cluster.api);
  if (outdated.length === 0) return [];
  const why = `No pass writes anything, since these CRDs are missing or older than this release: ${outdated.join(', ')}.`;
  return fail(
    why,
    "Upgrade the chart, or apply this release's: kubectl apply --server-side --force-conflicts -f crds.yaml",
  );
}

async function leaseOf({ cluster, controller }: Install): Promise<ObjectOfKind<'Lease'> | undefined> {
  const cronJob = await controller();
  const address = { name: settingsOf(cronJob).leaseName, namespace: cronJob.metadata.namespace };
  // The API server has validated it.
  return (await cluster.api.get({ kind: 'Lease', ...address })) as ObjectOfKind<'Lease'> | undefined;
}

/** What the last pass noted on its Lease. */
export async function lastPass(install: Install): Promise<Record<string, string>> {
  return (await leaseOf(install))?.metadata.annotations ?? {};
}

export async function clocksAgree(patient: Install): Promise<Symptom[]> {
  const noted = await lastPass(patient);
  const [ended, offset] = [noted[annotations.lastGoodPass], Number(noted[CLOCK_OFFSET] ?? 0)];
  if (liesAhead(ended, patient.now)) {
    const why = `The last good pass is dated ${ended}, which is in the future, so it cannot be told whether passes run.`;
    return fail(why, 'Correct the clock of the cluster, or of this machine.');
  }
  if (!offset) return [];
  const side = offset > 0 ? 'ahead of' : 'behind';
  const why = `The clock of the last pass's node is ${formatSpan(Math.abs(offset) * 1000)} ${side} the API server's, so the pass used the latter.`;
  return fail(why, "Correct the clock that is wrong. A backup is dated by its own node's.");
}

export async function passesRun(patient: Install, { ignoreFaults = false } = {}): Promise<Symptom[]> {
  const { controller, now } = patient;
  const cronJob = await controller();
  const { name, namespace } = cronJob.metadata;
  if (cronJob.spec?.suspend) {
    return fail(
      `CronJob ${namespace}/${name} is suspended, so nothing is backed up.`,
      'Set the chart value pass.suspend to false.',
    );
  }
  const settings = settingsOf(cronJob);
  const noted = await lastPass(patient);
  const age = now - Date.parse(noted[annotations.lastGoodPass] ?? '');
  const fix = `Read its log: kubectl -n ${namespace} logs -l app.kubernetes.io/component=controller -c controller --tail 50`;
  if (Number.isNaN(age)) {
    const lease = await leaseOf(patient);
    const heldMs = lease?.spec?.holderIdentity ? now - Date.parse(lease.metadata.creationTimestamp ?? '') : Infinity;
    return heldMs < Math.max(settings.staySeconds, settings.budgetSeconds) * 1000
      ? warn('The first pass is still running, as it does for a while after an install.', 'Look again in a minute.')
      : fail('No pass has ever run to its end.', fix);
  }
  if (age > (LATE_PERIODS * settings.periodSeconds + settings.budgetSeconds) * 1000) {
    return fail(
      `The last good pass ended ${formatSpan(age)} ago, and one is due every ${settings.periodSeconds}s.`,
      fix,
    );
  }
  const faults = Number(noted[annotations.lastPassFaults] ?? 0);
  return faults === 0 || ignoreFaults ? [] : fail(`${faults} task(s) of the last pass failed.`, fix);
}

/** A pod may wait this long to be scheduled, or for another pull. */
const SLOW_START_MS = 60_000;

/** Trouble that a later pass has got past is only a warning. Of several pods with the same, the newest is named. */
export async function passPodsAreWell(patient: Patient): Promise<Symptom[]> {
  const { cluster, now } = patient;
  const { namespace } = (await patient.controller()).metadata;
  const lastGood = Date.parse((await lastPass(patient))[annotations.lastGoodPass] ?? '');
  const createdAt = ({ metadata }: Pod): number => Date.parse(metadata.creationTimestamp ?? '');
  const pods = await listBuiltIn(cluster, 'Pod', { namespace, labelSelector: PASS_SELECTOR });
  const found = new Map<string, Symptom>();
  for (const pod of pods.sort((a, b) => createdAt(a) - createdAt(b))) {
    const trouble = (await troubleOfPass(cluster, pod, now)) ?? outlivedPass(pod);
    if (!trouble || (trouble.mayPass && now - createdAt(pod) < SLOW_START_MS)) continue;
    found.set(trouble.why.replace(pod.metadata.name, ''), {
      level: lastGood > createdAt(pod) ? 'warn' : 'fail',
      why: `${trouble.why} The pod was made ${formatSpan(now - createdAt(pod))} ago.`,
      fix: trouble.fix,
    });
  }
  return [...found.values()];
}

function deployments({ cluster }: Patient, component: string, namespace?: string): Promise<Deployment[]> {
  const labelSelector = `app.kubernetes.io/name=kopiur,app.kubernetes.io/component=${component}`;
  return listBuiltIn(cluster, 'Deployment', { namespace, labelSelector });
}

/** Our controller is a CronJob, so a Deployment with its labels is the Rust operator's. */
export async function noResidentController(patient: Patient): Promise<Symptom[]> {
  return (await deployments(patient, 'controller'))
    .filter(({ spec, status }) => spec?.replicas || status?.replicas)
    .flatMap(({ metadata: { name, namespace } }) =>
      fail(
        `Deployment ${namespace}/${name}, the Rust operator's controller, still runs and would repeat work.`,
        `kubectl -n ${namespace} delete deployment ${name}`,
      ),
    );
}

/** Few may list these, and a check of something that most clusters never had should not nag the others. */
export async function noOldStreamRights({ cluster, namespace }: Patient): Promise<Symptom[]> {
  const bindings = await listAll(cluster.api, 'RoleBinding', { namespace }).catch((error: unknown) => {
    if (hasStatus(error, 403)) return [];
    throw error;
  });
  return bindings
    .filter(({ metadata }) => metadata.name.endsWith('-stream-mover'))
    .flatMap(({ metadata }) =>
      warn(
        `RoleBinding ${metadata.namespace}/${metadata.name} of the Rust operator lets a ServiceAccount there exec into pods. Streams no longer need it.`,
        `kubectl -n ${metadata.namespace} delete rolebinding ${metadata.name}`,
      ),
    );
}

type Configuration = ObjectOfKind<'ValidatingWebhookConfiguration'>;

/** Those that are Kopiur's own. A policy engine may watch the same group. */
async function configurations(
  { cluster }: Patient,
  kind: `${'Validating' | 'Mutating'}WebhookConfiguration`,
): Promise<Configuration[]> {
  // The API server has validated them, and both kinds have the fields that are read here.
  return ((await listAll(cluster.api, kind)) as Configuration[]).filter(({ metadata, webhooks }) =>
    webhooks?.some(
      ({ name, rules }) =>
        `${metadata.name} ${name}`.includes('kopiur') && rules?.some(({ apiGroups }) => apiGroups?.includes(GROUP)),
    ),
  );
}

function isOurs({ kind, webhooks }: Configuration): boolean {
  const sparesController = webhooks?.some(({ matchConditions }) =>
    matchConditions?.some(({ name }) => name === 'not-the-controller'),
  );
  return kind === 'ValidatingWebhookConfiguration' && sparesController === true;
}

export async function noOldWebhooks(patient: Patient): Promise<Symptom[]> {
  const kinds = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'] as const;
  return (await Promise.all(kinds.map((kind) => configurations(patient, kind))))
    .flat()
    .filter((configuration) => !isOurs(configuration))
    .flatMap(({ kind, metadata: { name } }) =>
      fail(
        `${kind} ${name} is left from the Rust operator, and can block the controller's writes.`,
        `kubectl delete ${kind.toLowerCase()} ${name}`,
      ),
    );
}

/** On the Deployments that Knative makes, which also bear our labels. */
const KNATIVE_REVISION = 'serving.knative.dev/revision';

/** A webhook that is off, hosted elsewhere or scaled to zero by Knative has no pod. The probe tells whether it answers. */
export async function webhookRuns(patient: Patient): Promise<Symptom[]> {
  const { namespace } = (await patient.controller()).metadata;
  return (await deployments(patient, 'webhook', namespace))
    .filter(({ metadata, status }) => !metadata.labels?.[KNATIVE_REVISION] && !status?.availableReplicas)
    .flatMap(({ metadata: { name } }) =>
      fail(`Deployment ${namespace}/${name} has no ready pod.`, `kubectl -n ${namespace} describe deployment ${name}`),
    );
}

export async function webhookDenies(patient: Patient): Promise<Symptom[]> {
  const { cluster } = patient;
  const settings = await patient.controller().then(settingsOf, () => undefined);
  const namespace = settings?.scope === 'namespaced' ? settings.namespace : cluster.namespace;
  // The CRD takes a retention that keeps nothing. Only the webhook refuses it.
  const spec = { repository: { name: 'probe' }, sources: [{ pvc: { name: 'probe' } }], retention: { keepLatest: 0 } };
  const policy = {
    apiVersion: API_VERSION,
    kind: 'SnapshotPolicy',
    metadata: { name: 'kopiur-doctor-probe', namespace },
    spec,
  };
  try {
    await dryRunCreate(cluster, resources.SnapshotPolicy, policy);
  } catch (failure) {
    if (failure instanceof ApiError && /denied the request.*retention/s.test(failure.message)) return [];
    if (!hasStatus(failure, 500)) throw failure;
    return fail(
      `Every edit of a Kopiur object is refused: ${failure.message}`,
      "Check the webhook's pod, Service and certificate. With webhook.url, check that the API server can resolve and reach it, and that webhook.caBundle vouches for it.",
    );
  }
  if ((await configurations(patient, 'ValidatingWebhookConfiguration')).some(isOurs)) {
    return fail(
      'An invalid policy was admitted, although the webhook is registered.',
      "Check the webhook's pod and its failurePolicy.",
    );
  }
  return warn(
    'No webhook is registered, so invalid objects are stored.',
    'Set the chart value webhook.enabled, or run kopiur validate in CI.',
  );
}
