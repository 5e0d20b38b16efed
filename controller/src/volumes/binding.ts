// Whether a claim of ours got a volume that was provisioned for it, and how any other volume is given back.
import { GROUP } from '@kopiur/shared/resources';
import type { NodeSelectorTerm, PersistentVolume, PersistentVolumeClaim } from '../kube/objects.ts';
import type { Plan } from '../pass/plan.ts';
import { once, type Planner } from '../pass/planner.ts';
import type { Round } from '../pass/round.ts';
import { classOf, strangersFor } from './strangers.ts';

/** On a volume that is being given back. The label holds its own reclaim policy, and the annotation our claim's UID. */
const RETURNING = `${GROUP}/returning`;
/** Kubernetes sets it on a volume that it picked for a claim. A provisioner's volume names its claim from the start. */
const PICKED = 'pv.kubernetes.io/bound-by-controller';

type Claim = Pick<PersistentVolumeClaim, 'metadata' | 'spec'>;

export type Binding = { state: 'unbound' } | { state: 'own' | 'foreign'; volume: PersistentVolume };

/**
 * It counts from the moment that a volume names the claim, which is before the claim is `Bound`. Cluster scope only.
 * `listed` saves a request where the round lists all volumes anyway.
 */
export async function bindingOf({ view }: Round, claim: Claim, from?: 'listed'): Promise<Binding> {
  const name = claim.spec?.volumeName;
  const candidates =
    name && !from
      ? [await view.get('PersistentVolume', name)]
      : (await view.list('PersistentVolume')).filter(({ metadata }) => !name || metadata.name === name);
  const volume = candidates.find((each) => each?.spec?.claimRef && each.spec.claimRef.uid === claim.metadata.uid);
  if (!volume) return { state: 'unbound' };
  return { state: wasProvisionedFor(volume, claim) ? 'own' : 'foreign', volume };
}

/** Most provisioners name a volume after its claim's UID, but they can be told to shorten it. */
function wasProvisionedFor(volume: PersistentVolume, claim: Claim): boolean {
  const { name, annotations, creationTimestamp = '' } = volume.metadata;
  if (claim.metadata.uid && name.endsWith(claim.metadata.uid)) return true;
  const provisioned = annotations?.['pv.kubernetes.io/provisioned-by'] !== undefined;
  return provisioned && !wasPicked(volume) && creationTimestamp >= (claim.metadata.creationTimestamp ?? '');
}

/** If not, its provisioner or a person meant it for the claim that it names. */
export function wasPicked({ metadata }: PersistentVolume): boolean {
  return metadata.annotations?.[PICKED] !== undefined;
}

/** Where the claim's volume can be reached. Nothing if anywhere, or if that is not known. */
export async function reachOf({ view, settings }: Round, { spec }: Claim): Promise<NodeSelectorTerm[] | undefined> {
  if (!spec?.volumeName || settings.scope === 'namespaced') return undefined;
  return (await view.get('PersistentVolume', spec.volumeName))?.spec?.nodeAffinity?.required?.nodeSelectorTerms;
}

/** As `deleteClaim`, for a stage, a cache or a drill: its own volume goes too, even if its class retains volumes. */
export async function discardClaim(plan: Plan, claim: PersistentVolumeClaim): Promise<void> {
  if (plan.round.settings.scope === 'namespaced') return plan.delete(claim);
  const binding = await bindingOf(plan.round, claim);
  if (binding.state === 'own') reclaim(plan, binding.volume);
  await deleteClaim(plan, claim);
}

/** As `discardClaim`, but a volume is kept if a person, and not its class, set it to `Retain`. */
export async function discardUnlessKept(plan: Plan, claim: PersistentVolumeClaim): Promise<void> {
  const retains = (await classOf(plan.round, claim))?.reclaimPolicy === 'Retain';
  await (retains ? discardClaim : deleteClaim)(plan, claim);
}

/** Only for a volume that was provisioned for a claim of ours, and holds nothing but a copy. */
export function reclaim(plan: Plan, volume: PersistentVolume): void {
  if (volume.spec?.persistentVolumeReclaimPolicy === 'Retain')
    plan.patch(volume, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
}

/** Deletes a claim of ours. A volume that was not provisioned for it survives, and `planVolumeReturn` frees it again. */
export async function deleteClaim(plan: Plan, claim: PersistentVolumeClaim): Promise<void> {
  for (const volume of await volumesAtRisk(plan.round, claim)) {
    const { labels, annotations } = volume.metadata;
    if (labels?.[RETURNING] && annotations?.[RETURNING] === claim.metadata.uid) continue;
    const policy = labels?.[RETURNING] ?? volume.spec?.persistentVolumeReclaimPolicy ?? 'Retain';
    plan.patch(volume, {
      metadata: { labels: { [RETURNING]: policy }, annotations: { [RETURNING]: claim.metadata.uid } },
      spec: { persistentVolumeReclaimPolicy: 'Retain' },
    });
  }
  plan.delete(claim);
}

/** Kubernetes may bind a free volume just as the claim goes, and would then reclaim it. */
async function volumesAtRisk(round: Round, claim: PersistentVolumeClaim): Promise<PersistentVolume[]> {
  const binding = await bindingOf(round, claim);
  if (binding.state !== 'unbound') return binding.state === 'foreign' ? [binding.volume] : [];
  if (claim.spec?.volumeName || claim.metadata.deletionTimestamp) return [];
  return (await strangersFor(round, claim)).filter(({ spec }) => spec?.persistentVolumeReclaimPolicy !== 'Retain');
}

export const planVolumeReturn: Planner = once('volumes to give back', async (plan) => {
  if (plan.round.settings.scope === 'namespaced') return;
  for (const volume of await plan.round.view.list('PersistentVolume', { labelSelector: RETURNING })) {
    const { labels, annotations } = volume.metadata;
    const [holder, phase] = [volume.spec?.claimRef?.uid, volume.status?.phase];
    if (holder && holder === annotations?.[RETURNING]) {
      // Any earlier, Kubernetes would bind it again to our claim, which still names it.
      if (phase === 'Released') free(plan, volume);
    } else if (phase === 'Available' || (holder && phase === 'Bound')) {
      // Not in the patch that frees it: a provisioner erases a Delete volume whose phase still says Released.
      plan.patch(volume, {
        metadata: { labels: { [RETURNING]: null }, annotations: { [RETURNING]: null } },
        spec: { persistentVolumeReclaimPolicy: labels?.[RETURNING] },
      });
    }
  }
});

function free(plan: Plan, volume: PersistentVolume): void {
  const claimRef = wasPicked(volume) ? null : { uid: null, resourceVersion: null };
  plan.patch(volume, { metadata: { annotations: { [PICKED]: null } }, spec: { claimRef } });
}
