// The claim of a persistent cache. Two pods never share one, and a run that cannot have it takes a throwaway cache.
import type { Cache } from '@kopiur/shared/api';
import { cap, h8 } from '@kopiur/shared/hash';
import type { Operation } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { addressOf, describe } from '../../kube/api.ts';
import type { AnyRepository, PersistentVolumeClaim, SnapshotPolicy } from '../../kube/objects.ts';
import { isOwnedBy, managedObject, type Owner, type Plan } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { bindingOf, deleteClaim, discardClaim, reachOf, wasPicked } from '../../volumes/binding.ts';
import { avoidStrangers, strangersFor } from '../../volumes/strangers.ts';
import { claimSpec } from '../pod/cache.ts';
import { nodesNamedIn, type Placement } from '../pod/placement.ts';
import { CACHE_PREFIX, isRetiredCache, jobMounting, mayGo, pendingReset } from './cache-retirement.ts';
import { resizeCache } from './cache-size.ts';
import type { Site } from './clear.ts';
import { takeTurn } from './turns.ts';
import { hasEnded, mountsClaim } from './workloads.ts';

/** A cache claim, and the object that it goes with. */
export interface CacheOwner {
  name: string;
  namespace: string;
  owner: Owner;
}

/** A policy has one for each of its repositories, and none while it is being reset. */
export function policyCache(policy: SnapshotPolicy, repository: AnyRepository): CacheOwner | undefined {
  if (pendingReset(policy)) return undefined;
  const { name, namespace } = policy.metadata;
  const suffix = `-${repository.metadata.name}-${h8(describe(addressOf(repository))).slice(0, 6)}`;
  return { name: cap(CACHE_PREFIX + name + (policy.spec.repositories ? suffix : '')), namespace, owner: policy };
}

/** Verification must read the storage itself, and a pin or a copy has no owner that would use the cache again. */
const KEEP_THEIR_OWN: Operation[] = ['restore', 'maintain', 'bootstrap', 'resolve', 'delete'];

/** That of a Restore, a Maintenance or a repository. */
export function ownCache(op: Operation, { namespace, owner }: Site): CacheOwner | undefined {
  if (!owner || !KEEP_THEIR_OWN.includes(op)) return undefined;
  return { name: cap(`${CACHE_PREFIX}${owner.metadata.name}-${owner.kind.toLowerCase()}`), namespace, owner };
}

/** The claim to mount, created if need be. Nothing if the cache is ephemeral, or the claim is in use or unusable. */
export async function persistentCache(
  plan: Plan,
  { name, namespace, owner }: CacheOwner,
  cache: Cache,
  placement: Placement = {},
): Promise<string | undefined> {
  const { round } = plan;
  if (cache.mode !== 'Persistent' || !cache.capacity) return undefined;
  const existing = await round.view.get('PersistentVolumeClaim', name, namespace);
  const passOver = (why: string): undefined =>
    void plan.eventOn(owner, 'Normal', 'CachePvcPassedOver', `Cache claim ${name} ${why}, so this run starts cold.`);
  if (existing?.metadata.deletionTimestamp)
    return passOver(`is being deleted since ${existing.metadata.deletionTimestamp}`);
  if (existing && !isOwnedBy(existing, owner)) {
    const message = `Claim ${name} is not this object's cache, so the run gets a throwaway one. Remove that claim.`;
    plan.eventOn(owner, 'Warning', 'CachePvcNameConflict', message);
    return undefined;
  }
  if (jobMounting(round, name, namespace) || !takeTurn(round, { key: `cache ${namespace}/${name}` })) return undefined;
  if (existing) {
    const obstacle = (await keepCache(plan, existing))
      ? await mountObstacle(round, existing, placement)
      : 'is being replaced';
    if (obstacle) return passOver(obstacle);
    await resizeCache(plan, owner, existing, cache.capacity);
    return name;
  }
  const metadata = {
    name,
    namespace,
    labels: { [labels.component]: 'mover-cache' },
    annotations: { [annotations.cacheCapacity]: cache.capacity },
  };
  const wanted = { ...managedObject('PersistentVolumeClaim', metadata, owner), spec: claimSpec(cache) };
  const claim = await avoidStrangers(round, wanted);
  if (isOutcome(claim)) return undefined;
  // If it is refused, the Job waits for it in vain, and is then made without.
  plan.createIfAccepted(claim);
  plan.eventIfAccepted(owner, 'Normal', 'CachePvcCreated', `Claim ${name} of ${cache.capacity} keeps kopia's cache.`);
  return name;
}

/** For a claim that `persistentCache` gave. One that is unbound may yet get a stranger's volume. */
export async function hasOwnVolume({ view, settings }: Round, name: string, namespace: string): Promise<boolean> {
  const claim = await view.get('PersistentVolumeClaim', name, namespace);
  const volume = claim?.status?.phase === 'Bound' && claim.spec?.volumeName;
  // A namespaced install sees no more of a volume than its name.
  return !!volume && (settings.scope === 'cluster' || volume.endsWith(claim.metadata.uid));
}

/** Deletes a cache claim that is retired or lost, or that has or is about to get a volume that was not meant for it. */
async function keepCache(plan: Plan, claim: PersistentVolumeClaim): Promise<boolean> {
  const isLost = claim.status?.phase === 'Lost';
  if (isLost || mayGo(plan.round, claim)) await discardClaim(plan, claim);
  if (isLost || isRetiredCache(claim)) return false;
  if (plan.round.settings.scope === 'namespaced') return true;
  const binding = await bindingOf(plan.round, claim);
  const isSafe =
    binding.state === 'unbound'
      ? Boolean(claim.spec?.volumeName) || (await strangersFor(plan.round, claim)).length === 0
      : binding.state === 'own' || !wasPicked(binding.volume);
  if (!isSafe) await deleteClaim(plan, claim);
  return isSafe;
}

/** A pod on a dead node keeps the volume attached after its Job has ended, and a local volume stays on its node. */
async function mountObstacle(
  round: Round,
  claim: PersistentVolumeClaim,
  { node, terms }: Placement,
): Promise<string | undefined> {
  const { name, namespace } = claim.metadata;
  const pods = await round.view.list('Pod', { namespace });
  const holder = pods.find((pod) => !hasEnded(pod) && mountsClaim(pod, name));
  if (holder) return `is still held by pod ${holder.metadata.name}`;
  const [has, needs] = [nodesNamedIn(await reachOf(round, claim)), node ? [node] : nodesNamedIn(terms)];
  // A label may hold a node's name without its domain.
  const isAt = (wanted: string): boolean => has.some((each) => `${wanted}.`.startsWith(`${each}.`));
  return has.length === 0 || needs.length === 0 || needs.some(isAt) ? undefined : `lies on node ${has.join(', ')}`;
}
