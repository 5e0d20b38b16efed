// kopia has no lock between machines, and two runs at once can drop live data. So runs on one repository take turns,
// whichever objects and namespaces they come from.

import { h8 } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { takeTurn } from '../../jobs/gate/turns.ts';
import { isStranded, mayStillRun } from '../../jobs/run/pods.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { AnyRepository, Job, Pod } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import type { Plan } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';

/** By kopia's id, since two repository objects may describe the same storage. */
function turnOf({ status }: AnyRepository): string {
  return h8(status?.uniqueId ?? '');
}

export function turnLabel(repository: AnyRepository): Record<string, string> {
  return { [labels.maintainedRepository]: turnOf(repository) };
}

/** A Job of the Rust operator has no such label, but it names its Maintenance. */
function turnOfJob({ view }: Round, { metadata: { labels: own = {}, namespace } }: Job): string | undefined {
  const name = own[labels.maintenance];
  if (!name || own[labels.maintainedRepository]) return own[labels.maintainedRepository];
  const ref = view.find('Maintenance', name, namespace)?.spec.repository;
  const repository = ref && view.repository(ref, namespace);
  return repository && turnOf(repository);
}

/** The last gate before a launch: whoever passes it has the turn. */
export async function awaitTurn(plan: Plan, repository: AnyRepository): Promise<Outcome | undefined> {
  const { round } = plan;
  const turn = turnOf(repository);
  // The pod of a deleted Job may still be at work.
  const activePod = async (): Promise<Pod | undefined> =>
    (await round.view.list('Pod', { labelSelector: `${labels.maintainedRepository}=${turn}` })).find((pod) =>
      mayStillRun(pod, round.now),
    );
  const job = round.view.jobs().find((each) => !hasFinished(each) && turnOfJob(round, each) === turn);
  const pod = job ? undefined : await activePod();
  const rival = job ?? pod;
  if (!rival && takeTurn(round, { key: `maintain ${turn}` })) return undefined;
  plan.lingerFor(rival?.metadata.creationTimestamp);
  const message =
    pod && isStranded(pod, round.now)
      ? `Maintenance pod ${pod.metadata.namespace}/${pod.metadata.name} may still be at work on node ${pod.spec?.nodeName}, which is silent. This waits until that pod's deadline, or until the Node is deleted.`
      : 'Another maintenance run is at work on this repository.';
  return waiting('WaitingForOtherMaintenance', message);
}
