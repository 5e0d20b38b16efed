// The objects of the populator handshake: the user's claim, its prime, and the volume that passes between them.

import { groupBy } from '@kopiur/shared/group';
import { h8 } from '@kopiur/shared/hash';
import { annotations, labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { startupMs } from '../../jobs/pod/build.ts';
import { type JobName, nameJob } from '../../jobs/run/names.ts';
import {
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Restore,
  SELECTED_NODE,
  type Unsaved,
} from '../../kube/objects.ts';
import { populatorOf, volumesByName } from '../../model/claims/unfilled.ts';
import { isOwnedBy, managedObject, type Plan } from '../../pass/plan.ts';
import { perRound, type Round } from '../../pass/round.ts';

export const POPULATE = 'restore-populate';
/** On a prime whose claim was bound elsewhere while it was filled. It is never deleted. */
export const HIJACKED = `${GROUP}/populate-hijacked`;
export const HIJACKED_REASON = 'PopulateHijacked';

const claimsByNamespace = perRound(async ({ view }) =>
  groupBy(await view.list('PersistentVolumeClaim'), ({ metadata }) => metadata.namespace),
);

const handedVolumesByClaim = perRound(async ({ view }) =>
  groupBy(await view.list('PersistentVolume'), ({ metadata, spec }) =>
    metadata.annotations?.[annotations.originalReclaimPolicy] ? spec?.claimRef?.uid : undefined,
  ),
);

/** The claims that ask this Restore for their data, by name, and the primes that it has made. */
export async function claimsOf(
  round: Round,
  restore: Restore,
): Promise<{ claims: PersistentVolumeClaim[]; primes: PersistentVolumeClaim[] }> {
  const { name, namespace } = restore.metadata;
  const all = (await claimsByNamespace(round)).get(namespace) ?? [];
  const claims = all.filter(
    (claim) => populatorOf(claim) === name && (isBound(claim) || !claim.metadata.deletionTimestamp),
  );
  return {
    claims: claims.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name)),
    primes: all.filter((claim) => claim.metadata.labels?.[labels.op] === POPULATE && isOwnedBy(claim, restore)),
  };
}

export function isBound({ spec, status }: PersistentVolumeClaim): boolean {
  return Boolean(spec?.volumeName) || status?.phase === 'Bound';
}

export function primeName(claimUid: string): string {
  return `prime-${claimUid}`;
}

/** The claim's UID is in it, so that an earlier claim's Job never counts for a new one. */
export function populateJobName({ view }: Round, { metadata }: Restore, claimUid: string): JobName {
  return nameJob(view, `${metadata.name}-populate-${h8(claimUid)}`, metadata.namespace);
}

export async function awaitsConsumer({ view }: Round, { metadata, spec }: PersistentVolumeClaim): Promise<boolean> {
  if (!spec?.storageClassName || metadata.annotations?.[SELECTED_NODE]) return false;
  return (await view.get('StorageClass', spec.storageClassName))?.volumeBindingMode === 'WaitForFirstConsumer';
}

export function buildPrime(restore: Restore, claim: PersistentVolumeClaim): Unsaved<PersistentVolumeClaim> {
  const { uid, namespace } = claim.metadata;
  const node = claim.metadata.annotations?.[SELECTED_NODE];
  const metadata = {
    name: primeName(uid),
    namespace,
    labels: { [labels.op]: POPULATE },
    annotations: node ? { [SELECTED_NODE]: node } : undefined,
  };
  const spec = {
    ...claim.spec,
    dataSource: undefined,
    dataSourceRef: undefined,
    volumeName: undefined,
    selector: undefined,
  };
  return { ...managedObject('PersistentVolumeClaim', metadata, restore), spec, status: undefined };
}

export function markHijacked(plan: Plan, prime: PersistentVolumeClaim | undefined): void {
  if (prime && !prime.metadata.annotations?.[HIJACKED])
    plan.patch(prime, { metadata: { annotations: { [HIJACKED]: 'true' } } });
}

/** Earlier releases started the Job before the prime had a volume. Its time to start counts from when that is there. */
export async function isAwaitingVolume(
  round: Round,
  { spec }: Restore,
  prime: PersistentVolumeClaim | undefined,
): Promise<boolean> {
  if (!prime) return false;
  const volume = (await volumesByName(round)).get(prime.spec?.volumeName ?? '');
  return !volume || round.now <= Date.parse(volume.metadata.creationTimestamp ?? '') + startupMs(spec.failurePolicy);
}

/** The volume that was handed to this very claim, and not yet given its reclaim policy back. */
export async function handedVolume(round: Round, claimUid: string): Promise<PersistentVolume | undefined> {
  return (await handedVolumesByClaim(round)).get(claimUid)?.[0];
}

/** In one patch, so that the volume is never without a claim while it could still be reclaimed. */
export function handOver(plan: Plan, volume: PersistentVolume, claim: PersistentVolumeClaim): void {
  const { name, namespace, uid } = claim.metadata;
  plan.patch(volume, {
    metadata: {
      annotations: { [annotations.originalReclaimPolicy]: volume.spec?.persistentVolumeReclaimPolicy ?? 'Retain' },
    },
    spec: { persistentVolumeReclaimPolicy: 'Retain', claimRef: { name, namespace, uid, resourceVersion: null } },
  });
}

export function endHandover(plan: Plan, volume: PersistentVolume, policy: 'original' | 'Retain'): void {
  const original = volume.metadata.annotations?.[annotations.originalReclaimPolicy];
  plan.patch(volume, {
    metadata: { annotations: { [annotations.originalReclaimPolicy]: null } },
    spec: { persistentVolumeReclaimPolicy: policy === 'original' ? original : policy },
  });
}
