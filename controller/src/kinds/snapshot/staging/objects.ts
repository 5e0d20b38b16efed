// The objects of a stage, and their names.
import type { LabelSelector } from '@kopiur/shared/api';
import { clip, h8 } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { quantityExceeds } from '@kopiur/shared/quantity';
import type { KubeObject } from '@kopiur/shared/reader';
import type { PersistentVolumeClaim, Snapshot, SnapshotPolicy, Unsaved } from '../../../kube/objects.ts';
import { managedObject } from '../../../pass/plan.ts';
import { captureStatus } from './csi.ts';

export function stagedName({ metadata: { name } }: Snapshot, suffix: 'snap' | 'src'): string {
  const plain = `${name}-${suffix}`;
  if (plain.length <= 63) return plain;
  const tail = `-${h8(name)}-${suffix}`;
  return clip(name, 63 - tail.length) + tail;
}

export function buildVolumeSnapshot(owner: Snapshot, claim: string, className: string): KubeObject {
  const metadata = {
    name: stagedName(owner, 'snap'),
    namespace: owner.metadata.namespace,
    labels: { [labels.component]: 'staged-source-snapshot' },
  };
  return {
    ...managedObject('VolumeSnapshot', metadata, owner),
    spec: { volumeSnapshotClassName: className, source: { persistentVolumeClaimName: claim } },
  };
}

/** It has no owner, as it must outlive whichever member made it. */
export function buildGroupSnapshot(
  { name, namespace, group }: { name: string; namespace: string; group: string },
  selector: LabelSelector,
  className: string,
): KubeObject {
  return {
    ...managedObject('VolumeGroupSnapshot', { name, namespace, labels: { [labels.group]: group } }),
    spec: { volumeGroupSnapshotClassName: className, source: { selector } },
  };
}

/** A copy of `source`: made from `volumeSnapshot`, or without one, a clone. */
export function buildStagedClaim(
  owner: Snapshot,
  { staging }: SnapshotPolicy['spec'],
  source: PersistentVolumeClaim,
  storageClassName: string,
  volumeSnapshot: KubeObject | undefined,
): Unsaved<PersistentVolumeClaim> {
  const metadata = {
    name: stagedName(owner, 'src'),
    namespace: owner.metadata.namespace,
    labels: { [labels.component]: 'staged-source' },
  };
  // A driver refuses a copy smaller than its origin, and a volume can be larger than its claim asked for.
  const originSize = (volumeSnapshot && captureStatus(volumeSnapshot).restoreSize) ?? source.status?.capacity?.storage;
  return {
    ...managedObject('PersistentVolumeClaim', metadata, owner),
    spec: {
      storageClassName,
      accessModes: staging?.accessModes?.length ? staging.accessModes : source.spec?.accessModes,
      volumeMode: source.spec?.volumeMode,
      resources: { requests: { storage: larger(source.spec?.resources?.requests?.storage ?? '0', originSize ?? '0') } },
      dataSource: volumeSnapshot
        ? { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: volumeSnapshot.metadata.name }
        : { kind: 'PersistentVolumeClaim', name: source.metadata.name },
    },
    status: undefined,
  };
}

function larger(a: string, b: string): string {
  return quantityExceeds(b, a) ? b : a;
}
