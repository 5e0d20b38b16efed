// Each hook is one Job. `runJob` is the user's own; the other two are movers in the operator's namespace.

import { type Hook, variantOf } from '@kopiur/shared/api';
import { parseDuration } from '@kopiur/shared/duration';
import { h8 } from '@kopiur/shared/hash';
import { type OrderOf, whyTooLarge } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import type { KubeObject, ObjectMeta } from '@kopiur/shared/reader';
import { isRecord } from '@kopiur/shared/record';
import { clearOperator } from '../../jobs/gate/clear.ts';
import { DEFAULT_FAILURE_POLICY } from '../../jobs/pod/build.ts';
import { startupObstacle } from '../../jobs/run/diagnose.ts';
import { follow } from '../../jobs/run/follow.ts';
import { launch } from '../../jobs/run/launch.ts';
import { type JobName, nameJob } from '../../jobs/run/names.ts';
import { podsOf } from '../../jobs/run/pods.ts';
import type { Job } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';
import { managedObject } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { type Hooked, type HookList, LISTS, RUN_LABELS } from './kinds.ts';
import { execTarget, type Obstacle } from './target.ts';

export interface HookRun {
  hook: Hook;
  list: HookList;
  index: number;
  isLast: boolean;
}

/** `blocked`: an after-hook that cannot start for now. It is tried until it has run. */
export type HookState = 'running' | 'passed' | { failure: string } | { blocked: string };

export const HOOK_OP = 'hook';
/** `False` while an after-hook cannot start. */
export const THAWED = 'Thawed';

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

/** An after-hook that may fail must not stand in the way of the thaw behind it. */
export function mustRun({ hook, list, isLast }: HookRun): boolean {
  return LISTS[list].isOwed && (isLast || !variantOf(hook).value.continueOnFailure);
}

export function hookJobAddress(
  { metadata: { name, namespace, uid } }: Hooked,
  { hook, list, index }: HookRun,
  { view, settings }: Round,
): JobName & { namespace: string } {
  const suffix = `${LISTS[list].suffix}-${index}`;
  if ('runJob' in hook) return { ...nameJob(view, `${name}-${suffix}`, namespace), namespace };
  // Every namespace's hooks meet here, and their Snapshots often share a name.
  return { ...nameJob(view, `${name}-${h8(uid)}-${suffix}`, settings.namespace), namespace: settings.namespace };
}

/** Where the hook's Job stands. It never stays `running` for long past the hook's timeout. */
export async function followHook(draft: Draft<Hooked>, run: HookRun, since: string): Promise<HookState | 'absent'> {
  const { object, round } = draft;
  const address = hookJobAddress(object, run, round);
  const labelled =
    round.view.job(address.name, address.namespace)?.metadata.labels?.[RUN_LABELS[object.kind]] === object.metadata.uid;
  const op = 'workloadExec' in run.hook ? 'execHook' : 'httpHook';
  // The app stays frozen until an after-hook has had its chance, however long the cluster takes to give it one.
  const ifUnheard = LISTS[run.list].isOwed ? { again: Infinity } : undefined;
  const seen = await follow(draft, {
    op,
    ...address,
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
      if (overdue(seen.job.metadata.creationTimestamp, ifUnheard ? NODE_LOST_WITHIN_SECONDS : 0)) return late;
      return mustRun(run) ? awaitPod(draft, seen.job, timeout) : 'running';
    case 'ended':
      // A user's Job reaches its deadline also while its pod is refused or cannot start.
      if (seen.cause === 'DeadlineExceeded' && 'runJob' in run.hook && mustRun(run) && neverBegan(draft, seen.job)) {
        draft.delete(seen.job);
        return { blocked: `The pod of Job ${address.name} did not start within the hook's timeout.` };
      }
      if (seen.cause === 'DeadlineExceeded') return late;
      return seen.failure ? { failure: seen.failure.message } : 'passed';
  }
}

async function awaitPod(draft: Draft<Hooked>, job: Job, timeout: number): Promise<HookState> {
  const pods = await podsOf(draft.round.view, job);
  if (pods.some(({ status }) => status?.phase !== 'Pending')) {
    draft.removeCondition(THAWED);
    return 'running';
  }
  const waited = (draft.round.now - Date.parse(job.metadata.creationTimestamp ?? '')) / 1000;
  // Past its deadline Kubernetes removes the pod, whether it ran or not.
  const isSlow = waited > Math.min(timeout / 2, GRACE_SECONDS) && waited < timeout && !job.status?.failed;
  return isSlow || draft.condition(THAWED)
    ? { blocked: `Job ${job.metadata.name}: ${startupObstacle(pods[0])}` }
    : 'running';
}

function neverBegan(draft: Draft<Hooked>, { status }: Job): boolean {
  return !status?.failed || draft.condition(THAWED) !== undefined;
}

/** Creates the hook's Job, or says why the hook cannot run. */
export async function launchHook(draft: Draft<Hooked>, run: HookRun): Promise<Obstacle | undefined> {
  const { object, round } = draft;
  const timeoutSeconds = timeoutOf(run.hook);
  const { name, namespace } = hookJobAddress(object, run, round);
  const metadata = {
    name,
    namespace,
    labels: { [labels.op]: HOOK_OP, [RUN_LABELS[object.kind]]: object.metadata.uid },
  };
  const launchMover = async (order: OrderOf<'execHook' | 'httpHook'>): Promise<Obstacle | undefined> => {
    const why = whyTooLarge(order);
    if (why) return { why };
    await launch(draft, metadata.name, {
      clearance: clearOperator(round),
      labels: metadata.labels,
      order,
      execAs: order.op === 'execHook' ? round.settings.hookServiceAccount : undefined,
      // A hook that fails is final either way. Only an after-hook whose pod was killed gets another.
      failurePolicy: {
        backoffLimit: LISTS[run.list].isOwed ? 2 : 0,
        activeDeadlineSeconds: timeoutSeconds + GRACE_SECONDS,
      },
    });
    return undefined;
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
      if ('why' in target) return target;
      return launchMover({ ...target, op: 'execHook', command: form.value.command ?? [], timeoutSeconds });
    }
  }
}

function buildUserJob(
  owner: Hooked,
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
