import type { FailurePolicy } from '@kopiur/shared/api';
import { mounts as paths } from '@kopiur/shared/mover/connection';
import { PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import { encodeOrder, ORDER_ENV, type Order } from '@kopiur/shared/mover/protocol';
import { annotations } from '@kopiur/shared/names';
import type { Affinity, EnvVar, Job, PodSpec, Unsaved } from '../../kube/objects.ts';
import { managedObject, type Owner } from '../../pass/plan.ts';
import type { Settings } from '../../settings.ts';
import { type Access, type Mount, PROJECTED } from './access.ts';
import { throwawayVolume } from './cache.ts';
import type { Mover } from './mover.ts';
import { type Placement, requirePlace } from './placement.ts';
import { DISK_GROUP, joinGroups, overlay, withoutDefaultIds } from './security.ts';

export interface MoverPod {
  order: Order;
  mover: Mover;
  /** One for each repository that the order opens. A hook has none. */
  access?: readonly Access[];
  /** The source, the target or a scratch volume. */
  mounts?: readonly Mount[];
  /** From `persistentCache`. Without it the cache ends with the pod. */
  cacheClaim?: string | undefined;
  placement?: Placement | undefined;
  env?: readonly EnvVar[];
  /** Only for a `workloadExec` hook and a stream's relay, which open no repository. No other pod gets a token. */
  execAs?: string | undefined;
}

export interface JobRequest extends MoverPod {
  /** At most 57 characters. */
  name: string;
  namespace: string;
  owner?: Owner | undefined;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  failurePolicy?: FailurePolicy | undefined;
}

export const DEFAULT_FAILURE_POLICY = {
  backoffLimit: 2,
  activeDeadlineSeconds: 48 * 3600,
  podStartupDeadlineSeconds: 300,
};

/** How long a pod gets to start. */
export function startupMs(policy: FailurePolicy | undefined): number {
  return (policy?.podStartupDeadlineSeconds ?? DEFAULT_FAILURE_POLICY.podStartupDeadlineSeconds) * 1000;
}

export function buildJob(settings: Settings, request: JobRequest): Unsaved<Job> {
  const { name, namespace, owner, mover, access = [] } = request;
  const limits = {
    ...DEFAULT_FAILURE_POLICY,
    ...overlay<Partial<typeof DEFAULT_FAILURE_POLICY>>([request.failurePolicy]),
  };
  const envelope = managedObject(
    'Job',
    {
      name,
      namespace,
      labels: {
        ...mover.defaults.podLabels,
        ...request.labels,
        ...(access.some(({ copies }) => copies.length > 0) && PROJECTED),
      },
      annotations: {
        ...request.annotations,
        [annotations.ttlSeconds]: String(Math.min(Math.max(0, mover.ttlSeconds), 2 ** 31 - 1)),
        [annotations.startupDeadlineSeconds]: String(limits.podStartupDeadlineSeconds),
      },
    },
    owner,
  );
  const labels = Object.assign({}, envelope.metadata.labels, ...access.map(({ podLabels }) => podLabels));
  return {
    ...envelope,
    status: undefined,
    spec: {
      backoffLimit: limits.backoffLimit,
      podReplacementPolicy: 'Failed',
      podFailurePolicy: {
        rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [PERMANENT_FAILURE_EXIT_CODE] } }],
      },
      template: {
        metadata: { labels, annotations: mover.defaults.podAnnotations },
        // The deadline sits on the pod, because a Job's own deletes the pod, and the result with it.
        spec: {
          ...buildPod(settings, request),
          restartPolicy: 'Never',
          activeDeadlineSeconds: Math.min(limits.activeDeadlineSeconds, 2 ** 31 - 1),
        },
      },
    },
  };
}

export function buildPod(settings: Settings, request: MoverPod): PodSpec {
  const { order, mover, access = [], cacheClaim, placement, execAs } = request;
  const { defaults, security } = mover;
  const cache = cacheClaim ? { persistentVolumeClaim: { claimName: cacheClaim } } : throwawayVolume(mover.cache);
  const mounts: (Mount & { name: string })[] = [
    { name: 'tmp', path: paths.scratch, volume: { emptyDir: {} } },
    ...(access.length > 0 ? [{ name: 'cache', path: paths.cache, volume: cache }] : []),
    ...access.flatMap((each) => each.mounts).map((mount, index) => ({ ...mount, name: `repository-${index}` })),
    ...(request.mounts ?? []).map((mount, index) => ({ ...mount, name: `data-${index}` })),
  ];
  const devices = mounts.filter(({ isDevice }) => isDevice).map(({ name, path }) => ({ name, devicePath: path }));
  const withGroups = devices.length > 0 ? joinGroups(security, [DISK_GROUP]) : security;
  const extras = access.length > 0 ? settings.mover : { extraVolumes: [], extraVolumeMounts: [] };
  return {
    serviceAccountName: execAs ?? access.find(({ serviceAccountName }) => serviceAccountName)?.serviceAccountName,
    // Workload identity needs none: the cloud's own webhook mounts a token for its own audience.
    automountServiceAccountToken: execAs !== undefined,
    enableServiceLinks: false,
    imagePullSecrets: settings.mover.imagePullSecrets,
    securityContext: settings.mover.omitDefaultIds ? withoutDefaultIds(security.pod) : withGroups.pod,
    nodeSelector: defaults.nodeSelector,
    // The API server checks the affinity when the Job is created.
    affinity: requirePlace(defaults.affinity as Affinity | undefined, placement),
    tolerations: [...(defaults.tolerations ?? []), ...(placement?.tolerations ?? [])],
    volumes: [...mounts.map(({ name, volume }) => ({ name, ...volume })), ...extras.extraVolumes],
    containers: [
      {
        name: 'mover',
        image: settings.mover.image,
        imagePullPolicy: settings.mover.imagePullPolicy,
        command: ['node', '/app/dist/mover.js'],
        env: [
          { name: ORDER_ENV, value: encodeOrder(order) },
          { name: 'KOPIUR_LOG_LEVEL', value: settings.logging.level },
          { name: 'KOPIUR_LOG_FORMAT', value: settings.logging.format },
          ...(settings.logging.kopia ? [{ name: 'KOPIUR_LOG_KOPIA', value: 'true' }] : []),
          ...access.flatMap(({ env }) => env),
          ...(request.env ?? []),
        ],
        securityContext: security.container,
        resources: { requests: asText(mover.resources.requests), limits: asText(mover.resources.limits) },
        volumeMounts: [
          ...mounts
            .filter(({ isDevice }) => !isDevice)
            .map(({ name, path, readOnly }) => ({ name, mountPath: path, readOnly })),
          ...extras.extraVolumeMounts,
        ],
        ...(devices.length > 0 && { volumeDevices: devices }),
      },
    ],
  };
}

/** A claim to mount. On a read-only one the kubelet leaves group ownership alone. */
export function claimMount(claimName: string, path: string, readOnly: boolean): Mount {
  return { path, readOnly, volume: { persistentVolumeClaim: { claimName, readOnly } } };
}

export function claimDevice(claimName: string, readOnly: boolean): Mount {
  return { ...claimMount(claimName, paths.device, readOnly), isDevice: true };
}

function asText(quantities: Record<string, string | number> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(quantities).map(([name, quantity]) => [name, String(quantity)]));
}
