import type { KubeObject, ObjectMeta } from '@kopiur/shared/reader';
import type * as k8s from '@kubernetes/client-node';

/** client-node's types as plain JSON has them: times are strings. */
export type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T]: Wire<T[Key]> }
      : T;

interface Envelope {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

type Stored<T> = Envelope & Wire<Omit<T, keyof Envelope>>;

export type ConfigMap = Stored<k8s.V1ConfigMap>;
export type Job = Stored<k8s.V1Job>;
export type Lease = Stored<k8s.V1Lease>;
export type Namespace = Stored<k8s.V1Namespace>;
export type PersistentVolume = Stored<k8s.V1PersistentVolume>;
export type PersistentVolumeClaim = Stored<k8s.V1PersistentVolumeClaim>;
export type Pod = Stored<k8s.V1Pod>;
export type Secret = Stored<k8s.V1Secret>;
export type StorageClass = Stored<k8s.V1StorageClass>;

export type Affinity = Wire<k8s.V1Affinity>;
export type Container = Wire<k8s.V1Container>;
export type EnvVar = Wire<k8s.V1EnvVar>;
export type PodSpec = Wire<k8s.V1PodSpec>;
export type Toleration = Wire<k8s.V1Toleration>;
export type Volume = Wire<k8s.V1Volume>;
export type VolumeMount = Wire<k8s.V1VolumeMount>;

interface BuiltIn {
  ConfigMap: ConfigMap;
  CronJob: Stored<k8s.V1CronJob>;
  Deployment: Stored<k8s.V1Deployment>;
  Job: Job;
  Lease: Lease;
  Namespace: Namespace;
  PersistentVolume: PersistentVolume;
  PersistentVolumeClaim: PersistentVolumeClaim;
  Pod: Pod;
  Secret: Secret;
  Service: Stored<k8s.V1Service>;
  StorageClass: StorageClass;
  ValidatingWebhookConfiguration: Stored<k8s.V1ValidatingWebhookConfiguration>;
  VolumeAttachment: Stored<k8s.V1VolumeAttachment>;
}

/** The API server has validated a built-in kind. Any other must be parsed by whoever reads it. */
export type ObjectOfKind<Kind> = Kind extends keyof BuiltIn ? BuiltIn[Kind] : KubeObject;

export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
