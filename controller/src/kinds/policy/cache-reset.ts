// The annotation cache-reset-requested-at: the policy's cache claims are retired, and then deleted together.
import { CACHE_PREFIX, jobMounting, mayGo, pendingReset, retireCache } from '../../jobs/gate/cache-retirement.ts';
import type { SnapshotPolicy } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { discardClaim } from '../../volumes/binding.ts';

/** `True` while a reset waits. */
const RESETTING = 'CacheResetPending';

export async function resetCache(draft: Draft<SnapshotPolicy>): Promise<undefined> {
  const { round, object: policy, namespace } = draft;
  const request = pendingReset(policy);
  if (!request) {
    draft.removeCondition(RESETTING);
    return;
  }
  const claims = (await round.view.list('PersistentVolumeClaim', { namespace }))
    .filter(({ metadata }) => metadata.name.startsWith(CACHE_PREFIX) && !metadata.deletionTimestamp)
    .filter((claim) => isOwnedBy(claim, policy));
  for (const claim of claims) retireCache(draft, claim);
  const held = claims.find((claim) => !mayGo(round, claim))?.metadata.name;
  if (held) {
    const job = jobMounting(round, held, namespace)?.metadata.name;
    const when = job ? `once Job ${job} has ended` : 'a minute after it was retired';
    const message = `Claim ${held} is deleted ${when}. Until then, backups get a throwaway cache.`;
    draft.setCondition(RESETTING, true, 'CacheResetPending', message, 'Normal');
    return;
  }
  for (const claim of claims) await discardClaim(draft, claim);
  draft.status.cache = { resetRequestHonored: request };
  draft.removeCondition(RESETTING);
  const names = claims.map(({ metadata }) => metadata.name).join(', ');
  draft.event(
    'Normal',
    'CacheReset',
    names ? `Deleted the cache: ${names}.` : 'The policy has no cache claim to delete.',
  );
}
