// Who a mover runs as and with what: the layers of settings, inheritance, and the privileged gate.
import type {
  AnyRepository,
  Cache,
  MoverDefaults,
  MoverSpec,
  Recorded,
  ResourceRequirements,
} from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';
import { type Outcome, stalled, waiting } from '../pass/conditions.ts';
import { Draft } from '../pass/draft.ts';
import type { Plan } from '../pass/plan.ts';
import { mergeCache } from './cache.ts';
import { type Heir, type Inheritance, inherit } from './inherit.ts';
import { idOf, mergeSecurity, overlay, privilegesOf, type Security, type SecurityLayer } from './security.ts';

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

export interface MoverRequest extends Heir {
  repository: AnyRepository | undefined;
  /** The `mover` blocks that apply, lowest first. */
  recipes?: readonly (MoverSpec | undefined)[];
  /** Decides what `privilegedMode` gives a root mover. */
  access?: 'read' | 'write';
  /** Takes the place of an inherited identity where no recipe asks for one. */
  assumed?: SecurityLayer | undefined;
}

const ROOT_CAPABILITIES = { read: ['DAC_OVERRIDE'], write: ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID'] };
const DEFAULT_TTL_SECONDS = 3600;

/** Lays the settings over one another: hardened base, `moverDefaults`, inherited, then each recipe. */
export function mergeMover(
  { repository, recipes = [], access = 'read' }: Omit<MoverRequest, 'namespace'>,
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

/**
 * The mover for a run in the requester's namespace, or what holds it. On a `Draft` it also keeps the conditions
 * `SecurityContextInherited`, `SecurityContextResolved` and `MoverPermitted`.
 */
export async function prepareMover(plan: Plan, request: MoverRequest): Promise<Mover | Outcome> {
  const draft = plan instanceof Draft ? plan : undefined;
  const recipes = request.recipes ?? [];
  const wanted = overlay(recipes).inheritSecurityContextFrom;
  const inheritance = wanted && (await inherit(plan.round.view, wanted, request));
  const explicitUid = recipes.some((recipe) => recipe && idOf(recipe, 'runAsUser') !== undefined);
  if (inheritance && 'missing' in inheritance && !explicitUid) {
    const message = `The mover cannot inherit an identity: ${inheritance.missing}. Start the workload, or set mover.securityContext.runAsUser as a fallback.`;
    return waiting('InheritSourceMissing', message, { blocks: 'SecurityContextResolved', event: 'Warning' });
  }
  draft?.clear('SecurityContextResolved', 'InheritSourceResolved', "The mover's identity is known.");
  const mover = mergeMover(request, inheritance && 'layer' in inheritance ? inheritance.layer : request.assumed);
  // A restore reports on a recorded identity itself, as only it knows the Snapshot.
  if (draft && inheritance && !('snapshot' in wanted)) reportInheritance(draft, inheritance, mover.security);

  const refusal = await requirePermitted(plan, mover, request.namespace);
  if (refusal) return refusal;
  draft?.clear('MoverPermitted', 'Permitted', 'The mover may run.');
  if (mover.privilegedMode && mover.security.container.runAsUser !== 0) {
    const message =
      'privilegedMode adds capabilities only to a root mover. Set mover.securityContext.runAsUser: 0, or remove it.';
    draft?.setCondition('PrivilegedModeEffective', false, 'PrivilegedModeInert', message, 'Warning');
  }
  return mover;
}

function reportInheritance(draft: Draft, inheritance: Inheritance, { container, uidSource }: Security): void {
  const report = (applied: boolean, reason: string, message: string): void =>
    draft.setCondition('SecurityContextInherited', applied, reason, message, applied ? undefined : 'Warning');
  const uid = container.runAsUser;
  if ('missing' in inheritance) {
    report(
      false,
      'InheritFallback',
      `Nothing was inherited (${inheritance.missing}), so the mover runs as its own uid ${uid}.`,
    );
  } else if (idOf(inheritance.layer, 'runAsUser') === undefined) {
    report(
      false,
      'InheritPinnedNoUid',
      `The spec of ${inheritance.from} sets no uid to inherit. Set runAsUser there or on the mover.`,
    );
  } else if (uidSource !== 'inherited' && uid !== idOf(inheritance.layer, 'runAsUser')) {
    report(
      false,
      'InheritOverridden',
      `The mover's own runAsUser ${uid} replaces that of ${inheritance.from}. Remove it to inherit.`,
    );
  } else {
    report(true, 'InheritApplied', `The mover runs as uid ${uid}, like ${inheritance.from}.`);
  }
}

/** It judges the merged contexts, since an inherited or recorded identity can be root too. */
export async function requirePermitted({ round }: Plan, mover: Mover, namespace: string): Promise<Outcome | undefined> {
  const privileges = [...(mover.privilegedMode ? ['privilegedMode: true'] : []), ...privilegesOf(mover.security)];
  // A namespaced install cannot read Namespaces, and its owner has only the one.
  if (privileges.length === 0 || round.settings.scope === 'namespaced') return undefined;
  const found = await round.view.get('Namespace', namespace);
  if (found?.metadata.annotations?.[annotations.privilegedMovers] === 'true') return undefined;
  return stalled(
    'PrivilegedMoverNotPermitted',
    `The mover is privileged (${privileges.join(', ')}), and namespace ${namespace} has not opted in. ` +
      `Run: kubectl annotate namespace ${namespace} ${annotations.privilegedMovers}=true`,
    { blocks: 'MoverPermitted' },
  );
}

/** Who a backup ran as, in the key order that the `kopiur-meta` tag has. */
export function recordedIdentity({ container, pod, uidSource }: Security): Recorded {
  return { schema: 1, src: uidSource, uid: container.runAsUser, gid: container.runAsGroup, fsGroup: pod.fsGroup };
}
