// Other webhooks add containers to our pods, so ours is always found by its name.
import type { V1ContainerState } from '@kubernetes/client-node';
import type { Pod, Wire } from './objects.ts';

export const containers = { mover: 'mover', pass: 'controller' } as const;

export function containerState(
  pod: Pod | undefined,
  container: string = containers.mover,
): Wire<V1ContainerState> | undefined {
  return pod?.status?.containerStatuses?.find(({ name }) => name === container)?.state;
}
