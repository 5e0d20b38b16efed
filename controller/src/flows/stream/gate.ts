// Whether a namespace lets the operator run a stream's command, and in which pod.

import type { Failure, StreamExec } from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';
import { matchesSelector } from '@kopiur/shared/selector';
import { usersPods } from '../../jobs/gate/workloads.ts';
import { hasStatus } from '../../kube/api.ts';
import type { Restore, Snapshot } from '../../kube/objects.ts';
import { type Outcome, stalled } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { type Failed, failed } from '../undo/ending.ts';

export type StreamDraft = Draft<Snapshot> | Draft<Restore>;

const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';
const MAX_NAMED = 5;

/** A Restore's hooks need it too: without them, the right to restore is no right to run commands. */
export async function requireStreamsAllowed(
  { round, namespace }: StreamDraft,
  what = 'A stream runs a command in one of your pods',
): Promise<Outcome | undefined> {
  const found = await round.view.get('Namespace', namespace).catch((error: unknown) => {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  });
  if (found?.metadata.annotations?.[annotations.streamExecMovers] === 'true') return undefined;
  const why = found
    ? `${what}, and namespace ${namespace} has not opted in. Run:`
    : `Namespace ${namespace} cannot be read, so it does not count as opted in to streams. Set the chart value rbacNamespaceReadForStreamSources: true, and run:`;
  const command = `kubectl annotate namespace ${namespace} ${annotations.streamExecMovers}=true`;
  return stalled('StreamExecNotPermitted', `${why} ${command}`, { blocks: 'MoverPermitted' });
}

/** It never picks one of several: a replica's dump, or a load into the wrong database, would pass for a success. */
export async function findWorkload(
  draft: StreamDraft,
  { workloadExec: { podSelector, container: wanted } }: StreamExec,
): Promise<{ pod: string; container: string } | Failed> {
  const { round, namespace } = draft;
  const refuse = (why: string): Failed =>
    failStream(draft, {
      kopiaErrorClass: 'StreamFailed',
      message: `The command did not run: ${why}`,
      retryRecommended: false,
    });
  const matching = (await usersPods(round.view, namespace)).filter(({ metadata }) =>
    matchesSelector(podSelector, metadata.labels),
  );
  const running = matching.filter(({ metadata, status }) => status?.phase === 'Running' && !metadata.deletionTimestamp);
  const names = (pods: typeof matching): string =>
    pods
      .slice(0, MAX_NAMED)
      .map(({ metadata }) => metadata.name)
      .join(', ');
  const [pod, another] = running;
  if (matching.length === 0)
    return refuse(`no pod in namespace ${namespace} matches podSelector. Correct it, or start the workload.`);
  if (!pod)
    return refuse(`none of the pods that match podSelector is running (${names(matching)}). Start the workload.`);
  if (another)
    return refuse(
      `${running.length} running pods match podSelector (${names(running)}). Add a label that only one has.`,
    );
  const { containers = [], initContainers = [] } = pod.spec ?? {};
  const named = (name: string | undefined): string | undefined =>
    [...containers, ...initContainers].find((each) => each.name === name)?.name;
  const container = wanted
    ? named(wanted)
    : (named(pod.metadata.annotations?.[DEFAULT_CONTAINER]) ?? containers[0]?.name);
  if (!container) return refuse(`pod ${pod.metadata.name} has no container ${wanted}. Correct workloadExec.container.`);
  return { pod: pod.metadata.name, container };
}

export function failStream({ status }: StreamDraft, failure: Failure): Failed {
  status.failure = failure;
  return failed('StreamFailed', failure.message);
}
