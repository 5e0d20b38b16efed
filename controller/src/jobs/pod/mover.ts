import type {
  AnyRepository,
  Cache,
  MoverDefaults,
  MoverSpec,
  Recorded,
  ResourceRequirements,
} from '@kopiur/shared/api';
import { mergeCache } from './cache.ts';
import { mergeSecurity, overlay, type Security, type SecurityLayer } from './security.ts';

export interface Mover {
  security: Security;
  resources: ResourceRequirements;
  cache: Cache;
  ttlSeconds: number;
  /** Scheduling and pod metadata come only from here. */
  defaults: MoverDefaults;
  privilegedMode: boolean;
  /** Hand it to `mergeMover` to get this mover again once the workload is gone. */
  inherited: SecurityLayer | undefined;
}

export interface MoverLayers {
  repository: AnyRepository | undefined;
  /** The `mover` blocks that apply, lowest first. */
  recipes?: readonly (MoverSpec | undefined)[];
  /** Decides what `privilegedMode` gives a root mover. */
  access?: 'read' | 'write';
}

const ROOT_CAPABILITIES = { read: ['DAC_OVERRIDE'], write: ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID'] };

const DEFAULT_TTL_SECONDS = 3600;

/** Lays the settings over one another: hardened base, `moverDefaults`, inherited, then each recipe. */
export function mergeMover(
  { repository, recipes = [], access = 'read' }: MoverLayers,
  inherited?: SecurityLayer,
): Mover {
  const defaults = repository?.spec.moverDefaults ?? {};
  const all = [defaults, ...recipes];
  const privilegedMode = overlay(recipes).privilegedMode ?? false;
  const layers: SecurityLayer[] = [
    { ...defaults, source: 'defaults' },
    ...(inherited ? [inherited] : []),
    ...recipes.map((recipe): SecurityLayer => ({ ...recipe, source: 'explicit' })),
  ];
  const resources = all.map((layer) => layer?.resources);
  const perName = (key: 'requests' | 'limits'): ResourceRequirements['limits'] =>
    Object.assign({}, ...resources.map((layer) => layer?.[key]));
  return {
    security: mergeSecurity(layers, privilegedMode ? ROOT_CAPABILITIES[access] : []),
    resources: { ...overlay(resources), requests: perName('requests'), limits: perName('limits') },
    cache: mergeCache(all.map((layer) => layer?.cache)),
    ttlSeconds:
      all.map((layer) => layer?.ttlSecondsAfterFinished).findLast((ttl) => ttl !== undefined) ?? DEFAULT_TTL_SECONDS,
    defaults,
    privilegedMode,
    inherited,
  };
}

/** Who a backup ran as, in the key order that the `kopiur-meta` tag has. */
export function recordedIdentity({ container, pod, uidSource }: Security): Recorded {
  return { schema: 1, src: uidSource, uid: container.runAsUser, gid: container.runAsGroup, fsGroup: pod.fsGroup };
}
