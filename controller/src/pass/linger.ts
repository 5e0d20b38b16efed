// How long a pass stays, and how often it looks meanwhile.
import { labels } from '@kopiur/shared/names';
import { hasFinalPhase } from '@kopiur/shared/phase';
import { GROUP } from '@kopiur/shared/resources';
import { containerState, containers } from '../kube/containers.ts';
import { PASS_SELECTOR } from '../kube/jobs.ts';
import type { Pod, Snapshot } from '../kube/objects.ts';
import type { Settings } from '../settings.ts';
import type { Action } from './actions.ts';
import type { Round } from './round.ts';

/** On the Lease: when a pass last met an install, or a person's change. */
export const WARMED_AT = `${GROUP}/warmed-at`;

/** The one that holds the Lease must notice new work, and a pass that waits for it, soon. */
const MAX_REST_MS = 4000;
const WARM_REST_MS = 2000;

/** The first status for a spec that a person wrote. What a schedule, a scan or a repository makes does not count. */
export function acknowledgesPerson(action: Action): boolean {
  if (action.type !== 'status' || !('observedGeneration' in action.patch)) return false;
  const { kind, metadata } = action.target;
  // A deletion raises the generation too, and most are prunes.
  if (metadata.deletionTimestamp) return false;
  if (metadata.labels?.[labels.managedBy] !== 'kopiur') return true;
  // The target of a status is the object as it was read. A finished Snapshot changes only when someone edits it.
  return kind === 'Snapshot' && hasFinalPhase(action.target as Snapshot);
}

export function isWarm({ standby, warmSeconds }: Settings, warmedAt: number, now: number): boolean {
  return standby || Math.abs(now - warmedAt) < warmSeconds * 1000;
}

interface Outlook {
  /** Until the first planner wants another look. */
  recheckInMs: number;
  warm: boolean;
  roundMs: number;
}

/**
 * Until the next round, or `Infinity` if none is wanted. On a slow API server the pass rests at least as long as its
 * last round took, and four times that if it only waits for a person.
 */
export function restBefore({ recheckInMs, warm, roundMs }: Outlook): { dueInMs: number; restMs: number } {
  const after = (wanted: number, least: number): number => Math.max(wanted, Math.min(least, MAX_REST_MS));
  const dueInMs = Math.min(after(recheckInMs, roundMs), warm ? after(WARM_REST_MS, 4 * roundMs) : Infinity);
  return { dueInMs, restMs: Math.min(dueInMs, MAX_REST_MS) };
}

/**
 * Whether a later pass is running, and so waits for the Lease. An earlier one does not count: on a dead node it would
 * seem to run for minutes, and end every pass after it.
 */
export async function isRelieved(
  { view, settings }: Round,
  podName: string | undefined,
  startedAt: number,
): Promise<boolean> {
  const pods = await view.list('Pod', { namespace: settings.namespace, labelSelector: PASS_SELECTOR });
  const createdAt = ({ metadata }: Pod): number => Date.parse(metadata.creationTimestamp ?? '');
  const own = pods.find(({ metadata }) => metadata.name === podName);
  const since = own ? createdAt(own) : startedAt;
  return pods.some((pod) => createdAt(pod) > since && containerState(pod, containers.pass)?.running);
}
