import type { Pod } from '../../kube/objects.ts';
import { MANAGED_BY, type View } from '../../pass/view.ts';

/** The users' pods in a namespace that have not ended: running ones first, then by name. Never a mover. */
export async function workloads(view: View, namespace: string): Promise<Pod[]> {
  const pods = await usersPods(view, namespace);
  const rank = (pod: Pod): number => (pod.status?.phase === 'Running' && !pod.metadata.deletionTimestamp ? 0 : 1);
  return pods
    .filter((pod) => !hasEnded(pod))
    .sort((a, b) => rank(a) - rank(b) || a.metadata.name.localeCompare(b.metadata.name));
}

export async function usersPods(view: View, namespace: string): Promise<Pod[]> {
  return (await view.list('Pod', { namespace })).filter((pod) => !isOurs(pod));
}

export function mountsClaim(pod: Pod, claim: string): boolean {
  return pod.spec?.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === claim) ?? false;
}

export function hasEnded(pod: Pod): boolean {
  return pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
}

function isOurs({ metadata }: Pod): boolean {
  return Object.entries(MANAGED_BY).every(([key, value]) => metadata.labels?.[key] === value);
}
