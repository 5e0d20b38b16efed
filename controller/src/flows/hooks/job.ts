// Each hook is one Job. `runJob` is the user's own; the other two are movers in the operator's namespace.

import { type Hook, variantOf } from '@kopiur/shared/api';
import { parseDuration } from '@kopiur/shared/duration';
import { cap, h8 } from '@kopiur/shared/hash';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import type { KubeObject, ObjectMeta } from '@kopiur/shared/reader';
import { isRecord } from '@kopiur/shared/record';
import { isEmptySelector, matchesSelector } from '@kopiur/shared/selector';
import { clearOperator } from '../../jobs/gate/clear.ts';
import { workloads } from '../../jobs/gate/workloads.ts';
import { DEFAULT_FAILURE_POLICY } from '../../jobs/pod/build.ts';
import { follow } from '../../jobs/run/follow.ts';
import { launch } from '../../jobs/run/launch.ts';
import type { Snapshot } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';
import { managedObject } from '../../pass/plan.ts';
import type { HookList } from './lists.ts';

export interface HookRun {
  hook: Hook;
  list: HookList;
  index: number;
}

export type HookState = 'running' | 'passed' | { failure: string };

export const HOOK_OP = 'hook';

const DEFAULT_TIMEOUT_SECONDS = 300;
/** About as long as a timer can run. */
const MAX_TIMEOUT_SECONDS = 2_000_000;
/** The time a Job gets to report a timeout itself. */
const GRACE_SECONDS = 60;
const NODE_LOST_WITHIN_SECONDS = 240;

/** There is no unlimited wait, which could leave an application frozen: 0 means the default. */
export function timeoutOf(hook: Hook): number {
  return Math.min(parseDuration(variantOf(hook).value.timeout ?? '') || DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
}

export function hookJobAddress(
  { metadata: { name, namespace, uid } }: Snapshot,
  { hook, list, index }: HookRun,
  operatorNamespace: string,
): { name: string; namespace: string } {
  const suffix = `${list === 'beforeSnapshot' ? 'prehook' : 'posthook'}-${index}`;
  if ('runJob' in hook) return { name: cap(`${name}-${suffix}`), namespace };
  // Every namespace's hooks meet here, and their Snapshots often share a name.
  return { name: cap(`${name}-${h8(uid)}-${suffix}`), namespace: operatorNamespace };
}

/** Where the hook's Job stands. It never stays `running` for long past the hook's timeout. */
export async function followHook(draft: Draft<Snapshot>, run: HookRun, since: string): Promise<HookState | 'absent'> {
  const { object, round } = draft;
  const { name, namespace } = hookJobAddress(object, run, round.settings.namespace);
  const labelled = round.view.job(name, namespace)?.metadata.labels?.[labels.snapshotUid] === object.metadata.uid;
  const op = 'workloadExec' in run.hook ? 'execHook' : 'httpHook';
  // The app stays frozen until an after-hook has had its chance, however long the cluster takes to give it one.
  const ifUnheard = run.list === 'afterSnapshot' ? { again: Infinity } : undefined;
  const seen = await follow(draft, {
    op,
    name,
    namespace,
    owner: labelled ? undefined : object,
    ifLost: 'trust',
    ifUnheard,
  });
  const timeout = timeoutOf(run.hook);
  const late = { failure: `it did not end within its timeout of ${timeout}s.` };
  const startup = 'runJob' in run.hook ? 0 : DEFAULT_FAILURE_POLICY.podStartupDeadlineSeconds;
  const overdue = (start = since, more = 0): boolean =>
    round.now > Date.parse(start) + (startup + timeout + GRACE_SECONDS + more) * 1000;
  switch (seen.stage) {
    case 'absent':
      return 'absent';
    case 'busy':
      return !seen.repeating && overdue() ? { failure: seen.why } : 'running';
    case 'running':
      // The driver ends a Job whose node is lost, and it is then repeated.
      return overdue(seen.job.metadata.creationTimestamp, ifUnheard ? NODE_LOST_WITHIN_SECONDS : 0) ? late : 'running';
    case 'ended':
      if (seen.cause === 'DeadlineExceeded') return late;
      return seen.failure ? { failure: seen.failure.message } : 'passed';
  }
}

/** Creates the hook's Job, or says why the hook cannot run. */
export async function launchHook(draft: Draft<Snapshot>, run: HookRun): Promise<string | undefined> {
  const { object, round } = draft;
  const timeoutSeconds = timeoutOf(run.hook);
  const metadata = {
    ...hookJobAddress(object, run, round.settings.namespace),
    labels: { [labels.op]: HOOK_OP, [labels.snapshotUid]: object.metadata.uid },
  };
  const launchMover = async (order: OrderOf<'execHook' | 'httpHook'>): Promise<undefined> => {
    await launch(draft, metadata.name, {
      clearance: clearOperator(round),
      labels: metadata.labels,
      order,
      execAs: order.op === 'execHook' ? round.settings.hookServiceAccount : undefined,
      // A hook that fails is final either way. Only an after-hook whose pod was killed gets another.
      failurePolicy: {
        backoffLimit: run.list === 'beforeSnapshot' ? 0 : 2,
        activeDeadlineSeconds: timeoutSeconds + GRACE_SECONDS,
      },
    });
  };
  const form = variantOf(run.hook);
  switch (form.type) {
    case 'runJob':
      draft.create(buildUserJob(object, metadata, form.value.jobSpec, timeoutSeconds));
      return undefined;
    case 'httpRequest':
      return launchMover({ ...form.value, op: 'httpHook', timeoutSeconds });
    case 'workloadExec': {
      const target = await execTarget(draft, form.value);
      if (typeof target === 'string') return target;
      return launchMover({ ...target, op: 'execHook', command: form.value.command ?? [], timeoutSeconds });
    }
  }
}

async function execTarget(
  { round, namespace }: Draft<Snapshot>,
  { podSelector, container: wanted }: Extract<Hook, { workloadExec: unknown }>['workloadExec'],
): Promise<{ namespace: string; pod: string; container: string } | string> {
  if (isEmptySelector(podSelector)) {
    return 'its podSelector is empty. Give the labels of the pod to run the command in.';
  }
  const pod = (await workloads(round.view, namespace)).find(
    ({ metadata, status }) => status?.phase === 'Running' && matchesSelector(podSelector, metadata.labels),
  );
  if (!pod) return `no running pod in namespace ${namespace} matches its podSelector.`;
  const { containers = [], initContainers = [] } = pod.spec ?? {};
  const container = [...containers, ...initContainers].find(({ name }) => !wanted || name === wanted);
  if (!container) return `pod ${pod.metadata.name} has no container ${wanted}.`;
  return { namespace, pod: pod.metadata.name, container: container.name };
}

function buildUserJob(
  owner: Snapshot,
  metadata: ObjectMeta,
  jobSpec: Record<string, unknown>,
  timeoutSeconds: number,
): KubeObject {
  // The TTL is held back until the outcome is recorded, or the Job could vanish unseen.
  const { ttlSecondsAfterFinished: ttl, activeDeadlineSeconds: deadline, template, ...rest } = jobSpec;
  const noted = typeof ttl === 'number' ? { [annotations.ttlSeconds]: String(ttl) } : undefined;
  const pod =
    isRecord(template) && isRecord(template.spec)
      ? { ...template, spec: { restartPolicy: 'Never', ...template.spec } }
      : template;
  return {
    // A foreground deletion of its owner would remove the thaw as soon as it was made.
    ...managedObject('Job', { ...metadata, annotations: noted }, owner.metadata.deletionTimestamp ? undefined : owner),
    spec: {
      ...rest,
      template: pod,
      activeDeadlineSeconds: typeof deadline === 'number' ? Math.min(deadline, timeoutSeconds) : timeoutSeconds,
    },
  };
}
