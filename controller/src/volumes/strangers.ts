// Kubernetes binds a new claim to any free volume of its class that is large enough, whatever the claim's dataSource,
// and provisioners refuse a selector. So a claim of ours is shaped so that no free volume fits it.
import { MIB, parseQuantity } from '@kopiur/shared/quantity';
import type { ObjectMeta } from '@kopiur/shared/reader';
import type { PersistentVolume, PersistentVolumeClaim, StorageClass } from '../kube/objects.ts';
import { SELECTED_NODE } from '../kube/objects.ts';
import { type Outcome, waiting } from '../pass/conditions.ts';
import type { Round } from '../pass/round.ts';

type Claim = Pick<PersistentVolumeClaim, 'spec'> & { metadata: ObjectMeta };

/** A claim grows by at most this factor to get past a free volume. */
const MAX_GROWTH = 2;

/**
 * The claim to create in place of `claim`: the same, or a little larger than each free volume that would fit it.
 * A volume may still come free before the claim is bound, so ask `bindingOf` before anything uses it.
 */
export async function avoidStrangers<T extends Claim>(round: Round, claim: T): Promise<T | Outcome> {
  const strangers = await strangersFor(round, claim);
  const [largest] = strangers.toSorted((a, b) => capacityOf(b) - capacityOf(a));
  if (!largest) return claim;
  const provisioner = (await classOf(round, claim))?.provisioner;
  const provisions = provisioner !== undefined && provisioner !== 'kubernetes.io/no-provisioner';
  const reserved = strangers.find(({ spec }) => spec?.claimRef);
  if (reserved || !provisions || capacityOf(largest) > requestOf(claim) * MAX_GROWTH)
    return inTheWay(reserved ?? largest, claim);
  const storage = `${Math.floor(capacityOf(largest) / MIB) + 1}Mi`;
  return { ...claim, spec: { ...claim.spec, resources: { requests: { storage } } } };
}

/** The volumes that Kubernetes may give to this unbound claim. A namespaced install may not look, and finds none. */
export async function strangersFor(round: Round, claim: Claim): Promise<PersistentVolume[]> {
  if (round.settings.scope === 'namespaced') return [];
  const { metadata, spec } = claim;
  const free = (await round.view.list('PersistentVolume')).filter(
    (volume) =>
      isFreeFor(volume, claim) &&
      capacityOf(volume) >= requestOf(claim) &&
      (volume.spec?.volumeMode ?? 'Filesystem') === (spec?.volumeMode ?? 'Filesystem') &&
      (volume.spec?.claimRef || (spec?.accessModes ?? []).every((mode) => volume.spec?.accessModes?.includes(mode))),
  );
  if (free.length === 0) return [];
  const storageClass = await classOf(round, claim);
  const className = spec?.storageClassName ?? storageClass?.metadata.name ?? '';
  // Once such a claim has its node, neither the scheduler nor the volume controller looks among the free volumes.
  const placed = storageClass?.volumeBindingMode === 'WaitForFirstConsumer' && metadata.annotations?.[SELECTED_NODE];
  return free.filter(
    (volume) => volume.spec?.claimRef || (!placed && (volume.spec?.storageClassName ?? '') === className),
  );
}

export function inTheWay({ metadata: { name } }: PersistentVolume, claim: Claim): Outcome {
  const reserve = `kubectl patch pv ${name} -p '{"spec":{"claimRef":{"namespace":"NAMESPACE","name":"CLAIM"}}}'`;
  return waiting(
    'AvailableVolumeInTheWay',
    `Kubernetes would bind claim ${claim.metadata.name} to PersistentVolume ${name}, which is Available and may hold other data. ` +
      `Reserve that volume for the claim that it is meant for: ${reserve}`,
    { event: 'Warning' },
  );
}

function isFreeFor({ metadata, spec }: PersistentVolume, claim: Claim): boolean {
  const ref = spec?.claimRef;
  if (metadata.deletionTimestamp) return false;
  return !ref || (!ref.uid && ref.name === claim.metadata.name && ref.namespace === claim.metadata.namespace);
}

/** A claim that names no class gets the newest default one. */
export async function classOf({ view }: Round, { spec }: Claim): Promise<StorageClass | undefined> {
  const wanted = spec?.storageClassName;
  return (await view.list('StorageClass'))
    .filter((each) => (wanted === undefined ? isDefaultClass(each) : each.metadata.name === wanted))
    .sort((a, b) => (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? ''))[0];
}

export function isDefaultClass({ metadata }: StorageClass): boolean {
  return metadata.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true';
}

function capacityOf({ spec }: PersistentVolume): number {
  return parseQuantity(spec?.capacity?.storage ?? 0) ?? 0;
}

function requestOf({ spec }: Claim): number {
  return parseQuantity(spec?.resources?.requests?.storage ?? 0) ?? 0;
}
