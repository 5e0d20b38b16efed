export const GROUP = 'kopiur.home-operations.com';
export const API_VERSION = `${GROUP}/v1alpha1`;

export interface Resource<Namespaced extends boolean = boolean> {
  apiVersion: string;
  plural: string;
  namespaced: Namespaced;
  /** Newer than `apiVersion`, newest first. The first that the cluster serves is used in its place. */
  prefer?: readonly string[];
}

const namespaced = (apiVersion: string, plural: string): Resource<true> => ({ apiVersion, plural, namespaced: true });
const clusterWide = (apiVersion: string, plural: string): Resource<false> => ({
  apiVersion,
  plural,
  namespaced: false,
});

const GROUP_SNAPSHOTS = 'groupsnapshot.storage.k8s.io';
const prefer = [`${GROUP_SNAPSHOTS}/v1`, `${GROUP_SNAPSHOTS}/v1beta2`];

/** Where the API server keeps each kind that we read or write. */
export const resources = {
  Repository: namespaced(API_VERSION, 'repositories'),
  ClusterRepository: clusterWide(API_VERSION, 'clusterrepositories'),
  SnapshotPolicy: namespaced(API_VERSION, 'snapshotpolicies'),
  Snapshot: namespaced(API_VERSION, 'snapshots'),
  SnapshotSchedule: namespaced(API_VERSION, 'snapshotschedules'),
  Restore: namespaced(API_VERSION, 'restores'),
  Maintenance: namespaced(API_VERSION, 'maintenances'),
  RepositoryReplication: namespaced(API_VERSION, 'repositoryreplications'),
  SnapshotReplication: namespaced(API_VERSION, 'snapshotreplications'),

  ConfigMap: namespaced('v1', 'configmaps'),
  Namespace: clusterWide('v1', 'namespaces'),
  PersistentVolume: clusterWide('v1', 'persistentvolumes'),
  PersistentVolumeClaim: namespaced('v1', 'persistentvolumeclaims'),
  Pod: namespaced('v1', 'pods'),
  Secret: namespaced('v1', 'secrets'),
  Service: namespaced('v1', 'services'),
  ServiceAccount: namespaced('v1', 'serviceaccounts'),
  Deployment: namespaced('apps/v1', 'deployments'),
  StatefulSet: namespaced('apps/v1', 'statefulsets'),
  CronJob: namespaced('batch/v1', 'cronjobs'),
  Job: namespaced('batch/v1', 'jobs'),
  Lease: namespaced('coordination.k8s.io/v1', 'leases'),
  Event: namespaced('events.k8s.io/v1', 'events'),
  RoleBinding: namespaced('rbac.authorization.k8s.io/v1', 'rolebindings'),
  StorageClass: clusterWide('storage.k8s.io/v1', 'storageclasses'),
  VolumeAttachment: clusterWide('storage.k8s.io/v1', 'volumeattachments'),
  VolumeSnapshot: namespaced('snapshot.storage.k8s.io/v1', 'volumesnapshots'),
  VolumeSnapshotClass: clusterWide('snapshot.storage.k8s.io/v1', 'volumesnapshotclasses'),
  VolumeSnapshotContent: clusterWide('snapshot.storage.k8s.io/v1', 'volumesnapshotcontents'),
  VolumeGroupSnapshot: { ...namespaced(`${GROUP_SNAPSHOTS}/v1beta1`, 'volumegroupsnapshots'), prefer },
  VolumeGroupSnapshotClass: { ...clusterWide(`${GROUP_SNAPSHOTS}/v1beta1`, 'volumegroupsnapshotclasses'), prefer },
  CustomResourceDefinition: clusterWide('apiextensions.k8s.io/v1', 'customresourcedefinitions'),
  MutatingWebhookConfiguration: clusterWide('admissionregistration.k8s.io/v1', 'mutatingwebhookconfigurations'),
  ValidatingAdmissionPolicy: clusterWide('admissionregistration.k8s.io/v1', 'validatingadmissionpolicies'),
  ValidatingAdmissionPolicyBinding: clusterWide('admissionregistration.k8s.io/v1', 'validatingadmissionpolicybindings'),
  ValidatingWebhookConfiguration: clusterWide('admissionregistration.k8s.io/v1', 'validatingwebhookconfigurations'),
} as const satisfies Record<string, Resource>;

export type ResourceKind = keyof typeof resources;

/** Empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

export function isResourceKind(kind: string): kind is ResourceKind {
  return Object.hasOwn(resources, kind);
}

/**
 * The URL path of an object, or of a collection when `name` is left out.
 *
 * @example
 * resourcePath('Job', 'media', 'nightly'); // /apis/batch/v1/namespaces/media/jobs/nightly
 */
export function resourcePath(
  kind: ResourceKind,
  namespace?: string,
  name?: string,
  apiVersion: string = resources[kind].apiVersion,
): string {
  const resource = resources[kind];
  const root = apiVersion.includes('/') ? '/apis' : '/api';
  const scope = resource.namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${root}/${apiVersion}${scope}/${resource.plural}${name === undefined ? '' : `/${segment(name)}`}`;
}

/** Names come from users' references. An empty one or a dot would address the collection or its parent. */
function segment(name: string): string {
  if (name === '' || name === '.' || name === '..') throw new Error(`"${name}" is not a valid object name`);
  return encodeURIComponent(name);
}
