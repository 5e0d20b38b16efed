// A ReadWriteOnce volume is attached to one node, so a mover that mounts it must run there.

import { type PersistentVolumeClaim, SELECTED_NODE, type Unsaved } from '../../kube/objects.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import type { Round } from '../../pass/round.ts';
import type { Mover } from '../pod/mover.ts';
import { HOSTNAME, type Placement } from '../pod/placement.ts';
import { mountsClaim, workloads } from './workloads.ts';

/** Where a mover that mounts `claim` must run, or why it cannot. */
export async function colocate(
  round: Round,
  { defaults }: Mover,
  claim: Unsaved<PersistentVolumeClaim>,
  role: 'source' | 'target' = 'source',
): Promise<Placement | Outcome> {
  const mode = defaults.sourceColocation?.mode ?? 'Auto';
  const modes = claim.status?.accessModes ?? claim.spec?.accessModes ?? [];
  if (mode === 'Disabled' || modes.includes('ReadWriteMany') || modes.includes('ReadOnlyMany')) return {};
  const { name, namespace } = claim.metadata;
  const holder = (await workloads(round.view, namespace)).find((pod) => pod.spec?.nodeName && mountsClaim(pod, name));
  if (modes.includes('ReadWriteOncePod')) {
    if (!holder) return {};
    return stalled(
      'ClaimInUse',
      `Claim ${name} is ReadWriteOncePod and pod ${holder.metadata.name} has it, so no mover can mount it. ` +
        'Scale the workload down or, for backups, use copyMethod: Snapshot.',
    );
  }
  if (holder) return { node: holder.spec?.nodeName, tolerations: holder.spec?.tolerations };
  const node = await nodeOfVolume(round, claim.spec?.volumeName);
  // A restore's target is new, or its app is stopped, so it is meant to be on no node.
  if (node || mode === 'Auto' || role === 'target') return { node };
  return waiting(
    'SourceNodeUnknown',
    `sourceColocation is Required, but no pod, volume or attachment shows the node of claim ${name}. Start its workload, or use Auto.`,
    { event: 'Warning' },
  );
}

/** For a claim without a volume yet: the node that was chosen for its pod, which is still waiting to be put there. */
export async function followConsumer(
  { view }: Round,
  { defaults }: Mover,
  { metadata }: Unsaved<PersistentVolumeClaim>,
): Promise<Placement> {
  const node = metadata.annotations?.[SELECTED_NODE];
  if (!node || defaults.sourceColocation?.mode === 'Disabled') return {};
  const consumer = (await workloads(view, metadata.namespace)).find((pod) => mountsClaim(pod, metadata.name));
  return { node, tolerations: consumer?.spec?.tolerations };
}

async function nodeOfVolume({ view, settings }: Round, volumeName: string | undefined): Promise<string | undefined> {
  if (!volumeName || settings.scope === 'namespaced') return undefined;
  const volume = await view.get('PersistentVolume', volumeName);
  const terms = volume?.spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  const hosts = terms.flatMap(({ matchExpressions = [] }) =>
    matchExpressions.flatMap(({ key, operator, values = [] }) => (key === HOSTNAME && operator === 'In' ? values : [])),
  );
  if (hosts.length === 1) return hosts[0];
  const attachments = await view.list('VolumeAttachment');
  return attachments.find(({ spec, status }) => status?.attached && spec.source.persistentVolumeName === volumeName)
    ?.spec.nodeName;
}
