// Objects as the API server stores them. The types of the same names in `shared` also fit a manifest, which has no UID yet.
import type { KopiurKind, ObjectOf as ManifestOf } from '@kopiur/shared/api';
import type { KubeObject, ObjectMeta } from '@kopiur/shared/reader';
import type { ResourceKind, resources } from '@kopiur/shared/resources';
import type * as k8s from '@kubernetes/client-node';

/** client-node's types as plain JSON has them: times are strings. */
export type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T]: Wire<T[Key]> }
      : T;

type StoredMeta<Kind extends ResourceKind> = ObjectMeta & {
  uid: string;
} & ((typeof resources)[Kind]['namespaced'] extends true ? { namespace: string } : unknown);

/** An object that is yet to be created. */
export type Unsaved<T extends KubeObject> = Omit<T, 'metadata'> & { metadata: Omit<T['metadata'], 'uid'> };

export type ObjectOf<Kind extends KopiurKind> = {
  [Each in KopiurKind]: ManifestOf<Each> & { metadata: StoredMeta<Each> };
}[Kind];
export type KopiurObject = ObjectOf<KopiurKind>;

type Repository = ObjectOf<'Repository'>;
type ClusterRepository = ObjectOf<'ClusterRepository'>;
export type AnyRepository = Repository | ClusterRepository;
export type SnapshotPolicy = ObjectOf<'SnapshotPolicy'>;
export type Snapshot = ObjectOf<'Snapshot'>;
export type SnapshotSchedule = ObjectOf<'SnapshotSchedule'>;
export type Restore = ObjectOf<'Restore'>;
export type Maintenance = ObjectOf<'Maintenance'>;
export type RepositoryReplication = ObjectOf<'RepositoryReplication'>;
export type SnapshotReplication = ObjectOf<'SnapshotReplication'>;

export type Job = ObjectOfKind<'Job'>;
export type Lease = ObjectOfKind<'Lease'>;
export type PersistentVolume = ObjectOfKind<'PersistentVolume'>;
export type PersistentVolumeClaim = ObjectOfKind<'PersistentVolumeClaim'>;
export type Pod = ObjectOfKind<'Pod'>;
export type Secret = ObjectOfKind<'Secret'>;
export type StorageClass = ObjectOfKind<'StorageClass'>;

export type Affinity = Wire<k8s.V1Affinity>;
export type EnvVar = Wire<k8s.V1EnvVar>;
export type NodeSelectorTerm = Wire<k8s.V1NodeSelectorTerm>;
export type PodSpec = Wire<k8s.V1PodSpec>;
export type Toleration = Wire<k8s.V1Toleration>;
export type Volume = Wire<k8s.V1Volume>;

interface BuiltIn {
  ConfigMap: k8s.V1ConfigMap;
  CronJob: k8s.V1CronJob;
  Deployment: k8s.V1Deployment;
  Job: k8s.V1Job;
  Lease: k8s.V1Lease;
  Namespace: k8s.V1Namespace;
  PersistentVolume: k8s.V1PersistentVolume;
  PersistentVolumeClaim: k8s.V1PersistentVolumeClaim;
  Pod: k8s.V1Pod;
  Secret: k8s.V1Secret;
  Service: k8s.V1Service;
  StatefulSet: k8s.V1StatefulSet;
  StorageClass: k8s.V1StorageClass;
  ValidatingWebhookConfiguration: k8s.V1ValidatingWebhookConfiguration;
  VolumeAttachment: k8s.V1VolumeAttachment;
}

/** The API server has validated a built-in kind. Any other must be parsed by whoever reads it. */
export type ObjectOfKind<Kind extends ResourceKind> = {
  apiVersion: string;
  kind: string;
  metadata: StoredMeta<Kind>;
} & (Kind extends keyof BuiltIn ? Wire<Omit<BuiltIn[Kind], 'apiVersion' | 'kind' | 'metadata'>> : KubeObject);

export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

export function isBlock(claim: Pick<PersistentVolumeClaim, 'spec'> | undefined): boolean {
  return claim?.spec?.volumeMode === 'Block';
}
