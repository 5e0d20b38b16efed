// Where a staged backup runs. A driver that keeps volumes on a node's own disk can copy them only on that node.
import { mountsClaim, workloads } from '../../../jobs/gate/workloads.ts';
import type { Mover } from '../../../jobs/pod/mover.ts';
import { nodesNamedIn, type Placement } from '../../../jobs/pod/placement.ts';
import { type PersistentVolumeClaim, type Pod, SELECTED_NODE, type Unsaved } from '../../../kube/objects.ts';
import type { Round } from '../../../pass/round.ts';
import { reachOf } from '../../../volumes/binding.ts';

/** The mover of a claim that binds only for a pod decides where the copy is made. */
export async function placeStaged(
  round: Round,
  { defaults }: Mover,
  source: PersistentVolumeClaim,
  copy: PersistentVolumeClaim,
): Promise<Placement> {
  if (defaults.sourceColocation?.mode === 'Disabled') return {};
  const isBound = Boolean(copy.spec?.volumeName);
  const terms = await reachOf(round, isBound ? copy : source);
  const isLocal = nodesNamedIn(terms).length > 0;
  if (isLocal) return { terms, tolerations: (await holderOf(round, source))?.spec?.tolerations };
  // A snapshot can be used in any zone, but a clone is made in that of its source.
  return !isBound && copy.spec?.dataSource?.kind === 'PersistentVolumeClaim' ? { terms } : {};
}

/** For a claim that binds at once: no pod tells the driver where to make it, so the claim does. */
export async function onSourceNode(
  round: Round,
  source: PersistentVolumeClaim,
  copy: Unsaved<PersistentVolumeClaim>,
): Promise<Unsaved<PersistentVolumeClaim>> {
  const local = nodesNamedIn(await reachOf(round, source));
  if (local.length === 0) return copy;
  // A label's value need not be the name of a Node, and the annotation must be.
  const known = [(await holderOf(round, source))?.spec?.nodeName, source.metadata.annotations?.[SELECTED_NODE]];
  const node = known.find((name) => name && local.includes(name));
  return node ? { ...copy, metadata: { ...copy.metadata, annotations: { [SELECTED_NODE]: node } } } : copy;
}

async function holderOf({ view }: Round, { metadata }: PersistentVolumeClaim): Promise<Pod | undefined> {
  return (await workloads(view, metadata.namespace)).find((pod) => mountsClaim(pod, metadata.name));
}
