// The pod that a `workloadExec` hook runs in. A run's hooks stay with the pods that its first ones chose.

import { isDeepStrictEqual } from 'node:util';
import { type Hook, LabelSelector } from '@kopiur/shared/api';
import { labels } from '@kopiur/shared/names';
import { isEmptySelector, matchesSelector } from '@kopiur/shared/selector';
import * as v from 'valibot';
import { workloads } from '../../jobs/gate/workloads.ts';
import { orderOf } from '../../jobs/run/follow.ts';
import type { Pod } from '../../kube/objects.ts';
import { type Draft, note } from '../../pass/draft.ts';
import type { Hooked } from './kinds.ts';

type Exec = Extract<Hook, { workloadExec: unknown }>['workloadExec'];

export const podsNote = note(
  'hookPods',
  v.array(v.object({ selector: LabelSelector, name: v.string(), uid: v.string() })),
);

export const HOOKS_SUCCEEDED = 'HooksSucceeded';

export interface Obstacle {
  why: string;
  /** The pod that was frozen is gone, and its successor may yet start. */
  mayPass?: boolean;
}

/** Stores the choice, so call it before the hook's Job is created. */
export async function execTarget(
  draft: Draft<Hooked>,
  { podSelector: selector, container: wanted }: Exec,
): Promise<{ namespace: string; pod: string; container: string } | Obstacle> {
  const { round, namespace } = draft;
  if (isEmptySelector(selector))
    return { why: 'its podSelector is empty. Give the labels of the pod to run the command in.' };
  const running = (await workloads(round.view, namespace)).filter(({ status }) => status?.phase === 'Running');
  const matching = running.filter(({ metadata }) => matchesSelector(selector, metadata.labels));
  const chosen = draft.recall(podsNote) ?? [];
  const earlier = chosen.find((each) => isDeepStrictEqual(each.selector, selector));
  // It need not match any more: a fail-over moves labels, and the freeze stays where it is.
  const same = earlier && running.find(({ metadata }) => metadata.uid === earlier.uid);
  const pod = same ?? matching.find((each) => wasUsed(draft, each)) ?? matching[0];
  // After a restore, the hook before this one may have only just started the app.
  const mayPass = !!earlier || draft.object.kind === 'Restore';
  if (!pod) return { why: `no running pod in namespace ${namespace} matches its podSelector.`, mayPass };
  const { name, uid } = pod.metadata;
  const { containers = [], initContainers = [] } = pod.spec ?? {};
  const container = [...containers, ...initContainers].find((each) => !wanted || each.name === wanted);
  if (!container) return { why: `pod ${name} has no container ${wanted}.` };
  if (earlier && !same) reportGone(draft, earlier.name, name);
  if (!same) draft.remember(podsNote, [...chosen.filter((each) => each !== earlier), { selector, name, uid }]);
  return { namespace, pod: name, container: container.name };
}

/** A run that an earlier release began has no note, but the Jobs of its hooks name their pods. */
function wasUsed(draft: Draft<Hooked>, { metadata }: Pod): boolean {
  const chosen = draft.recall(podsNote);
  if (chosen) return chosen.some(({ uid }) => uid === metadata.uid);
  return draft.round.view
    .jobs()
    .filter((job) => job.metadata.labels?.[labels.snapshotUid] === draft.object.metadata.uid)
    .some((job) => orderOf(job, 'execHook')?.pod === metadata.name);
}

/** A freeze may outlast its pod, as a lock file does, so the hook still runs. */
function reportGone(draft: Draft<Hooked>, gone: string, successor: string): void {
  const { object } = draft;
  const wasThawed = object.kind === 'Snapshot' && object.status?.hooks?.captureCompletedAt;
  if (wasThawed || draft.condition(HOOKS_SUCCEEDED)?.status === 'False') return;
  const message = `Pod ${gone}, in which an earlier hook ran, has stopped since, so the next runs in the new pod ${successor}. The app may have written during the ${object.kind === 'Snapshot' ? 'backup' : 'restore'}.`;
  draft.setCondition(HOOKS_SUCCEEDED, false, 'FrozenPodGone', message, 'Warning');
}
