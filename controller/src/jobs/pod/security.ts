import type { PodSecurityContext, SecurityContext } from '@kopiur/shared/api';

/** One source of security settings. Later layers win. */
export interface SecurityLayer {
  source: 'defaults' | 'inherited' | 'explicit';
  securityContext?: SecurityContext | undefined;
  podSecurityContext?: PodSecurityContext | undefined;
}

export interface Security {
  container: SecurityContext;
  pod: PodSecurityContext;
  /** The layer that chose the UID. */
  uidSource: SecurityLayer['source'];
}

/** The user of the image, and the group that keeps a cache claim writable. */
export const MOVER_UID = 65532;

/**
 * `disk`, which owns block devices on most nodes. A container's device has the owner and mode of the node's, whatever
 * `fsGroup` says. The group opens no other device, since the container has none.
 */
export const DISK_GROUP = 6;

const hardened: SecurityLayer = {
  source: 'defaults',
  securityContext: {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  },
  podSecurityContext: { fsGroup: MOVER_UID, fsGroupChangePolicy: 'OnRootMismatch' },
};

/** Merges layers field by field over the hardened base. A root mover also gains `rootCapabilities`. */
export function mergeSecurity(layers: readonly SecurityLayer[], rootCapabilities: readonly string[] = []): Security {
  const all = [hardened, ...layers];
  const container = overlay(all.map((layer) => layer.securityContext));
  const pod = overlay(all.map((layer) => layer.podSecurityContext));
  const capabilities = overlay(all.map((layer) => layer.securityContext?.capabilities));

  // The container's value would beat the pod's whatever their layers, so the winner goes on the container.
  const uidLayer = all.findLast((layer) => idOf(layer, 'runAsUser') !== undefined);
  const runAsUser = uidLayer && idOf(uidLayer, 'runAsUser');
  const runAsGroup = all.map((layer) => idOf(layer, 'runAsGroup')).findLast((id) => id !== undefined);

  if (runAsUser === 0) {
    container.runAsNonRoot = false;
    if (pod.runAsNonRoot) pod.runAsNonRoot = false;
    if (rootCapabilities.length > 0)
      capabilities.add = [...new Set([...(capabilities.add ?? []), ...rootCapabilities])];
  }
  // Kubernetes refuses these together with allowPrivilegeEscalation: false.
  if (container.privileged || capabilities.add?.some((name) => /^(CAP_)?SYS_ADMIN$/.test(name))) {
    container.allowPrivilegeEscalation = true;
  }
  return {
    container: overlay([container, { capabilities, runAsUser, runAsGroup }]),
    pod,
    uidSource: uidLayer?.source ?? 'defaults',
  };
}

/** Membership of a group opens what it owns and, unlike `fsGroup`, has the kubelet change nothing. */
export function joinGroups(security: Security, groups: readonly (number | undefined)[]): Security {
  const all = [...(security.pod.supplementalGroups ?? []), ...groups].filter((group) => group !== undefined);
  return all.length > 0 ? { ...security, pod: { ...security.pod, supplementalGroups: [...new Set(all)] } } : security;
}

/** For a platform that assigns ids. The image's user is named nowhere, so only the default group has to go. */
export function withoutDefaultIds(pod: PodSecurityContext): PodSecurityContext {
  return pod.fsGroup === MOVER_UID ? overlay([{ ...pod, fsGroup: undefined }]) : pod;
}

/** Within one layer, the container beats the pod. */
export function idOf(layer: Omit<SecurityLayer, 'source'>, field: 'runAsUser' | 'runAsGroup'): number | undefined {
  return layer.securityContext?.[field] ?? layer.podSecurityContext?.[field];
}

/** What makes the merged contexts privileged, in the user's field names. Empty if nothing does. */
export function privilegesOf({ container, pod }: Security): string[] {
  const either = [container, pod];
  return Object.entries({
    'runAsUser: 0': either.some(({ runAsUser }) => runAsUser === 0),
    'runAsNonRoot: false': either.some(({ runAsNonRoot }) => runAsNonRoot === false),
    'privileged: true': container.privileged,
    'allowPrivilegeEscalation: true': container.allowPrivilegeEscalation,
    'capabilities.add': container.capabilities?.add?.length,
  }).flatMap(([name, present]) => (present ? [name] : []));
}

/** Later objects win, field by field. A field that is `undefined` overrides nothing. */
export function overlay<T extends object>(layers: readonly (T | undefined)[]): Partial<T> {
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as Partial<T>;
}
