// A cache is only there for speed. After a Job has waited in vain for its cache claim, the object's next Jobs do without.

import { liesAhead } from '@kopiur/shared/future';
import * as v from 'valibot';
import { type Job, type Pod, SELECTED_NODE } from '../../kube/objects.ts';
import { Draft, note } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';
import { type Round, timestamp } from '../../pass/round.ts';
import { classOf } from '../../volumes/strangers.ts';
import type { Mover } from '../pod/mover.ts';

/** When a Job was last stopped for that. */
export const cachelessNote = note('cacheless', v.string());

const TRY_AGAIN_AFTER_MS = 24 * 3600_000;

/** Why the cache keeps this pod from starting, if it does. */
export async function cacheObstacle(round: Round, { metadata, spec }: Pod): Promise<string | undefined> {
  const volume = spec?.volumes?.find(({ name }) => name === 'cache');
  const name = volume?.ephemeral ? `${metadata.name}-cache` : volume?.persistentVolumeClaim?.claimName;
  if (!name) return undefined;
  const claim = await round.view.get('PersistentVolumeClaim', name, metadata.namespace);
  if (!claim) return `The cache claim ${name} was not created. Most often a quota refuses it.`;
  if (claim.status?.phase === 'Bound') return undefined;
  // A claim that waits for its pod to get a node is not what holds the pod. A namespaced install cannot tell.
  const storageClass = round.settings.scope === 'namespaced' ? undefined : await classOf(round, claim);
  if (storageClass?.volumeBindingMode === 'WaitForFirstConsumer' && !claim.metadata.annotations?.[SELECTED_NODE])
    return undefined;
  return `The cache claim ${name} got no volume. Check cache.storageClassName and its provisioner.`;
}

export function giveUpCache(plan: Plan, because: string): void {
  if (!(plan instanceof Draft)) return;
  plan.remember(cachelessNote, timestamp(plan.round.now));
  plan.event('Warning', 'CacheUnavailable', `${because} The next Job keeps its cache on the node's disk.`);
}

export function lackedCache(draft: Draft, job: Job): boolean {
  return Date.parse(draft.recall(cachelessNote) ?? '') > Date.parse(job.metadata.creationTimestamp ?? '');
}

/** The mover as it is, or with the default cache if its owner gave the claim up a short while ago. */
export function withUsableCache({ now }: Round, mover: Mover, gaveUpAt: string | undefined): Mover {
  const isRecent = now - Date.parse(gaveUpAt ?? '') < TRY_AGAIN_AFTER_MS && !liesAhead(gaveUpAt, now);
  return isRecent ? { ...mover, cache: {} } : mover;
}
