import { annotations } from '@kopiur/shared/names';
import { quantityExceeds } from '@kopiur/shared/quantity';
import type { PersistentVolumeClaim } from '../../kube/objects.ts';
import type { Owner, Plan } from '../../pass/plan.ts';

/** Grows a cache claim to its capacity if it can, and tells of each new capacity once. No refusal stops the run. */
export async function resizeCache(
  plan: Plan,
  owner: Owner,
  claim: PersistentVolumeClaim,
  capacity: string,
): Promise<void> {
  const { metadata, spec, status } = claim;
  // Kubernetes resizes only a bound claim.
  if (status?.phase !== 'Bound') return;
  const size = spec?.resources?.requests?.storage ?? '0';
  const isNews = metadata.annotations?.[annotations.cacheCapacity] !== capacity;
  if (isNews) plan.patchIfAccepted(claim, { metadata: { annotations: { [annotations.cacheCapacity]: capacity } } });
  const stays = `Cache claim ${metadata.name} stays at ${size}`;
  const fix = `For one of ${capacity}, delete it while no run uses it.`;
  if (isNews && quantityExceeds(size, capacity))
    plan.eventOn(owner, 'Warning', 'CachePvcShrinkRefused', `${stays}, because a claim cannot shrink. ${fix}`);
  if (!quantityExceeds(capacity, size)) return;

  const expands = await allowsExpansion(plan, spec?.storageClassName);
  if (expands === false) {
    const message = `${stays}, because its StorageClass has no allowVolumeExpansion. ${fix}`;
    if (isNews) plan.eventOn(owner, 'Warning', 'CachePvcExpansionNotAllowed', message);
    return;
  }
  plan.patchIfAccepted(claim, { spec: { resources: { requests: { storage: capacity } } } });
  const message = `Cache claim ${metadata.name} grows from ${size} to ${capacity}.`;
  plan.eventIfAccepted(owner, 'Normal', 'CachePvcExpanded', message);
}

/** A namespaced install may not read classes, and leaves the answer to the API server. */
async function allowsExpansion({ round }: Plan, className: string | undefined): Promise<boolean | undefined> {
  if (round.settings.scope === 'namespaced') return undefined;
  const found = className ? await round.view.get('StorageClass', className) : undefined;
  return found?.allowVolumeExpansion ?? false;
}
