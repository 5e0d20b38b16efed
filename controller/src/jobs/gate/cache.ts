import type { Cache } from '@kopiur/shared/api';
import { cap, h8 } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { addressOf, describe } from '../../kube/api.ts';
import { claimsOfJob, hasFinished } from '../../kube/jobs.ts';
import type { AnyRepository, PersistentVolumeClaim, SnapshotPolicy } from '../../kube/objects.ts';
import { isOwnedBy, managedObject, type Plan } from '../../pass/plan.ts';
import { perRound } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { bindingOf, deleteClaim, wasPicked } from '../../volumes/binding.ts';
import { avoidStrangers, strangersFor } from '../../volumes/strangers.ts';
import { claimSpec } from '../pod/cache.ts';
import { takeTurn } from './turns.ts';

/** `namespace/name` of each claim that a live Job mounts. */
const claimsInUse = perRound(
  ({ view }): Set<string> =>
    new Set(
      view
        .jobs()
        .filter((job) => !hasFinished(job))
        .flatMap((job) => claimsOfJob(job).map((name) => `${job.metadata.namespace}/${name}`)),
    ),
);

/**
 * The policy's persistent cache claim for `launch`, created if need be. There is none if the cache is ephemeral,
 * or if the claim is in use or unusable: two pods never share a cache, and no cache stops a backup.
 */
export async function persistentCache(
  plan: Plan,
  cache: Cache,
  policy: SnapshotPolicy,
  repository: AnyRepository,
): Promise<string | undefined> {
  if (cache.mode !== 'Persistent' || !cache.capacity) return undefined;
  const { namespace } = policy.metadata;
  const suffix = `-${repository.metadata.name}-${h8(describe(addressOf(repository))).slice(0, 6)}`;
  const name = cap(`kopiur-cache-${policy.metadata.name}${policy.spec.repositories ? suffix : ''}`);
  const existing = await plan.round.view.get('PersistentVolumeClaim', name, namespace);
  if (
    existing &&
    (existing.metadata.deletionTimestamp || existing.status?.phase === 'Lost' || !isOwnedBy(existing, policy))
  ) {
    return undefined;
  }
  const key = `${namespace}/${name}`;
  if (claimsInUse(plan.round).has(key) || !takeTurn(plan.round, { key: `cache ${key}` })) return undefined;
  if (existing) return (await keepCache(plan, existing)) ? name : undefined;
  const metadata = { name, namespace, labels: { [labels.component]: 'mover-cache' } };
  const wanted = { ...managedObject('PersistentVolumeClaim', metadata, policy), spec: claimSpec(cache) };
  const claim = await avoidStrangers(plan.round, wanted);
  if (isOutcome(claim)) return undefined;
  // If it is refused, the Job waits for it in vain, and is then made without.
  plan.createIfAccepted(claim);
  return name;
}

/** Deletes a cache claim that has, or is about to get, a volume that was not meant for it. */
async function keepCache(plan: Plan, claim: PersistentVolumeClaim): Promise<boolean> {
  if (plan.round.settings.scope === 'namespaced') return true;
  const binding = await bindingOf(plan.round, claim);
  const isSafe =
    binding.state === 'unbound'
      ? Boolean(claim.spec?.volumeName) || (await strangersFor(plan.round, claim)).length === 0
      : binding.state === 'own' || !wasPicked(binding.volume);
  if (!isSafe) await deleteClaim(plan, claim);
  return isSafe;
}
